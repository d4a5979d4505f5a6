"""Where the autopilot wants the copter to be, as a function of time.

Every leg is a straight move from rest to rest. A corner is flown by starting the next move
while the last still brakes and adding the two, as early as keeps the copter within the
waypoint radius. Gentle turns therefore cost nothing and sharp ones nearly a full stop.
"""

import math
from dataclasses import dataclass, replace

from firmware_bridge.sim.airframe import Airframe

Vector = tuple[float, float, float]  # East, north, up.

_HORIZONTAL_MS2 = 2.5
_VERTICAL_MS2 = 1.0
_JERK_S = 0.4  # What easing the acceleration in and out adds to a change of speed.
_WAYPOINT_RADIUS_M = 2.0
_NEGLIGIBLE = 1e-3


@dataclass(frozen=True, slots=True)
class Move:
    """Speeds up for `ramp_s`, holds `speed_ms`, and slows for `ramp_s` to stop at its end."""

    direction: Vector
    length_m: float
    speed_ms: float
    ramp_s: float
    start_s: float

    @property
    def end_s(self) -> float:
        return self.start_s + self.length_m / self.speed_ms + self.ramp_s

    @property
    def acceleration(self) -> Vector:
        return _scale(self.direction, self.speed_ms / self.ramp_s)

    def remaining(self, now_s: float) -> tuple[float, float]:
        """The distance still to go and the speed, at any time before the end."""
        flown_s, left_s = max(0.0, now_s - self.start_s), self.end_s - now_s
        if flown_s < self.ramp_s:
            speed_ms = self.speed_ms * flown_s / self.ramp_s
            return self.length_m - speed_ms * flown_s / 2, speed_ms
        if left_s < self.ramp_s:
            speed_ms = self.speed_ms * left_s / self.ramp_s
            return speed_ms * left_s / 2, speed_ms
        return self.speed_ms * (left_s - self.ramp_s / 2), self.speed_ms


class Trajectory:
    def __init__(self, airframe: Airframe, position: Vector) -> None:
        self.goal = position  # Where it comes to rest.
        self._airframe = airframe
        self._moves: list[Move] = []

    def at(self, now_s: float) -> tuple[Vector, Vector]:
        """Position and velocity. Time must not go back from one call to the next."""
        while self._moves and self._moves[0].end_s <= now_s:
            del self._moves[0]
        east, north, up = self.goal
        east_ms = north_ms = up_ms = 0.0
        for move in self._moves:
            left_m, speed_ms = move.remaining(now_s)
            x, y, z = move.direction
            east, north, up = east - x * left_m, north - y * left_m, up - z * left_m
            east_ms += x * speed_ms
            north_ms += y * speed_ms
            up_ms += z * speed_ms
        return (east, north, up), (east_ms, north_ms, up_ms)

    def rest_s(self, now_s: float) -> float:
        """When the goal is reached."""
        return max(now_s, self._moves[-1].end_s) if self._moves else now_s

    def extend(
        self, goal: Vector, ground_ms: float, now_s: float, vertical_ms: float | None = None
    ) -> float:
        """Add a leg from the present goal, and return when that goal is passed."""
        origin, self.goal = self.goal, goal
        rest_s, length_m = self.rest_s(now_s), math.dist(origin, goal)
        if length_m < _NEGLIGIBLE:
            return rest_s
        offset = goal[0] - origin[0], goal[1] - origin[1], goal[2] - origin[2]
        direction = _scale(offset, 1 / length_m)
        if vertical_ms is None:
            vertical_ms = self._airframe.climb_ms if offset[2] > 0 else self._airframe.descent_ms
        # On a short leg, the peak speed is the one whose two ramps use up its length.
        limit_ms2 = _limit(direction, _HORIZONTAL_MS2, _VERTICAL_MS2)
        peak_ms = limit_ms2 * (math.sqrt(_JERK_S**2 + 4 * length_m / limit_ms2) - _JERK_S) / 2
        speed_ms = min(peak_ms, _limit(direction, ground_ms, vertical_ms))
        move = Move(direction, length_m, speed_ms, _ramp_s(direction, speed_ms), rest_s)
        if self._moves:
            move = replace(move, start_s=max(now_s, rest_s - _overlap_s(self._moves[-1], move)))
        self._moves.append(move)
        return (move.start_s + rest_s) / 2

    def brake(self, now_s: float) -> None:
        """Abandon the legs ahead and stop in a straight line."""
        position, velocity = self.at(now_s)
        self.hold(position)
        speed_ms = math.hypot(*velocity)
        if speed_ms > _NEGLIGIBLE:
            direction = _scale(velocity, 1 / speed_ms)
            ramp_s = _ramp_s(direction, speed_ms)
            # The second half of a move that has just reached its peak.
            self._moves.append(Move(direction, speed_ms * ramp_s, speed_ms, ramp_s, now_s - ramp_s))
            east, north, up = _scale(velocity, ramp_s / 2)
            self.goal = position[0] + east, position[1] + north, position[2] + up

    def hold(self, position: Vector) -> None:
        """Stop dead, as against the ground."""
        self.goal = position
        self._moves.clear()


def _overlap_s(last: Move, following: Move) -> float:
    # Halfway through an overlap t, the corner is missed by |a1 - a2| * t**2 / 8.
    mismatch_ms2 = max(_NEGLIGIBLE, math.dist(last.acceleration, following.acceleration))
    return min(last.ramp_s, following.ramp_s, math.sqrt(8 * _WAYPOINT_RADIUS_M / mismatch_ms2))


def _ramp_s(direction: Vector, speed_ms: float) -> float:
    return speed_ms / _limit(direction, _HORIZONTAL_MS2, _VERTICAL_MS2) + _JERK_S


def _limit(direction: Vector, horizontal: float, vertical: float) -> float:
    """The most along a direction that respects both limits, which keeps steep legs straight."""
    east, north, up = direction
    return 1 / max(math.hypot(east, north) / horizontal, abs(up) / vertical)


def _scale(vector: Vector, factor: float) -> Vector:
    return vector[0] * factor, vector[1] * factor, vector[2] * factor
