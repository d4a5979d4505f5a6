"""One calendar day of a store, at the site, as it stood when the day ended.

A flight belongs to the day of its take-off. A store of Roost 0.1 has no map, time zone,
measured tracks or history of orders: its days are UTC's, and its orders are as they last were.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import TypeAdapter
from sqlmodel import Session, col, func, or_, select, text
from sqlmodel.sql.expression import SelectOfScalar

from fleet.entry import CLOSED
from fleet.errors import InputError
from fleet.store.database import reading
from fleet.store.tables import (
    ApprovalRow,
    ChartRow,
    CustodyRow,
    DecisionRow,
    EventRow,
    FlightRow,
    OrderChangeRow,
    OrderRow,
    ShiftRow,
)
from fleet.view import Chart, OrderState, Severity
from maps.arrays import Floats

LONGEST_FLIGHT_S = 6 * 3600.0
TIMEZONE = func.json_extract(ChartRow.chart, "$.timezone")  # without reading the rest of the map

Row = TypeVar("Row", ShiftRow, CustodyRow)


@dataclass
class Flown:
    """One take-off to one landing."""

    missions: list[FlightRow]  # the one launched, then each diversion
    approved_by: str
    battery_wh: float | None  # when full
    measured: Floats = field(default_factory=lambda: np.empty((0, 2)))  # latitude and longitude

    @property
    def launch(self) -> FlightRow:
        return self.missions[0]

    @property
    def last(self) -> FlightRow:
        return self.missions[-1]

    @property
    def outcome(self) -> str:
        if self.last.outcome == "landed" and len(self.missions) > 1:
            return "diverted"
        return self.last.outcome or "not landed"

    @property
    def used_wh(self) -> float | None:
        end_wh = self.last.battery_end_wh
        return None if end_wh is None else self.launch.battery_start_wh - end_wh

    @property
    def landing_charge(self) -> float | None:
        end_wh = self.last.battery_end_wh
        return None if end_wh is None or not self.battery_wh else end_wh / self.battery_wh


class Outcome(NamedTuple):
    order: OrderRow
    state: OrderState
    drone: str | None
    delivered_s: float | None
    reason: str

    @property
    def late_s(self) -> float:
        if self.delivered_s is None or self.order.due_s is None:
            return 0.0
        return max(0.0, self.delivered_s - self.order.due_s)


class Incident(NamedTuple):
    """A warning, an alarm, or anything else that the supervisor made a decision about."""

    event: EventRow
    decision: DecisionRow | None


@dataclass(frozen=True)
class Day:
    date: date
    timezone: ZoneInfo
    chart: Chart | None
    flights: list[Flown]
    orders: list[Outcome]
    incidents: list[Incident]
    shift_log: Sequence[ShiftRow] = ()
    custody: Sequence[CustodyRow] = ()

    @property
    def closes(self) -> list[ShiftRow]:
        """Each with its `parcels` among the details."""
        return [row for row in self.shift_log if row.step == "close"]

    @property
    def left_open(self) -> bool:
        """Whether the day's last shift has yet to be closed."""
        ends = [row.step for row in self.shift_log if row.step in ("open", "close")]
        return ends[-1:] == ["open"]

    def clock(self, time_s: float, pattern: str = "%H:%M") -> str:
        return datetime.fromtimestamp(time_s, self.timezone).strftime(pattern)


def read_day(path: Path, day: date | None) -> Day:
    """By default the day of the last take-off, or of the last event if nothing has flown."""
    with reading(path) as session:
        session.connection().exec_driver_sql("BEGIN")  # one instant, whatever a station writes
        first_s, last_s = _span(session, path)
        zone = ZoneInfo(session.exec(_latest(TIMEZONE, last_s)).first() or "UTC")
        first, last = (datetime.fromtimestamp(s, zone).date() for s in (first_s, last_s))
        day = day or last
        start_s, end_s = (
            datetime.combine(day + timedelta(days), time(), zone).timestamp() for days in (0, 1)
        )
        chart = session.exec(_latest(ChartRow, end_s)).first()
        found = Day(
            day,
            zone,
            TypeAdapter(Chart).validate_python(chart.chart) if chart else None,
            _flights(session, start_s, end_s, chart.drones if chart else {}),
            _orders(session, start_s, end_s),
            _incidents(session, start_s, end_s),
            _between(session, ShiftRow, start_s, end_s),
            _between(session, CustodyRow, start_s, end_s),
        )
    if not (found.flights or found.orders or found.incidents or found.shift_log or day == last):
        raise InputError(f"{path}: has nothing for {day}; give a --day from {first} to {last}")
    return found


def _span(session: Session, path: Path) -> tuple[float, float]:
    for column in (FlightRow.start_s, EventRow.time_s):
        # In one query, the two would scan the index instead of going to its ends.
        first_s, last_s = (session.exec(select(end(column))).one() for end in (func.min, func.max))
        if last_s is not None:
            return first_s, last_s
    raise InputError(f"{path}: holds no records yet; fly or simulate a day first")


def _latest(what: Any, by_s: float) -> SelectOfScalar[Any]:
    charts = select(what).where(ChartRow.time_s <= by_s)
    return charts.order_by(col(ChartRow.id).desc()).limit(1)


def _between(session: Session, table: type[Row], start_s: float, end_s: float) -> Sequence[Row]:
    rows = select(table).where(table.time_s >= start_s, table.time_s < end_s)
    return session.exec(rows.order_by(col(table.id))).all()


def _flights(
    session: Session, start_s: float, end_s: float, drones: dict[str, dict[str, Any]]
) -> list[Flown]:
    approver = _approvers(session, start_s - 24 * 3600, end_s)
    rows = select(FlightRow).where(
        col(FlightRow.start_s).between(start_s, end_s + LONGEST_FLIGHT_S)
    )
    by_drone: dict[str, list[Flown]] = defaultdict(list)
    for row in session.exec(rows.order_by(col(FlightRow.id))):
        own = by_drone[row.drone]
        if row.origin:
            battery_wh = drones.get(row.drone, {}).get("battery_wh")
            own.append(Flown([row], approver(row), battery_wh))
        elif own:
            own[-1].missions.append(row)
    flights = [each for own in by_drone.values() for each in own if each.launch.start_s < end_s]
    _add_tracks(session, flights)
    return sorted(flights, key=lambda flight: flight.launch.start_s)


def _approvers(session: Session, start_s: float, end_s: float) -> Callable[[FlightRow], str]:
    """Who last approved a flight's sortie before it left."""
    approvals = select(ApprovalRow).where(col(ApprovalRow.time_s).between(start_s, end_s))
    by_sortie = defaultdict(list)
    for each in session.exec(approvals.order_by(col(ApprovalRow.id).desc())):
        by_sortie[each.sortie].append(each)

    def approver(flight: FlightRow) -> str:
        own = by_sortie[(flight.sortie or "").rsplit("#", 1)[0]]
        return next((each.operator for each in own if each.time_s <= flight.start_s), "")

    return approver


def _add_tracks(session: Session, flights: list[Flown]) -> None:
    by_row = {row.id: flight for flight in flights for row in flight.missions if row.id}
    # Through the driver, straight into an array: a large day has a million.
    query = "SELECT flight_id, lat, lon FROM samples WHERE flight_id BETWEEN ? AND ? ORDER BY 1, id"
    cursor = session.connection().connection.cursor()
    cursor.execute(query, (min(by_row, default=0), max(by_row, default=0)))
    samples = np.fromiter(chain.from_iterable(iter(cursor.fetchone, None)), float).reshape(-1, 3)
    for number, flight in by_row.items():
        first, last = np.searchsorted(samples[:, 0], (number, number + 1))
        flight.measured = np.vstack([flight.measured, samples[first:last, 1:]])


def _orders(session: Session, start_s: float, end_s: float) -> list[Outcome]:
    """Those that changed that day, and those that were due then and still open."""
    change = OrderChangeRow
    changed = select(change.order_id).where(change.time_s >= start_s, change.time_s < end_s)
    due = col(OrderRow.due_s).between(start_s, end_s)
    no_history = ~select(change).where(change.order_id == OrderRow.id).correlate(OrderRow).exists()
    last_change = select(func.max(change.number)).where(
        change.order_id == OrderRow.id, change.time_s < end_s
    )
    wanted: list[Any] = [col(OrderRow.id).in_(changed), due]
    oldest = select(no_history).select_from(OrderRow).order_by(text("orders.rowid")).limit(1)
    if session.exec(oldest).first():  # only then, as every order must be looked at
        wanted.append(no_history)
    rows = (
        select(OrderRow, change, no_history)
        .outerjoin(change, col(change.number) == last_change.correlate(OrderRow).scalar_subquery())
        .where(or_(*wanted))
    )
    outcomes = []
    for order, last, unrecorded in session.exec(rows.order_by(col(OrderRow.id))):
        standing = order if unrecorded else last
        if standing is None:
            continue
        state = OrderState(standing.state)
        delivered_s = standing.delivery_s if state is OrderState.DELIVERED else None
        changed_s = last.time_s if last else delivered_s or start_s
        if state not in CLOSED or start_s <= changed_s < end_s:
            outcomes.append(Outcome(order, state, standing.drone, delivered_s, standing.reason))
    return outcomes


def _incidents(session: Session, start_s: float, end_s: float) -> list[Incident]:
    rows = (
        select(EventRow, DecisionRow)
        .outerjoin(DecisionRow, col(DecisionRow.event) == EventRow.number)
        .where(EventRow.time_s >= start_s, EventRow.time_s < end_s)
        .where(or_(EventRow.severity != Severity.INFO.value, col(DecisionRow.event).is_not(None)))
    )
    return [Incident(*row) for row in session.exec(rows.order_by(col(EventRow.number)))]
