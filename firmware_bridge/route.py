"""What the station asks a vehicle to fly, free of any autopilot's vocabulary.

A route is flown in straight lines and ends in its only landing. A flight's route starts
at the top of the take-off climb; a diversion starts at any waypoint the aircraft can
reach in a straight line. Consecutive waypoints may coincide.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum

from firmware_bridge.geodesy import LocalFrame

# Closer than a mission item can tell apart, after rounding.
_SAME_DEG, _SAME_M = 5e-7, 0.05


class Action(Enum):
    FLY = "fly"
    DROP = "drop"  # Sink from the waypoint before, release one parcel, climb back.
    LAND = "land"


@dataclass(frozen=True)
class Waypoint:
    lat: float
    lon: float
    alt_amsl_m: float
    speed_ms: float  # Over the ground, on the way here.
    action: Action = Action.FLY
    parcel_share: float = field(default=0.0, compare=False)  # Of the all-up mass, at a drop.

    def over(self, other: "Waypoint") -> bool:
        """Whether the two are on one vertical."""
        return abs(self.lat - other.lat) + abs(self.lon - other.lon) < _SAME_DEG

    def at(self, other: "Waypoint") -> bool:
        return self.over(other) and abs(self.alt_amsl_m - other.alt_amsl_m) < _SAME_M

    def distance_m(self, other: "Waypoint") -> float:
        """Over the ground."""
        return self.metres_from(other.lat, other.lon)

    def metres_from(self, lat: float, lon: float) -> float:
        return math.hypot(*LocalFrame(self.lat, self.lon).to_metres(lat, lon))


Route = Sequence[Waypoint]
Corner = tuple[float, float]  # Latitude and longitude.
Polygon = tuple[Corner, ...]  # Each once.


class Release(Enum):
    PLACE = "place"  # Sink until the parcel touches the ground, and open the gripper.
    WINCH = "winch"  # Hover, lower the parcel on a line, and open the gripper.


@dataclass(frozen=True)
class Place:
    lat: float
    lon: float
    alt_amsl_m: float  # Of the ground.


@dataclass(frozen=True)
class Escape:
    """A way to a landing, with no drops, that starts at waypoint `leaves_at` of a route."""

    leaves_at: int
    route: tuple[Waypoint, ...]

    def entry(self, route: Route, waypoint: int) -> int | None:
        """Where an aircraft heading for `route[waypoint]` can join without leaving its leg.

        That is the leg's end if the escape shares it, or else its start. On a vertical, such
        as a drop's, it is the escape's waypoint on top of it: the aircraft climbs in place.
        Where the escape passes a place twice, it is joined on the later pass.
        """
        if waypoint < self.leaves_at:
            return None
        start, end = route[max(0, waypoint - 1)], route[waypoint]
        flown = list(enumerate(self.route[:-1]))
        if start.over(end):
            tops = [
                i for i, own in flown if own.over(end) and not (i and self.route[i - 1].over(end))
            ]
            return max(tops, default=None)
        shared = ([i for i, own in flown if own.at(place)] for place in (end, start))
        return next((max(indices) for indices in shared if indices), None)


@dataclass(frozen=True)
class FlightPlan:
    """All that a vehicle carries on one flight."""

    route: tuple[Waypoint, ...]
    escapes: tuple[Escape, ...] = ()
    return_path: tuple[Waypoint, ...] = ()  # For failsafes. If empty, the route without drops.
    fences: tuple[Polygon, ...] = ()  # To keep out of, nearest first.
    rally: tuple[Place, ...] = ()
    release: Release = Release.PLACE


def without_drops(route: Route) -> tuple[Waypoint, ...]:
    """The same way, passing over each drop instead of going down to it."""
    kept: list[Waypoint] = []
    for waypoint in route:
        if waypoint.action is not Action.DROP:
            kept.append(waypoint)
            continue
        while len(kept) > 1 and kept[-1].over(kept[-2]):
            kept.pop()
    return tuple(
        waypoint
        for index, waypoint in enumerate(kept)
        if not (index and waypoint.action is Action.FLY and waypoint.at(kept[index - 1]))
    )
