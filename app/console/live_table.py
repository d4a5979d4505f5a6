"""A table that follows changing data without ever moving the selection.

Rows are keyed by id and keep their place; only cells that changed are rewritten. Columns are
listed most important first, and those that do not fit the pane are left out.
"""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from rich.cells import cell_len
from rich.text import Text
from textual.widgets import DataTable

from app.console.legend import plain

_MAX_ID_WIDTH = 12
_GAP = 1


class LiveTable(DataTable[Text]):
    ID_HEADING: ClassVar[str]
    COLUMNS: ClassVar[Mapping[str, int]]
    """Headings and least widths."""
    WIDEST: ClassVar[str]
    """The column that takes any spare width."""

    def __init__(self) -> None:
        super().__init__(cursor_type="row", cell_padding=0, cursor_foreground_priority="renderable")
        self._cells: Mapping[str, Sequence[Text]] = {}
        self._layout: dict[str, int] = {}
        self._shown: dict[str, list[Text]] = {}

    @property
    def selected(self) -> str | None:
        return list(self._shown)[self.cursor_row] if self._shown else None

    def show_rows(self, cells: Mapping[str, Sequence[Text]]) -> None:
        """`cells` holds, for each id, one cell for each of `COLUMNS`."""
        self._cells = cells
        selected, layout = self.selected, self._fit_columns()
        if layout != self._layout or self._shown.keys() - cells.keys():
            self._start_over(layout)
        for key, row in cells.items():
            self._put(key, [Text(f"{'▸' if key == selected else ' '}{plain(key)}", "bold"), *row])
        if selected in self._shown and selected != self.selected:
            self.move_cursor(row=self.get_row_index(selected))

    def on_data_table_row_highlighted(self) -> None:
        self.show_rows(self._cells)

    def on_resize(self) -> None:
        self.show_rows(self._cells)

    def _fit_columns(self) -> dict[str, int]:
        id_width = min(max(map(cell_len, [self.ID_HEADING, *self._cells])), _MAX_ID_WIDTH)
        layout = {f" {self.ID_HEADING}": 1 + id_width + _GAP}  # after the selection's pointer
        spare = self.size.width - self.styles.scrollbar_size_vertical - sum(layout.values())
        for heading, width in self.COLUMNS.items():
            if width + _GAP > spare:
                break
            layout[heading] = width + _GAP
            spare -= width + _GAP
        if self.WIDEST in layout:
            layout[self.WIDEST] += spare
        return layout

    def _start_over(self, layout: dict[str, int]) -> None:
        self.clear(columns=True)
        self._layout, self._shown = layout, {}
        for heading, width in layout.items():
            self.add_column(heading, width=width, key=heading)

    def _put(self, key: str, row: list[Text]) -> None:
        row = [_cut(cell, width) for cell, width in zip(row, self._layout.values(), strict=False)]
        if key not in self._shown:
            self.add_row(*row, key=key)
        for heading, old, new in zip(self._layout, self._shown.get(key, []), row, strict=False):
            if (old, old.style) != (new, new.style):
                self.update_cell(key, heading, new)
        self._shown[key] = row


def _cut(cell: Text, width: int) -> Text:
    cell = cell.copy()
    cell.truncate(width - _GAP, overflow="ellipsis")
    return cell
