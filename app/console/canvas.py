"""A grid of character cells to draw on: shading, then braille dots, then text on top.

A cell holds 2 by 4 dots, which count from the top left. It has one ink, so of two lines that
cross it the later gives the colour. Labels never cover other text. Whatever falls outside is
clipped.
"""

from collections.abc import Sequence
from copy import copy
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import NDArray

from app.console.spans import Line, Span, cells, plain

Floats = NDArray[np.float64]
Cell = tuple[int, int]  # column and row

DOTS_PER_CELL = np.array([2, 4])
_BRAILLE_BITS = np.array([[0x01, 0x02, 0x04, 0x40], [0x08, 0x10, 0x20, 0x80]], np.uint8)
_BRAILLE = np.array([chr(0x2800 + bits) for bits in range(256)], object)


class Canvas:
    def __init__(self, columns: int, rows: int) -> None:
        self.columns, self.rows = columns, rows
        self.paper = np.full((rows, columns), "", object)
        self._blank = np.full((rows, columns), " ", object)
        self._ink = np.full((rows, columns), "", object)
        self._dots = np.zeros((rows, columns), np.uint8)
        self._text: dict[Cell, tuple[str, str]] = {}  # a character and its ink

    def copy(self) -> "Canvas":
        twin = copy(self)
        vars(twin).update({name: copy(layer) for name, layer in vars(self).items()})
        return twin

    def stipple(self, characters: NDArray[np.object_], ink: str) -> None:
        """Fill the cells that nothing else is drawn in."""
        self._blank = characters
        self._ink[(self._dots == 0) & (characters != " ")] = ink

    def covers(self, dots: Floats) -> NDArray[np.bool_]:
        size = DOTS_PER_CELL * (self.columns, self.rows)
        return np.asarray(((dots >= 0) & (dots < size)).all(axis=1))

    def holds(self, cell: Cell, width: int = 1) -> bool:
        column, row = cell
        return 0 <= row < self.rows and 0 <= column <= self.columns - width

    def dots(self, dots: Floats, ink: str) -> None:
        places, within = np.divmod(dots[self.covers(dots)].astype(int), DOTS_PER_CELL)
        where = places[:, 1], places[:, 0]
        np.bitwise_or.at(self._dots, where, _BRAILLE_BITS[within[:, 0], within[:, 1]])
        self._ink[where] = ink

    def paths(self, paths: Sequence[Floats], ink: str, *, every: int = 1) -> None:
        """Draw lines, with a dot at `every` so many dots along them."""
        if paths := [path for path in paths if len(path) > 1]:
            owners = np.repeat(np.arange(len(paths)), [len(path) for path in paths])
            self.shapes(shapely.linestrings(np.concatenate(paths), indices=owners), ink, every)

    def shapes(
        self, lines: NDArray[np.object_] | shapely.LineString, ink: str, every: int = 1
    ) -> None:
        width, height = DOTS_PER_CELL * (self.columns, self.rows)
        visible = shapely.clip_by_rect(lines, -1, -1, width + 1, height + 1)
        points, parts = shapely.get_coordinates(shapely.get_parts(visible), return_index=True)
        self.dots(_along(points, parts, every), ink)

    def write(self, cell: Cell, words: str, ink: str) -> None:
        column, row = cell
        for character in plain(words):
            width = cells(character)
            if width and self.holds((column, row), width):
                # A wide character spills into the next cell, which must then print nothing.
                for offset, part in enumerate([character, ""][:width]):
                    self._text[column + offset, row] = part, ink
            column += width

    def label(self, cell: Cell, words: str, ink: str, *, centred: bool = False) -> None:
        """Write beside the cell or across it, if there is room."""
        column, row = cell
        if not self.holds(cell):
            return
        width = cells(words)
        middle = column - width // 2
        beside = [(column + 2, row), (column - width - 1, row)]
        spots = [*([(middle, row)] if centred else beside), (middle, row + 1), (middle, row - 1)]
        for left, line in spots:
            taken = any((at, line) in self._text for at in range(left - 1, left + width + 1))
            if self.holds((left, line), width) and not taken:
                self.write((left, line), words, ink)
                return

    def lines(self) -> list[Line]:
        characters = np.where(self._dots, _BRAILLE[self._dots], self._blank)
        # A blank cell takes the ink of the one before it, which makes for fewer spans.
        inked = np.where(self._ink != "", np.arange(self.columns), 0)
        inks = np.take_along_axis(self._ink, np.maximum.accumulate(inked, axis=1), axis=1)
        papers = self.paper
        for (column, row), (character, ink) in self._text.items():
            characters[row, column], inks[row, column] = character, ink
        breaks = (inks[:, 1:] != inks[:, :-1]) | (papers[:, 1:] != papers[:, :-1])
        return [
            [
                Span("".join(text[start:end]), f"{paper[start]} {ink[start]}")
                for start, end in pairwise([0, *(np.flatnonzero(row) + 1).tolist(), self.columns])
            ]
            for text, ink, paper, row in zip(
                characters.tolist(), inks.tolist(), papers.tolist(), breaks, strict=True
            )
        ]


def _along(points: Floats, parts: NDArray[np.intp], spacing: int) -> Floats:
    """Evenly spaced points on the lines that join those of each part."""
    if not len(points):
        return points
    steps = np.abs(np.diff(points, axis=0)).max(axis=1) * (np.diff(parts) == 0)
    run = np.concatenate([[0], np.cumsum(steps)])
    at = np.arange(0, run[-1], spacing)
    return np.column_stack([np.interp(at, run, axis) for axis in points.T])
