"""A station that runs by itself, follows its site's sources and answers clients.

One lock guards the station. Sources are polled, a changed world is prepared and records are read
outside it, so that neither a slow server nor a national zone file nor a client delays a tick.
"""

import logging
import threading
import time
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from firmware_bridge.sim.faults import Fault
from fleet.control import schedule
from fleet.control.control import Control
from fleet.control.recording import sampled
from fleet.control.service import Service
from fleet.control.snapshots import snapshot
from fleet.errors import FleetError
from fleet.plan_view import Changes, Preflight, Profile, Schedule
from fleet.recorder import phase_of
from fleet.sim.simulation import Simulation
from fleet.site_file import LoadedSite, SiteWatcher
from fleet.station import Station, changed_parts
from fleet.store.database import reading
from fleet.store.tables import ActionRow
from fleet.view import ON_THE_GROUND, Chart, Recording, Severity, Snapshot, Status
from maps.compiler import compiling
from maps.errors import MapError
from maps.wind import Wind

NAP_S = 0.05  # the longest that the thread is deaf to a change of speed or to being stopped
POLL_S = 1.0
NO_COVER = "The latest forecast does not cover this time, so the last one stays in use"

Live = TypeVar("Live", bound="LiveStation")


class LiveStation(Service):
    """Runs in its own threads while entered. Every method may be called from any other."""

    def __init__(self, watcher: SiteWatcher, site: LoadedSite, station: Station) -> None:
        self._watcher, self._site, self._speed = watcher, site, 1.0
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._renewing, self._listening = threading.Lock(), ExitStack()
        self.store_path = station.desk.store.path
        self._serve(station)
        self._thread = threading.Thread(target=self._run, name="station", daemon=True)

    def __enter__(self: Live) -> Live:
        self._listening.enter_context(compiling(self._control.note_compiling))
        self._thread.start()
        # Never joined, as it may be waiting for a server.
        threading.Thread(target=self._follow, name="sources", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        self._listening.close()
        with self._lock:
            self._control.station.close()

    @contextmanager
    def looking(self) -> Iterator[Control]:
        with self._lock:
            if self._stop.is_set() or not self._thread.is_alive():
                raise FleetError("The station has stopped.")
            yield self._control

    @contextmanager
    def acting(self, operator: str, action: str, details: Mapping[str, Any]) -> Iterator[Control]:
        with self.looking() as control:
            yield control
            desk, fields = control.desk, {"action": action, "details": dict(details)}
            desk.store.add(ActionRow, time_s=desk.now_s, operator=operator, **fields)
            control.revision += 1
        with self._lock:  # a second time, so that clients who were waiting share one commit
            if not self._stop.is_set() and (desk := self._control.desk).store.waiting:
                desk.save()

    def require_saved(self) -> None:
        if self._control.desk.store.trouble or self._stop.is_set():
            with self.looking() as control:
                control.desk.require_saved()

    def chart(self) -> Chart:
        with self.looking() as control:
            return control.notices.mark(control.station.recorder.chart)

    def status(self) -> Status:
        with self.looking() as control:
            station, desk = control.station, control.desk
            site = desk.operation.name, desk.operation.timezone.key, station.simulated
            flying = [u.id for u in desk.units.values() if phase_of(desk, u) not in ON_THE_GROUND]
            stage = progress.stage if (progress := control.progress) else ""
            planning = station.replanner.busy or bool(stage)
        return Status(*site, self._speed, desk.now_s, planning, flying, stage)

    def snapshot(self, after_event: int = 0, since: str = "") -> Snapshot:
        with self.looking() as control:
            now, orders = snapshot(control, after_event, since, self._speed)
        return replace(now, orders=orders())

    def changes(self) -> Changes:
        with self.looking() as control:
            compared = control.changes()
        return compared()

    def preflight(self) -> list[Preflight]:
        with self.looking() as control:
            return control.preflight()

    def schedule(self) -> Schedule:
        with self.looking() as control:
            planned, now_s = schedule.planned_sorties(control.desk), control.desk.now_s
            pads = {unit.id: unit.pad for unit in control.desk.units.values() if unit.pad}
        since_s = now_s - schedule.SHOWN_S
        with reading(self.store_path) as session:
            hops = schedule.flown_hops(schedule.launched(session, since_s), self._full_wh, now_s)
            known = sampled(session, since_s, now_s)
        for name, (sortie, state) in planned.items():
            hops += schedule.planned_hops(name, sortie, state)
        shown = Recording(known.start_s if known else now_s, now_s + schedule.SHOWN_S)
        return schedule.schedule(hops, pads, shown)

    def profile(self, sortie: str) -> Profile:
        with self.looking() as control:
            planned = schedule.planned_sorties(control.desk).get(sortie)
            operation, now_s = control.desk.operation, control.desk.now_s
        if planned:
            return schedule.planned_profile(operation, sortie, *planned)
        with reading(self.store_path) as session:
            terms = self._full_wh, operation.world.projection, operation.rules
            return schedule.flown_profile(session, sortie, *terms, now_s)

    def renew_world(self) -> None:
        with self._renewing:
            with self._lock:
                control, desk = self._control, self._control.desk
                world, now_s = control.notices.over(self._site.operation.world), desk.now_s
            if not _covers(world.wind, now_s):  # which must not keep new zones out
                world = replace(world, wind=desk.operation.world.wind)
            if not (changed_parts(desk.operation.world, world) and _covers(world.wind, now_s)):
                return
            airways = desk.airways.changed(world, now_s)
            with self._lock:
                if not self._stop.is_set():
                    control.station.change_world(airways)

    @abstractmethod
    def _run(self) -> None:
        """Tick the station, and call `_tend` after it, until told to stop."""

    @property
    def _full_wh(self) -> dict[str, float]:
        return {name: d.aircraft.battery_wh for name, d in self._site.operation.drones.items()}

    def _serve(self, station: Station) -> None:
        self._control = control = Control(station, lambda: self._site)
        world = control.notices.over(station.desk.operation.world)
        if world is not station.desk.operation.world:
            station.change_world(station.desk.airways.changed(world, station.desk.now_s))
        self._take_up(self._site)

    def _tend(self) -> None:
        self._control.station.intake.take_statuses(self._site.sources, time.time())
        self._control.tick()

    def _follow(self) -> None:
        """An error here must not end a station that has aircraft up. It is told once."""
        told = ""
        while not self._stop.wait(POLL_S):
            try:
                if site := self._watcher.poll(time.time()):
                    with self._lock:
                        self._take_up(site)
                self.renew_world()
            except Exception as error:
                text = f"Roost failed in following its sources, so launches are held: {error!r}"
                with self._lock:
                    self._control.station.hold()
                    if text != told:
                        logging.getLogger(__name__).exception("following the sources failed")
                        self._control.desk.log("error", told := text, severity=Severity.ALARM)

    def _take_up(self, site: LoadedSite) -> None:
        if not self._stop.is_set():
            self._site, intake = site, self._control.station.intake
            usable = _covers(site.operation.world.wind, self._control.desk.now_s)
            intake.take_notes(site.notes if usable else [NO_COVER, *site.notes])
            intake.take_orders(site.orders, [str(row) for row in site.rejected])
            intake.take_statuses(site.sources, time.time())


class LiveSimulation(LiveStation):
    """On built-in vehicles, whose clock keeps a chosen pace with the wall's."""

    def __init__(
        self,
        watcher: SiteWatcher,
        start_s: float,
        speed: float = 10.0,
        planned: bool = False,
        manual: bool = False,
    ) -> None:
        site = watcher.load(time.time())
        terms = replace(site.terms, manual=manual)
        self._simulation = Simulation(site.operation, site.orders, start_s, seed=0, terms=terms)
        self._simulation.refereed = False
        super().__init__(watcher, site, self._simulation.station)
        self._speed = speed
        if planned:
            self._control.desk.replan("the station started")

    def require_rehearser(self, operator: str) -> None:
        with self.looking() as control:
            if control.desk.terms.manual:
                control.shift.duty.require_control(operator)

    def inject(self, fault: str, drone: str) -> None:
        with self.looking():
            self._simulation.inject(Fault(fault), drone)

    def set_speed(self, speed: float) -> None:
        self._speed = speed

    def _run(self) -> None:
        advanced_s, ahead_s = time.monotonic(), 0.0
        # Even flat out it naps for an instant, or clients would never get the lock.
        while not self._stop.wait(min(max(ahead_s, 1e-4), NAP_S)):
            if not (speed := self._speed):
                advanced_s, ahead_s = time.monotonic(), NAP_S
                continue
            due_s = advanced_s + 1 / speed
            if time.monotonic() >= due_s and self._simulation.station.replanner.wait(NAP_S):
                with self._lock:
                    self._simulation.forecast = self._control.desk.operation.world.wind
                    self._simulation.advance()
                    self._tend()
                advanced_s = max(due_s, time.monotonic() - NAP_S)
            ahead_s = advanced_s + 1 / speed - time.monotonic()


def _covers(wind: Wind, time_s: float) -> bool:
    try:
        wind.covered_until_s(time_s)
    except MapError:
        return False
    return True
