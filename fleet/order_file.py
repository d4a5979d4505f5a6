"""Read orders from a CSV, XLSX, JSON or GeoJSON file, which is known by its content.

Every row that is not empty becomes either an order or a rejection with its reason, so a bad
row never hides a good one. Only a file with no usable table raises.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import TypeVar
from unicodedata import normalize
from zoneinfo import ZoneInfo

from fleet import order_cells
from fleet.errors import InputError, suggest
from fleet.order_cells import Notation
from fleet.order_json import is_json, json_rows
from fleet.order_table import POSITION, Row, csv_rows
from fleet.text_file import MAX_ORDERS_MB, decode, read_bytes
from planner.order import Order, place_id

PLACE_WEIGHT_KG = 1.0  # the default for looking at a file of places when there is no site
NEARBY_DEG = 2.0  # an address this near the site is taken to be meant for it
IN_RANGE_DEG = 0.3  # and one this near is never taken for a mirror image
INHABITED_LAT = (-60.0, 84.0)
TIME_COLUMNS = ("ready", "not_before", "due")

T = TypeVar("T")
LatLon = tuple[float, float]


@dataclass(frozen=True)
class Rejection:
    row: int  # as a spreadsheet numbers it; in JSON, the record's place from 1
    reason: str
    source: str = ""

    def __str__(self) -> str:
        return f"{self.source}{', ' * bool(self.source)}row {self.row}: {self.reason}"


@dataclass(frozen=True)
class OrderFile:
    orders: list[Order]
    rejected: list[Rejection]
    notes: list[str] = field(default_factory=list)  # what had to be assumed


def read_orders(
    path: Path,
    timezone: ZoneInfo,
    hubs: Collection[str] | None = None,
    near: LatLon | None = None,
    default_weight_kg: float | None = None,
    source: str = "",
    content: bytes | None = None,
) -> OrderFile:
    """Times with no offset are in `timezone`, and each order and rejection is marked `source`.

    `hubs` are the names that `from` may hold. `near` is the site, which shows up swapped
    coordinates; without it, the middle of the file's own places does. `default_weight_kg` is for
    a file with no weights at all: an empty cell among weights is a mistake. A file that has
    been read already is given as `content`.
    """
    rows = _rows(path, read_bytes(path, MAX_ORDERS_MB) if content is None else content)
    columns = {column for row in rows for column in row.columns}
    notes = []
    if columns and "weight" not in columns:
        if default_weight_kg is None:
            raise InputError(
                f"{path}: no column for weight; add weight_kg, "
                "or state default_weight_kg in the site file"
            )
        notes.append(f"has no weights, so each order is taken to weigh {default_weight_kg:g} kg")
    if columns and "id" not in columns:
        notes.append("has no ids, so each order is named after its position")
    reader = _RowReader(
        Notation.of(timezone, _cells(rows, POSITION), _cells(rows, TIME_COLUMNS)),
        hubs,
        near or _middle(rows),
        INHABITED_LAT if near is None else (-90.0, 90.0),
        None if "weight" in columns else default_weight_kg,
        None if "id" in columns else Counter(),
    )
    orders, rejected = [], []
    first_row: dict[str, int] = {}
    for row in rows:
        try:
            order = reader.order(row, source)
            if (first := first_row.setdefault(order.id, row.number)) != row.number:
                raise ValueError(f"id {order.id!r} is also on row {first}; give each order its own")
            orders.append(order)
        except ValueError as error:
            rejected.append(Rejection(row.number, str(error), source))
    return OrderFile(orders, rejected, notes)


def _rows(path: Path, content: bytes) -> list[Row]:
    if content.startswith(b"PK\x03\x04"):
        from fleet.order_workbook import workbook_rows  # openpyxl is slow to import

        return workbook_rows(str(path), content)
    text = decode(path, content)
    as_json = is_json(text) or path.suffix.lower() in (".json", ".geojson")
    return (json_rows if as_json else csv_rows)(str(path), text)


def _cells(rows: Sequence[Row], columns: Sequence[str]) -> list[str]:
    return [row.cells[name] for row in rows for name in columns if name in row.cells]


def _middle(rows: Sequence[Row]) -> LatLon:
    positions = []
    for row in rows:
        with suppress(ValueError):
            positions.append(_position(row))
    if not positions:
        return 0.0, 0.0
    # One of the places: between a place and its mirror image, neither would look swapped.
    lat, lon = map(median, zip(*positions, strict=True))
    return min(positions, key=lambda each: round(math.dist(each, (lat, lon)), 1))


@dataclass(frozen=True)
class _RowReader:
    notation: Notation
    hubs: Collection[str] | None
    near: LatLon
    likely_lat: tuple[float, float]
    every_weight_kg: float | None  # in a file with no weights
    places_seen: Counter[str] | None  # in a file with no ids

    def order(self, row: Row, source: str) -> Order:
        if row.fault:
            raise ValueError(row.fault)
        position = _position(row)
        _check_position(position, self.near, self.likely_lat)
        order = Order(
            self._id(row, position),
            *position,
            weight_kg=self.every_weight_kg or self._weight_kg(row),
            ready_s=self._time_s(row, "ready", Order.ready_s),
            not_before_s=self._time_s(row, "not_before", Order.not_before_s),
            due_s=self._time_s(row, "due", Order.due_s),
            urgent=_optional(row, "priority", order_cells.urgent, Order.urgent),
            value=_optional(row, "value", self._value, Order.value),
            hub=_optional(row, "from", self._hub, Order.hub),
            most_aboard_s=_optional(row, "most_aboard_min", self._span_s, Order.most_aboard_s),
            source=source,
        )
        for column, start_s in (("ready", order.ready_s), ("not_before", order.not_before_s)):
            if order.due_s < start_s:
                raise ValueError(
                    f"due {row.cells['due']!r} is before {column} {row.cells[column]!r}; "
                    "correct one of them"
                )
        return order

    def _id(self, row: Row, position: LatLon) -> str:
        if self.places_seen is None:
            return str(_required(row, "id", order_cells.name))
        # Not the row's number, or sorting the file would turn every order into another.
        place = place_id(*position)
        self.places_seen[place] += 1
        return place if (count := self.places_seen[place]) == 1 else f"{place}-{count}"

    def _weight_kg(self, row: Row) -> float:
        unit = row.unit("weight") or row.cells.get("weight_unit", "").lower() or None
        return _required(
            row, "weight", lambda cell: order_cells.weight_kg(cell, unit, self.notation)
        )

    def _time_s(self, row: Row, column: str, default_s: float) -> float:
        notation = self.notation
        if row.unit(column) == "utc":
            notation = replace(notation, timezone=ZoneInfo("UTC"))
        return _optional(
            row,
            column,
            lambda cell: order_cells.time_s(cell, notation, deadline=column == "due"),
            default_s,
        )

    def _span_s(self, minutes: str) -> float:
        if (span_s := 60 * order_cells.number(minutes, self.notation)) <= 0:
            raise ValueError("must be above zero; leave it empty for no limit")
        return span_s

    def _value(self, cell: str) -> float:
        value = order_cells.number(cell, self.notation)
        if value < 0:
            raise ValueError("must not be negative")
        return value

    def _hub(self, cell: str) -> str:
        if self.hubs is None or cell in self.hubs:
            return cell
        alike = [hub for hub in self.hubs if normalize("NFC", hub).casefold() == cell.casefold()]
        if len(alike) != 1:
            raise ValueError(f"is not a hub; {suggest(cell, self.hubs)}")
        return alike[0]


def _position(row: Row) -> LatLon:
    return (
        _required(row, "lat", lambda cell: order_cells.degrees(cell, "NS")),
        _required(row, "lon", lambda cell: order_cells.degrees(cell, "EW")),
    )


def _check_position(position: LatLon, near: LatLon, likely_lat: tuple[float, float]) -> None:
    lat, lon = position
    away_deg, mirror_deg = math.dist(position, near), math.dist((lon, lat), near)
    south, north = likely_lat
    mirrors_site = away_deg > IN_RANGE_DEG and mirror_deg < min(NEARBY_DEG, away_deg / 2)
    if mirrors_site or (south <= lon <= north and not south <= lat <= north and abs(lat) <= 180):
        raise ValueError(
            f"lat {lat} and lon {lon} look swapped; exchange them (GeoJSON puts lon first)"
        )
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        raise ValueError(f"lat {lat}, lon {lon} is not on Earth; give WGS 84 degrees")


def _required(row: Row, column: str, parse: Callable[[str], T]) -> T:
    if column not in row.cells:
        raise ValueError(f"{column} is empty; fill it in or remove the row")
    cell = row.cells[column]
    try:
        return parse(cell if column in ("id", "from") else order_cells.narrow(cell))
    except ValueError as error:
        raise ValueError(f"{column} {cell[:60]!r} {error}") from None


def _optional(row: Row, column: str, parse: Callable[[str], T], default: T) -> T:
    return _required(row, column, parse) if column in row.cells else default
