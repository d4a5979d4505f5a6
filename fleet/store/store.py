"""Write the station's records. What is written is on disk after the next `commit`."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import URL
from sqlmodel import Session, create_engine

from fleet.ledger import Entry
from fleet.store.tables import EventRow, FlightRow, OrderRow, PlanRow
from fleet.view import Event
from maps.projection import Projection
from planner.flight import Flight, Plan


class Store:
    def __init__(self, path: Path, projection: Projection) -> None:
        self.path, self._projection = path, projection
        self._engine = create_engine(URL.create("sqlite", database=str(path)))
        with self._engine.begin() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "fleet:store")
            command.upgrade(config, "head")
        self._session = Session(self._engine, expire_on_commit=False)
        self._orders: dict[str, OrderRow] = {}
        self._flying: dict[str, FlightRow] = {}
        self._plan_id: int | None = None

    def save_orders(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            order = asdict(entry.order)
            fields = order | {name: None for name in order if order[name] in (math.inf, -math.inf)}
            fields |= {
                "source_id": entry.order.key[1],
                "state": entry.state.value,
                "drone": entry.drone,
            }
            fields |= {"delivery_s": entry.delivery_s, "reason": entry.reason}
            row = self._orders.setdefault(entry.order.id, OrderRow.model_validate(fields))
            self._session.add(row.sqlmodel_update(fields))

    def add_plan(self, plan: Plan, cause: str, now_s: float) -> None:
        flights = [
            {
                "drone": flight.drone.id,
                "from": str(flight.origin),
                "to": str(flight.destination),
                "start_s": flight.start_s,
                "end_s": flight.end_s,
                "orders": [order.id for order, _ in flight.deliveries],
            }
            for flight in plan.flights
        ]
        row = PlanRow(
            made_s=now_s,
            cause=cause,
            model_backend=plan.model_backend,
            flights=flights,
            unserved=dict(plan.unserved),
        )
        self._session.add(row)
        self._session.flush()
        self._plan_id = row.id

    def start_flight(self, flight: Flight) -> None:
        self._flying[flight.drone.id] = row = FlightRow(
            plan_id=self._plan_id,
            drone=flight.drone.id,
            origin=str(flight.origin) if flight.origin else None,
            destination=str(flight.destination) if flight.destination else None,
            aboard=[order.id for order in flight.aboard],
            track=flight.geographic_track(self._projection).tolist(),
            start_s=flight.start_s,
            battery_start_wh=flight.battery_start_wh,
            planned_wh=flight.track.energy_wh,
        )
        self._session.add(row)

    def end_flight(self, drone: str, outcome: str, now_s: float, battery_wh: float) -> None:
        row = self._flying.pop(drone)
        row.outcome, row.end_s, row.battery_end_wh = outcome, now_s, battery_wh

    def add_event(self, event: Event) -> None:
        self._session.add(EventRow.model_validate(event, update={"severity": event.severity.value}))

    def commit(self) -> None:
        if self._session.in_transaction():
            self._session.commit()

    def close(self) -> None:
        self.commit()
        self._session.close()
        self._engine.dispose()
