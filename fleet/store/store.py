"""Write the station's records.

Writes wait in a `Backlog` until `commit`, which never raises, so that aircraft stay supervised
whatever befalls the disk. Only one `Store` has a file open at a time, which lets it number rows
before they are written.
"""

import fcntl
import math
import os
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, SQLModel, select
from sqlmodel.sql.expression import SelectOfScalar

from fleet.decisions import Decision
from fleet.entry import CLOSED, Entry
from fleet.errors import FleetError
from fleet.store.archive import StoredOrders
from fleet.store.backlog import Backlog, Fields
from fleet.store.database import engine_of, migrate
from fleet.store.tables import (
    CheckpointRow,
    DecisionRow,
    EventRow,
    FlightRow,
    OrderChangeRow,
    OrderRow,
    PlanRow,
)
from fleet.view import Event
from maps.projection import Projection
from planner.flight import Flight, Plan

BUSY_S = 0.05  # the longest wait for another program that is writing to the file

T = TypeVar("T")


class Store:
    def __init__(self, path: Path, projection: Projection, durable: bool = False) -> None:
        """Commits outlast the process. Those of a `durable` store outlast a power cut too."""
        self.path, self._projection = path, projection
        self.failure = ""  # why the last commit failed
        self._claim = _claim(path)
        try:
            self._file = file = sqlite3.connect(path, BUSY_S, check_same_thread=False)
            file.execute(f"PRAGMA synchronous={'FULL' if durable else 'OFF'}")
            migrate(file)
            file.execute("PRAGMA journal_mode=WAL")
        except (sqlite3.Error, DBAPIError) as error:
            os.close(self._claim)
            raise FleetError(f"{path}: cannot keep records there: {error}") from None
        self._engine = engine_of(file)
        self._backlog = Backlog(file, path.with_name(f"{path.name}.rejected"))
        (self.plan_id,) = file.execute("SELECT max(id) FROM plans").fetchone()
        self.plan_cause = ""  # of the last plan since the store was opened
        (self._flight_id,) = file.execute("SELECT max(id) FROM flights").fetchone()
        self.flying: dict[str, int] = dict(  # the row of each drone's flight
            file.execute("SELECT drone, id FROM flights WHERE outcome IS NULL")
        )
        lasts = "id IN (SELECT max(id) FROM flights GROUP BY drone)"
        self.sorties: dict[str, str | None] = dict(
            file.execute(f"SELECT drone, sortie FROM flights WHERE {lasts}")
        )
        self.orders = StoredOrders(file)
        self._standing = {e.order.id: _standing(e) for e in self.orders.current(math.inf)}
        firsts = "SELECT min(time_s) FROM order_changes WHERE order_id = ?"
        taken = {name: file.execute(firsts, [name]).fetchone()[0] for name in self._standing}
        self.taken_s = {k: v for k, v in taken.items() if v is not None}  # of each open order
        self.kept = {row.name: row.value for row in self.read(select(CheckpointRow))}

    @property
    def waiting(self) -> bool:
        return bool(self._backlog)

    @property
    def trouble(self) -> str:
        """Why a restart would not find things as they are."""
        return self.failure or next(iter(self._backlog.lacking.values()), "")

    def take_rejections(self) -> list[str]:
        """What the operator has yet to hear of rows that were set aside."""
        news, self._backlog.news = self._backlog.news, []
        return news

    def read(self, query: SelectOfScalar[T]) -> Sequence[T]:
        """Only what has been committed."""
        with Session(self._engine) as session:
            return session.exec(query).all()

    def add(self, table: type[SQLModel], /, **fields: Any) -> None:
        self._backlog.add(table, fields)

    def keep(self, name: str, value: Any) -> None:
        """Replace a checkpoint, if it has changed. `value` must not change afterwards."""
        if self.kept.get(name) != value:
            self.kept[name] = value
            self._backlog.replace(CheckpointRow, {"name": name, "value": value})

    def save_orders(self, entries: Iterable[Entry], now_s: float = 0.0) -> None:
        for entry in entries:
            order, standing = entry.asked, _standing(entry)
            progress: Fields = dict(zip(("state", "drone", "reason"), standing, strict=True))
            progress["delivery_s"] = entry.delivery_s
            fields = {k: None if v in (math.inf, -math.inf) else v for k, v in vars(order).items()}
            self._backlog.replace(OrderRow, fields | progress | {"source_id": order.key[1]})
            if standing != self._standing.get(order.id):
                self._standing[order.id] = standing
                self.add(OrderChangeRow, time_s=now_s, order_id=order.id, **progress)
            self.taken_s.setdefault(order.id, now_s)
            if entry.state in CLOSED:
                del self._standing[order.id], self.taken_s[order.id]

    def add_plan(self, plan: Plan, cause: str, now_s: float) -> None:
        flights = [
            {
                "drone": flight.drone.id,
                "from": str(flight.origin),
                "to": str(flight.destination),
                "start_s": round(flight.start_s, 1),
                "end_s": round(flight.end_s, 1),
                "orders": [order.id for order, _ in flight.deliveries],
            }
            for flight in plan.flights
        ]
        self.plan_id, self.plan_cause = (self.plan_id or 0) + 1, cause
        self.add(
            PlanRow,
            id=self.plan_id,
            made_s=now_s,
            cause=cause,
            model_backend=plan.model_backend,
            flights=flights,
            unserved=dict(plan.unserved),
        )

    def start_flight(self, flight: Flight, sortie: str | None = None) -> None:
        """It is part of the drone's last sortie, unless it begins the one named."""
        self.flying[flight.drone.id] = self._flight_id = (self._flight_id or 0) + 1
        if sortie:
            self.sorties[flight.drone.id] = f"{sortie}#{self._flight_id}"
        self.add(
            FlightRow,
            id=self._flight_id,
            plan_id=self.plan_id,
            drone=flight.drone.id,
            origin=str(flight.origin) if flight.origin else None,
            destination=str(flight.destination) if flight.destination else None,
            aboard=[order.id for order in flight.aboard],
            track=flight.geographic_track(self._projection).tolist(),
            start_s=flight.start_s,
            battery_start_wh=flight.battery_start_wh,
            planned_wh=flight.track.energy_wh,
            sortie=self.sorties.get(flight.drone.id),
            drops=[int(point) for point in flight.track.drops],
            used_wh=flight.track.used_wh.round(2).tolist(),
        )

    def end_flight(self, drone: str, outcome: str, now_s: float, battery_wh: float) -> None:
        row = self.flying.pop(drone)
        self._backlog.end_flight(id=row, outcome=outcome, end_s=now_s, battery_end_wh=battery_wh)

    def add_event(self, event: Event) -> None:
        text = event.text.encode(errors="replace").decode()  # SQLite refuses half a character
        self.add(EventRow, **vars(event) | {"severity": event.severity.value, "text": text})

    def add_decision(self, decision: Decision) -> None:
        words = {"trigger": decision.trigger.value, "answer": decision.answer.value}
        self.add(DecisionRow, **asdict(decision) | words)

    def commit(self) -> bool:
        """Whether all that a restart needs is on disk. If not, `trouble` says why."""
        try:
            if self.waiting:
                self._backlog.write()
            self.failure = ""
        except (sqlite3.Error, OSError) as error:
            self.failure = str(error)
        return not self.trouble

    def close(self) -> None:
        if self._claim >= 0:
            self.commit()
            self._file.close()
            os.close(self._claim)
            self._claim = -1


def _standing(entry: Entry) -> tuple[str, str | None, str]:
    return entry.state.value, entry.drone, entry.reason


def _claim(path: Path) -> int:
    """Lock the store until the descriptor closes, as the kernel sees to however we end."""
    try:
        claim = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise FleetError(f"{path}: cannot keep records there: {error.strerror}") from None
    try:
        fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(claim)
        raise FleetError(f"{path}: another station is using this store; stop it first") from None
    return claim
