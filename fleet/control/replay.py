"""A recorded day, served as a station would have served it. The store is only read."""

import math
import threading
import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import fields, replace
from datetime import date
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from sqlmodel import Session, col, select

from fleet.arrivals import PARKED_M
from fleet.charts import points
from fleet.control import recording, schedule
from fleet.control.control import Control
from fleet.control.schedule import Launch
from fleet.control.service import Service
from fleet.control.snapshots import order_views, ranked, thinned
from fleet.entry import Entry
from fleet.errors import FleetError
from fleet.plan_view import Changes, Preflight, Profile, Schedule
from fleet.shift.custody import Links
from fleet.store.checkpoints import RECENT_EVENTS
from fleet.store.database import reading
from fleet.store.records import decision_of, event_of, pad_of
from fleet.store.tables import ChartRow, DecisionRow, EventRow, WindRow
from fleet.view import (
    ON_THE_GROUND,
    Chart,
    DroneView,
    OrderState,
    Phase,
    Recording,
    Severity,
    Snapshot,
    Status,
    WindView,
)
from maps.projection import Projection
from planner.operation import Pad, Rules

SPEED = 10.0
ALERT_S = 300.0  # for so long after it, a warning or an alarm shows as an alert
REFUSAL = "This is a replay of a recorded day; nothing can be changed."


class Replay(Service):
    def __init__(self, path: Path, day: date | None = None) -> None:
        """The last day in the store, unless another is named."""
        self.store_path, self._reading = path, threading.Lock()
        with ExitStack() as stack:
            self._session = session = stack.enter_context(reading(path))
            self._span = span = recording.span_of(session, path, day)
            self._chart = lru_cache(2)(partial(recording.chart_of, session))
            self._load(session, span)
            self._open = stack.pop_all()  # for as long as the replay lasts
        tracks_of = partial(recording.tracks_of, session, projection=self._projection)
        self._tracks_of = lru_cache(4 * len(self._drones))(tracks_of)
        self._set(span.start_s, SPEED)

    def set_speed(self, speed: float) -> None:
        self._set(self._now_s, speed)

    def seek(self, time_s: float) -> None:
        self._set(min(max(time_s, self._span.start_s), self._span.end_s), self._clock[2])

    def status(self) -> Status:
        site, now = self.chart(), self.snapshot()
        flying = [drone.id for drone in now.drones if drone.phase not in ON_THE_GROUND]
        return Status(
            site.name, site.timezone, site.simulated, now.speed, now.time_s, False, flying
        )

    def chart(self) -> Chart:
        with self._reading:
            return self._chart(self._chart_number(self._now_s))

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
            drones=self._fleet(rows, entries, now_s),
            orders=order_views(list(changed.values()), self._projection, {}, Links()),
            events=[event for event in events[-RECENT_EVENTS:] if event.number > after_event],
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
        hops = schedule.flown_hops(self._flights, self._full_wh, self._now_s)
        return schedule.schedule(hops, self._pads, self._span)

    def profile(self, sortie: str) -> Profile:
        with self._reading:
            terms = self._full_wh, self._projection, self._rules
            return schedule.flown_profile(self._session, sortie, *terms, self._now_s)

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
        last = ChartRow.id == self._chart_number(span.end_s)
        self._drones, rules = session.exec(
            select(ChartRow.drones, ChartRow.rules).where(last)
        ).one()
        chart = self._chart(self._chart_number(span.start_s))
        self._projection = Projection(*chart.origin)
        self._full_wh = {name: drone["battery_wh"] for name, drone in self._drones.items()}
        self._rules = Rules(**{f.name: rules.get(f.name, f.default) for f in fields(Rules)})
        events = select(EventRow).where(that_day(EventRow.time_s)).order_by(col(EventRow.time_s))
        self._events = [*map(event_of, session.exec(events))]
        decisions = session.exec(select(DecisionRow).where(that_day(DecisionRow.time_s)))
        self._decisions = {row.event: decision_of(row) for row in decisions}
        lately = col(WindRow.time_s).between(span.start_s - 3600, span.end_s)
        self._winds = session.exec(select(WindRow).where(lately)).all()
        self._flights = schedule.launched(session, span.start_s, span.end_s)
        self._changes = recording.order_changes(session, span)
        self._pads = {
            name: Pad(site.id, number)
            for name, (row, _) in recording.samples_about(session, span.end_s).items()
            for xy in [self._projection.to_xy(row.lat, row.lon).tolist()]
            for site in chart.sites
            for number, pad in enumerate(site.pads)
            if math.dist(xy, pad) < PARKED_M
        }

    def _fleet(
        self, rows: Sequence[Launch], entries: Mapping[str, Entry], now_s: float
    ) -> list[DroneView]:
        missions: dict[str, list[Launch]] = defaultdict(list)  # since each last took off
        for row in rows:
            missions[row.drone] = [row] if row.origin else [*missions[row.drone], row]
        with self._reading:
            samples = recording.samples_about(self._session, now_s)
            views = (self._measured(name, samples.get(name), now_s) for name in self._drones)
            return [self._on_mission(view, missions[view.id], entries, now_s) for view in views]

    def _measured(self, name: str, samples: tuple[Any, Any] | None, now_s: float) -> DroneView:
        aircraft, idle = self._drones[name]["aircraft"], (list[str](), "", None)
        if samples is None:
            return DroneView(name, aircraft, Phase.PARKED, None, 0, 0, None, None, None, *idle, [])
        row, following = samples
        lat_lon, age_s = np.array([row.lat, row.lon]), max(now_s - row.time_s, 0)
        if following:
            step = np.array([following.lat, following.lon]) - lat_lon
            lat_lon += step * age_s / (following.time_s - row.time_s)
        (position,) = points(self._projection.to_xy(*lat_lon)[None])
        place = Phase(row.phase), position, row.alt_m - row.ground_m, row.heading_deg
        unrecorded_s = age_s if age_s > recording.SAMPLED_S else 0  # the station was stopped
        state = row.charge, row.landing_charge, row.link_age_s + unrecorded_s
        return DroneView(name, aircraft, *place, *state, *idle, [], mode=row.mode)

    def _on_mission(
        self, view: DroneView, rows: list[Launch], entries: Mapping[str, Entry], now_s: float
    ) -> DroneView:
        if not rows:
            return view
        row, aboard = rows[-1], (OrderState.ABOARD, view.id)
        carried = (entries[each] for each in row.aboard if each in entries)
        parcels = [e.order.id for e in carried if (e.state, e.drone) == aboard]
        if (row.end_s or now_s) < now_s or view.position is None:
            return replace(view, parcels=parcels)
        tracks = [self._tracks_of(each.id) for each in rows]
        planned, pad = tracks[-1][0], pad_of(row.destination)
        ahead = planned.xy[np.searchsorted(planned.times_s[:-1], now_s, "right") :]
        behind = np.vstack([flown.xy[flown.times_s <= now_s] for _, flown in tracks])
        stops = [each for each in row.drops if each in parcels]
        return replace(
            view,
            parcels=parcels,
            next_stop=[*stops, pad.site if pad else "ground"][0],
            route=[view.position, *points(ahead)],
            trail=thinned(points(behind)),
            sortie=row.sortie or "",
        )
