"""The heights between which an aircraft may fly along a way.

A corridor is a list of stations, each with a floor and a ceiling above sea level. There is one
wherever the way bends, enters or leaves a squeeze, or crosses a line of the terrain grid.
Between two stations the ground is a parabola, and its bulge is charged to both. So a profile
that is straight between stations, and inside the corridor at each, is inside it everywhere.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maps.arrays import Floats
from maps.compiler import compiled, kernel
from maps.edges import Edges, Point, between, distance, index_edges, next_crossing, point
from maps.envelope import Envelope
from maps.restrictions import Restriction
from maps.terrain import MESH_M, Grid, bilinear, cell_under
from maps.zones import Limit, Reference

ALONG, FLOOR, CEILING = range(3)
"""The columns of a corridor, all in metres."""

_BEYOND_EVERYTHING_M = 1e7
_LEAST_STEP_M = 1e-6

# The floor above ground and above sea level, then the ceiling likewise. All four apply.
_Band = tuple[float, float, float, float]


class Squeezes(NamedTuple):
    """The limits on height, as compiled code reads them."""

    edges: Edges
    bands: Floats  # (areas, 4): the band within each area of `edges`
    open_air: _Band


def index_squeezes(restrictions: Sequence[Restriction], envelope: Envelope) -> Squeezes:
    bottomless, topless = Limit(-math.inf), Limit(math.inf)
    found = [(each.under.area, _band(bottomless, each.under.limit)) for each in restrictions]
    found += [(each.over.area, _band(each.over.limit, topless)) for each in restrictions]
    found = [(area, band) for area, band in found if not area.is_empty]
    return Squeezes(
        index_edges([area for area, _ in found]),
        np.array([band for _, band in found], float).reshape(-1, 4),
        _band(envelope.lowest(), envelope.highest()),
    )


def _band(floor: Limit, ceiling: Limit) -> _Band:
    def height_m(limit: Limit, reference: Reference, otherwise: float) -> float:
        return float(limit.height_m) if limit.reference is reference else otherwise

    return (
        height_m(floor, Reference.AGL, -math.inf),
        height_m(floor, Reference.AMSL, -math.inf),
        height_m(ceiling, Reference.AGL, math.inf),
        height_m(ceiling, Reference.AMSL, math.inf),
    )


@compiled
def survey(grid: Grid, squeezes: Squeezes, way: Floats) -> tuple[Floats, list[int]]:
    """The corridor along a way, and the station at each of the way's points.

    A way of one point is surveyed as a leg of no length. Unknown ground has an infinite floor.
    """
    stations = [(0.0, -math.inf, math.inf)]
    bends = [0]
    for leg in range(max(1, len(way) - 1)):
        a, b = point(way, leg), point(way, min(leg + 1, len(way) - 1))
        length_m = max(distance(a, b), _LEAST_STEP_M)
        crossings = _crossings_ahead(squeezes.edges, a, b)
        done_m = 0.0
        while done_m < length_m:
            band, until_m = _band_after(squeezes, crossings, done_m)
            until_m = min(until_m, done_m + MESH_M, length_m)
            start, end = between(a, b, done_m / length_m), between(a, b, until_m / length_m)
            _add_stations(stations, grid, start, end, band)
            done_m = until_m
        bends.append(len(stations) - 1)
    return np.array(stations), bends


@compiled
def _crossings_ahead(edges: Edges, a: Point, b: Point) -> list[tuple[int, float]]:
    """The area and the distance of each edge on the ray from `a` through `b`, area by area."""
    length_m = distance(a, b)
    far = (a[0] + _BEYOND_EVERYTHING_M, a[1])
    if length_m > 0:
        far = between(a, b, _BEYOND_EVERYTHING_M / length_m)
    crossings: list[tuple[int, float]] = []
    edge = -1
    while True:
        edge, along = next_crossing(edges, a, far, edge)
        if edge < 0:
            return crossings
        crossings.append((edges.owners[edge], along * _BEYOND_EVERYTHING_M))


@compiled
def _band_after(
    squeezes: Squeezes, crossings: list[tuple[int, float]], at_m: float
) -> tuple[_Band, float]:
    """The band just past a point on the ray, and the distance at which it may next change."""
    floor_agl, floor_amsl, ceiling_agl, ceiling_amsl = squeezes.open_air
    bands, until_m, inside = squeezes.bands, math.inf, False
    for i in range(len(crossings)):
        area, crossing_m = crossings[i]
        if crossing_m > at_m:  # an odd number of edges ahead puts the point inside
            inside, until_m = not inside, min(until_m, crossing_m)
        if inside and (i + 1 == len(crossings) or crossings[i + 1][0] != area):
            floor_agl, floor_amsl = max(floor_agl, bands[area, 0]), max(floor_amsl, bands[area, 1])
            ceiling_agl = min(ceiling_agl, bands[area, 2])
            ceiling_amsl = min(ceiling_amsl, bands[area, 3])
            inside = False
    return (floor_agl, floor_amsl, ceiling_agl, ceiling_amsl), until_m


@compiled
def _add_stations(
    stations: list[tuple[float, float, float]], grid: Grid, a: Point, b: Point, band: _Band
) -> None:
    """Extend the corridor from its last station, at `a`, to `b`, one terrain cell at a time."""
    first, last = cell_under(grid, a[0], a[1]), cell_under(grid, b[0], b[1])
    next_row, per_row = _grid_lines(first[0], last[0])
    next_column, per_column = _grid_lines(first[1], last[1])
    heights_m, length_m = grid.heights_m, distance(a, b)
    done, behind_m = 0.0, bilinear(heights_m, *first)
    while done < 1:
        until = min(next_row, next_column, 1.0)
        next_row += per_row if next_row == until else 0.0
        next_column += per_column if next_column == until else 0.0
        ahead_m = bilinear(heights_m, *between(first, last, until))
        middle_m = bilinear(heights_m, *between(first, last, (done + until) / 2))
        bulge_m = middle_m - (behind_m + ahead_m) / 2
        along_m, floor_m, ceiling_m = stations[-1]
        low_m, high_m = _limits_m(band, behind_m, bulge_m)
        stations[-1] = (along_m, max(floor_m, low_m), min(ceiling_m, high_m))
        low_m, high_m = _limits_m(band, ahead_m, bulge_m)
        stations.append((along_m + max((until - done) * length_m, _LEAST_STEP_M), low_m, high_m))
        done, behind_m = until, ahead_m


@kernel
def _grid_lines(start: float, end: float) -> tuple[float, float]:
    """The fraction of the way to the first whole number, and from each to the next."""
    span = abs(end - start)
    if not span > 0:
        return math.inf, math.inf
    return (1 - (start if end > start else -start) % 1) / span, 1 / span


@kernel
def _limits_m(band: _Band, ground_m: float, bulge_m: float) -> tuple[float, float]:
    if math.isnan(bulge_m):
        return math.inf, -math.inf
    floor_agl, floor_amsl, ceiling_agl, ceiling_amsl = band
    floor_m = max(ground_m + max(bulge_m, 0.0) + floor_agl, floor_amsl)
    return floor_m, min(ground_m + min(bulge_m, 0.0) + ceiling_agl, ceiling_amsl)
