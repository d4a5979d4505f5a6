"""A grid of character cells to draw a map on: shading, then braille lines, then text on top.

A cell has one ink, so of two lines that cross it the later gives the colour. Labels never cover
other text. Anything outside the viewport is clipped.
"""

from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from itertools import groupby

import numpy as np
import shapely
from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from app.console.legend import plain
from app.console.viewport import DOTS_PER_CELL, Viewport
from fleet.view import Point

_BRAILLE_BLANK = 0x2800
_BRAILLE_BITS = np.array([[0x01, 0x02, 0x04, 0x40], [0x08, 0x10, 0x20, 0x80]], np.uint8)


class Canvas:
    def __init__(self, viewport: Viewport) -> None:
        self.viewport = viewport
        shape = (viewport.rows, viewport.columns)
        self.paper = np.full(shape, "#000000")
        self._ink = np.full(shape, "", object)
        self._dots = np.zeros(shape, np.uint8)
        self._text: dict[tuple[int, int], str] = {}

    def copy(self) -> "Canvas":
        twin = copy(self)
        vars(twin).update({name: copy(layer) for name, layer in vars(self).items()})
        return twin

    def line(self, points: Sequence[Point], ink: str, *, dotted: bool = False) -> None:
        if len(points) < 2:
            return
        size = DOTS_PER_CELL * (self.viewport.columns, self.viewport.rows)
        whole = shapely.LineString(self.viewport.to_dots(points))
        for part in shapely.get_parts(shapely.clip_by_rect(whole, 0, 0, *(size - 0.01))):
            steps = np.arange(0, part.length, 3.0 if dotted else 1.0)
            dots = shapely.get_coordinates(shapely.line_interpolate_point(part, steps))
            cells, within = np.divmod(dots.astype(int), DOTS_PER_CELL)
            where = cells[:, 1], cells[:, 0]
            np.bitwise_or.at(self._dots, where, _BRAILLE_BITS[within[:, 0], within[:, 1]])
            self._ink[where] = ink

    def write(self, column: int, row: int, words: str, ink: str) -> None:
        for character in plain(words):
            width = cell_len(character)
            if width and self._holds(column, row, width):
                # A wide character spills into the next cell, which must then print nothing.
                for offset, part in enumerate([character, ""][:width]):
                    self._text[row, column + offset] = part
                    self._ink[row, column + offset] = ink
            column += width

    def mark(self, point: Point, symbol: str, ink: str) -> None:
        self.write(*self.viewport.to_cell(point), symbol, ink)

    def label(self, point: Point, words: str, ink: str, *, centred: bool = False) -> None:
        """Write beside the point or across it, if there is room."""
        column, row = self.viewport.to_cell(point)
        width = cell_len(plain(words))
        middle = column - width // 2
        beside = [(column + 2, row), (column - width - 1, row)]
        spots = [*([(middle, row)] if centred else beside), (middle, row + 1), (middle, row - 1)]
        for left, line in spots if self._holds(column, row, 1) else []:
            taken = any((line, at) in self._text for at in range(left - 1, left + width + 1))
            if self._holds(left, line, width) and not taken:
                self.write(left, line, words, ink)
                return

    def strips(self) -> list[Strip]:
        characters = [
            [chr(_BRAILLE_BLANK + bits) if bits else " " for bits in row]
            for row in self._dots.tolist()
        ]
        for (row, column), character in self._text.items():
            characters[row][column] = character
        return list(map(_strip, characters, self._ink.tolist(), self.paper.tolist()))

    def _holds(self, column: int, row: int, width: int) -> bool:
        return 0 <= row < self.viewport.rows and 0 <= column <= self.viewport.columns - width


def _strip(characters: list[str], inks: list[str], papers: list[str]) -> Strip:
    runs = groupby(zip(characters, inks, papers, strict=True), key=lambda cell: cell[1:])
    return Strip(Segment("".join(cell[0] for cell in run), _style(*look)) for look, run in runs)


@lru_cache(maxsize=1024)
def _style(ink: str, paper: str) -> Style:
    return Style(bgcolor=paper) + Style.parse(ink)
