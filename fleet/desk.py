"""What the station's parts share: the clock, the drones, the orders and the log."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from fleet.approvals import Approvals, Sortie, sorties_of
from fleet.decisions import Answer, Closure, Decision, Trigger
from fleet.errors import UnrecordedError
from fleet.ledger import Ledger
from fleet.shift.terms import Terms
from fleet.store.checkpoints import checkpoints
from fleet.store.store import Store
from fleet.store.tables import ApprovalRow
from fleet.unit import PASSING, Unit
from fleet.view import Event, Severity
from planner.airways import Airways
from planner.dispatch.moves import rebased
from planner.dispatch.values import Values
from planner.dispatch.window import Window
from planner.flight import Flight, KeepOut, Situation, Stand
from planner.ground import charged_wh
from planner.operation import Drone, Operation, Pad, SiteKind
from planner.order import Order

MOST_DECISIONS = 1000  # in memory; the store has them all
WIND_HOLDS_S = 300.0


class Crew(Protocol):
    """The people at the pads."""

    def load(self, drone: Drone, parcels: Sequence[Order]) -> None:
        """Make these the drone's load, in the order of release."""

    def unload(self, drone: Drone, parcel: Order) -> None:
        """Take a parcel off, if it is there."""

    def power(self, drone: Drone) -> None:
        """Swap its pack or plug it in, whichever its pad is for."""

    def unplug(self, drone: Drone) -> None:
        """Take its charging cable off."""

    def find_aboard(self, drone: Drone) -> Sequence[Order] | None:
        """Look at what a drone on a pad is carrying. None if only the operator can say."""


class Desk:
    def __init__(
        self,
        airways: Airways,
        units: Sequence[Unit],
        ledger: Ledger,
        store: Store,
        now_s: float,
        terms: Terms,
    ) -> None:
        self.terms = terms
        self.airways, self.ledger, self.store, self.now_s = airways, ledger, store, now_s
        self.units = {unit.id: unit for unit in units}
        self.events: list[Event] = []
        self.alerts: dict[int, Event] = {}  # by number: warnings and alarms not yet acknowledged
        self.decisions: dict[int, Decision] = {}  # by the number of the event that told of each
        self.traffic: Sequence[KeepOut] = ()  # round aircraft that are not ours
        self.windage = 1.0  # the energy that flights take in the measured wind, over the forecast's
        self.closures: list[Closure] = []
        self.approvals = Approvals()
        self.pins: dict[str, str] = {}  # by order: the only drone that may take it
        self.replan_cause = ""  # set while the plan no longer fits the facts
        self.window = Window()  # in which new orders are collected
        self.values: Values | None = None  # as the last plan had them

    @property
    def operation(self) -> Operation:
        """Held through its airways, so that diversions and checks always share one world."""
        return self.airways.operation

    @property
    def next_event(self) -> int:
        return self.events[-1].number + 1 if self.events else 1

    def log(
        self, kind: str, text: str, unit: Unit | None = None, severity: Severity = Severity.INFO
    ) -> None:
        number, drone = self.next_event, unit.id if unit else None
        self.events.append(Event(number, self.now_s, severity, kind, drone, text))
        self.store.add_event(self.events[-1])
        if severity is not Severity.INFO:
            self.alerts[number] = self.events[-1]

    def decide(self, decision: Decision, severity: Severity) -> None:
        kind = "hold" if decision.answer is Answer.HOLD else "diversion"
        kind = "failsafe" if decision.trigger is Trigger.FAILSAFE else kind
        self.log(kind, decision.sentence, self.units[decision.drone], severity)
        self.decisions[decision.event] = decision
        self.store.add_decision(decision)
        if len(self.decisions) > MOST_DECISIONS:
            del self.decisions[next(iter(self.decisions))]

    def too_windy(self, unit: Unit) -> bool:
        """Whether any drone has lately measured more wind than this one may launch into."""
        limit_ms, since_s = unit.drone.aircraft.wind_limit_ms, self.now_s - WIND_HOLDS_S
        return any(u.wind_ms > limit_ms and u.wind_s > since_s for u in self.units.values())

    def replan(self, cause: str) -> None:
        self.replan_cause = self.replan_cause or cause

    def rebase(self, homes: Mapping[str, Pad]) -> None:
        """Give drones other home pads, which must be nobody else's."""
        self.airways = self.airways.serving(rebased(self.operation, homes))
        for name in homes:
            self.units[name].drone = self.operation.drones[name]

    def ground(self, unit: Unit, defect: str) -> None:
        """Take a drone out of service, and have its work given to others."""
        if not unit.defect or (unit.defect in PASSING and defect not in PASSING):
            unit.defect = defect
            self.log("fault", f"{unit.id} is out of service: {defect}", unit, Severity.ALARM)
            self.replan(f"{unit.id} is out of service")

    def sorties(self, unit: Unit) -> Iterator[Sortie]:
        return sorties_of(self.operation, unit.queue)

    def cleared(self, unit: Unit) -> bool:
        """Whether its next flight is approved, and is still what the orders and operator ask."""
        flight = unit.queue[0]
        pinned = {self.pins.get(order.id, unit.id) for order in flight.aboard}
        if unit.excluded or pinned - {unit.id} or not self.ledger.fits(flight):
            unit.queue.clear()
            self.replan(f"the work of {unit.id} has changed")
            return False
        return self.ready(unit)

    def approved(self, unit: Unit) -> bool:
        return bool(unit.queue) and self.approvals.approver(next(self.sorties(unit))) is not None

    def ready(self, unit: Unit) -> bool:
        """Whether people have done their part for its next flight."""
        if not (self.terms.manual and unit.queue):
            return self.approved(unit)
        flight = unit.queue[0]
        in_slots = all(order in unit.manifest for order, _ in flight.deliveries)
        if self.is_hub(unit.pad):
            in_slots = unit.manifest == unit.aboard
        loaded = in_slots and flight.aboard == tuple(unit.aboard)
        return loaded and not (unit.chore or unit.plugged) and self.approved(unit)

    def record_approval(self, sortie: Sortie, operator: str) -> None:
        self.store.add(
            ApprovalRow,
            time_s=self.now_s,
            operator=operator,
            plan_id=self.store.plan_id,
            sortie=sortie.id,
            drone=sortie.drone,
            stops=sortie.stops,
            orders=sortie.orders,
        )

    def record_launch(self, unit: Unit, flight: Flight) -> None:
        """Of the first flight in its queue, which uses up its share of an approval."""
        sortie, approvals = next(self.sorties(unit)), self.approvals
        if approvals.standing and sortie.id not in approvals.granted:
            self.record_approval(sortie, approvals.standing)
        approvals.use(sortie, self.now_s, self.terms.approval_s)
        begins = self.is_hub(flight.origin) or not self.store.sorties.get(unit.id)
        self.store.start_flight(flight, sortie.id if begins else None)

    def save(self) -> bool:
        """Whether all that has happened is on disk."""
        for name, value in checkpoints(self):
            self.store.keep(name, value)
        self.store.save_orders(self.ledger.take_changes(), self.now_s)
        return self.store.commit()

    def require_saved(self) -> None:
        if not self.save():
            raise UnrecordedError(f"Cannot record that: {self.store.trouble}.")

    def is_hub(self, pad: Pad | None) -> bool:
        return pad is not None and self.operation.sites[pad.site].kind is SiteKind.HUB

    def at_hub(self, unit: Unit) -> bool:
        return self.is_hub(unit.pad) and not (unit.flight or unit.lost)

    def free_orders(self) -> list[Order]:
        """Those at the hubs that a plan may give to any drone."""
        if not (ledger := self.ledger).sited:  # as on a simulated day, which must be quick
            return ledger.at_hubs()
        taken = {order.id for unit in self.units.values() for order in unit.manifest}
        return [o for o in ledger.at_hubs() if o.id not in taken and not ledger.objection(o)]

    def situation(self, now_s: float) -> Situation:
        stands = {name: stand for name, unit in self.units.items() if (stand := self._stand(unit))}
        airborne = [flight for unit in self.units.values() for flight in unit.airborne]
        shadows = (unit.shadow for unit in self.units.values() if unit.shadow)
        keep_outs = [*self.traffic, *(each for shadow in shadows for each in shadow.keep_outs)]
        loaded = {order.id: name for name, unit in self.units.items() for order in unit.manifest}
        return Situation(now_s, self.free_orders(), stands, airborne, keep_outs, self.pins | loaded)

    def situation_to_plan(self, now_s: float) -> Situation:
        """With how long each order has waited, which no check of a flight needs."""
        asked = {e.order.id: e.given for e in self.ledger if e.given} if self.ledger.sited else {}
        return replace(self.situation(now_s), taken_s=dict(self.store.taken_s), asked=asked)

    def _stand(self, unit: Unit) -> Stand | None:
        if flight := unit.diversion or unit.flight or unit.lost:
            pad, aboard = flight.destination, flight.carried_on
            landed_s, battery_wh = max(flight.end_s, self.now_s), flight.battery_end_wh
        elif pad := unit.pad:
            aboard, (landed_s, battery_wh) = tuple(unit.aboard), self._as_landed(unit, pad)
        elif unit.blocks:
            return Stand(unit.blocks, unit.landed_s, unit.battery_wh, in_service=False)
        if pad is None:
            return None
        if self.is_hub(pad):
            aboard = () if flight else tuple(unit.manifest)
        in_service = not unit.defect and bool(flight or unit.swapping or unit.heard(self.now_s))
        in_service &= self.operation.is_open(pad) and self.operation.is_open(unit.drone.home)
        in_service &= not (unit.excluded or unit.lost)
        returning = any(map(self.ledger.recalled, aboard))
        returning |= self.terms.manual and any(order not in unit.manifest for order in aboard)
        thirst = unit.thirst * self.windage
        return Stand(pad, landed_s, battery_wh, aboard, in_service, returning, thirst)

    def _as_landed(self, unit: Unit, pad: Pad) -> tuple[float, float]:
        """Dated back along its charging, so that a turnaround already made is not made again."""
        site, aircraft = self.operation.sites[pad.site], unit.drone.aircraft
        landed_s = max(self.now_s, unit.free_s) - self.operation.rules.turnaround_s
        landed_s = max(unit.landed_s, landed_s)
        if unit.chore is None:
            return landed_s, charged_wh(site, aircraft, unit.battery_wh, landed_s - self.now_s)
        if unit.swapping:
            return landed_s, aircraft.battery_wh
        return max(landed_s, self.now_s), unit.battery_wh
