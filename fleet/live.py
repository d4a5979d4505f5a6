"""A simulation that keeps pace with the wall clock and follows its site's sources.

Sources are polled, and a changed world is prepared, in a thread of their own: neither a slow
server nor a national zone file delays the station.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from firmware_bridge.sim.faults import Fault
from fleet.errors import FleetError
from fleet.sim.simulation import Simulation
from fleet.site_file import LoadedSite, SiteWatcher
from fleet.snapshots import chart, snapshot
from fleet.station import Station, changed_parts
from fleet.view import Chart, Snapshot
from maps.errors import MapError
from maps.wind import Wind

NAP_S = 0.05  # the longest that the thread is deaf to a change of speed or to being stopped
POLL_S = 1.0
NO_COVER = "The latest forecast does not cover this time, so the last one stays in use"


class LiveSimulation:
    """Runs in its own threads while entered. Every method may be called from any other."""

    def __init__(self, watcher: SiteWatcher, start_s: float, speed: float = 10.0) -> None:
        self._watcher, self._speed = watcher, speed
        self._site = site = watcher.load(time.time())
        self._simulation = Simulation(site.operation, site.orders, start_s, seed=0)
        self._chart = chart(site.operation, start_s, simulated=True, revision=0)
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._take_up(site)
        self._thread = threading.Thread(target=self._run, name="station", daemon=True)

    def __enter__(self) -> "LiveSimulation":
        self._thread.start()
        # Never joined, as it may be waiting for a server.
        threading.Thread(target=self._follow, name="sources", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        with self._lock:
            self._simulation.station.close()

    def chart(self) -> Chart:
        return self._chart

    def snapshot(self, after_event: int = 0) -> Snapshot:
        with self._station() as station:
            return snapshot(station, after_event, self._speed, self._chart.revision)

    def plan(self) -> None:
        with self._station() as station:
            station.plan()

    def launch(self) -> None:
        with self._station() as station:
            station.launch()

    def hold(self) -> None:
        with self._station() as station:
            station.hold()

    def inject(self, fault: Fault, drone: str) -> None:
        with self._station():
            self._simulation.inject(fault, drone)

    def set_speed(self, speed: float) -> None:
        self._speed = speed

    @contextmanager
    def _station(self) -> Iterator[Station]:
        if not self._thread.is_alive():
            raise FleetError("The station has stopped.")
        with self._lock:
            yield self._simulation.station

    def _run(self) -> None:
        advanced_s, ahead_s = time.monotonic(), 0.0
        # Even flat out it naps for an instant, or clients would never get the lock.
        while not self._stop.wait(min(max(ahead_s, 1e-4), NAP_S)):
            due_s = advanced_s + 1 / self._speed
            if time.monotonic() >= due_s and self._simulation.station.replanner.wait(NAP_S):
                with self._lock:
                    self._simulation.station.intake.take_statuses(self._site.sources, time.time())
                    self._simulation.advance()
                advanced_s = max(due_s, time.monotonic() - NAP_S)
            ahead_s = advanced_s + 1 / self._speed - time.monotonic()

    def _follow(self) -> None:
        while not self._stop.wait(POLL_S):
            if site := self._watcher.poll(time.time()):
                with self._lock:
                    self._take_up(site)
            self._renew_world()

    def _take_up(self, site: LoadedSite) -> None:
        if not self._stop.is_set():
            self._site, intake = site, self._simulation.station.intake
            usable = _covers(site.operation.world.wind, self._simulation.now_s)
            intake.take_notes(site.notes if usable else [NO_COVER, *site.notes])
            intake.take_orders(site.orders, [str(row) for row in site.rejected])
            intake.take_statuses(site.sources, time.time())

    def _renew_world(self) -> None:
        station, now_s = self._simulation.station, self._simulation.now_s
        operation, world = station.desk.operation, self._site.operation.world
        if not _covers(world.wind, now_s):  # which must not keep new zones out
            world = replace(world, wind=operation.world.wind)
        if not (changed_parts(operation.world, world) and _covers(world.wind, now_s)):
            return
        airways = station.desk.airways.changed(world, now_s)
        drawn = chart(airways.operation, now_s, simulated=True, revision=self._chart.revision + 1)
        with self._lock:
            if not self._stop.is_set():
                self._chart = drawn
                self._simulation.forecast = world.wind
                station.change_world(airways)


def _covers(wind: Wind, time_s: float) -> bool:
    try:
        wind.covered_until_s(time_s)
    except MapError:
        return False
    return True
