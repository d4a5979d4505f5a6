"""Find out where each aircraft is, after a restart above all.

A flight that the records leave open is `Unit.lost` until its vehicle has been heard. Its mission
is then read back, and nothing is sent to it. Whatever happened unseen is told to the station as
the events that it missed. A parcel that may have left is in doubt, and is never flown again.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from sqlmodel import col, select

from firmware_bridge.events import Adopted, Dropped, Event, Failed, Landed, Request
from firmware_bridge.route import Action, Route
from firmware_bridge.telemetry import Telemetry
from fleet import weighings
from fleet.arrivals import ON_PAD_M, PARKED_M, pad_at, place
from fleet.desk import Desk
from fleet.flight_plan import points_of
from fleet.last_look import never_armed
from fleet.store.records import flight_of
from fleet.store.tables import FlightRow
from fleet.unit import OFF_PAD, Unit
from fleet.view import Severity
from planner.airways import Slot
from planner.flight import Flight
from planner.order import Order

STILL_S = 3.0  # disarmed for this long, it is not about to obey the last station's order to arm
RETRY_S = 3.0
FIRST_WORD_S = 4.0  # by when an aircraft that is switched on has been heard
ROLL_CALL_S = 20.0  # that planning waits for lost flights, and the operator is not told of them
OVERDUE_S = 300.0  # after it should have landed, a lost flight no longer holds back launches
EARLY_S = 60.0  # a flight may be this far ahead of its plan
SAME_M = 2.0


class Recovery:
    def __init__(
        self, desk: Desk, tell: Callable[[Unit, Event], None], brought_back: Callable[[Unit], None]
    ) -> None:
        self._desk, self._tell, self._began_s = desk, tell, desk.now_s
        self._brought_back = brought_back
        self._disarmed_s: dict[Unit, float] = {}
        self._retry_s: dict[Unit, float] = {}
        self._told_before: dict[Unit, int] = {}  # drops that the vehicle will report a second time
        self._unplaced = set(desk.units.values())
        self._on_its_pad: dict[Unit, object] = {}  # the last fix and pad that were found to agree
        self._reported: set[Unit] = set()
        for row in desk.store.read(select(FlightRow).where(col(FlightRow.outcome).is_(None))):
            if unit := desk.units.get(row.drone):
                projection = desk.operation.world.projection
                unit.lost = flight_of(row, unit.drone, lambda n: desk.ledger[n].order, projection)
                unit.pad = None
            else:
                text = f"{row.drone} was last known to be flying, and is not in the site file"
                desk.log("recovery", text, severity=Severity.ALARM)

    @property
    def calling_roll(self) -> bool:
        """Whether it is worth waiting before the first plan."""
        desk = self._desk
        if (waited_s := desk.now_s - self._began_s) < FIRST_WORD_S and self._unplaced:
            return self.searching or not all(unit.heard(desk.now_s) for unit in self._unplaced)
        return waited_s < ROLL_CALL_S and self.searching

    @property
    def searching(self) -> bool:
        """An aircraft may be in the air, and nobody knows on what route."""
        desk = self._desk
        return any(
            unit.lost and (unit.heard(desk.now_s) or desk.now_s < unit.lost.end_s + OVERDUE_S)
            for unit in desk.units.values()
        )

    def tick(self) -> None:
        desk = self._desk
        for unit in desk.units.values():
            if unit.flight:
                weighings.keep(desk, unit)
                continue
            if unit.lost and not self.calling_roll and unit not in self._reported:
                self._reported.add(unit)
                text = f"{unit.id} was flying when the station stopped, and is not yet followed"
                desk.log("recovery", text, unit, Severity.ALARM)
            if (telemetry := unit.vehicle.telemetry) is None or not unit.heard(desk.now_s):
                self._disarmed_s.pop(unit, None)
            elif unit.lost:
                self._seek(unit, unit.lost, telemetry)
            elif self._needs_placing(unit, telemetry):
                self._place(unit, telemetry)

    def takes(self, unit: Unit, event: Event) -> bool:
        """Whether the event is for recovery alone."""
        match event:
            case Adopted():
                self._adopt(unit)
            case Failed(request=Request.ADOPT):
                self._retry_s[unit] = self._desk.now_s + RETRY_S
            case Dropped() if self._told_before.get(unit):
                self._told_before[unit] -= 1
            case Landed():
                self._told_before.pop(unit, None)
                return False
            case _:
                return False
        return True

    def _seek(self, unit: Unit, flight: Flight, telemetry: Telemetry) -> None:
        now_s = self._desk.now_s
        if unit.vehicle.busy:
            return
        if telemetry.armed or not telemetry.on_ground:
            self._disarmed_s.pop(unit, None)
            if now_s >= self._retry_s.get(unit, -math.inf):
                unit.vehicle.adopt()
        elif now_s - self._disarmed_s.setdefault(unit, now_s) >= STILL_S:
            self._found_down(unit, flight, telemetry)

    def _found_down(self, unit: Unit, flight: Flight, telemetry: Telemetry) -> None:
        desk, sysid = self._desk, unit.drone.sysid
        unit.flight, unit.lost = flight, None
        first_stop_s = min([flight.end_s, *(at_s for _, at_s in flight.deliveries)])
        pad = pad_at(desk.operation, telemetry.lat, telemetry.lon)
        stayed = never_armed(desk, unit) or desk.now_s < first_stop_s
        if flight.origin and pad == flight.origin and stayed:
            self._tell(
                unit, Failed(sysid, Request.LAUNCH, "the station stopped as it was to leave")
            )
            return
        desk.log("recovery", f"{unit.id} came down while the station was stopped", unit)
        self._doubt(unit, flight, _drops_due(flight, desk.now_s))
        self._tell(unit, Landed(sysid))
        desk.replan(f"{unit.id} is found")

    def _adopt(self, unit: Unit) -> None:
        desk, recorded, vehicle = self._desk, unit.lost, unit.vehicle
        assert recorded
        ahead = vehicle.route[vehicle.waypoint :]
        to_drop = sum(each.action is Action.DROP for each in ahead)
        if on_record := self._is_route_of(recorded, vehicle.route):
            passed, flight = len(recorded.track.drops) - to_drop, recorded
        else:
            passed = _passed(recorded, ahead) if to_drop else _drops_due(recorded, desk.now_s)
            flight = self._flight_along(unit, recorded, ahead, passed)
        coming = recorded.aboard[passed : passed + to_drop]
        self._told_before[unit] = to_drop - sum(order in unit.aboard for order in coming)
        unit.flight, unit.lost = flight, None
        if not on_record:
            desk.store.end_flight(unit.id, "diverted", desk.now_s, unit.battery_wh)
            desk.store.start_flight(flight)
        where = flight.destination or "a landing off any pad"
        desk.log("recovery", f"{unit.id} is followed again, on its way to {where}", unit)
        self._doubt(unit, recorded, passed)
        weighings.recall(desk, unit, self._told_before[unit])
        desk.replan(f"{unit.id} is found")

    def _doubt(self, unit: Unit, flight: Flight, passed: int) -> None:
        for order in flight.aboard[:passed]:
            if order in unit.aboard:
                self._tell(unit, Dropped(unit.drone.sysid, 0, confirmed=False))

    def _is_route_of(self, flight: Flight, route: Route) -> bool:
        """An escape may have been joined midway, so a track is matched from its end."""
        planned = flight.track.points[1:, :2]
        flown = points_of(route, self._desk.operation.world.projection)[-len(planned) :, :2]
        drops = sum(each.action is Action.DROP for each in route)
        if (len(flown), drops) != (len(planned), len(flight.track.drops)):
            return False
        return bool(np.abs(flown - planned).max() < SAME_M)

    def _flight_along(self, unit: Unit, recorded: Flight, ahead: Route, passed: int) -> Flight:
        """A diversion that was not yet on record, or the autopilot's own return."""
        desk, telemetry = self._desk, unit.vehicle.telemetry
        assert telemetry
        here = replace(
            ahead[0], lat=telemetry.lat, lon=telemetry.lon, alt_amsl_m=telemetry.alt_amsl_m
        )
        points = points_of([here, *ahead], desk.operation.world.projection)
        aboard = recorded.aboard[passed:]
        drops = [i for i, each in enumerate(ahead, 1) if each.action is Action.DROP][: len(aboard)]
        slot = Slot(desk.now_s, desk.now_s)
        track = desk.airways.in_flight(unit.drone.aircraft, slot, points, drops, aboard)
        if track is None:  # it flies the route whatever the forecast says of its headway
            return recorded
        pad = desk.operation.pad_near(points[-1, :2], ON_PAD_M)
        return Flight(unit.drone, None, pad, aboard, track, desk.now_s, unit.battery_wh)

    def _needs_placing(self, unit: Unit, telemetry: Telemetry) -> bool:
        """A fix that only wanders a little off a pad does not move the drone that stands there."""
        if unit in self._unplaced or unit.pad is None or not telemetry.on_ground:
            return True
        operation, fix = self._desk.operation, (telemetry.lat, telemetry.lon)
        if self._on_its_pad.get(unit) != (seen := (fix, unit.pad)):
            xy = operation.world.projection.to_xy(*fix)
            off_m = math.dist(xy, operation.pad_xy(unit.pad))
            if off_m > PARKED_M or (off_m > ON_PAD_M and pad_at(operation, *fix)):
                return True
            self._on_its_pad[unit] = seen
        return False

    def _place(self, unit: Unit, telemetry: Telemetry) -> None:
        """People move aircraft, and pilots fly them, without telling the station."""
        desk = self._desk
        if not telemetry.on_ground:
            unit.pad = None
            desk.ground(unit, "it is flying, and Roost did not launch it")
        if telemetry.armed or telemetry.faults:
            return
        self._unplaced.discard(unit)
        before = unit.pad
        place(desk, unit, telemetry.lat, telemetry.lon)
        if (pad := unit.pad) is None:
            desk.ground(unit, OFF_PAD)
        elif pad != before:
            came = before is None or before.site != pad.site
            unit.defect = "" if unit.defect == OFF_PAD else unit.defect
            unit.queue.clear()
            if desk.terms.manual:
                unit.handled_s = desk.now_s
            if came:  # plans count on a swap or a charge, as after a landing
                self._brought_back(unit)
            desk.log("recovery", f"{unit.id} is on {pad}", unit)
            desk.replan(f"{unit.id} has moved")


def _drops_due(flight: Flight, now_s: float) -> int:
    """How many it has had time for."""
    return sum(at_s < now_s + EARLY_S for _, at_s in flight.deliveries)


def _passed(flight: Flight, ahead: Route) -> int:
    """How many parcels come before those that the route has yet to drop. In doubt, the most."""
    drops = [each for each in ahead if each.action is Action.DROP]

    def match(orders: Sequence[Order]) -> bool:
        pairs = zip(drops, orders, strict=True)
        return all(drop.metres_from(order.lat, order.lon) < SAME_M for drop, order in pairs)

    firsts = reversed(range(len(flight.aboard) - len(drops) + 1))
    return next((i for i in firsts if match(flight.aboard[i : i + len(drops)])), len(flight.aboard))
