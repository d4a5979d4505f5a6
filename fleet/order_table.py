"""Find the table of orders in a grid of cells, under whatever title, and the grid in a CSV file.

Rows keep the numbers that a spreadsheet shows for them.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from fleet.errors import InputError
from fleet.order_cells import tidy
from fleet.order_columns import Column, columns_named, place_columns

MAX_ROWS = 100_000
MAX_TITLE_ROWS = 30
MAX_REREAD = 1_000_000  # characters, after quotes that never close
SEPARATORS = ",;\t|"
POSITION = ("lat", "lon")

_OVERFLOW = (
    "has more cells than the header; put quotes round a cell that holds the separator, "
    "such as a decimal comma"
)
_MISQUOTED = "has a stray quotation mark; put quotes round a whole cell, and double any inside it"


class _Misquoted(list[str]):
    """Stands for a line that cannot be split into cells."""


@dataclass(frozen=True)
class Row:
    number: int
    columns: Mapping[str, Column] = field(default_factory=dict)
    cells: Mapping[str, str] = field(default_factory=dict)  # by column, without the empty ones
    fault: str = ""  # why it cannot be read at all

    def unit(self, column: str) -> str | None:
        return self.columns[column].unit if column in self.columns else None


def cells_of(record: Sequence[str], columns: Mapping[str, Column]) -> dict[str, str]:
    return {name: record[at] for name, (at, _) in columns.items() if any(record[at : at + 1])}


def check_count(where: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{where}: more than {MAX_ROWS:,} orders; split the file")


def find_header(records: Iterable[list[str]]) -> tuple[set[str], int]:
    """The columns and the index of the early row that names the most."""
    early = map(columns_named, islice(records, MAX_TITLE_ROWS))
    found = ((columns, index) for index, columns in enumerate(early))
    return max(found, key=lambda each: len(each[0]), default=(set(), 0))


def table_rows(where: str, records: Iterator[list[str]]) -> list[Row]:
    """The rows under the header, leaving out empty ones, comments and repeats of the header."""
    opening = list(islice(records, MAX_TITLE_ROWS)) or [[]]
    _, index = find_header(opening)
    header = opening[index]
    columns = _columns(f"{where}, row {index + 1}", header)
    rows: list[Row] = []
    for number, record in enumerate(chain(opening[index + 1 :], records), start=index + 2):
        if isinstance(record, _Misquoted):
            rows.append(Row(number, fault=_MISQUOTED))
        elif any(record) and record != header and not _is_comment(record):
            fault = _OVERFLOW if any(record[len(header) :]) else ""
            rows.append(Row(number, columns, cells_of(record, columns), fault))
        check_count(where, len(rows))
    return rows


def csv_rows(where: str, text: str) -> list[Row]:
    opening = text[: csv.field_size_limit()]
    separator = max(
        SEPARATORS, key=lambda each: len(find_header(_records(where, opening, each))[0])
    )
    return table_rows(where, _records(where, text, separator))


def _columns(where: str, header: list[str]) -> dict[str, Column]:
    try:
        columns = place_columns(tuple(header))
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None
    if missing := [column for column in POSITION if column not in columns]:
        raise InputError(
            f"{where}: no column for {', '.join(missing)}; orders are CSV, XLSX, JSON or "
            "GeoJSON, with a header that names id, lat, lon and weight_kg"
        )
    return columns


def _is_comment(record: list[str]) -> bool:
    # An id may start with "#" too, but then a position follows it.
    return record[0].startswith("# ") and sum(map(bool, record)) <= len(POSITION)


def _records(where: str, text: str, separator: str) -> Iterator[list[str]]:
    """A quote that never closes spoils its own line only, not those that it swallowed."""
    lines, reread = io.StringIO(text, newline=""), 0
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while (start := lines.tell()) < len(text):
        try:
            yield [tidy(cell) for cell in next(reader)]
        except csv.Error:
            swallowed_to = lines.tell()
            lines.seek(start)
            lines.readline()
            if (reread := reread + swallowed_to - lines.tell()) > MAX_REREAD:
                raise InputError(f"{where}: many quotes never close; save it again") from None
            yield _Misquoted()
