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
_WAYPOINT_RADIUS_M = 2.0

# ArduCopter limits jerk as well. These times, fitted to SITL, stand in for its S-curves.
_HORIZONTAL_EASE_S, _VERTICAL_EASE_S = 2.9, 1.4  # To build up full acceleration.
_RAMP_EXTRA_S = 0.4
_TURN_S, _PITCH_S = 0.12, 1.4  # Lost at a corner, per squared change of direction.

# How far through braking an unplanned leg starts: across the old track, and along it.
_RESTART_ACROSS, _RESTART_ALONG = 0.2, 0.75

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
        self._braking: Move | None = None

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
        speed_ms = min(_peak_ms(direction, length_m), _limit(direction, ground_ms, vertical_ms))
        move = Move(direction, length_m, speed_ms, _ramp_s(direction, speed_ms), now_s)
        move = replace(move, start_s=self._start_s(move, now_s))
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
            self._braking = Move(direction, speed_ms * ramp_s, speed_ms, ramp_s, now_s - ramp_s)
            self._moves.append(self._braking)
            east, north, up = _scale(velocity, ramp_s / 2)
            self.goal = position[0] + east, position[1] + north, position[2] + up

    def hold(self, position: Vector) -> None:
        """Stop dead, as against the ground."""
        self.goal = position
        self._moves.clear()

    def _start_s(self, move: Move, now_s: float) -> float:
        if not self._moves:
            return now_s + _ease_s(move.direction) / 2
        last = self._moves[-1]
        if last is not self._braking:
            return max(now_s, last.end_s - _overlap_s(last, move))
        # The new leg begins at the stopping point, and waits for a copter still short of it.
        along = max(0.0, sum(a * b for a, b in zip(last.direction, move.direction, strict=True)))
        share = _RESTART_ACROSS + (_RESTART_ALONG - _RESTART_ACROSS) * along
        return max(now_s, last.end_s - last.ramp_s * (1 - share))


def _overlap_s(last: Move, following: Move) -> float:
    # Halfway through an overlap t, the corner is missed by |a1 - a2| * t**2 / 8.
    mismatch_ms2 = max(_NEGLIGIBLE, math.dist(last.acceleration, following.acceleration))
    overlap_s = min(last.ramp_s, following.ramp_s, math.sqrt(8 * _WAYPOINT_RADIUS_M / mismatch_ms2))
    turn = math.dist(last.direction[:2], following.direction[:2])
    pitch = last.direction[2] - following.direction[2]
    return max(0.0, overlap_s - _TURN_S * turn**2 - _PITCH_S * pitch**2)


def _peak_ms(direction: Vector, length_m: float) -> float:
    """The speed at which speeding up and slowing down use up a leg's whole length."""
    limit_ms2, ease_s = _limit(direction, _HORIZONTAL_MS2, _VERTICAL_MS2), _ease_s(direction)
    return limit_ms2 * (math.sqrt(ease_s**2 + 4 * length_m / limit_ms2) - ease_s) / 2


def _ease_s(direction: Vector) -> float:
    return _HORIZONTAL_EASE_S + (_VERTICAL_EASE_S - _HORIZONTAL_EASE_S) * abs(direction[2])


def _ramp_s(direction: Vector, speed_ms: float) -> float:
    return speed_ms / _limit(direction, _HORIZONTAL_MS2, _VERTICAL_MS2) + _RAMP_EXTRA_S


def _limit(direction: Vector, horizontal: float, vertical: float) -> float:
    """The most along a direction that respects both limits, which keeps steep legs straight."""
    east, north, up = direction
    return 1 / max(math.hypot(east, north) / horizontal, abs(up) / vertical)


def _scale(vector: Vector, factor: float) -> Vector:
    return vector[0] * factor, vector[1] * factor, vector[2] * factor
