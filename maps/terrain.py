"""The height of the ground.

The source's own grid is interpolated bilinearly and never resampled onto the plane, so heights
agree with any other reader of the same file. A coarse mesh maps the plane to grid cells, which
keeps the map projection out of the inner loop. Where there is no data the ground is NaN.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely.geometry.base import BaseGeometry

from maps.arrays import Bools, Floats, Heights
from maps.compiler import compiled, kernel
from maps.projection import Bounds

MESH_M = 1000.0
"""Over this distance a line on the plane is straight in the grid too, to about 2 cm."""

_EVERYWHERE_M = 2.1e7
_SQUARE_M = 50.0


class Grid(NamedTuple):
    """Terrain as compiled code reads it."""

    heights_m: Heights
    mesh: Floats  # (north, east, 2): the fractional row and column under each mesh node
    west_m: float
    south_m: float
    mesh_m: float


@dataclass(frozen=True, eq=False)
class Terrain:
    grid: Grid
    coverage: BaseGeometry
    """Where the source has data that can be flown on."""
    unseen_m: float = 0.0
    """How much higher the ground may be there, if the source is coarse."""
    remarks: tuple[str, ...] = ()
    """Where the source falls short, for the operator to see."""

    @classmethod
    def flat(cls, height_m: float = 0) -> "Terrain":
        """Level ground without end."""
        heights_m = np.full((2, 2), height_m, np.float32)
        reach = _EVERYWHERE_M
        grid = Grid(heights_m, np.full((2, 2, 2), 0.5), -reach, -reach, 2 * reach)
        return cls(grid, shapely.box(-reach, -reach, reach, reach))

    @classmethod
    def from_raster(
        cls,
        heights_m: ArrayLike,
        to_cell: Callable[[Floats], Floats],
        bounds: Bounds,
        coverage: BaseGeometry,
    ) -> "Terrain":
        """Lay a raster over `bounds`. `to_cell` maps xy smoothly to fractional (row, column)."""
        mesh = np.ascontiguousarray(to_cell(_lattice(bounds, MESH_M)), float)
        heights_m = np.ascontiguousarray(heights_m, np.float32)
        return cls(Grid(heights_m, mesh, float(bounds[0]), float(bounds[1]), MESH_M), coverage)

    def ground_m(self, xy: ArrayLike) -> Floats:
        """Metres above sea level under each point of `xy`, which is shaped (..., 2)."""
        points = np.require(xy, float, ["C", "W"])  # any other layout would compile afresh
        return _sample(self.grid, points.reshape(-1, 2)).reshape(points.shape[:-1])

    def part_where(self, area: BaseGeometry, test: Callable[[Floats], Bools]) -> BaseGeometry:
        """The part of `area` whose ground height passes `test`, rounded out to 50 m squares.

        `test` must be a threshold: its answer changes at most once as the ground rises.
        """
        at_extremes = test(self.extremes_m)
        if area.is_empty or at_extremes.all():
            return area
        if not at_extremes.any():
            return shapely.Polygon()
        nodes = _lattice(area.bounds, _SQUARE_M)
        passed = test(self.ground_m(nodes))
        if passed.all():
            return area
        squares = passed[:-1, :-1] | passed[:-1, 1:] | passed[1:, :-1] | passed[1:, 1:]
        found = squares_where(squares)
        return area.intersection(
            shapely.transform(found, lambda cells: nodes[0, 0] + cells[:, ::-1] * _SQUARE_M)
        )

    @cached_property
    def extremes_m(self) -> Floats:
        """The lowest and the highest ground."""
        heights_m = self.grid.heights_m.ravel()
        return np.array([np.fmin.reduce(heights_m), np.fmax.reduce(heights_m)], float)


def squares_where(chosen: Bools) -> BaseGeometry:
    """The union of the chosen unit squares, with the row as x and the column as y."""
    # One box for each run of squares in a row makes far less work for the union.
    row, column = np.nonzero(np.diff(chosen, axis=1, prepend=False, append=False))
    return shapely.union_all(shapely.box(row[::2], column[::2], row[::2] + 1, column[1::2]))


def _lattice(bounds: Bounds, spacing_m: float) -> Floats:
    """Points shaped (north, east, 2), from the south-west corner to just past the other."""
    west, south, east, north = bounds
    x = west + spacing_m * np.arange((east - west) // spacing_m + 2)
    y = south + spacing_m * np.arange((north - south) // spacing_m + 2)
    return np.stack(np.meshgrid(x, y), axis=-1)


@kernel
def bilinear(values: NDArray[np.floating], row: float, column: float) -> float:
    """Interpolate a 2-D array; NaN outside it."""
    rows, columns = values.shape
    if not (0 <= row <= rows - 1 and 0 <= column <= columns - 1):
        return math.nan
    i, j = min(int(row), rows - 2), min(int(column), columns - 2)
    down, across = row - i, column - j
    upper = values[i, j] * (1 - across) + values[i, j + 1] * across
    lower = values[i + 1, j] * (1 - across) + values[i + 1, j + 1] * across
    return float(upper * (1 - down) + lower * down)


@kernel
def cell_under(grid: Grid, x: float, y: float) -> tuple[float, float]:
    """The fractional row and column of `grid.heights_m` at a point."""
    i, j = (y - grid.south_m) / grid.mesh_m, (x - grid.west_m) / grid.mesh_m
    return bilinear(grid.mesh[:, :, 0], i, j), bilinear(grid.mesh[:, :, 1], i, j)


@compiled
def _sample(grid: Grid, points: Floats) -> Floats:
    ground_m = np.empty(len(points))
    for i in range(len(points)):
        row, column = cell_under(grid, points[i, 0], points[i, 1])
        ground_m[i] = bilinear(grid.heights_m, row, column)
    return ground_m
