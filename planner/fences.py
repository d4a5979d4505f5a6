"""The zones near a flight, as outlines with few enough corners for an autopilot to store.

A fence holds all of its zone and lies within the zone's margin, so no track that keeps the
margin can touch it, whenever it is planned. An autopilot's fences have no heights and no
hours, so a zone that may be passed over or under, or that opens during the flight, gets none.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import shapely

from maps.arrays import Floats
from maps.restrictions import restriction
from maps.zones import Zone
from planner.airways import Airways
from planner.flight import Flight

REACH_M = 3000.0  # of the track
MOST_FENCES = 20  # more than any autopilot that we know holds
MOST_CORNERS = 50  # of one outline, which would leave no room for the others
INNER, OUTER = 0.04, 0.8  # the shares of the margin between which an outline runs
LEAST_MARGIN_M = 10.0  # with less, ordinary tracking error would breach the fence
STEPS = 200  # places round a zone at which an outline may turn


def fences(airways: Airways, flight: Flight, others: Sequence[Flight]) -> list[Floats]:
    """The corners of each, nearest first. None touches the flight or its `others`."""
    margin_m = airways.operation.rules.zone_margin_m
    tracks = shapely.MultiLineString([each.track.points[:, :2] for each in (flight, *others)])
    line = tracks.geoms[0]
    parts = [
        part for zone in _closed(airways, flight, line) for part in shapely.get_parts(zone.shape)
    ]
    chosen: list[shapely.Polygon] = []
    # Where a small zone lies within a large one, the large one is at least as near.
    for part in sorted(parts, key=lambda each: (each.distance(line), -each.area)):
        if len(chosen) == MOST_FENCES or part.distance(line) > REACH_M:
            break
        if not any(fence.covers(part) for fence in chosen):
            fence = _outline(part, margin_m)
            if fence and not fence.intersects(tracks):
                chosen.append(fence)
    return [shapely.get_coordinates(fence)[:-1] for fence in chosen]


def _closed(airways: Airways, flight: Flight, line: shapely.LineString) -> Iterator[Zone]:
    """At every height that may be flown, and for as long as the aircraft could stay up."""
    world, envelope = airways.operation.world, airways.airspaces[0].envelope
    from_s, until_s = flight.start_s, flight.start_s + airways.aloft_s
    for zone in world.zones.near(line, REACH_M):
        if all(zone.active(each_s, each_s) for each_s in np.arange(from_s, until_s, 60).tolist()):
            ways = restriction(zone, envelope, world.terrain)
            if ways.under.area.is_empty and ways.over.area.is_empty:
                yield zone


@lru_cache(maxsize=1024)
def _outline(part: shapely.Polygon, margin_m: float) -> shapely.Polygon | None:
    """Walk round the area in the longest strides that stay within its margin.

    None if that takes too many, or would close a hole in which an aircraft may fly.
    """
    if margin_m < LEAST_MARGIN_M:
        return None
    inner, outer = part.buffer(INNER * margin_m), part.buffer((OUTER + INNER) * margin_m)
    rim = shapely.get_rings(part.buffer(OUTER * margin_m))[0].simplify(INNER * margin_m / 2)
    stops = shapely.get_coordinates(rim.segmentize(rim.length / STEPS))
    shapely.prepare([inner, outer])
    corners = [0]
    while (at := corners[-1]) < len(stops) - 1:
        if len(corners) > MOST_CORNERS:
            return None
        ahead = stops[at + 1 : at + len(stops) // 3]
        strides = shapely.linestrings(np.stack(np.broadcast_arrays(stops[at], ahead), axis=1))
        clear = shapely.covers(outer, strides) & ~shapely.intersects(inner, strides)
        corners.append(at + 1 + int(np.flatnonzero(clear).max(initial=0)))
    fence = shapely.Polygon(stops[corners])
    return fence if fence.is_valid and fence.covers(part) and outer.covers(fence) else None
