"""A station with no supervisor and no replanning, to measure the real one against.

It flies the morning's plan as well as that can be done: late if need be, skipping a tour that
can no longer launch, and with the same launch checks, fences, failsafes and crew.
"""

from collections import deque

from fleet.succession import STALE_S, fitting, free_by_id
from planner.flight import Plan
from planner.validator import Rule, validate

PATIENCE_S = 3600.0  # beyond its planned take-off, after which a tour is given up


class MorningPlan:
    def __init__(self, station):
        self._desk, self._plan = station.desk, station.replanner.tick
        self._replanner = station.replanner
        self._left = {}  # by drone: the flights not yet flown or given up
        self._queued = {}

    def tick(self, launching):
        if not self._replanner.plan_ms:
            self._plan(launching)
            self._left = {unit: deque(unit.queue) for unit in self._desk.units.values()}
            return
        self._desk.replan_cause = ""
        for unit, left in self._left.items():
            if unit.flight:
                aloft = not unit.vehicle.telemetry.on_ground  # a launch that fails is tried again
                if aloft and left and self._queued.pop(unit, None) is left[0]:
                    left.popleft()
            elif self._is_next(unit, left):
                self._queued[unit] = left[0]
            else:
                self._queue_next(unit, left)

    def _is_next(self, unit, left):
        if not (unit.queue and left and unit.queue[0].track is left[0].track):
            return False
        return self._desk.now_s - unit.queue[0].start_s <= STALE_S

    def _queue_next(self, unit, left):
        unit.queue.clear()
        while left and not unit.defect:
            flight = left[0].starting(max(left[0].start_s, self._desk.now_s), unit.battery_wh)
            if self._may_yet_fly(unit, flight, left[0].start_s):
                unit.queue.append(flight)
                self._desk.ledger.follow(Plan(self._desk.now_s, [flight]))
                self._queued[unit] = left[0]
                return
            left.popleft()

    def _may_yet_fly(self, unit, flight, planned_s):
        desk = self._desk
        fits = any(fitting(desk, unit, [flight], free_by_id(desk)))
        if desk.now_s > planned_s + PATIENCE_S or not fits:
            return False
        violations = validate(desk.operation, desk.situation(desk.now_s), [flight])
        return all(each.rule is not Rule.ORDER for each in violations)  # waiting may mend the rest


def blunt(station):
    """Leave the aircraft to their missions and to the autopilot's own return at low battery."""
    station.supervisor._answer = lambda watch: None
    station.supervisor._keep_apart = lambda: None
    station.replanner.tick = MorningPlan(station).tick
