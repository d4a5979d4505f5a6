"""A day's headline figures."""

from typing import NamedTuple

from app.words import counted
from fleet.store.day import Day
from fleet.view import OrderState, Severity


class Summary(NamedTuple):
    orders: int  # less those cancelled
    delivered: int
    late: int
    on_time_rate: float | None  # of those delivered
    flights: int  # less those called off on the pad
    diverted: int
    used_wh: float
    used_over_planned: float | None  # on flights that were flown as planned
    min_landing_charge: float | None
    incidents: int
    alarms: int

    @property
    def sentence(self) -> str:
        return (
            f"{self.delivered} of {counted(self.orders, 'order')} delivered, {self.late} late, "
            f"in {counted(self.flights, 'flight')} with {counted(self.incidents, 'incident')}."
        )


def summarise(day: Day) -> Summary:
    delivered = sum(each.state is OrderState.DELIVERED for each in day.orders)
    late = sum(each.late_s > 0 for each in day.orders)
    flights = [flight for flight in day.flights if flight.outcome != "aborted"]
    as_planned = [flight for flight in flights if flight.outcome == "landed"]
    planned_wh = sum(flight.launch.planned_wh for flight in as_planned)
    charges = [f.landing_charge for f in flights if f.landing_charge is not None]
    return Summary(
        orders=sum(each.state is not OrderState.CANCELLED for each in day.orders),
        delivered=delivered,
        late=late,
        on_time_rate=1 - late / delivered if delivered else None,
        flights=len(flights),
        diverted=sum(len(flight.missions) > 1 for flight in flights),
        used_wh=round(sum(flight.used_wh or 0 for flight in flights), 1),
        used_over_planned=(
            sum(flight.used_wh or 0 for flight in as_planned) / planned_wh if planned_wh else None
        ),
        min_landing_charge=min(charges, default=None),
        incidents=len(day.incidents),
        alarms=sum(each.event.severity == Severity.ALARM for each in day.incidents),
    )
