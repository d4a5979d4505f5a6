"""Heights along a way: low at both ends, no needless climbing, and few waypoints.

A string pulled taut through the corridor climbs as little as any profile can, but bends at
every bump. So it is pulled through a slightly narrower corridor, and waypoints are then picked
from it as far apart as the full one allows.

Both directions of a way share these waypoints. The reverse flies one lane higher, as far as the
corridor has room, which keeps head-on traffic apart.
"""

import math

import numpy as np

from maps.arrays import Bools, Floats, Ints
from maps.compiler import compiled
from maps.corridor import ALONG, CEILING, FLOOR, Squeezes, survey
from maps.edges import between, point
from maps.envelope import LEAST_ROOM_M
from maps.paths import Paths
from maps.terrain import Grid

LANE_M = 20.0
_SLACK_M = 7.0  # how far inside its lane the string is pulled


def with_heights(grid: Grid, squeezes: Squeezes, ways: Paths, reverse: Bools) -> Paths:
    """Give heights to ways on the map. Those marked `reverse` are flown from their far end."""
    return Paths(*_with_heights(grid, squeezes, ways.points, ways.offsets, reverse))


@compiled
def _with_heights(
    grid: Grid, squeezes: Squeezes, ways: Floats, way_offsets: Ints, reverse: Bools
) -> tuple[Floats, Ints]:
    coordinates: list[float] = []
    offsets = np.zeros(len(way_offsets), np.int64)
    for i in range(len(reverse)):
        way = ways[way_offsets[i] : way_offsets[i + 1]]
        if len(way):
            path = _path(grid, squeezes, way, reverse[i])
            for k in range(len(path)):
                for coordinate in path[-1 - k if reverse[i] else k]:
                    coordinates.append(coordinate)
        offsets[i + 1] = len(coordinates) // 3
    return np.array(coordinates).reshape(-1, 3), offsets


@compiled
def _path(
    grid: Grid, squeezes: Squeezes, way: Floats, upper_lane: bool
) -> list[tuple[float, float, float]]:
    """The waypoints along one way; none if its corridor closes."""
    corridor, bends = survey(grid, squeezes, way)
    path: list[tuple[float, float, float]] = []
    for i in range(len(corridor)):
        if corridor[i, FLOOR] > corridor[i, CEILING]:
            return path
    lane = _lower_lane(corridor)
    heights_m = _taut_string(_narrowed(lane))
    here, leg, headroom_behind_m = 0, 0, LANE_M
    while True:
        start, end = bends[leg], bends[leg + 1]
        ahead = _farthest_in_sight(lane, heights_m, here, end)
        headroom_m = _headroom_m(corridor, heights_m, here, ahead)
        lift_m = min(headroom_behind_m, headroom_m) if upper_lane else 0.0
        along = (lane[here, ALONG] - lane[start, ALONG]) / (lane[end, ALONG] - lane[start, ALONG])
        x, y = between(point(way, leg), point(way, min(leg + 1, len(way) - 1)), along)
        path.append((x, y, heights_m[here] + lift_m))
        if here == end or len(way) == 1:
            return path
        here, headroom_behind_m = ahead, headroom_m
        if here == end and leg + 2 < len(bends):
            leg += 1


@compiled
def _lower_lane(corridor: Floats) -> Floats:
    """The corridor less the room for a lane above it, where it has that to spare."""
    lane = corridor.copy()
    for i in range(len(lane)):
        floor_m, ceiling_m = lane[i, FLOOR], lane[i, CEILING]
        lane[i, CEILING] = min(ceiling_m, max(ceiling_m - LANE_M, floor_m + LEAST_ROOM_M))
    return lane


@compiled
def _narrowed(lane: Floats) -> Floats:
    """The lane less its slack, and closed to its floor at both ends."""
    narrow = lane.copy()
    for i in range(len(lane)):
        slack_m = min(_SLACK_M, (lane[i, CEILING] - lane[i, FLOOR]) / 3)
        narrow[i, FLOOR] += slack_m
        narrow[i, CEILING] -= slack_m
    narrow[0, CEILING], narrow[-1, CEILING] = narrow[0, FLOOR], narrow[-1, FLOOR]
    return narrow


@compiled
def _slope(corridor: Floats, start: int, start_m: float, end: int, end_m: float) -> float:
    return float((end_m - start_m) / (corridor[end, ALONG] - corridor[start, ALONG]))


@compiled
def _taut_string(corridor: Floats) -> Floats:
    """The height at each station of the shortest line through a corridor with closed ends."""
    heights_m = np.empty(len(corridor))
    heights_m[0] = corridor[0, FLOOR]
    here = 0
    while here < len(corridor) - 1:
        touch, slope = _next_touch(corridor, here, heights_m[here])
        for i in range(here + 1, touch + 1):
            heights_m[i] = heights_m[here] + slope * (corridor[i, ALONG] - corridor[here, ALONG])
        here = touch
    return heights_m


@compiled
def _next_touch(corridor: Floats, here: int, height_m: float) -> tuple[int, float]:
    """The station at which the string next bends, and its slope until then.

    Each station narrows the fan of slopes that clear all so far. When one falls outside the fan,
    the string must bend round whichever station set that side of it.
    """
    least, most, on_floor, on_ceiling = -math.inf, math.inf, here, here
    for i in range(here + 1, len(corridor)):
        to_floor = _slope(corridor, here, height_m, i, corridor[i, FLOOR])
        to_ceiling = _slope(corridor, here, height_m, i, corridor[i, CEILING])
        if to_floor > most:
            return on_ceiling, most
        if to_ceiling < least:
            break
        if to_floor >= least:
            least, on_floor = to_floor, i
        if to_ceiling <= most:
            most, on_ceiling = to_ceiling, i
    return on_floor, least


@compiled
def _farthest_in_sight(lane: Floats, heights_m: Floats, here: int, last: int) -> int:
    """The farthest station, up to `last`, to which a straight line stays in the lane."""
    least, most, farthest = -math.inf, math.inf, here
    for i in range(here + 1, last + 1):
        if least <= _slope(lane, here, heights_m[here], i, heights_m[i]) <= most:
            farthest = i
        least = max(least, _slope(lane, here, heights_m[here], i, lane[i, FLOOR]))
        most = min(most, _slope(lane, here, heights_m[here], i, lane[i, CEILING]))
        if least > most:
            break
    return farthest


@compiled
def _headroom_m(corridor: Floats, heights_m: Floats, start: int, end: int) -> float:
    """How far the line between two stations can be raised, up to one lane."""
    slope = _slope(corridor, start, heights_m[start], end, heights_m[end]) if end > start else 0.0
    headroom_m = LANE_M
    for i in range(start, end + 1):
        height_m = heights_m[start] + slope * (corridor[i, ALONG] - corridor[start, ALONG])
        headroom_m = min(headroom_m, corridor[i, CEILING] - height_m)
    return headroom_m
