"""Which part of the world a map shows.

A character cell is about twice as tall as it is wide, so its dots are square. The world is in
metres east and north.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from app.console.canvas import DOTS_PER_CELL, Cell, Floats
from fleet.view import Point

_FINEST_M, _COARSEST_M = 1.0, 4000.0
_MARGIN_CELLS = np.array([10, 3])  # room for labels, the scale and the wind


@dataclass(frozen=True)
class Viewport:
    centre: Point
    dot_m: float
    columns: int
    rows: int

    @classmethod
    def around(cls, points: Sequence[Point], columns: int, rows: int) -> "Viewport":
        axes = list(zip(*points, strict=True))
        low, high = np.array([*map(min, axes)]), np.array([*map(max, axes)])
        room = np.maximum((columns, rows) - _MARGIN_CELLS, 1) * DOTS_PER_CELL
        x, y = (low + high) / 2
        return cls((x, y), float(max(*((high - low) / room), _FINEST_M)), columns, rows)

    def zoomed(self, factor: float) -> "Viewport":
        return replace(self, dot_m=min(max(self.dot_m / factor, _FINEST_M), _COARSEST_M))

    def panned(self, right_cells: float, down_cells: float) -> "Viewport":
        x, y = self.centre + self._cell_m * (right_cells, down_cells)
        return replace(self, centre=(x, y))

    def to_dots(self, points: ArrayLike) -> Floats:
        offsets_m = np.asarray(points, float).reshape(-1, 2) - self.centre
        return np.asarray((offsets_m / self._cell_m + self._middle) * DOTS_PER_CELL)

    def to_cells(self, points: ArrayLike) -> list[Cell]:
        cells = (self.to_dots(points) // DOTS_PER_CELL).astype(int)
        return [(column, row) for column, row in cells.tolist()]

    def cell_centres(self) -> Floats:
        """The point under each cell, shaped (rows, columns, 2)."""
        cells = np.stack(np.meshgrid(range(self.columns), range(self.rows)), axis=-1) + 0.5
        return np.asarray((cells - self._middle) * self._cell_m + self.centre)

    @cached_property
    def _cell_m(self) -> Floats:
        return np.asarray(DOTS_PER_CELL * (self.dot_m, -self.dot_m))

    @cached_property
    def _middle(self) -> Floats:
        return np.array([self.columns / 2, self.rows / 2])
