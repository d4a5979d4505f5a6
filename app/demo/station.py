"""The demo's station process: `python -m app.demo.station SOCKET SITE START MANUAL`.

An empty SITE is the demo town, and an empty START is its morning or, for another site, now.
Unless MANUAL is empty, the operator confirms the crew's steps, and the clock keeps the wall's pace.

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

from app.api.server import private_socket, serve
from app.demo.town import START, site_path
from app.station_process import end_on_any_crash, give_memory_back
from fleet.live import LiveSimulation
from fleet.site_file import SiteWatcher

GRACE_S = 2
SPEED = 10.0


def main(socket_path: Path, site: Path | None, start_s: float | None, manual: bool) -> None:
    give_memory_back()
    end_on_any_crash()
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    if start_s is None:
        start_s = time.time() if site else START.timestamp()
    watcher = SiteWatcher(site or site_path())
    live = LiveSimulation(watcher, start_s, 1.0 if manual else SPEED, manual=manual)
    with private_socket(socket_path) as listener, live as station:
        serve(station, listener)


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    signal.alarm(GRACE_S)  # ends the process even in the middle of compiling
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    socket, site, start, manual = sys.argv[1:]
    main(Path(socket), Path(site) if site else None, float(start) if start else None, bool(manual))
