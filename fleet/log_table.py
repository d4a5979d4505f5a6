"""A CSV flight log as columns of numbers in our units, whatever its headings call them."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timezone
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from dateutil.parser import isoparse

from fleet.errors import InputError
from fleet.order_cells import KG_PER_UNIT
from fleet.order_table import MAX_TITLE_ROWS, SEPARATORS
from fleet.text_file import decode, read_bytes
from maps.arrays import Floats

MAX_MB = 100  # unpacked
GZIP_MAGIC = b"\x1f\x8b"
BLANKS = {"", "na", "n/a", "#n/a", "null", "none", "-"}

_SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "millisecond": 1e-3, "us": 1e-6}
_METRES = {"m": 1.0, "meters": 1.0, "metres": 1.0, "ft": 0.3048, "feet": 0.3048}
_SPEEDS = {"ms": 1.0, "mps": 1.0, "kmh": 1 / 3.6, "kph": 1 / 3.6, "mph": 0.44704, "kn": 0.51444}

# A column's headings, the best first, in lower case without punctuation; and its units.
COLUMNS: dict[str, tuple[str, dict[str, float]]] = {
    "flight": ("flight flightid flightno flightnumber log file", {}),
    "time": ("time t elapsed elapsedtime flighttime timestamp datetime", _SECONDS | {"utc": 1.0}),
    "power": ("power batterypower watts", {"w": 1.0, "kw": 1e3}),
    "voltage": ("voltage batteryvoltage volt volts vbat", {"v": 1.0, "mv": 1e-3}),
    "current": ("current batterycurrent curr amps", {"a": 1.0, "ma": 1e-3}),
    "altitude": ("positionz altitudeabovesealevel altamsl altitude alt height", _METRES),
    "airspeed": ("airspeed trueairspeed", _SPEEDS),
    "vx": ("velocityx vx velx vn", _SPEEDS),
    "vy": ("velocityy vy vely ve", _SPEEDS),
    "speed": ("groundspeed speed spd", _SPEEDS),
    "payload": ("payload payloadmass payloadweight", KG_PER_UNIT),
}

# Each way of writing a heading: its column, its rank there, and its scale if it has a unit.
_HEADINGS = {
    heading + unit: (column, rank, scale)
    for column, (headings, units) in COLUMNS.items()
    for rank, heading in enumerate(headings.split())
    for unit, scale in [*units.items(), ("", None)]
}


@dataclass(frozen=True)
class Column:
    heading: str
    scale: float | None  # None where the heading gives no unit
    cells: list[str]


@dataclass(frozen=True)
class LogTable:
    path: Path
    row_numbers: list[int]
    columns: dict[str, Column]

    def require(self, *names: str) -> None:
        if missing := [name for name in names if name not in self.columns]:
            raise InputError(
                f"{self.path}: no column for {', '.join(missing)}; the header must name "
                f"{', '.join(names)}, with any unit after the name, as in altitude_ft"
            )

    @cached_property
    def decimal_mark(self) -> str:
        """The commoner mark. The other could be grouping thousands, so it is an error."""
        digits = "".join(
            "".join(each.cells) for name, each in self.columns.items() if name != "flight"
        )
        return "," if digits.count(",") > digits.count(".") else "."

    def numbers(self, name: str) -> Floats:
        """NaN for an empty cell."""
        column, values = self.columns[name], None
        if self.decimal_mark == ".":
            with suppress(ValueError):
                values = np.array(column.cells, float)
        if values is None:
            values = np.array(self._spelt_out(column, dates=name == "time"))
        return np.where(np.isfinite(values), values * (column.scale or 1.0), np.nan)

    def _spelt_out(self, column: Column, dates: bool) -> list[float]:
        mark = self.decimal_mark
        values = []
        for number, cell in zip(self.row_numbers, column.cells, strict=True):
            try:
                values.append(_posix_s(cell) if dates and ":" in cell else _number(cell, mark))
            except ValueError:
                raise InputError(
                    f"{self.path}, row {number}: {column.heading!r} is {cell!r}; "
                    f"write a plain number like 1500{mark}5{', or an ISO date and time' * dates}"
                ) from None
        return values


def read_log_table(path: Path) -> LogTable:
    text = decode(path, _unpacked(path))
    try:
        separator, header_row, header = _find_header(text)
        places = _place_columns(header)
        cells: dict[str, list[str]] = {name: [] for name in places}
        row_numbers = []
        records = enumerate(_records(text, separator), start=1)
        for number, record in islice(records, header_row, None):
            if any(record[len(header) :]):
                raise InputError(
                    f"{path}, row {number}: more cells than headings; check its separators"
                )
            # A logger that loses power leaves its last row short.
            if len(record) > max(places.values(), default=0) and any(record) and record != header:
                row_numbers.append(number)
                for name, at in places.items():
                    cells[name].append(record[at].strip())
    except csv.Error as error:
        raise InputError(f"{path}: {error}; check its quotation marks") from None
    columns = {
        name: Column(header[at], _HEADINGS[_plain(header[at])][2], cells[name])
        for name, at in places.items()
    }
    return LogTable(path, row_numbers, columns)


def _unpacked(path: Path) -> bytes:
    content = read_bytes(path, MAX_MB)
    if not content.startswith(GZIP_MAGIC):
        return content
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_MB * 1_000_000 + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be unpacked ({error}); copy it again") from None
    if len(content) > MAX_MB * 1_000_000:
        raise InputError(f"{path}: unpacks to over the limit of {MAX_MB} MB; split it")
    return content


def _records(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _find_header(text: str) -> tuple[str, int, list[str]]:
    opening = text[: csv.field_size_limit()]
    rows = [
        (separator, number, record)
        for separator in SEPARATORS
        for number, record in enumerate(islice(_records(opening, separator), MAX_TITLE_ROWS), 1)
    ]
    return max(rows, key=lambda row: len(_place_columns(row[2])), default=(",", 0, []))


def _place_columns(header: list[str]) -> dict[str, int]:
    known = [
        (_HEADINGS[name], at) for at, name in enumerate(map(_plain, header)) if name in _HEADINGS
    ]
    ranked = sorted(((rank, at, column) for (column, rank, _), at in known), reverse=True)
    return {column: at for _, at, column in ranked}


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _number(cell: str, decimal_mark: str) -> float:
    if cell.lower() in BLANKS:
        return np.nan
    if decimal_mark == "," and "." in cell:
        raise ValueError(cell)
    return float(cell.replace(decimal_mark, ".").replace("\u2212", "-"))


def _posix_s(cell: str) -> float:
    moment = isoparse(cell)
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
