"""The demo's station process: `python -m app.demo.station SOCKET SITE START`.

An empty SITE is the demo town, and an empty START is its morning or, for another site, now.

It lives as long as its standard input is open. The kernel closes that pipe however the parent
ends, so not even a killed console leaves a station behind. On failure, the last line of its
output is the reason.
"""

import os
import signal
import sys
import threading
import time
from pathlib import Path

from app.api import serve
from app.demo.town import START, site_path
from fleet.errors import FleetError
from fleet.live import LiveSimulation
from fleet.site_file import SiteWatcher
from maps.errors import MapError
from planner.errors import PlannerError

GRACE_S = 2
EXPLAINED = (FleetError, MapError, PlannerError)  # their messages are written for an operator


def main(socket_path: Path, site: Path | None, start_s: float | None) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    sys.excepthook = lambda _, error, __: _fail(error)
    threading.excepthook = lambda crash: _fail(crash.exc_value)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    if start_s is None:
        start_s = time.time() if site else START.timestamp()
    with LiveSimulation(SiteWatcher(site or site_path()), start_s) as station:
        serve(station, socket_path)


def _fail(error: BaseException | None) -> None:
    """A crash in any thread ends the process, which would otherwise serve a frozen picture."""
    reason = str(error) if isinstance(error, EXPLAINED) else f"{type(error).__name__}: {error}"
    print(*reason.split(), file=sys.stderr, flush=True)
    os._exit(1)


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    signal.alarm(GRACE_S)  # ends the process even in the middle of compiling
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    socket, site, start = sys.argv[1:]
    main(Path(socket), Path(site) if site else None, float(start) if start else None)
