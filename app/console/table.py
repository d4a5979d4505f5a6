"""A live table with filter and sort, in which only the operator moves the selection.

The selection is a row's key, never its place. It stays in view as rows reorder, and stays listed
when it stops matching the filter. If its row goes, nothing is selected until the next key.
Only the rows on screen are formatted.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, Generic, TypeVar

from textual import events
from textual.binding import BindingType
from textual.geometry import Size

from app.console import legend
from app.console.pane import Filtered, at_once
from app.console.picture import Picture
from app.console.spans import Line, Span, fit, under, width_of, wrap

Row = TypeVar("Row")
WHEEL_ROWS = 3
MANY_ROWS = 500  # from which a filter keeps each row's text until the row itself changes


@dataclass(frozen=True, eq=False)
class Column(Generic[Row]):
    heading: str
    width: int
    cell: Callable[[Row, Picture], str | Span | Line]
    order: Callable[[Row], Any] | None = None  # sorts by this, None last; or else by the text
    most: int = 0  # it widens as far as this to hold its longest cell; meant for names
    spare: int = 0  # its share of the width left over
    wish: int = 0  # optional columns give way until it has this width
    right: bool = False
    optional: int = 0  # the highest go first when the pane is narrow

    def line(self, row: Row, picture: Picture) -> Line:
        cell = self.cell(row, picture)
        if isinstance(cell, str):
            return [Span(cell)]
        return [cell] if isinstance(cell, Span) else cell

    def text(self, row: Row, picture: Picture) -> str:
        cell = self.cell(row, picture)
        if isinstance(cell, str):
            return cell
        return cell.text if isinstance(cell, Span) else "".join(span.text for span in cell)


class Table(Filtered, Generic[Row], can_focus=True):
    COLUMNS: Sequence[Column[Row]]
    EMPTY: ClassVar[str] = "None."
    BINDINGS: ClassVar[list[BindingType]] = [
        at_once("up,k", "step(-1)"),
        at_once("down,j", "step(1)"),
        at_once("pageup", "page(-1)"),
        at_once("pagedown", "page(1)"),
        at_once("home", "page(-1e6)"),
        at_once("end", "page(1e6)"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._sort: Column[Row] | None = None
        self._descending = False
        self._rows: list[Row] = []
        self._total = 0
        self._cursor = self._top = self._heading_y = 0
        self._gap = 1
        self._layout: list[tuple[Column[Row], int]] = []
        self._texts: dict[str, tuple[object, str]] = {}

    def rows(self, picture: Picture) -> Sequence[Row]:
        raise NotImplementedError

    def key(self, row: Row) -> str:
        raise NotImplementedError

    def summary(self, picture: Picture) -> str:
        raise NotImplementedError

    def describe_row(self, row: Row, picture: Picture) -> Line:
        return []

    def preface(self, picture: Picture, width: int) -> list[Line]:
        """Lines above the headings."""
        return []

    def row_ink(self, row: Row) -> str:
        """Laid over the whole row, to show that it is out of date or done with."""
        return ""

    def heading(self, column: Column[Row], width: int, picture: Picture) -> Line:
        mark = "▲▼"[self._descending] if column is self._sort else ""
        words = column.heading[: width - len(mark)] + mark
        return [Span(words, legend.CYAN if mark else legend.GREY)]

    def show(self, picture: Picture) -> None:
        if self.SUBJECT not in picture.selection:  # other panes need it before this one is drawn
            self._list(picture)
        super().show(picture)

    def selected(self, picture: Picture) -> Row | None:
        key = picture.selection.get(self.SUBJECT)
        return next((row for row in self.rows(picture) if self.key(row) == key), None)

    def describe(self, picture: Picture) -> Line:
        row = self.selected(picture)
        return [] if row is None else self.describe_row(row, picture)

    def title(self, picture: Picture) -> str:
        summary = self.summary(picture)
        if not self.filter:
            return summary
        return (
            f"{summary.partition(' · ')[0]} · /{self.filter} · {len(self._rows)} of {self._total}"
        )

    def set_filter(self, words: str) -> None:
        super().set_filter(words)
        self._texts = self._texts if words else {}
        if picture := self.picture:
            self._rows = [row for row in self._arranged(picture) if self._matches(row, picture)]
            if self._place(picture) is None:
                picture.selection.pop(self.SUBJECT, None)
                self._select(0)

    def sort_by_next(self) -> None:
        shown = [column for column, _ in self._layout] or self.COLUMNS  # it may not be drawn yet
        cycle = [None, *(column for column in shown if column.heading)]
        place = cycle.index(self._sort) if self._sort in cycle else 0
        self._sort, self._descending = cycle[(place + 1) % len(cycle)], False
        self.redraw()

    def select_neighbour(self) -> None:
        """For when the operator is about to remove the selected row."""
        self.action_step(1 if self._cursor + 1 < len(self._rows) else -1)

    def reverse(self) -> None:
        self._descending = not self._descending
        self.redraw()

    def action_step(self, rows: int) -> None:
        if self.picture:
            gone = self._list(self.picture) is None  # then the row in its place comes first
            self._select(self._cursor + (0 if gone and rows == 1 else rows))

    def action_page(self, pages: float) -> None:
        self.action_step(int(pages * max(self.size.height - 3, 1)))

    def on_mouse_scroll_up(self) -> None:
        self.action_step(-WHEEL_ROWS)

    def on_mouse_scroll_down(self) -> None:
        self.action_step(WHEEL_ROWS)

    def on_click(self, event: events.Click) -> None:
        below = event.y - self._heading_y
        if below == 0:
            self._sort_at(event.x - 1)
        elif 0 < below <= len(self._rows) - self._top:
            self._select(self._top + below - 1)
            if event.chain == 2:
                self.app.simulate_key("enter")

    def draw(self, picture: Picture, width: int, height: int) -> list[Line]:
        place, lines = self._list(picture), self.preface(picture, width)
        self._heading_y = 1 + len(lines)
        if not self._rows:
            words = "Nothing matches. Esc clears the filter." if self._total else self.EMPTY
            return lines + wrap([Span(words, legend.GREY)], width)
        room = max(height - self._heading_y, 1)
        self._top = min(self._top, self._cursor, max(len(self._rows) - room, 0))
        self._top = max(self._top, self._cursor - room + 1)
        shown = self._rows[self._top : self._top + room]
        self._layout = self._fit_columns(picture, shown, width - 1)
        headings = [self.heading(column, wide, picture) for column, wide in self._layout]
        lines.append([Span(" "), *self._align(headings)])
        for y, row in enumerate(shown):
            line = self._draw_row(row, picture, self._top + y == place)
            lines.append([*line, self._scrollbar(y, room)])
        return lines

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return max(self._total, 1) + 2

    def cells(self, row: Row, picture: Picture) -> list[Line]:
        return [column.line(row, picture) for column, _ in self._layout]

    def _list(self, picture: Picture) -> int | None:
        """Choose and order the rows, and return the selected one's place."""
        chosen, self._rows = picture.selection.get(self.SUBJECT), self._arranged(picture)
        if self._total != len(self._rows) and self.styles.is_auto_height:
            self.refresh(layout=True)
        self._total = len(self._rows)
        if not self._rows:
            picture.selection.pop(self.SUBJECT, None)
        if self.filter:
            self._rows = [
                row for row in self._rows if self._matches(row, picture) or self.key(row) == chosen
            ]
        if self._rows and chosen is None:
            picture.selection[self.SUBJECT] = self.key(self._rows[0])
        place = self._place(picture)
        self._cursor = max(min(self._cursor, len(self._rows) - 1), 0) if place is None else place
        return place

    def _place(self, picture: Picture) -> int | None:
        chosen = picture.selection.get(self.SUBJECT)
        return next((at for at, row in enumerate(self._rows) if self.key(row) == chosen), None)

    def _arranged(self, picture: Picture) -> list[Row]:
        rows, column = list(self.rows(picture)), self._sort
        if column is None:
            return rows[::-1] if self._descending else rows
        order = column.order or (lambda row: _natural(column.text(row, picture)))
        keyed: list[tuple[Any, Row]] = [(order(row), row) for row in rows]
        known = [pair for pair in keyed if pair[0] is not None]
        known.sort(key=lambda pair: pair[0], reverse=self._descending)
        return [row for _, row in known] + [row for value, row in keyed if value is None]

    def _matches(self, row: Row, picture: Picture) -> bool:
        if not self.filter:
            return True
        key = self.key(row)
        known = self._texts.get(key)
        if known is None or known[0] != (row, picture.settings.units) or self._total < MANY_ROWS:
            texts = (column.text(row, picture) for column in self.COLUMNS if column.heading)
            known = self._texts[key] = (row, picture.settings.units), " ".join(texts)
        return self.passes(known[1])

    def _select(self, place: int) -> None:
        if self.picture and self._rows:
            self._cursor = min(max(place, 0), len(self._rows) - 1)
            self.picture.selection[self.SUBJECT] = self.key(self._rows[self._cursor])
            self.post_message(self.Changed())

    def _sort_at(self, x: int) -> None:
        for column, width in self._layout:
            if 0 <= x <= width and column.heading:
                self._descending = column is self._sort and not self._descending
                self._sort = column
            x -= width + self._gap
        self.redraw()

    def _fit_columns(
        self, picture: Picture, shown: list[Row], room: int
    ) -> list[tuple[Column[Row], int]]:
        # Names only ever widen a column, so that it does not jitter as the table scrolls.
        widths = {column: column.width for column in self.COLUMNS}
        for column in (column for column in self.COLUMNS if column.most):
            before = [width for each, width in self._layout if each is column and not each.spare]
            longest = max(width_of(column.line(row, picture)) for row in shown)
            widths[column] = min(max(column.width, longest, *before), column.most)
        for column in sorted(self.COLUMNS[:0:-1], key=lambda column: -column.optional):
            wished = (
                max(width, each.wish * bool(column.optional)) for each, width in widths.items()
            )
            if sum(wished) + len(widths) > room:
                del widths[column]
        needed = sum(max(width, each.wish) for each, width in widths.items())
        self._gap = 2 if needed + 2 * len(widths) <= room else 1
        left_over = room - sum(widths.values()) - self._gap * (len(widths) - 1) - 1
        shares = sum(column.spare for column in widths) or 1
        return [(each, width + left_over * each.spare // shares) for each, width in widths.items()]

    def _align(self, cells: list[Line]) -> Line:
        line: Line = []
        for cell, (column, width) in zip(cells, self._layout, strict=True):
            spare = width - width_of(cell)
            if spare < 0:
                line += fit(cell, width)
            else:
                line += [_blank(spare), *cell] if column.right else [*cell, _blank(spare)]
            line.append(_blank(self._gap))
        return line[:-1]

    def _draw_row(self, row: Row, picture: Picture, selected: bool) -> Line:
        name, *cells = self.cells(row, picture)
        if ink := self.row_ink(row):
            cells[1:] = [[Span(span.text, ink) for span in cell] for cell in cells[1:]]
        line = [Span("▸" if selected else " "), *self._align([under(name, "bold"), *cells])]
        line = fit(line, self.size.width - 1)
        if not selected:
            return line
        return under(line, f"on {legend.SELECTED if self.has_focus else legend.PANEL}")

    def _scrollbar(self, y: int, room: int) -> Span:
        total = len(self._rows)
        if total <= room:
            return Span(" ")
        thumb = max(room * room // total, 1)
        start = round(self._top / (total - room) * (room - thumb))
        return Span("┃", legend.GREY) if start <= y < start + thumb else Span("│", legend.RULE)


@lru_cache(maxsize=256)
def _blank(width: int) -> Span:
    return Span(" " * width)


@lru_cache(maxsize=4096)
def _natural(text: str) -> tuple[str | int, ...] | None:
    """So that o2 comes before o10."""
    parts = re.split(r"([0-9]{1,18})", text.casefold())
    return tuple(int(part) if at % 2 else part for at, part in enumerate(parts)) if text else None
