"""Run the demo: a station in its own process, and the console as its client.

The console opens at once, before the station answers. The station never outlives it.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from app.station_process import StationProcess

STOP_TIMEOUT_S = 0.4  # enough to close the store; quitting does not wait for a plan


@contextmanager
def start_station(
    site: Path | None = None, start_s: float | None = None, manual: bool = False
) -> Iterator[StationProcess]:
    # The station runs in another folder, so it needs the whole path.
    day = [str(site.absolute()) if site else "", "" if start_s is None else str(start_s)]
    day.append("manual" * manual)
    with TemporaryDirectory(prefix="roost-") as folder:  # only its owner may enter
        socket_path = Path(folder, "station.sock")
        station = StationProcess.start(
            socket_path, "app.demo.station", socket_path, *day, stdin=subprocess.PIPE
        )
        with station.process as process:
            try:
                yield station
            finally:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(STOP_TIMEOUT_S)
                process.kill()


def run_demo(site: Path | None, start_s: float | None, manual: bool = False, **looks: Any) -> None:
    """Simulate a site from now, or the demo town from its morning, unless `start_s` says when.

    Return when the operator quits. Exit with status 1 if the console itself fails.
    """
    with start_station(site, start_s, manual) as station:
        from app.console.run import attach  # while the station loads

        status = attach(station.socket_path, station.failure, **looks)
    if status:
        sys.exit(status)
