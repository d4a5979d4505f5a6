"""The station: owns the link, the store and the supervision, and has no screen.

It reads no clock. Whoever runs it calls `tick` with the time, a few times a second, and
makes every other call from the same thread or under one lock.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from firmware_bridge.bridge import Bridge
from firmware_bridge.events import (
    Checked,
    Diverted,
    Dropped,
    Event,
    Failed,
    Landed,
    Landing,
    Launched,
    Loaded,
    Request,
    Returning,
)
from firmware_bridge.link import Link
from fleet import arrivals, closures
from fleet.decisions import Closure, Command
from fleet.desk import Crew, Desk
from fleet.dispatcher import Dispatcher
from fleet.errors import FleetError, suggest
from fleet.inspector import Inspector
from fleet.intake import Intake
from fleet.ledger import KEPT_H, Ledger
from fleet.recorder import Recorder
from fleet.recovery import Recovery
from fleet.replanner import Replanner
from fleet.shift.shift import Shift
from fleet.shift.terms import USUAL, Terms
from fleet.shift.words import listed, one_line
from fleet.store.checkpoints import restore
from fleet.store.store import Store
from fleet.supervision.commands import NOT_FLYING, NOT_HOLDING
from fleet.supervision.supervisor import Supervisor
from fleet.unit import Unit
from fleet.view import OrderState, Severity
from maps.world import World
from planner.airways import Airways
from planner.operation import Operation
from planner.order import Order
from planner.planning import Planner
from planner.search.budget import Budget

LOOK_S = 1.0  # between rounds of planning and dispatch
RESAVE_S = 10.0  # between tries on a full disk, each of which writes all that is waiting


def changed_parts(old: World, new: World) -> list[str]:
    """By identity, which a source keeps until it changes."""
    parts = ("zones", "wind", "terrain")
    return [part for part in parts if getattr(old, part) is not getattr(new, part)]


class Station:
    def __init__(
        self,
        operation: Operation,
        orders: Sequence[Order],
        link: Link,
        crew: Crew,
        store: Store,
        now_s: float,
        budget: Budget,
        seed: int,
        simulated: bool = True,
        terms: Terms = USUAL,
    ) -> None:
        drones = operation.drones.values()
        self._bridge, self._crew = Bridge(link, [drone.sysid for drone in drones]), crew
        self._units = {d.sysid: Unit(d, self._bridge.vehicles[d.sysid], d.home) for d in drones}
        ledger = Ledger((), store.orders.current(now_s - KEPT_H * 3600), store.orders)
        first_orders = () if len(ledger) or store.plan_id else orders  # or changes must be told
        ledger.take(first_orders)
        planner = Planner(operation, [], now_s)  # legs are priced in the background
        terms = replace(terms, manual=terms.manual or not simulated)
        self.desk = Desk(planner.airways, list(self._units.values()), ledger, store, now_s, terms)
        self.shift = Shift(self.desk, crew)
        self.intake = Intake(self.desk)
        self.replanner = Replanner(self.desk, planner, budget, seed)
        self.supervisor = Supervisor(self.desk, self._bridge.traffic)
        self._dispatcher = Dispatcher(self.desk, crew)
        self._inspector = Inspector(self.desk)
        self._surveyed = operation
        self._looked_s = -math.inf
        self.simulated = simulated
        self.inhibited = ""  # why whoever runs it lets nothing launch
        self._trouble, self._saved_s = "", -math.inf
        for unit in self._units.values():
            unit.simulated = simulated
        for closure in restore(self.desk):
            with suppress(FleetError):  # the place may have left the site file
                self.close_place(closure)
        if not first_orders:
            self.intake.take_orders(orders)
        self._recovery = Recovery(self.desk, self._handle, self.shift.landed)
        self.recorder = Recorder(self.desk, simulated)

    @property
    def launching(self) -> bool:
        return bool(self.desk.approvals)

    def tick(self, now_s: float) -> None:
        self.desk.now_s = now_s
        with self.supervisor.round():
            for event in self._bridge.tick(now_s):
                with self.supervisor.guard(unit := self._units[event.sysid]):
                    if not self._recovery.takes(unit, event):
                        self._handle(unit, event)
        if now_s - self._looked_s >= LOOK_S:
            self._looked_s = now_s
            self._inspector.tick()
            self._recovery.tick()
            self.shift.tick()
            if not self._recovery.calling_roll:
                self.replanner.tick(self.launching)
            if self.launching and not any(self.hindrances()):
                self._dispatcher.tick()
            self.recorder.tick()
            self._save()
        elif self.desk.store.waiting and not self.desk.store.failure:
            self._save()  # before whatever was decided goes out, in the next tick

    def change_world(self, airways: Airways) -> None:
        """Plan, clear and divert by these from now on. They are slow to make, so callers do."""
        parts = changed_parts(self.desk.operation.world, airways.operation.world)
        cause = f"the {' and '.join(parts)} changed"
        self.desk.airways = airways.serving(
            replace(self.desk.operation, world=airways.operation.world)
        )
        self.desk.log("world", cause.capitalize())
        self.desk.replan(cause)
        self.supervisor.review()

    def plan(self) -> None:
        self.desk.replan("the operator asked")

    def launch(self, operator: str = "simulation") -> None:
        """Approve launches, for this plan and for the replans that follow from it."""
        if self.desk.terms.manual:
            raise FleetError("Where people load the aircraft, each sortie needs its own approval.")
        if not any(unit.queue for unit in self._units.values()):
            raise FleetError("There are no flights to launch. Make a plan first.")
        if self.desk.approvals.standing is None:
            self.desk.approvals.standing = operator
            self.desk.log("approval", "Launches approved")

    def hold(self) -> None:
        self._dispatcher.last_look.stop_all()
        if self.launching:
            self.desk.approvals.withdraw()
            self.desk.log("approval", "Launches held; flights in the air go on")

    def command(self, command: Command, drone: str | None = None) -> list[str]:
        """Tell one drone in the air, or all, and name those that were told.

        Stopping the whole fleet holds its launches too, until they are approved again.
        """
        if drone is not None:
            if refusal := self.supervisor.refusal(self.unit(drone), command):
                raise FleetError(f"{drone} cannot {command.value}: {refusal}.")
            units = [self.unit(drone)]
        else:
            refusals = {
                unit: self.supervisor.refusal(unit, command) for unit in self._units.values()
            }
            units = [unit for unit, refusal in refusals.items() if not refusal]
            if command is not Command.RESUME:
                self.hold()
            for unit, refusal in refusals.items():
                if refusal not in ("", NOT_FLYING, NOT_HOLDING):
                    text = f"{unit.id} cannot {command.value}: {refusal}"
                    self.desk.log("command", text, unit, Severity.ALARM)
        for unit in units:
            self.supervisor.command(unit, command)
        return [unit.id for unit in units]

    def close_place(self, closure: Closure) -> None:
        closures.check(self._surveyed, closure)
        if closure not in self.desk.closures:
            self.desk.closures.append(closure)
            self._apply_closures(f"{closure} is closed")

    def reopen_place(self, closure: Closure) -> None:
        closures.check(self._surveyed, closure)
        if closure not in self.desk.closures:
            closed = ", ".join(map(str, self.desk.closures)) or "nothing"
            raise FleetError(f"Cannot reopen {closure}, as what was closed is: {closed}.")
        self.desk.closures.remove(closure)
        self._apply_closures(f"{closure} is open again")

    def acknowledge(self, number: int | None = None) -> None:
        """One alert by its event's number, or all. Another console may have been first."""
        if number is None:
            self.desk.alerts.clear()
        else:
            self.desk.alerts.pop(number, None)

    def mend(self, drone: str) -> None:
        """Set the parameters that a drone's preflight asks for."""
        self._inspector.mend(self.unit(drone))

    def sign_off(self, drone: str, operator: str = "the crew", note: str = "") -> None:
        """Return a drone to service after its defect has been seen to."""
        unit, note = self.unit(drone), one_line(note, "A note", 500, 0)
        if unit.pad is None:
            raise FleetError(f"{drone} is not on a pad, so it cannot be signed off.")
        if doubts := [
            e for e in self.desk.ledger if (e.state, e.drone) == (OrderState.DOUBTFUL, drone)
        ]:
            raise FleetError(f"First say what became of {doubts[0].order.id}, which is in doubt.")
        unit.defect = ""
        if self.desk.terms.manual:
            unit.handled_s = self.desk.now_s
        text = f"{drone} was signed off by {operator}{': ' * bool(note)}{note}"
        self.desk.log("sign-off", text, unit)
        self.desk.replan(f"{drone} is back in service")

    def close(self) -> None:
        self.replanner.close()
        self.desk.save()
        self.desk.store.close()

    def hindrances(self) -> Iterator[str]:
        """Why nothing launches, whatever is approved."""
        desk = self.desk
        yield from filter(None, (self.inhibited, self.intake.stale))
        if desk.store.trouble:
            yield f"records cannot be written ({desk.store.trouble})"
        if self._recovery.searching:
            yield f"{listed([u.id for u in desk.units.values() if u.lost])} may be in the air"
        if desk.terms.manual and not self.shift.duty.operator:
            yield "no shift is open"

    def _save(self) -> None:
        desk = self.desk
        if desk.store.failure and desk.now_s < self._saved_s + RESAVE_S:
            return
        self._saved_s = desk.now_s
        if not desk.save() and not self._trouble:
            text = f"Records cannot be written ({desk.store.trouble}), so nothing launches"
            desk.log("store", f"{text}; flights are still supervised", severity=Severity.ALARM)
        elif self._trouble and not desk.store.trouble:
            desk.log("store", "Records are being written again, with all that had to wait")
        self._trouble = desk.store.trouble
        for text in desk.store.take_rejections():
            desk.log("store", text, severity=Severity.ALARM)

    def unit(self, drone: str) -> Unit:
        if drone not in self.desk.units:
            raise FleetError(f"There is no drone {drone!r}; {suggest(drone, self.desk.units)}")
        return self.desk.units[drone]

    def _apply_closures(self, cause: str) -> None:
        desk = self.desk
        operation = closures.under(self._surveyed, desk.closures, desk.operation)
        desk.airways = desk.airways.serving(operation)
        for unit in desk.units.values():
            unit.drone = operation.drones[unit.id]
        desk.log("closure", f"From now on, {cause}")
        desk.replan(cause)
        self.supervisor.review()

    def _handle(self, unit: Unit, event: Event) -> None:
        match event:
            case Checked():
                self._inspector.checked(unit)
            case Failed(request=Request.CHECK | Request.CONFIGURE):
                pass  # it is tried again
            case Loaded():
                self._dispatcher.loaded(unit)
            case Launched():
                self._dispatcher.launched(unit)
            case Diverted() | Landing():
                self.supervisor.switched(unit, landing=isinstance(event, Landing))
            case Returning():
                self.supervisor.returning(unit)
            case Failed(request=Request.LOAD | Request.LAUNCH):
                self._dispatcher.failed(unit, event)
            case Failed():
                self.supervisor.failed(unit, event)
            case Dropped():
                self.supervisor.dropped(unit, event, arrivals.dropped(self.desk, unit, event))
            case Landed():
                arrivals.landed(self.desk, unit, self._crew)
                self._dispatcher.unload(unit)
                self.shift.landed(unit)
