"""A station as a process: the kind that a site calls for, how it ends, and starting one."""

from __future__ import annotations

import ctypes
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from app import options
from app.caller import answers, only_station, socket_of
from fleet.errors import FleetError, InputError
from fleet.store import places
from maps.errors import MapError
from planner.errors import PlannerError

if TYPE_CHECKING:
    from fleet.live import LiveStation

HERE = Path("roost.toml")
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # from malloc.h
EXPLAINED = (FleetError, MapError, PlannerError)  # their messages are written for an operator


@dataclass(frozen=True)
class StationProcess:
    process: subprocess.Popen[bytes]
    socket_path: Path
    log_path: Path

    @classmethod
    def start(cls, socket_path: Path, *command: str | Path, stdin: int) -> StationProcess:
        """In a session of its own, so that it outlives the terminal."""
        log_path = socket_path.with_suffix(".log")
        if log_path.exists():  # it may say why the last station crashed
            log_path.replace(socket_path.with_suffix(".previous.log"))
        with log_path.open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", *command],
                stdin=stdin,
                stdout=log,
                stderr=log,
                cwd=Path(__file__).parents[1],  # the user's folder may have an `app` of its own
                start_new_session=True,
            )
        return cls(process, socket_path, log_path)

    def failure(self) -> str | None:
        """Why the process ended, or None while it runs."""
        status = self.process.poll()
        if status is None:
            return None
        if status < 0:
            return f"it got signal {-status} ({signal.strsignal(-status)})"
        output = self.log_path.read_text(errors="replace").strip()
        return output.splitlines()[-1] if status and output else f"it exited with status {status}"


def open_station(
    site: Path,
    built_in: bool,
    at: str | None,
    speed: float,
    store: Path | None,
    manual: bool = False,
) -> LiveStation:
    from fleet.linked import LinkedStation, Pace
    from fleet.live import LiveSimulation
    from fleet.site_file import SiteWatcher
    from fleet.site_schema import IF_MISSING, SiteFile
    from fleet.toml_tables import read_table

    file = read_table(site, SiteFile, IF_MISSING)
    first, start_s = file.drones[0], options.moment_s(at, file.timezone)
    if built_in or not any(drone.link for drone in file.drones):
        if store:
            raise InputError("--store: each run of built-in vehicles has its own; leave it out")
        return LiveSimulation(SiteWatcher(site), start_s, speed, planned=True, manual=manual)
    for drone in file.drones:
        if not drone.link or drone.simulated != first.simulated:
            remedy = "give each a link, and mark all or none as simulated"
            raise InputError(f"{site}: drones[{drone.id}]: a fleet is of one kind; {remedy}")
    pace = Pace(start_s if at else None, speed)
    if not first.simulated and pace != Pace():
        raise InputError("--at and --speed are for simulations, and these aircraft are real")
    store = store or places.station_store(site, first.simulated)
    return LinkedStation(site, store, pace if first.simulated else None, manual)


def give_memory_back() -> None:
    """glibc would keep what each thread ever freed, and a plan frees tens of megabytes.

    Unless it is imported already, numpy is also kept from huge pages and from threads of its own.
    """
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 1 << 20)
        mallopt(_M_ARENA_MAX, 2)


def end_on_any_crash() -> None:
    """Rather than serve a frozen picture. The last line of output is the reason."""

    def fail(error: BaseException | None) -> None:
        if not isinstance(error, EXPLAINED):
            logging.error("The station has crashed", exc_info=error)
        reason = str(error) if isinstance(error, EXPLAINED) else f"{type(error).__name__}: {error}"
        print(*reason.split(), file=sys.stderr, flush=True)
        os._exit(1)

    for ending in (signal.SIGTERM, signal.SIGINT):
        signal.signal(ending, lambda *_: sys.exit())
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # losing SSH must not touch an aircraft
    sys.excepthook = lambda _, error, __: fail(error)
    threading.excepthook = lambda crash: fail(crash.exc_value)


@contextmanager
def attached(site: Path | None, may_start: bool) -> Iterator[tuple[Path, Callable[[], str | None]]]:
    """A station's socket, and a function that says why it ended if it was started here."""
    site = site or (HERE if HERE.exists() else only_station())
    if site is None:
        raise InputError("there is no roost.toml here and no station; try roost demo or roost init")
    socket = socket_of(site)
    if answers(socket):
        yield socket, lambda: None
        return
    if socket == site or not may_start:
        raise FleetError(f"{site}: no station is running; start one with roost station SITE")
    if not site.is_file():
        raise InputError(f"{site}: there is no such file; check the path")
    command = "app", "station", site.absolute()
    station = StationProcess.start(socket, *command, stdin=subprocess.DEVNULL)
    yield socket, station.failure
    if station.failure() is None:
        print("The station runs on. Attach again with roost, or end it with roost ctl stop.")
