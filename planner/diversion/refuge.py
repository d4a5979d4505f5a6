"""Somewhere to hover, for a flight that has no time to wait for a new mission.

An upload can take half a minute on a poor radio, but stopping takes one command, and so does
each straight step after it. A refuge is where the aircraft stops if that is clear; else the
nearest edge of the zone that it is in, or a short way out of another aircraft's path.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from maps.arrays import Floats
from planner.airways import Airways, envelope
from planner.diversion.choice import EXIT_SLACK_S, MEETINGS
from planner.diversion.way_out import way_out
from planner.diversion.ways import STOPPING_S
from planner.flight import Flight, Situation, Track
from planner.validator import Rule, Violation, validate

STEP_MS, SETTLING_S = 10.0, 4.0
HOVER_S = 90.0
ROOMY = 0.5  # of a keep-out: enough to wait in
CLIMB_FIRST_M = 15.0  # an autopilot does not keep a step straight, so more is climbed in place
ASIDE_M = ((0, 20), (0, 40), (80, 0), (-80, 0), (250, 0), (-250, 0), (0, 65))  # right, and up

_JUDGED = (Rule.TERRAIN, Rule.ZONE, Rule.CEILING, *MEETINGS)


@dataclass(frozen=True, eq=False)
class Refuge:
    steps: Floats  # to fly to in turn, once it has stopped; none if it stays there
    flight: Flight  # there, and then hovering
    breaches: tuple[Violation, ...]

    @property
    def reached_s(self) -> float:
        return self.flight.end_s - HOVER_S

    @property
    def is_safe(self) -> bool:
        """Apart from other traffic. A zone may be breached only on the way out of it."""
        return all(
            each.until_s <= self.reached_s if each.rule is Rule.ZONE else each.rule in MEETINGS
            for each in self.breaches
        )

    @property
    def in_zone_s(self) -> float:
        ends_s = (each.until_s for each in self.breaches if each.rule is Rule.ZONE)
        return max(ends_s, default=self.flight.start_s) - self.flight.start_s

    @property
    def parts(self) -> bool:
        """Whether it is clear of every other drone by the time that it is there."""
        return all(b.until_s <= self.reached_s for b in self.breaches if b.rule is Rule.SEPARATION)

    def gap(self, rule: Rule) -> float:
        return min((each.gap for each in self.breaches if each.rule is rule), default=1.0)


def refuge(
    airways: Airways, situation: Situation, rest: Flight, velocity_ms: Floats
) -> Refuge | None:
    """The nearest that is clear of everything, or else the safe one with most room."""
    found: list[Refuge] = []

    def merit(place: Refuge) -> tuple[float, bool, bool, float]:
        prompt = place.in_zone_s <= found[0].in_zone_s + EXIT_SLACK_S
        room = min(round(place.gap(Rule.KEEP_OUT), 1), ROOMY)
        return round(place.gap(Rule.SEPARATION), 1), place.parts, prompt, room

    stop = rest.track.points[0] + STOPPING_S * np.append(velocity_ms, 0.0)
    for steps in _steps(airways, rest, stop, velocity_ms):
        flight = _hovering(rest, stop, steps)
        breaches = validate(airways.operation, situation, [flight])
        place = Refuge(steps, flight, tuple(each for each in breaches if each.rule in _JUDGED))
        if place.is_safe:
            found.append(place)
            if merit(place) == (1.0, True, True, ROOMY):
                break
    return max(found, key=merit, default=None)


def _steps(airways: Airways, rest: Flight, stop: Floats, velocity_ms: Floats) -> Iterator[Floats]:
    operation = airways.operation
    terrain, lowest = operation.world.terrain, envelope(operation.rules).lowest()

    def to(start: Floats, xy: Floats, up_m: float = 0.0) -> Floats:
        ground_m = terrain.ground_m(np.linspace(start[:2], xy, 12))
        alt_m = float(np.fmax(start[2] + up_m, lowest.amsl_m(ground_m).max()))
        aside = math.dist(xy, start[:2]) > 0
        if not aside and alt_m - start[2] < CLIMB_FIRST_M / 3:
            return np.empty((0, 3))
        climb = [[*start[:2], alt_m]] if aside and alt_m - start[2] > CLIMB_FIRST_M else []
        return np.array([*climb, [*xy, alt_m]])

    airspace = airways.airspaces[airways.band_at(rest.start_s)]
    yield to(stop, stop[:2])
    pads_xy = np.array([site.pads[0] for site in operation.sites.values()])
    out = np.empty((0, 3))
    if len(path := way_out(airspace, stop[:2], pads_xy)):
        yield (out := to(stop, path[-1, :2]))
        if (down_m := stop[2] - path[-1, 2]) > 0:  # over falling ground, to keep under the ceiling
            yield to(stop, path[-1, :2], -down_m)
        yield path
    base = out[-1] if len(out) else stop
    east, north = velocity_ms if np.any(velocity_ms) else (0.0, 1.0)
    right = np.array([north, -east]) / math.hypot(east, north)
    for right_m, up_m in ASIDE_M:
        yield np.vstack([out, to(base, base[:2] + right_m * right, up_m)])


def _hovering(rest: Flight, stop: Floats, steps: Floats) -> Flight:
    points, aircraft = np.vstack([rest.track.points[0], stop, steps]), rest.drone.aircraft
    legs = np.diff(points, axis=0)
    rise_s = np.maximum(legs[:, 2] / aircraft.climb_ms, -legs[:, 2] / aircraft.descent_ms)
    seconds = np.maximum(np.hypot(*legs[:, :2].T) / STEP_MS, rise_s) + SETTLING_S
    seconds[0] = max(seconds[0] - SETTLING_S, 1.0)
    elapsed_s = np.cumsum([0.0, *seconds, HOVER_S])
    used_wh = elapsed_s * rest.track.energy_wh / rest.track.duration_s
    speeds_ms = np.full(len(elapsed_s), STEP_MS)
    track = Track(np.vstack([points, points[-1]]), elapsed_s, used_wh, speeds_ms, ())
    return replace(rest, destination=None, track=track)
