"""The items that lead ArduCopter's failsafes onto a route in the right place.

A failsafe searches from each DO_RETURN_PATH_START to the next landing or DO_LAND_START, and
flies straight to the far end of the nearest leg that it finds.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from firmware_bridge.codec import mavlink
from firmware_bridge.geodesy import LocalFrame, distance_to_leg_m
from firmware_bridge.mission import TERRAIN_ERROR_M, Item, Section
from firmware_bridge.route import Action, Route

MARKER = Item(mavlink.MAV_CMD_DO_RETURN_PATH_START)
END_OF_SEARCH = Item(mavlink.MAV_CMD_DO_LAND_START)

# Does nothing, and keeps a marker's place until the path may be joined.
BLANK = Item(mavlink.MAV_CMD_DO_CHANGE_SPEED, param1=mavlink.SPEED_TYPE_GROUNDSPEED, param2=-1)

_FOREVER = -1
_SAME_LINE_M = 8.0
_SHORT_LEG_M = 30.0

_Point = Sequence[float]


def marks(route: Route) -> dict[int, list[Item]]:
    """By the waypoint that they come before: what opens a route's legs to the search.

    A leg that is later retraced is left out. Otherwise, on the way home along the line that
    it came by, an aircraft with a low battery could be sent all the way out again.
    """
    frame = LocalFrame(route[0].lat, route[0].lon)
    points = [(*frame.to_metres(each.lat, each.lon), each.alt_amsl_m) for each in route]
    legs = list(pairwise(points))
    found: dict[int, list[Item]] = {}
    searched, closed_at = False, 0
    for index, (start, end) in enumerate(legs):
        if math.dist(start, end) < _SHORT_LEG_M and index < len(legs) - 1:
            continue
        if not _is_retraced(start, end, legs[index + 1 :]):
            if not searched:
                found.setdefault(closed_at, []).append(MARKER)
                searched = True
            continue
        if searched:
            found[index + 1], searched = [END_OF_SEARCH], False
        closed_at = index + 1
    return found


def climbs(route: Route, path: Section) -> Iterator[Item]:
    """For each drop and the landing, a leg from underground straight up to the return path.

    From low down, a failsafe would otherwise cross the rooftops at a shallow angle. The leg's
    start is never flown to. The take-off needs none, since a path that starts above the pad
    is joined at that very point.
    """
    for ground in route:
        if ground.action is Action.FLY or ground.over(path.route[-1]):
            continue
        if above := [index for index, each in enumerate(path.route) if each.over(ground)]:
            depth_m = ground.alt_amsl_m - TERRAIN_ERROR_M
            yield MARKER
            yield Item.at(mavlink.MAV_CMD_NAV_WAYPOINT, ground.lat, ground.lon, depth_m)
            yield Item(mavlink.MAV_CMD_DO_JUMP, param1=path.seqs(above[-1])[-1], param2=_FOREVER)


def _is_retraced(start: _Point, end: _Point, later: Sequence[tuple[_Point, _Point]]) -> bool:
    middle = [(a + b) / 2 for a, b in zip(start, end, strict=True)]
    return all(
        any(distance_to_leg_m(point, *leg) < _SAME_LINE_M for leg in later)
        for point in (middle, start, end)
    )
