"""When a flight can take off and stay clear of those already planned.

Two aircraft conflict if they pass too close at nearly the same time. What counts as nearly
grows along each flight, as its timing becomes less certain.
"""

import math

import numpy as np

from maps.arrays import Floats
from maps.compiler import compiled
from planner.flight import Flight, Track
from planner.operation import Rules

POSITION_ALLOWANCE_M = 10.0  # tracking error, and the distance between samples
ALTITUDE_ALLOWANCE_M = 3.0
TIMING_ALLOWANCE_S = 12.0
TIMING_DRIFT = 0.015
RETRY_S = 5.0


class Traffic:
    def __init__(self, rules: Rules, fastest_ms: float) -> None:
        self._apart_m = rules.separation_m + POSITION_ALLOWANCE_M
        self._above_m = rules.vertical_separation_m + ALTITUDE_ALLOWANCE_M
        self._fastest_ms = float(fastest_ms)
        self._most_airborne = rules.most_airborne
        self._flights: list[Flight] = []
        self._lows, self._highs = np.empty((2, 0, 3))  # of each one's time, east and north
        nowhere = np.empty((0, 3))
        _too_close(nowhere, nowhere, 0.0, 0.0, 0.0, 0.0)  # compile now, not in a later replan

    def add(self, flight: Flight) -> None:
        slack_s = TIMING_ALLOWANCE_S + 2 * TIMING_DRIFT * flight.track.duration_s
        xy = flight.track.points[:, :2]
        self._flights.append(flight)
        self._lows = np.vstack([self._lows, [flight.start_s - slack_s, *xy.min(axis=0)]])
        self._highs = np.vstack([self._highs, [flight.end_s + slack_s, *xy.max(axis=0)]])

    def first_gap_s(self, drone: str, track: Track, earliest_s: float) -> float:
        takeoff_s, clear, xy = earliest_s, False, track.points[:, :2]
        low, high = xy.min(axis=0) - self._apart_m, xy.max(axis=0) + self._apart_m
        while not clear:
            clear, end_s = True, takeoff_s + track.duration_s * (1 + TIMING_DRIFT)
            near = (self._highs > [takeoff_s, *low]) & (self._lows < [end_s, *high])
            for other in map(self._flights.__getitem__, np.flatnonzero(near.all(axis=1)).tolist()):
                while other.drone.id != drone and self._conflict(track, takeoff_s, other):
                    takeoff_s, clear = takeoff_s + RETRY_S, False
            if (room_s := self._room_from_s(drone, takeoff_s, track.duration_s)) > takeoff_s:
                takeoff_s, clear = room_s, False
        return takeoff_s

    def _room_from_s(self, drone: str, takeoff_s: float, duration_s: float) -> float:
        """`takeoff_s` if the sky has room for the whole flight, or else when it next might."""
        if self._most_airborne is not None:
            others = [each for each in self._flights if each.drone.id != drone]
            spans_s = [(f.start_s, f.end_s + TIMING_ALLOWANCE_S) for f in others]
            spans_s = [(a, b) for a, b in spans_s if b > takeoff_s and a < takeoff_s + duration_s]
            for moment_s in sorted(max(from_s, takeoff_s) for from_s, _ in spans_s):
                landings_s = [
                    until_s for from_s, until_s in spans_s if from_s <= moment_s < until_s
                ]
                if len(landings_s) >= self._most_airborne:
                    return min(landings_s)
        return takeoff_s

    def _conflict(self, track: Track, takeoff_s: float, other: Flight) -> bool:
        tracks = track.each_second, other.track.each_second
        lead_s = takeoff_s - other.start_s
        return _too_close(*tracks, lead_s, self._apart_m, self._above_m, self._fastest_ms)


@compiled
def _too_close(
    ours: Floats, theirs: Floats, lead_s: float, apart_m: float, above_m: float, fastest_ms: float
) -> bool:
    """Both tracks have a point for each second, and theirs began `lead_s` before ours."""
    i = 0
    while i < len(ours):
        level = i + lead_s
        window_s = TIMING_ALLOWANCE_S + TIMING_DRIFT * (i + max(level, 0.0))
        first, last = (
            max(0, math.ceil(level - window_s)),
            min(len(theirs) - 1, int(level + window_s)),
        )
        nearest_m = math.inf if first <= last else 0.0
        for j in range(first, last + 1):
            gap_m = math.sqrt((ours[i, 0] - theirs[j, 0]) ** 2 + (ours[i, 1] - theirs[j, 1]) ** 2)
            if gap_m < apart_m and abs(ours[i, 2] - theirs[j, 2]) < above_m:
                return True
            nearest_m = min(nearest_m, gap_m)
        # Far apart, nothing can happen until both have had time to close the gap.
        i += max(1, int((nearest_m - apart_m) / (2.1 * fastest_ms)))
    return False
