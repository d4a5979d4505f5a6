"""A live station on links: to real aircraft, or to simulators that the user runs.

Its clock is set once and then only counts, so no step of the computer's clock reaches a flight.
After a step nothing launches, and when all have landed the station takes up the new time by
recovering from its own store.
"""

import logging
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from sqlmodel import JSON, func, select

from fleet import warm_up
from fleet.errors import FleetError
from fleet.live import LiveStation
from fleet.rehearsal import rehearse
from fleet.site_file import LoadedSite, SiteWatcher
from fleet.site_links import open_links
from fleet.station import Station
from fleet.store.store import Store
from fleet.store.tables import ChartRow
from fleet.view import Progress, Severity, Snapshot, Status
from maps.sources import duration
from planner.operation import Drone, Operation
from planner.order import Order
from planner.planning import usual_seconds
from planner.search.budget import Budget

TICK_S = 0.1  # at the longest
LONGEST_ROUND_S = 0.15  # so that answering a whole fleet holds up no heartbeat
GATHER_S = 0.005  # at the shortest, so that a busy link leaves clients room
STEP_S = 5.0  # a smaller disagreement with the computer's clock is let be
SAME_PLACE_DEG = 1.0
WARMING_UP = "warming up; launches wait"
_HINDRANCES = {
    "clock": "the computer's clock has stepped",
    "error": "Roost has failed, and the station must be restarted",
    "rehearsal": "the station is warming up",
}


@dataclass(frozen=True)
class Pace:
    """A simulator's own time, where it is not the wall's."""

    start_s: float | None = None
    speed: float = 1.0


class PeopleAtThePads:
    """They act by themselves. The station cannot see what they see."""

    def load(self, drone: Drone, parcels: Sequence[Order]) -> None:
        pass

    def unload(self, drone: Drone, parcel: Order) -> None:
        pass

    def power(self, drone: Drone) -> None:
        pass

    def unplug(self, drone: Drone) -> None:
        pass

    def find_aboard(self, drone: Drone) -> None:
        return None


class LinkedStation(LiveStation):
    def __init__(
        self, site_file: Path, store: Path, simulation: Pace | None, manual: bool = False
    ) -> None:
        """With no `simulation`, the aircraft are real, and the crew's steps always `manual`."""
        self._manual = manual
        watcher = SiteWatcher(site_file)
        site = watcher.load(time.time())
        self._simulation, self._problems = simulation, dict[str, str]()
        self._hindrances = {"rehearsal"}  # to launching
        records = self._open(store, site.operation)
        self._links = open_links(site_file, store.with_suffix(""))
        super().__init__(watcher, site, self._start(site, records))
        self._speed = (simulation or Pace()).speed

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self._links.close()

    def snapshot(self, after_event: int = 0, since: str = "") -> Snapshot:
        now = super().snapshot(after_event, since)
        if now.progress is None and "rehearsal" in self._hindrances:
            return replace(now, progress=Progress(WARMING_UP, 0.0))
        return now

    def status(self) -> Status:
        now = super().status()
        if "rehearsal" in self._hindrances:
            return replace(now, planning=True, stage=now.stage or WARMING_UP)
        return now

    def set_speed(self, speed: float) -> None:
        raise FleetError("Vehicles on links keep their own time.")

    def _open(self, path: Path, operation: Operation) -> Store:
        projection = operation.world.projection
        store = Store(path, projection, durable=True)
        first = select(func.json_extract(ChartRow.chart, "$.origin", "$.simulated", type_=JSON))
        for (lat, lon), simulated in store.read(first.limit(1)):
            elsewhere = max(abs(lat - projection.lat), abs(lon - projection.lon)) > SAME_PLACE_DEG
            if elsewhere or simulated != bool(self._simulation):
                store.close()
                kind = "simulated" if simulated else "real"
                whose = "a site somewhere else" if elsewhere else f"{kind} flights"
                raise FleetError(f"{path}: holds the records of {whose}; give another --store")
        return store

    def _start(self, site: LoadedSite, store: Store) -> Station:
        self._set_clock(store)
        spare_cores = max(1, (os.cpu_count() or 1) - 1)
        budget = Budget(usual_seconds(len(site.orders)), chains=spare_cores)
        parts = site.operation, site.orders, self._links, PeopleAtThePads(), store
        terms = replace(site.terms, manual=self._manual)
        station = Station(*parts, self._now_s, budget, 0, bool(self._simulation), terms)
        station.supervisor.longest_round_s = LONGEST_ROUND_S
        station.desk.replan("the station started")
        return station

    def _set_clock(self, store: Store) -> None:
        """A simulator's time runs on while the station is stopped."""
        self._set_s, self._wall_s = time.monotonic(), time.time()
        pace = self._simulation or Pace()
        self._rate, self._start_s = pace.speed, self._wall_s
        if pace != Pace():
            terms, anchor_s = store.kept.get("clock", (None, None))
            anchor_s = anchor_s if terms == [pace.start_s, pace.speed] else self._wall_s
            store.keep("clock", ([pace.start_s, pace.speed], anchor_s))
            self._start_s = (pace.start_s or anchor_s) + pace.speed * (self._wall_s - anchor_s)

    @property
    def _now_s(self) -> float:
        return self._start_s + self._rate * (time.monotonic() - self._set_s)

    def _run(self) -> None:
        threading.Thread(target=self._rehearse, name="rehearsal", daemon=True).start()
        tended_s = 0.0
        while not self._stop.wait(GATHER_S / self._rate):
            self._links.wait(TICK_S / self._rate)
            with self._lock, self._surviving():
                whys = (_HINDRANCES[name] for name in sorted(self._hindrances))
                self._control.station.inhibited = next(whys, "")
                self._control.station.tick(self._now_s)
                if time.monotonic() - tended_s >= TICK_S:
                    tended_s = time.monotonic()
                    self._tend()
                    self._report_links()
                    self._mind_the_clock()

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        """Supervision comes first in a tick, so it goes on whatever fails after it."""
        try:
            yield
        except Exception as error:
            if "error" not in self._hindrances:
                self._hindrances.add("error")
                logging.getLogger(__name__).exception("a tick failed")
                text = f"Roost failed ({error!r}); nothing launches until the station is restarted"
                self._control.desk.log("error", text, severity=Severity.ALARM)
            self._control.desk.save()

    def _rehearse(self) -> None:
        warm_up.wait()
        try:
            rehearse()
        except Exception as error:
            with self._lock:
                text = f"The rehearsal failed, so a first diversion may be slow: {error!r}"
                self._control.desk.log("error", text, severity=Severity.WARNING)
        self._hindrances.discard("rehearsal")

    def _report_links(self) -> None:
        desk = self._control.desk
        for link in self._links.health():
            if link.problem != self._problems.get(link.name, ""):
                self._problems[link.name] = link.problem
                severity = Severity.WARNING if link.problem else Severity.INFO
                desk.log("link", f"{link.name}: {link.problem or 'in order again'}", None, severity)

    def _mind_the_clock(self) -> None:
        station, desk = self._control.station, self._control.desk
        step_s = time.time() - self._wall_s - (time.monotonic() - self._set_s)
        if abs(step_s) < STEP_S or self._simulation not in (None, Pace()):
            self._hindrances.discard("clock")
            return
        if "clock" not in self._hindrances:
            self._hindrances.add("clock")
            jump = f"{duration(abs(step_s))} {'forwards' if step_s > 0 else 'back'}"
            text = f"The computer's clock has stepped {jump}; nothing launches until all are down"
            desk.log("clock", text, severity=Severity.WARNING)
        if not any(unit.flight for unit in desk.units.values()) and desk.save():
            station.close()
            records = self._open(self.store_path, self._site.operation)
            self._serve(self._start(self._site, records))
            self._hindrances.discard("clock")
