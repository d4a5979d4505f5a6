"""Read orders from a CSV file.

Every row that is not empty becomes either an order or a rejection with its reason, so a bad
row never hides a good one. Only a file with no usable table raises.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar
from unicodedata import normalize
from zoneinfo import ZoneInfo

from fleet import order_cells
from fleet.errors import suggest
from fleet.order_cells import Notation
from fleet.order_table import Row, read_table
from planner.order import Order

NEARBY_DEG = 2.0  # an address this near the site is taken to be meant for it
TIME_COLUMNS = ("ready", "not_before", "due")

T = TypeVar("T")


@dataclass(frozen=True)
class Rejection:
    row: int  # as a spreadsheet numbers it
    reason: str


@dataclass(frozen=True)
class OrderFile:
    orders: list[Order]
    rejected: list[Rejection]


def read_orders(
    path: Path,
    timezone: ZoneInfo,
    hubs: Collection[str] | None = None,
    near: tuple[float, float] | None = None,
) -> OrderFile:
    """Times with no offset are in `timezone`.

    `hubs` are the names that `from` may hold, and `near` is the site's latitude and longitude,
    which shows up swapped coordinates. Either check is left out when there is no site.
    """
    table = read_table(path)
    notation = Notation.of(timezone, table.cells("lat", "lon"), table.cells(*TIME_COLUMNS))
    reader = _RowReader(notation, table.units, hubs, near)
    orders, rejected = [], []
    first_row: dict[str, int] = {}
    for row in table.rows:
        try:
            order = reader.order(row)
            if (first := first_row.setdefault(order.id, row.number)) != row.number:
                raise ValueError(f"id {order.id!r} is also on row {first}; give each order its own")
            orders.append(order)
        except ValueError as error:
            rejected.append(Rejection(row.number, str(error)))
    return OrderFile(orders, rejected)


@dataclass(frozen=True)
class _RowReader:
    notation: Notation
    units: dict[str, str]
    hubs: Collection[str] | None
    near: tuple[float, float] | None

    def order(self, row: Row) -> Order:
        if row.overflows:
            raise ValueError(
                "has more cells than the header; put quotes round a cell that holds the "
                "separator, such as a decimal comma"
            )
        order = Order(
            id=_required(row, "id", order_cells.name),
            lat=_required(row, "lat", lambda cell: order_cells.degrees(cell, "NS")),
            lon=_required(row, "lon", lambda cell: order_cells.degrees(cell, "EW")),
            weight_kg=_required(row, "weight", self._weight_kg),
            ready_s=self._time_s(row, "ready", Order.ready_s),
            not_before_s=self._time_s(row, "not_before", Order.not_before_s),
            due_s=self._time_s(row, "due", Order.due_s),
            urgent=_optional(row, "priority", order_cells.urgent, Order.urgent),
            value=_optional(row, "value", self._value, Order.value),
            hub=_optional(row, "from", self._hub, Order.hub),
        )
        self._check_position(order.lat, order.lon)
        for column, start_s in (("ready", order.ready_s), ("not_before", order.not_before_s)):
            if order.due_s < start_s:
                raise ValueError(
                    f"due {row.cells['due']!r} is before {column} {row.cells[column]!r}; "
                    "correct one of them"
                )
        return order

    def _weight_kg(self, cell: str) -> float:
        return order_cells.weight_kg(cell, self.units.get("weight"), self.notation)

    def _time_s(self, row: Row, column: str, default_s: float) -> float:
        notation = self.notation
        if self.units.get(column) == "utc":
            notation = replace(notation, timezone=ZoneInfo("UTC"))
        return _optional(
            row,
            column,
            lambda cell: order_cells.time_s(cell, notation, deadline=column == "due"),
            default_s,
        )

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

    def _check_position(self, lat: float, lon: float) -> None:
        if self._is_plausible(lon, lat) and not self._is_plausible(lat, lon):
            raise ValueError(f"lat {lat} and lon {lon} look swapped; exchange them")
        if not _on_earth(lat, lon):
            raise ValueError(f"lat {lat}, lon {lon} is not on Earth; give WGS 84 degrees")

    def _is_plausible(self, lat: float, lon: float) -> bool:
        if self.near is None:
            return _on_earth(lat, lon)
        return math.dist((lat, lon), self.near) < NEARBY_DEG


def _on_earth(lat: float, lon: float) -> bool:
    return abs(lat) <= 90 and abs(lon) <= 180


def _required(row: Row, column: str, parse: Callable[[str], T]) -> T:
    if column not in row.cells:
        raise ValueError(f"{column} is empty; fill it in or remove the row")
    cell = row.cells[column]
    try:
        return parse(cell)
    except ValueError as error:
        raise ValueError(f"{column} {cell[:60]!r} {error}") from None


def _optional(row: Row, column: str, parse: Callable[[str], T], default: T) -> T:
    return _required(row, column, parse) if column in row.cells else default
