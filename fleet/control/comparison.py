"""What one plan changes against another, and trials of plans that are never flown."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from threading import Event, Thread

from fleet.desk import Desk
from fleet.entry import AT_HUB
from fleet.errors import InputError
from fleet.plan_view import Assignment, Comparison, OrderChange, Totals
from fleet.view import OrderState
from maps.wind import ConstantWind
from planner.flight import Flight, Plan, Situation
from planner.operation import Operation
from planner.planning import Planner, usual_seconds
from planner.search.budget import Budget, Progress

NOTABLE_S = 120.0  # a delivery that moves by less has not changed
STRONGEST_MS = 60.0


@dataclass(frozen=True)
class Outline:
    """As much of a plan as is compared."""

    flights: Sequence[Flight]
    unserved: Mapping[str, str]

    @classmethod
    def in_force(cls, desk: Desk) -> "Outline":
        left_out = (e for e in desk.ledger if e.reason and e.state in AT_HUB)
        unserved = {entry.order.id: entry.reason for entry in left_out}
        return cls([flight for unit in desk.units.values() for flight in unit.queue], unserved)

    def since(self, desk: Desk) -> "Outline":
        """Without what has been launched in the meantime."""

        def waits(flight: Flight) -> bool:
            if not flight.deliveries:
                return flight.start_s > desk.now_s
            states = {desk.ledger[order.id].state for order, _ in flight.deliveries}
            return flight.start_s > desk.now_s or states <= AT_HUB | {OrderState.CANCELLED}

        return replace(self, flights=list(filter(waits, self.flights)))

    def assignments(self) -> dict[str, Assignment]:
        return {name: Assignment(None, None, why) for name, why in self.unserved.items()} | {
            order.id: Assignment(flight.drone.id, at_s)
            for flight in self.flights
            for order, at_s in flight.deliveries
        }

    def totals(self) -> Totals:
        flights = self.flights
        return Totals(
            sum(len(flight.track.drops) for flight in flights),
            len(self.unserved),
            len(flights),
            round(sum(flight.track.energy_wh for flight in flights), 1),
            max((flight.end_s for flight in flights), default=None),
        )


def compare(cause: str, before: Outline, after: Outline) -> Comparison:
    old, new = before.assignments(), after.assignments()
    changes = [OrderChange(name, old.get(name), new.get(name)) for name in old | new]
    return Comparison(cause, before.totals(), after.totals(), list(filter(_is_notable, changes)))


def _is_notable(change: OrderChange) -> bool:
    old, new = change.before, change.after
    if not (old and new) or old.drone != new.drone:
        return True
    return abs((old.delivery_s or 0) - (new.delivery_s or 0)) >= NOTABLE_S


class Trial:
    """The day from here on in a steady wind, planned on one core in the background."""

    def __init__(self, desk: Desk, speed_ms: float, from_deg: float) -> None:
        if not (0 <= speed_ms <= STRONGEST_MS and 0 <= from_deg <= 360):
            raise InputError(f"Give a wind of 0 to {STRONGEST_MS:g} m/s, from 0 to 360 degrees.")
        self.cause = f"a wind of {speed_ms:g} m/s from {from_deg:g}°"
        self.done, self.stop, self._values = 0.0, Event(), desk.values
        self.result: Future[Comparison] = Future()
        world = replace(desk.operation.world, wind=ConstantWind(speed_ms, from_deg))
        inputs = replace(desk.operation, world=world), desk.situation_to_plan(desk.now_s)
        Thread(target=self._run, args=(*inputs, Outline.in_force(desk)), daemon=True).start()

    def _run(self, operation: Operation, situation: Situation, current: Outline) -> None:
        try:
            plan = self._plan(operation, situation, current.flights)
        except Exception as error:  # whatever befalls a trial is only news for the operator
            self.result.set_exception(error)
        else:
            # No wind changes the lot of an order that waits for its drop point.
            tried = {order.id for order in situation.orders}
            others = {name: why for name, why in current.unserved.items() if name not in tried}
            after = Outline(plan.flights, {**others, **plan.unserved})
            self.result.set_result(compare(self.cause, current, after))

    def _plan(self, operation: Operation, situation: Situation, previous: Sequence[Flight]) -> Plan:
        carried = [order for stand in situation.stands.values() for order in stand.aboard]
        planner = Planner(operation, situation.orders, situation.now_s, carried)
        seconds = usual_seconds(len(situation.orders))
        budget = Budget(seconds, chains=1, report=self._report, stop=self.stop)
        return planner.plan(situation, budget, 0, previous, modelled=False, values=self._values)

    def _report(self, progress: Progress) -> None:
        self.done = progress.done
