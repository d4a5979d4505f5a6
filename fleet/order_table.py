"""Find the table of orders in a CSV file: its separator, its header and what each column is.

Rows keep the numbers that a spreadsheet shows for them. Columns that mean nothing here (a
customer, an address) are ignored, but one that looks like a misspelling of ours is an error,
since ignoring it would silently drop a deadline.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from fleet.errors import InputError
from fleet.order_cells import KG_PER_UNIT
from fleet.text_file import read_text

MAX_MB = 20
MAX_ROWS = 100_000
MAX_TITLE_ROWS = 30
SEPARATORS = ",;\t|"
REQUIRED = ("id", "lat", "lon", "weight")

# In lower case, without spaces, punctuation or units.
HEADINGS = {
    "id": "id orderid order orderno ordernumber ordernr orderref reference ref parcelid",
    "lat": "lat latitude",
    "lon": "lon lng long longitude",
    "weight": "weight mass payload parcelweight",
    "ready": "ready readyat readytime readyfrom readydate release releasetime",
    "not_before": "notbefore earliest deliverafter windowstart",
    "due": "due dueat dueby duetime duedate deadline latest deliverby windowend",
    "priority": "priority prio urgency",
    "value": "value ordervalue",
    "from": "from hub fromhub depot origin",
}
_COLUMN_OF = {word: column for column, words in HEADINGS.items() for word in words.split()}
_PLAIN_UNITS = {"in", "deg", "degrees", "decimal", "dd", "wgs84", "local", "chf", "eur", "usd"}


@dataclass(frozen=True)
class Row:
    number: int
    cells: dict[str, str]  # by column, leaving out the empty ones
    overflows: bool  # has cells beyond the header's last


@dataclass(frozen=True)
class OrderTable:
    rows: list[Row]
    units: dict[str, str]  # by column, where the heading gives one

    def cells(self, *columns: str) -> list[str]:
        return [row.cells[name] for row in self.rows for name in columns if name in row.cells]


def read_table(path: Path) -> OrderTable:
    text = unicodedata.normalize("NFC", read_text(path, MAX_MB)).replace("\u2212", "-")
    separator, header_row, header = _find_header(text)
    try:
        places = _place_columns(header)
    except ValueError as error:
        raise InputError(f"{path}, row {header_row}: {error}") from None
    rows: list[Row] = []
    number = header_row
    try:
        for number, record in islice(_records(text, separator, strict=True), header_row, None):
            if any(record) and record != header and not _is_comment(record):
                cells = {
                    name: record[at] for name, at in places.items() if any(record[at : at + 1])
                }
                rows.append(Row(number, cells, overflows=any(record[len(header) :])))
            if len(rows) > MAX_ROWS:
                raise InputError(f"{path}: more than {MAX_ROWS:,} orders; split the file")
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: {error}; check its quotation marks") from None
    units = {name: unit for name, at in places.items() if (unit := _read_heading(header[at])[1])}
    return OrderTable(rows, units)


def _is_comment(record: list[str]) -> bool:
    # An id may start with "#" too, but then the rest of the row is filled in.
    return record[0].startswith("# ") and sum(map(bool, record)) < len(REQUIRED) - 1


def _records(text: str, separator: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    for number, record in enumerate(reader, start=1):
        yield number, [" ".join(cell.split()) for cell in record]


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """The separator, number and cells of the early row that names the most known columns."""
    opening = text[: csv.field_size_limit()]
    candidates = [
        (separator, number, record)
        for separator in SEPARATORS
        for number, record in islice(_records(opening, separator, strict=False), MAX_TITLE_ROWS)
    ]
    return max(
        candidates,
        key=lambda found: len({_read_heading(cell)[0] for cell in found[2]} & _COLUMN_OF.keys()),
        default=(",", 1, []),
    )


def _read_heading(heading: str) -> tuple[str, str | None]:
    """Split "Weight (kg)", "weightKg" or "WEIGHT_KG" into a name and a unit."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?i:(?<=weight))", " ", heading)
    words = re.findall(r"[^\W_]+", spaced.lower())
    units = [word for word in words if word in KG_PER_UNIT or word == "utc"]
    name = "".join(word for word in words if word not in units and word not in _PLAIN_UNITS)
    unit = units[0] if units else None
    return ("weight" if not name and unit in KG_PER_UNIT else name), unit


def _place_columns(header: list[str]) -> dict[str, int]:
    names = [_read_heading(heading)[0] for heading in header]
    places: dict[str, int] = {}
    for column, headings in HEADINGS.items():
        # Our own name for a column outranks the other names that it goes by.
        ours, *others = headings.split()
        found = [at for at, name in enumerate(names) if name == ours]
        found = found or [at for at, name in enumerate(names) if name in others]
        if len(found) > 1:
            rivals = " and ".join(repr(header[at]) for at in found)
            raise ValueError(f"columns {rivals} both give {column}; keep one")
        if found:
            places[column] = found[0]
    absent = [column for column in HEADINGS if column not in places]
    for heading, name in zip(header, names, strict=True):
        if name not in _COLUMN_OF and (close := get_close_matches(name, absent, 1, cutoff=0.85)):
            raise ValueError(f"unknown column {heading!r}; did you mean {close[0]!r}?")
    if missing := [column for column in REQUIRED if column in absent]:
        raise ValueError(
            f"no column for {', '.join(missing)}; "
            "orders are CSV, with a header that names id, lat, lon and weight_kg"
        )
    return places
