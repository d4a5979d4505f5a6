"""What the station's parts share: the clock, the drones, the orders and the log."""

from collections.abc import Sequence
from typing import Protocol

from fleet.decisions import Closure, Decision
from fleet.ledger import Ledger
from fleet.store.store import Store
from fleet.unit import Unit
from fleet.view import Event, Severity
from planner.airways import Airways
from planner.flight import Situation, Stand
from planner.ground import charged_wh
from planner.operation import Drone, Operation, Pad, SiteKind
from planner.order import Order


class Crew(Protocol):
    """The people at the pads."""

    def load(self, drone: Drone, parcels: Sequence[Order]) -> None:
        """Make these the drone's load, in the order of release."""

    def find_aboard(self, drone: Drone) -> Sequence[Order]:
        """Look at what a drone on a pad is carrying."""


class Desk:
    def __init__(
        self,
        airways: Airways,
        units: Sequence[Unit],
        ledger: Ledger,
        store: Store,
        now_s: float,
    ) -> None:
        self.airways, self.ledger, self.store, self.now_s = airways, ledger, store, now_s
        self.units = {unit.id: unit for unit in units}
        self.events: list[Event] = []
        self.alerts: dict[int, Event] = {}  # by number: warnings and alarms not yet acknowledged
        self.decisions: dict[int, Decision] = {}  # by the number of the event that told of each
        self.closures: list[Closure] = []
        self.replan_cause = ""  # set while the plan no longer fits the facts

    @property
    def operation(self) -> Operation:
        """Held through its airways, so that diversions and checks always share one world."""
        return self.airways.operation

    def log(
        self, kind: str, text: str, unit: Unit | None = None, severity: Severity = Severity.INFO
    ) -> None:
        number, drone = len(self.events) + 1, unit.id if unit else None
        self.events.append(Event(number, self.now_s, severity, kind, drone, text))
        self.store.add_event(self.events[-1])
        if severity is not Severity.INFO:
            self.alerts[number] = self.events[-1]

    def replan(self, cause: str) -> None:
        self.replan_cause = self.replan_cause or cause

    def ground(self, unit: Unit, defect: str) -> None:
        """Take a drone out of service, and have its work given to others."""
        if not unit.defect:
            unit.defect = defect
            self.log("fault", f"{unit.id} is out of service: {defect}", unit, Severity.ALARM)
            self.replan(f"{unit.id} is out of service")

    def save(self) -> None:
        self.store.save_orders(self.ledger.take_changes(), self.now_s)
        self.store.commit()

    def is_hub(self, pad: Pad | None) -> bool:
        return pad is not None and self.operation.sites[pad.site].kind is SiteKind.HUB

    def situation(self, now_s: float) -> Situation:
        stands = {name: stand for name, unit in self.units.items() if (stand := self._stand(unit))}
        airborne = [
            flight
            for unit in self.units.values()
            for flight in (unit.flight, unit.diversion)
            if flight
        ]
        return Situation(now_s, self.ledger.at_hubs(), stands, airborne)

    def _stand(self, unit: Unit) -> Stand | None:
        if flight := unit.diversion or unit.flight:
            pad, aboard = flight.destination, flight.carried_on
            landed_s, battery_wh = max(flight.end_s, self.now_s), flight.battery_end_wh
        elif pad := unit.pad:
            # Dated back along its charging, so that a turnaround already made is not made again.
            aboard, rules = tuple(unit.aboard), self.operation.rules
            landed_s = max(unit.landed_s, self.now_s - rules.turnaround_s)
            site, aircraft = self.operation.sites[pad.site], unit.drone.aircraft
            battery_wh = charged_wh(site, aircraft, unit.battery_wh, landed_s - self.now_s)
        if pad is None:
            return None
        aboard = () if self.is_hub(pad) else aboard
        in_service = not unit.defect and (flight is not None or unit.heard(self.now_s))
        in_service &= self.operation.is_open(pad) and self.operation.is_open(unit.drone.home)
        return Stand(pad, landed_s, battery_wh, aboard, in_service)
