"""Writes that wait in memory, and go to disk together.

If the file cannot be written they all go on waiting. A row that can never be written, such as one
with a NaN where a number must be, is set aside in a text file so that it holds back no other.
"""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from sqlmodel import JSON, SQLModel

from fleet.store.tables import CheckpointRow, FlightRow, OrderRow, SampleRow

MOST_WAITING_SAMPLES = 10_000  # the only records that a full disk may cost

Fields = dict[str, Any]
Table = type[SQLModel]

# What a restart is made from, and the key of each.
_VITAL: dict[Table, str] = {OrderRow: "id", FlightRow: "id", CheckpointRow: "name"}
_END_FLIGHT = (
    "UPDATE flights SET outcome = :outcome, end_s = :end_s, battery_end_wh = :battery_end_wh"
    " WHERE id = :id"
)
# A row's own faults. The file's are OperationalError, or a plain DatabaseError.
_BAD_ROW = (
    sqlite3.IntegrityError,
    sqlite3.DataError,
    sqlite3.InterfaceError,
    sqlite3.ProgrammingError,
    OverflowError,
    TypeError,
    ValueError,
)


class _Batch(NamedTuple):
    table: Table
    statement: str
    rows: list[Fields]

    def values(self, row: Fields) -> Fields | list[Any]:
        if self.statement is _END_FLIGHT:
            return row
        _, columns = _layout(self.table)
        return [json.dumps(row[key]) if is_json else row.get(key) for key, is_json in columns]


class Backlog:
    def __init__(self, file: sqlite3.Connection, aside: Path) -> None:
        self._file, self._aside = file, aside
        self._new: dict[Table, list[Fields]] = defaultdict(list)
        self._latest: dict[Table, dict[str, Fields]] = defaultdict(dict)
        self._ended: list[Fields] = []
        self._faults: set[tuple[Table, type]] = set()
        self.news: list[str] = []  # of the first row that each kind of fault has cost a table
        self.lacking: dict[tuple[Table, Any], str] = {}  # vital rows, until they are next written

    def __bool__(self) -> bool:
        return bool(self._new or self._latest or self._ended)

    def add(self, table: Table, fields: Fields) -> None:
        rows = self._new[table]
        if table is not SampleRow or len(rows) < MOST_WAITING_SAMPLES:
            rows.append(fields)

    def replace(self, table: Table, fields: Fields) -> None:
        self._latest[table][fields[_VITAL[table]]] = fields

    def end_flight(self, **fields: Any) -> None:
        self._ended.append(fields)

    def write(self) -> None:
        """Through the driver itself, which takes a third of the time that SQLAlchemy would."""
        if self.lacking or not self._write_whole():
            self._write_singly()
        for waiting in (self._new, self._latest, self._ended):
            waiting.clear()

    def _write_whole(self) -> bool:
        try:
            with self._file:
                for batch in self._batches():
                    self._file.executemany(batch.statement, map(batch.values, batch.rows))
        except _BAD_ROW:
            return False
        return True

    def _write_singly(self) -> None:
        lacking, rejected = dict(self.lacking), list[tuple[Table, Fields, Exception]]()
        with self._file:
            for batch in self._batches():
                table, name = batch.table, batch.table.__tablename__
                for row in batch.rows:
                    key = row.get(_VITAL.get(table, ""))
                    lacking.pop((table, key), None)
                    try:
                        self._file.execute(batch.statement, batch.values(row))
                    except _BAD_ROW as error:
                        rejected.append((table, row, error))
                        if table in _VITAL:
                            lacking[table, key] = f"{key!a} in {name} was rejected: {error}"
            if rejected:
                self._set_aside(rejected)
        self.lacking = lacking

    def _set_aside(self, rejected: list[tuple[Table, Fields, Exception]]) -> None:
        with open(self._aside, "a", errors="replace", opener=partial(os.open, mode=0o600)) as file:
            file.writelines(f"{t.__tablename__}\t{row!a}\t{e}\n" for t, row, e in rejected)
        for table, _, error in rejected:
            if (fault := (table, type(error))) not in self._faults:
                self._faults.add(fault)
                self.news.append(
                    f"The store rejected a row of {table.__tablename__} ({error}). That is a fault"
                    f" in Roost; such rows are kept in {self._aside}"
                )

    def _batches(self) -> Iterator[_Batch]:
        for table, rows in self._new.items():
            yield _Batch(table, f"INSERT INTO {_layout(table)[0]}", rows)
        for table, latest in self._latest.items():
            yield _Batch(table, f"REPLACE INTO {_layout(table)[0]}", list(latest.values()))
        if self._ended:
            yield _Batch(FlightRow, _END_FLIGHT, self._ended)


@cache
def _layout(table: Table) -> tuple[str, list[tuple[str, bool]]]:
    """Its name, columns and placeholders as SQL, and which of the columns hold JSON."""
    schema = SQLModel.metadata.tables[str(table.__tablename__)]
    names = ", ".join(f'"{column.name}"' for column in schema.columns)
    target = f"{schema.name} ({names}) VALUES ({', '.join('?' * len(schema.columns))})"
    return target, [(c.name, isinstance(c.type, JSON)) for c in schema.columns]
