"""A recorded day, served as a station would have served it. The store is only read."""

import time
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import fields, replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import TypeAdapter
from sqlmodel import Session, col, func, select

from fleet.charts import points
from fleet.control import schedule
from fleet.control.control import Control
from fleet.control.service import Service
from fleet.control.snapshots import order_views, ranked, thinned
from fleet.errors import FleetError, InputError
from fleet.ledger import CLOSED, Entry
from fleet.plan_view import Changes, Preflight, Profile, Schedule
from fleet.store.database import reading
from fleet.store.records import decision_of, entry_of, event_of, pad_of
from fleet.store.tables import (
    ChartRow,
    DecisionRow,
    EventRow,
    FlightRow,
    OrderChangeRow,
    OrderRow,
    SampleRow,
    WindRow,
)
from fleet.view import Chart, DroneView, OrderState, Phase, Recording, Severity, Snapshot, WindView
from maps.projection import Projection
from planner.operation import Rules

SPEED = 10.0
ALERT_S = 300.0  # for so long after it, a warning or an alarm shows as an alert
GLIDE_S = 10.0  # a drone moves smoothly between samples that are no further apart
REFUSAL = "This is a replay of a recorded day; nothing can be changed."


class Replay(Service):
    def __init__(self, path: Path, day: date | None = None) -> None:
        """The last day in the store, unless another is named."""
        self.store_path = path
        with reading(path) as session:
            self._span = span = _span(session, path, day)
            self._load(session, span)
        self._set(span.start_s, SPEED)

    def set_speed(self, speed: float) -> None:
        self._set(self._now_s, speed)

    def seek(self, time_s: float) -> None:
        self._set(min(max(time_s, self._span.start_s), self._span.end_s), self._clock[2])

    def chart(self) -> Chart:
        number = self._chart_number(self._now_s)
        with reading(self.store_path) as session:
            row = session.get_one(ChartRow, number)
        return replace(TypeAdapter(Chart).validate_python(row.chart), revision=number)

    def snapshot(self, after_event: int = 0, since: str = "") -> Snapshot:
        now_s = self._now_s
        changes = self._changes[: bisect_right(self._changes, now_s, key=lambda each: each[0])]
        entries = {entry.order.id: entry for _, entry in changes}
        known = int(since) if since.isdecimal() and len(since) < 16 else len(changes) + 1
        whole = known > len(changes)
        changed = entries if whole else {e.order.id: e for _, e in changes[known:]}
        events = [event for event in self._events if event.time_s <= now_s]
        recent = (
            e for e in events if e.severity is not Severity.INFO and now_s - e.time_s < ALERT_S
        )
        rows = [row for row in self._flights if row.start_s <= now_s]
        winds = (w for w in reversed(self._winds) if w.time_s <= now_s)
        return Snapshot(
            now_s,
            self._clock[2] if now_s < self._span.end_s else 0.0,
            planning=False,
            launching=False,
            flights_planned=sum(row.origin is not None for row in self._flights[len(rows) :]),
            model="",
            drones=[self._drone(name, rows, entries, now_s) for name in self._drones],
            orders=order_views(list(changed.values()), self._projection, {}),
            events=[event for event in events if event.number > after_event],
            wind=next((WindView(wind.speed_ms, wind.from_deg) for wind in winds), None),
            sources=[],
            chart_revision=self._chart_number(now_s),
            alerts=ranked(recent, self._decisions),
            plan_revision=len(rows) + sum((row.end_s or now_s) < now_s for row in rows),
            replay=self._span,
            cursor=str(len(changes)),
            whole=whole,
        )

    def schedule(self) -> Schedule:
        return schedule.schedule(schedule.flown_hops(self._flights, self._full_wh, self._now_s))

    def profile(self, sortie: str) -> Profile:
        with reading(self.store_path) as session:
            terms = self._full_wh, self._projection, self._rules
            return schedule.flown_profile(session, sortie, *terms, self._now_s)

    def changes(self) -> Changes:
        return Changes(None, None)

    def preflight(self) -> list[Preflight]:
        return []

    def looking(self) -> AbstractContextManager[Control]:
        raise FleetError(REFUSAL)

    def acting(
        self, operator: str, action: str, details: Mapping[str, Any]
    ) -> AbstractContextManager[Control]:
        raise FleetError(REFUSAL)

    def require_saved(self) -> None:
        raise FleetError(REFUSAL)

    def renew_world(self) -> None:
        raise FleetError(REFUSAL)

    @property
    def _now_s(self) -> float:
        time_s, set_s, speed = self._clock
        return min(time_s + speed * (time.monotonic() - set_s), self._span.end_s)

    def _set(self, time_s: float, speed: float) -> None:
        self._clock = time_s, time.monotonic(), speed

    def _chart_number(self, now_s: float) -> int:
        drawn = (number for number, time_s in reversed(self._charts) if time_s <= now_s)
        return next(drawn, self._charts[0][0])

    def _load(self, session: Session, span: Recording) -> None:
        def that_day(time_s: Any) -> Any:
            return col(time_s).between(span.start_s, span.end_s)

        charts = session.exec(select(ChartRow.id, ChartRow.time_s).order_by(col(ChartRow.id)))
        self._charts = [(number or 0, time_s) for number, time_s in charts]
        chart = session.get_one(ChartRow, self._chart_number(span.end_s))
        self._drones, self._projection = chart.drones, Projection(*chart.chart["origin"])
        self._full_wh = {name: drone["battery_wh"] for name, drone in chart.drones.items()}
        self._rules = Rules(**{f.name: chart.rules.get(f.name, f.default) for f in fields(Rules)})
        self._events = [
            *map(event_of, session.exec(select(EventRow).where(that_day(EventRow.time_s))))
        ]
        decisions = session.exec(select(DecisionRow).where(that_day(DecisionRow.time_s)))
        self._decisions = {row.event: decision_of(row) for row in decisions}
        self._winds = session.exec(select(WindRow).where(WindRow.time_s <= span.end_s)).all()
        self._flights = schedule.launched(session, span.start_s, span.end_s)
        self._changes = _order_changes(session, span)
        self._tracks = {
            name: _Track(session, name, span, self._projection) for name in self._drones
        }

    def _drone(
        self, name: str, rows: list[FlightRow], entries: Mapping[str, Entry], now_s: float
    ) -> DroneView:
        view = self._tracks[name].view(self._drones[name]["aircraft"], now_s)
        row = next((row for row in reversed(rows) if row.drone == name), None)
        if row is None:
            return view
        carried = (entries[each] for each in row.aboard if each in entries)
        parcels = [e.order.id for e in carried if (e.state, e.drone) == (OrderState.ABOARD, name)]
        if (row.end_s or now_s) < now_s or view.position is None:
            return replace(view, parcels=parcels)
        _, lat, lon, _ = np.array([p for p in row.track[:-1] if p[0] > now_s] + row.track[-1:]).T
        drops, pad = row.aboard[: len(row.drops or ())], pad_of(row.destination)
        return replace(
            view,
            parcels=parcels,
            landing_charge=(row.battery_start_wh - row.planned_wh) / self._full_wh[name],
            next_stop=next(
                (each for each in drops if each in parcels), pad.site if pad else "ground"
            ),
            route=[view.position, *points(self._projection.to_xy(lat, lon))],
            sortie=row.sortie or "",
        )


class _Track:
    """One drone's samples."""

    def __init__(self, session: Session, drone: str, span: Recording, plane: Projection) -> None:
        that_day = col(SampleRow.time_s).between(span.start_s, span.end_s)
        query = select(SampleRow).where(SampleRow.drone == drone, that_day)
        self._drone = drone
        self._rows = rows = (
            session.connection().execute(query.order_by(col(SampleRow.time_s))).all()
        )
        self._xy = plane.to_xy([row.lat for row in rows], [row.lon for row in rows])
        self._times_s = [row.time_s for row in rows]

    def view(self, aircraft: str, now_s: float) -> DroneView:
        if not self._rows:
            unheard = Phase.PARKED, None, 0.0, 0.0, None, None, None
            return DroneView(self._drone, aircraft, *unheard, [], "", None, [])
        first = at = max(bisect_right(self._times_s, now_s) - 1, 0)
        row, xy = self._rows[at], self._xy[at]
        if at + 1 < len(self._rows) and 0 < (gap_s := self._times_s[at + 1] - row.time_s) < GLIDE_S:
            xy = xy + (self._xy[at + 1] - xy) * max(now_s - row.time_s, 0) / gap_s
        while first and row.flight_id and self._rows[first - 1].flight_id:
            first -= 1
        place = Phase(row.phase), points(xy[None])[0], row.alt_m - row.ground_m, row.heading_deg
        trail = thinned(points(self._xy[first : at + 1])) if row.flight_id else []
        state = row.charge, None, row.link_age_s
        return DroneView(
            self._drone, aircraft, *place, *state, [], "", None, [], mode=row.mode, trail=trail
        )


def _span(session: Session, path: Path, day: date | None) -> Recording:
    def between(start_s: float, end_s: float) -> Recording | None:
        time_s = col(SampleRow.time_s)
        query = select(func.min(time_s), func.max(time_s)).where(time_s.between(start_s, end_s))
        first_s, last_s = session.exec(query).one()
        return None if first_s is None else Recording(first_s, last_s)

    chart, whole = session.exec(select(ChartRow).limit(1)).first(), between(0, 1e12)
    if chart is None or whole is None:
        raise InputError(f"{path}: holds no tracks to replay; roost report shows what it has")
    if day is None and whole.end_s - whole.start_s <= 24 * 3600:
        return whole
    zone = ZoneInfo(chart.chart["timezone"])
    first, last = (datetime.fromtimestamp(s, zone).date() for s in (whole.start_s, whole.end_s))
    midnight = datetime.combine(day or last, datetime.min.time(), zone)
    if span := between(midnight.timestamp(), (midnight + timedelta(1)).timestamp()):
        return span
    raise InputError(f"{path}: holds nothing of {day}; its days are from {first} to {last}")


def _order_changes(session: Session, span: Recording) -> list[tuple[float, Entry]]:
    """Without the orders that were closed before the day began."""
    orders = {row.id: entry_of(row).order for row in session.exec(select(OrderRow))}
    query = select(OrderChangeRow).where(OrderChangeRow.time_s <= span.end_s)
    changes = [
        (c.time_s, Entry(orders[c.order_id], OrderState(c.state), c.drone, c.delivery_s, c.reason))
        for c in session.exec(query.order_by(col(OrderChangeRow.number)))
    ]
    past = {e.order.id for time_s, e in changes if e.state in CLOSED and time_s < span.start_s}
    return [(time_s, entry) for time_s, entry in changes if entry.order.id not in past]
