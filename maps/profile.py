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
from maps.compiler import compiled, kernel
from maps.corridor import ALONG, CEILING, FLOOR, Squeezes, survey
from maps.edges import between, point
from maps.envelope import LEAST_ROOM_M
from maps.paths import Paths
from maps.terrain import Grid

LANE_M = 20.0
_SLACK_M = 7.0  # how far inside its lane the string is pulled


def with_heights(grid: Grid, squeezes: Squeezes, ways: Paths) -> Paths:
    """Give heights to ways on the map. A fourth column is how much higher the upper lane is."""
    offsets = np.zeros_like(ways.offsets)
    coordinates = _with_heights(grid, squeezes, ways.points, ways.offsets, offsets)
    return Paths(coordinates.reshape(-1, 4), offsets // 4)


def in_lanes(paths: Paths, indices: Ints, reverse: Bools) -> Paths:
    """Some paths from `with_heights` as they are flown: in the upper lane if in `reverse`."""
    flown = paths.take(indices, reverse)
    points = flown.points[:, :3].copy()
    points[:, 2] += flown.points[:, 3] * np.repeat(reverse, flown.counts)
    return Paths(points, flown.offsets)


@compiled
def _with_heights(
    grid: Grid, squeezes: Squeezes, ways: Floats, way_offsets: Ints, offsets: Ints
) -> Floats:
    coordinates = [0.0][:0]
    for i in range(len(offsets) - 1):
        if way_offsets[i] < way_offsets[i + 1]:
            _add_waypoints(coordinates, grid, squeezes, ways[way_offsets[i] : way_offsets[i + 1]])
        offsets[i + 1] = len(coordinates)
    return np.array(coordinates)


@compiled
def _add_waypoints(coordinates: list[float], grid: Grid, squeezes: Squeezes, way: Floats) -> None:
    """Those along one way; none if its corridor closes."""
    corridor, bends = survey(grid, squeezes, way)
    for i in range(len(corridor)):
        if corridor[i, FLOOR] > corridor[i, CEILING]:
            return
    lane, narrow, heights_m = corridor.copy(), corridor.copy(), np.empty(len(corridor))
    _leave_upper_lane(lane)
    _take_slack(lane, narrow)
    _pull_taut(narrow, heights_m)
    here, leg, headroom_behind_m = bends[0], 0, LANE_M
    while True:
        start, end = bends[leg], bends[leg + 1]
        ahead = _farthest_in_sight(lane, heights_m, here, end)
        headroom_m = _headroom_m(corridor, heights_m, here, ahead)
        along = (lane[here, ALONG] - lane[start, ALONG]) / (lane[end, ALONG] - lane[start, ALONG])
        x, y = between(point(way, leg), point(way, min(leg + 1, len(way) - 1)), along)
        for each in (x, y, heights_m[here], min(headroom_behind_m, headroom_m)):
            coordinates.append(each)
        if here == end or len(way) == 1:
            return
        here, headroom_behind_m = ahead, headroom_m
        if here == end and leg + 2 < len(bends):
            leg += 1


@kernel
def _leave_upper_lane(lane: Floats) -> None:
    """Lower a corridor's ceiling by one lane, where it has that to spare."""
    for i in range(len(lane)):
        floor_m, ceiling_m = lane[i, FLOOR], lane[i, CEILING]
        lane[i, CEILING] = min(ceiling_m, max(ceiling_m - LANE_M, floor_m + LEAST_ROOM_M))


@kernel
def _take_slack(lane: Floats, narrow: Floats) -> None:
    """Make `narrow` the lane less its slack, and closed to its floor at both ends."""
    for i in range(len(lane)):
        slack_m = min(_SLACK_M, (lane[i, CEILING] - lane[i, FLOOR]) / 3)
        narrow[i, FLOOR], narrow[i, CEILING] = lane[i, FLOOR] + slack_m, lane[i, CEILING] - slack_m
    narrow[0, CEILING], narrow[-1, CEILING] = narrow[0, FLOOR], narrow[-1, FLOOR]


@kernel
def _slope(corridor: Floats, start: int, start_m: float, end: int, end_m: float) -> float:
    return float((end_m - start_m) / (corridor[end, ALONG] - corridor[start, ALONG]))


@kernel
def _pull_taut(corridor: Floats, heights_m: Floats) -> None:
    """Set the heights, by station, of the shortest line through a corridor with closed ends."""
    heights_m[0] = corridor[0, FLOOR]
    here = 0
    while here < len(corridor) - 1:
        touch, slope = _next_touch(corridor, here, heights_m[here])
        for i in range(here + 1, touch + 1):
            heights_m[i] = heights_m[here] + slope * (corridor[i, ALONG] - corridor[here, ALONG])
        here = touch


@kernel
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


@kernel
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


@kernel
def _headroom_m(corridor: Floats, heights_m: Floats, start: int, end: int) -> float:
    """How far the line between two stations can be raised, up to one lane."""
    slope = _slope(corridor, start, heights_m[start], end, heights_m[end]) if end > start else 0.0
    headroom_m = LANE_M
    for i in range(start, end + 1):
        height_m = heights_m[start] + slope * (corridor[i, ALONG] - corridor[start, ALONG])
        headroom_m = min(headroom_m, corridor[i, CEILING] - height_m)
    return headroom_m
