"""Styled text as plain tuples, which are cheap to build and to compare.

Nothing here parses markup, and control characters become spaces on the way to the screen, so
a name from a file is always shown as the text that it is.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby, takewhile
from operator import itemgetter
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip


class Span(NamedTuple):
    text: str
    ink: str = ""  # a Rich style
    key: str = ""  # what a click on it presses


Line = list[Span]


def plain(words: str) -> str:
    if words.isprintable():
        return words
    return "".join(character if character.isprintable() else " " for character in words)


def cells(words: str) -> int:
    return len(words) if words.isascii() else _measure(words)


@lru_cache(maxsize=8192)
def _measure(words: str) -> int:
    return cell_len(plain(words))


def width_of(line: Iterable[Span]) -> int:
    return sum([cells(span.text) for span in line])


def fit(line: Iterable[Span], width: int) -> Line:
    """Exactly `width` cells: padded, or cut short with an ellipsis."""
    fitted: Line = []
    for span in line:
        if (needed := cells(span.text)) > width:
            start = set_cell_size(plain(span.text), width - 1)
            return [*fitted, span._replace(text=f"{start}…")] if width > 0 else fitted
        fitted.append(span)
        width -= needed
    return [*fitted, Span(" " * width)] if width else fitted


def spread(left: Line, right: Line, width: int) -> Line:
    return fit(left, width - width_of(right)) + right


def joined(parts: Iterable[Sequence[Span]], gap: str = "  ") -> Line:
    return [span for part in parts for span in (Span(gap), *part)][1:]


def flow(parts: Sequence[Line], width: int) -> list[Line]:
    """On as few lines as keep each part whole."""
    rows: list[list[Line]] = []
    for part in parts:
        if rows and width_of(joined([*rows[-1], part])) <= width:
            rows[-1].append(part)
        else:
            rows.append([part])
    return [joined(row) for row in rows]


def as_many_as_fit(parts: Sequence[Line], width: int) -> Line:
    return next(iter(flow(parts, width)), [])


def wrap(line: Line, width: int, indent: int = 1, hang: int = 1) -> list[Line]:
    """Break at spaces. The first line is indented by `indent`, and the rest by `hang`."""
    lines, used = [[Span(" " * indent)]], indent
    longest = max(width - max(indent, hang), 2)
    for span in line:
        for word in re.findall(r"\S+ *| +", plain(span.text)):
            for piece in chop_cells(word, longest) if cells(word) > longest else [word]:
                if used + cells(piece.rstrip()) > width:
                    lines.append([Span(" " * hang)])
                    used = hang
                lines[-1].append(span._replace(text=piece))
                used += cells(piece)
    return lines


def at_most(lines: list[Line], count: int, width: int) -> list[Line]:
    """The first lines, ending in an ellipsis if there were more."""
    if len(lines) <= count:
        return lines
    return [*lines[: count - 1], [*fit(lines[count - 1], width - 2), Span(" …")]]


def difference(old: Line, new: Line, width: int) -> range:
    """The columns outside which two lines are the same."""

    def shared(these: Iterable[Span], those: Iterable[Span]) -> int:
        pairs = takewhile(lambda pair: pair[0] == pair[1], zip(these, those, strict=False))
        return width_of(span for span, _ in pairs)

    end = width_of(new)
    return range(
        shared(old, new), end - shared(old[::-1], new[::-1]) if end == width_of(old) else width
    )


def under(line: Line, ink: str) -> Line:
    """With `ink` wherever a span does not say otherwise."""
    return [Span(text, f"{ink} {own}", key) for text, own, key in line]


def span_at(line: Line, column: int) -> Span | None:
    for span in line:
        column -= cells(span.text)
        if column < 0:
            return span
    return None


def to_strip(line: Line, width: int, base: str, over: str) -> Strip:
    used = width_of(line)
    runs = groupby([*line, Span(" " * (width - used))], key=itemgetter(1))
    texts = [("".join([span.text for span in run]), ink) for ink, run in runs]
    segments = [Segment(plain(text), _style(base, ink, over)) for text, ink in texts if text]
    return Strip(segments, max(used, width))


@lru_cache(maxsize=4096)
def _style(*inks: str) -> Style:
    return Style.parse(" ".join(inks).strip())
