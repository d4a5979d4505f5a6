"""Launch planned flights when they are due and still safe.

A flight is validated again at the moment of launch, with the measured charge and against
the aircraft really in the air. It is on record before the aircraft is told to arm.
"""

from dataclasses import dataclass

from firmware_bridge.events import Failed, Request
from fleet.desk import Crew, Desk
from fleet.unit import Unit, route_of
from fleet.view import OrderState, Severity
from planner.flight import Flight
from planner.validator import Rule, validate

UPLOAD_LEAD_S = 30.0
RETRY_S = 3.0
OVERDUE_S = 90.0  # a flight held this long has upset the rest of the plan
MOST_FAILURES = 3


@dataclass
class _Countdown:
    flight: Flight
    loaded: bool = False
    retry_s: float = 0.0
    held_because: str = ""


class Dispatcher:
    def __init__(self, desk: Desk, crew: Crew) -> None:
        self._desk, self._crew = desk, crew
        self._countdowns: dict[Unit, _Countdown] = {}
        self._failures = dict.fromkeys(desk.units.values(), 0)

    def tick(self) -> None:
        desk = self._desk
        # Nobody knows where an aircraft that is changing course, or off its mission, will go.
        if any(unit.diversion or unit.failsafe for unit in desk.units.values()):
            return
        for unit in desk.units.values():
            due = unit.queue and unit.queue[0].start_s - desk.now_s <= UPLOAD_LEAD_S
            if due and unit.flight is None:
                self._count_down(unit, unit.queue[0])

    def loaded(self, unit: Unit) -> None:
        self._countdowns[unit].loaded = True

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
        text = f"{unit.id} failed to {event.request.value}: {event.reason}"
        desk.log("launch failed", text, unit, Severity.WARNING)
        if event.request is Request.LAUNCH:
            assert unit.flight
            unit.pad, unit.flight = unit.flight.origin, None
            desk.store.end_flight(unit.id, "aborted", desk.now_s, unit.battery_wh)
            self.unload(unit)
            desk.replan(text)
        self._failures[unit] += unit.heard(desk.now_s)
        if self._failures[unit] == MOST_FAILURES:
            self._failures[unit] = 0
            desk.ground(unit, f"failed to launch {MOST_FAILURES} times")

    def unload(self, unit: Unit) -> None:
        """Parcels that come back to a hub are free for any drone."""
        if not (unit.aboard and self._desk.is_hub(unit.pad)):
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
        if desk.now_s - planned.start_s > OVERDUE_S:
            why = countdown.held_because if countdown else ""
            desk.replan(f"{unit.id} is behind the plan{why}")
        elif unit.vehicle.busy or not unit.heard(desk.now_s):
            return
        elif countdown is None or countdown.flight is not planned:
            self._countdowns[unit] = _Countdown(planned)
            unit.vehicle.load(route_of(planned, desk.operation.world.projection))
        elif countdown.loaded and desk.now_s >= max(planned.start_s, countdown.retry_s):
            self._clear_for_launch(unit, countdown)

    def _clear_for_launch(self, unit: Unit, countdown: _Countdown) -> None:
        desk = self._desk
        flight = countdown.flight.starting(desk.now_s, unit.battery_wh)
        violations = validate(desk.operation, desk.situation(desk.now_s), [flight])
        if not violations:
            self._launch(unit, flight)
            return
        countdown.retry_s, countdown.held_because = (
            desk.now_s + RETRY_S,
            f": it {violations[0].detail}",
        )
        # Traffic passes, pads clear and batteries charge. Waiting mends nothing else.
        for violation in violations:
            if violation.rule not in (Rule.SEPARATION, Rule.PAD, Rule.RESERVE):
                desk.replan(str(violation))

    def _launch(self, unit: Unit, flight: Flight) -> None:
        desk = self._desk
        if desk.is_hub(unit.pad):
            self._crew.load(unit.drone, flight.aboard)
        for order in flight.aboard:
            desk.ledger.move(order, OrderState.ABOARD, unit.id, desk.ledger[order.id].delivery_s)
        unit.queue.popleft()
        del self._countdowns[unit]
        unit.flight, unit.pad, unit.aboard = flight, None, list(flight.aboard)
        desk.store.start_flight(flight)
        desk.save()
        unit.vehicle.launch()
