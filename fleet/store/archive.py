"""Look up the orders that a ledger does not hold in memory. Only what is committed is seen."""

import json
import sqlite3

from fleet.entry import CLOSED, Entry
from fleet.store.records import entry_from
from planner.order import Order, place_id


class StoredOrders:
    """Through the driver itself, as every new order is looked for here."""

    def __init__(self, file: sqlite3.Connection) -> None:
        self._file = file

    def current(self, since_s: float) -> list[Entry]:
        """Those that are open, and those delivered since then."""
        closed = json.dumps([state.value for state in CLOSED])
        condition = "state NOT IN (SELECT value FROM json_each(?)) OR delivery_s > ?"
        return self._where(condition, closed, since_s)

    def named(self, order_id: str) -> list[Entry]:
        return self._where("id = ?", order_id)

    def keyed(self, key: tuple[str, str]) -> list[Entry]:
        return self._where("source = ? AND source_id = ?", *key)

    def twins(self, order: Order) -> list[Entry]:
        # The plus keeps SQLite off the index of sources, which would narrow nothing.
        same = "lat = ? AND lon = ? AND +source = ? AND (instr(source_id, ?) = 1) != ? LIMIT 1"
        place = order.lat, order.lon
        return self._where(same, *place, order.source, place_id(*place), order.named_by_place)

    def _where(self, condition: str, *values: object) -> list[Entry]:
        try:
            rows = self._file.execute(f"SELECT * FROM orders WHERE {condition}", values)
        except UnicodeEncodeError:  # half a character, which no stored id has
            return []
        names = [column[0] for column in rows.description]
        return [entry_from(dict(zip(names, row, strict=True))) for row in rows]
