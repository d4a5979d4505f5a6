"""The zones near a flight, as outlines with few enough corners for an autopilot to store.

An autopilot's fences have no heights and no hours. So a zone gets one if a plain return could
meet it at any height or time, unless the flight itself passes over, under or through its place.
A fence holds all of its zone and, where the corners allow, lies within the zone's margin.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import shapely

from maps.arrays import Floats
from maps.envelope import TRACKING_M
from maps.zones import Zone
from planner.airways import Airways
from planner.flight import Flight

REACH_M = 3000.0  # of the track
MOST_FENCES = 20  # more than any autopilot that we know holds
MOST_CORNERS = 50  # of one outline, which would leave no room for the others
INNER, OUTER = 0.04, 0.8  # the shares of the margin between which an outline runs
LEAST_MARGIN_M = 10.0  # less would take too many corners
WIDENINGS = (1, 4, 16)  # of the margin, for a zone too ragged to follow closely
STEPS = 200  # places round a zone at which an outline may turn


def fences(airways: Airways, flight: Flight, others: Sequence[Flight]) -> list[Floats]:
    """The corners of each, nearest first. None touches the flight or its `others`."""
    margin_m = max(airways.operation.rules.zone_margin_m, LEAST_MARGIN_M)
    tracks = shapely.MultiLineString([each.track.points[:, :2] for each in (flight, *others)])
    line = tracks.geoms[0]
    parts = [
        part
        for zone in _in_the_way(airways, flight, line)
        for part in shapely.get_parts(zone.shape)
    ]
    chosen: list[shapely.Polygon] = []
    # Where a small zone lies within a large one, the large one is at least as near.
    for part in sorted(parts, key=lambda each: (each.distance(line), -each.area)):
        if len(chosen) == MOST_FENCES or part.distance(line) > REACH_M:
            break
        if part.intersects(tracks) or any(fence.covers(part) for fence in chosen):
            continue
        outlines = (_outline(part, times * margin_m) for times in WIDENINGS)
        fence = next(filter(None, outlines), None)
        if fence and fence.distance(tracks) > TRACKING_M:
            chosen.append(fence)
    return [shapely.get_coordinates(fence)[:-1] for fence in chosen]


def _in_the_way(airways: Airways, flight: Flight, line: shapely.LineString) -> Iterator[Zone]:
    """At some height that may be flown, and some time while the aircraft could be up."""
    world, envelope = airways.operation.world, airways.airspaces[0].envelope
    ground_m = world.terrain.extremes_m
    lowest_m, highest_m = envelope.lowest().amsl_m(ground_m), envelope.highest().amsl_m(ground_m)
    for zone in world.zones.near(line, REACH_M):
        if (
            zone.active(flight.start_s, flight.start_s + airways.aloft_s)
            and np.any(envelope.highest_under(zone).amsl_m(ground_m) < highest_m)
            and np.any(envelope.lowest_over(zone).amsl_m(ground_m) > lowest_m)
        ):
            yield zone


@lru_cache(maxsize=1024)
def _outline(part: shapely.Polygon, margin_m: float) -> shapely.Polygon | None:
    """Walk round the area, holes and all, in the longest strides that stay within its margin.

    None if that takes too many.
    """
    inner = part.buffer(INNER * margin_m)
    outer = shapely.Polygon(shapely.get_rings(part.buffer((OUTER + INNER) * margin_m))[0])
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
