"""Launch planned flights when they are due and still safe.

A flight is validated again at the moment of launch, with the measured charge and against
the aircraft really in the air. It is on record before the aircraft is told to arm.
Uploading can take a minute on a radio, so it starts early and is not repeated for a replan
that keeps the route. It begins with a preflight, so it is repeated once it is old, or once the
aircraft has been handled or has restarted.
"""

import math
from dataclasses import dataclass
from functools import partial

from firmware_bridge.events import Failed, Request
from firmware_bridge.route import FlightPlan
from fleet.desk import Crew, Desk
from fleet.flight_plan import provisioned, route_of
from fleet.last_look import LastLook
from fleet.unit import Unit
from fleet.view import OrderState, Severity
from planner.airways import SLIP_S
from planner.escapes import Escape
from planner.flight import Flight
from planner.operation import Operation, Pad
from planner.validator import Rule, encounters, validate

UPLOAD_LEAD_S = 90.0
RETRY_S = 3.0
SLIPS_S = (-4.0, 7.0)  # it leaves when the radio lets it, and must be clear of others even so
OVERDUE_S = 90.0  # a flight held this long has upset the rest of the plan
PREFLIGHT_S = 180.0  # the oldest that a flight may arm on
CHARGE_S = 30.0  # and the oldest reading of its battery
MOST_FAILURES = 3
MOST_STEPS = 8  # loads and launch checks in a tick. A whole fleet's would hold up the heartbeat


@dataclass
class _Countdown:
    flight: Flight
    plan: FlightPlan
    escapes: tuple[Escape, ...]
    operation: Operation  # what the escapes and fences were worked out in
    worked_for_s: float  # and for which take-off
    began_s: float
    reboots: int
    loaded_s: float = math.inf
    retry_s: float = 0.0
    held_because: str = ""


class Dispatcher:
    def __init__(self, desk: Desk, crew: Crew) -> None:
        self._desk, self._crew = desk, crew
        self._countdowns: dict[Unit, _Countdown] = {}
        self._failures = dict.fromkeys(desk.units.values(), 0)
        self._first = self._steps = 0
        self.last_look = LastLook(desk)

    def tick(self) -> None:
        """What does not fit in one tick comes first in the next."""
        desk, units, self._steps = self._desk, list(self._desk.units.values()), 0
        first, self._first = self._first, 0
        for place in (*range(first, len(units)), *range(first)):
            if self._steps == MOST_STEPS:
                self._first = place
                return
            unit = units[place]
            due = unit.queue and unit.queue[0].start_s - desk.now_s <= UPLOAD_LEAD_S
            if due and unit.flight is None and desk.cleared(unit) and not desk.too_windy(unit):
                self._count_down(unit, unit.queue[0])

    def loaded(self, unit: Unit) -> None:
        self._countdowns[unit].loaded_s = self._desk.now_s

    def launched(self, unit: Unit) -> None:
        flight, self._failures[unit] = unit.flight, 0
        assert flight and flight.destination
        drops = ", ".join(order.id for order, _ in flight.deliveries)
        errand = f"to deliver {drops} and land at" if drops else "for"
        text = f"{unit.id} took off {errand} {flight.destination.site}"
        self._desk.log("launch", text, unit)

    def failed(self, unit: Unit, event: Failed) -> None:
        desk = self._desk
        self._countdowns.pop(unit, None)
        if event.request is Request.LOAD and unit.findings:
            return  # preflight has its own way of telling
        text = f"{unit.id} failed to {event.request.value}: {event.reason}"
        desk.log("launch failed", text, unit, Severity.WARNING)
        if event.request is Request.LAUNCH:
            assert unit.flight
            unit.pad, unit.flight = unit.flight.origin, None
            desk.store.end_flight(unit.id, "aborted", desk.now_s, unit.battery_wh)
            self.unload(unit)
            desk.replan(text)
        called_off = self.last_look.end(unit)
        self._failures[unit] += unit.heard(desk.now_s) and not called_off
        if self._failures[unit] == MOST_FAILURES:
            self._failures[unit] = 0
            desk.ground(unit, f"failed to launch {MOST_FAILURES} times")

    def unload(self, unit: Unit) -> None:
        """Parcels that come back to a hub are free for any drone, unless people unload them."""
        if self._desk.terms.manual or not (unit.aboard and self._desk.is_hub(unit.pad)):
            return
        self._crew.load(unit.drone, [])
        for order in unit.aboard:
            self._desk.ledger.move(order, OrderState.WAITING)
        text = f"{', '.join(order.id for order in unit.aboard)} unloaded from {unit.id}"
        self._desk.log("unload", text, unit)
        self._desk.replan(text)
        unit.aboard = []

    def _count_down(self, unit: Unit, planned: Flight) -> None:
        desk, countdown = self._desk, self._countdowns.get(unit)
        if unit.vehicle.busy and unit.heard(desk.now_s):
            return
        # Replanning for the time that an upload took would only start another.
        loaded_s = countdown.loaded_s if countdown and unit.heard(desk.now_s) else -math.inf
        if desk.now_s - max(planned.start_s, loaded_s) > OVERDUE_S:
            why = countdown.held_because if countdown else ""
            desk.replan(f"{unit.id} is behind the plan{why}")
        elif unit.findings or not unit.heard(desk.now_s):
            return
        elif not (countdown and self._serves(countdown, planned) and self._fresh(unit, countdown)):
            self._steps += 1
            self._load(unit, planned)
        elif not self._may_arm(unit):
            return
        elif desk.now_s >= max(planned.start_s, countdown.loaded_s, countdown.retry_s):
            countdown.flight, self._steps = planned, self._steps + 1
            self._clear_for_launch(unit, countdown)

    def _serves(self, countdown: _Countdown, planned: Flight) -> bool:
        """Whether what is aboard will do for a flight, which a replan may have made anew."""
        operation = self._desk.operation
        same_route = planned.track is countdown.flight.track or (
            route_of(planned, operation.world.projection) == countdown.plan.route
        )
        in_time = abs(planned.start_s - countdown.worked_for_s) <= SLIP_S
        return same_route and in_time and countdown.operation is operation

    def _fresh(self, unit: Unit, countdown: _Countdown) -> bool:
        untouched = countdown.began_s > unit.handled_s and countdown.reboots == _reboots(unit)
        return untouched and self._desk.now_s - countdown.loaded_s <= PREFLIGHT_S

    def _may_arm(self, unit: Unit) -> bool:
        desk, telemetry = self._desk, unit.vehicle.telemetry
        measured = telemetry is not None and desk.now_s - telemetry.battery_s <= CHARGE_S
        return measured and desk.now_s >= unit.handled_s + desk.terms.stand_clear_s

    def _load(self, unit: Unit, planned: Flight) -> None:
        desk = self._desk
        # After a failure it carries less, in case its board or its link was too small.
        taken, branches = self._taken(unit, planned), not self._failures[unit]
        plan, escapes = provisioned(desk.airways, planned, taken, branches)
        grounds = desk.operation, planned.start_s, desk.now_s, _reboots(unit)
        self._countdowns[unit] = _Countdown(planned, plan, escapes, *grounds)
        unit.vehicle.load(plan)

    def _taken(self, unit: Unit, flight: Flight) -> set[Pad]:
        """The pads that others hold, or are planned to, before a flight ends."""
        pads: set[Pad] = set()
        for other in self._desk.units.values():
            if other is not unit:
                pads |= {other.drone.home, *other.pads_needed(flight.end_s)}
        return pads - {flight.destination}

    def _clear_for_launch(self, unit: Unit, countdown: _Countdown) -> None:
        desk = self._desk
        planned, situation = countdown.flight, desk.situation(desk.now_s)
        # A drone that has been using more than predicted must keep its reserve all the same.
        thirst = stand.thirst if (stand := situation.stands.get(unit.id)) else 1.0
        sure_wh = unit.battery_wh - max(0.0, thirst - 1) * planned.track.energy_wh
        violations = validate(desk.operation, situation, [planned.starting(desk.now_s, sure_wh)])
        for slip_s in () if violations else SLIPS_S:
            slipped = planned.starting(desk.now_s + slip_s, sure_wh)
            violations += encounters(desk.operation.rules, situation, [slipped])
        if not violations:
            self._launch(unit, planned.starting(desk.now_s, unit.battery_wh))
            return
        countdown.retry_s, countdown.held_because = (
            desk.now_s + RETRY_S,
            f": it {violations[0].detail}",
        )
        # Traffic passes, pads clear and batteries charge. Waiting mends nothing else.
        for violation in violations:
            if violation.rule not in (Rule.SEPARATION, Rule.KEEP_OUT, Rule.PAD, Rule.RESERVE):
                desk.replan(str(violation))

    def _launch(self, unit: Unit, flight: Flight) -> None:
        desk = self._desk
        for order in flight.aboard:
            desk.ledger.move(order, OrderState.ABOARD, unit.id, desk.ledger[order.id].delivery_s)
        desk.record_launch(unit, flight)
        unit.queue.popleft()
        unit.escapes = self._countdowns.pop(unit).escapes
        unit.flight, unit.pad, unit.aboard = flight, None, list(flight.aboard)
        self.last_look.expect(unit)
        if desk.save():
            # Only now, or a station that died here would give parcels that are aboard to another.
            if desk.is_hub(flight.origin) and not desk.terms.manual:
                self._crew.load(unit.drone, flight.aboard)
            unit.vehicle.launch(partial(self.last_look.clears, unit))
        else:
            self.failed(unit, Failed(unit.drone.sysid, Request.LAUNCH, "it cannot be recorded"))


def _reboots(unit: Unit) -> int:
    return unit.vehicle.telemetry.reboots if unit.vehicle.telemetry else 0
