"""Run the demo: a station in its own process, and the console as its client.

The console opens at once, before the station answers. The station never outlives it.
"""

import asyncio
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from app.client import StationClient
from app.console.app import Console

STOP_TIMEOUT_S = 0.4  # enough to close the store; quitting does not wait for a plan


@dataclass(frozen=True)
class StationProcess:
    process: subprocess.Popen[bytes]
    socket_path: Path
    log_path: Path

    def failure(self) -> str | None:
        """Why the process ended, or None while it runs."""
        status = self.process.poll()
        if status is None:
            return None
        if status < 0:
            return f"it got signal {-status} ({signal.strsignal(-status)})"
        output = self.log_path.read_text(errors="replace").strip()
        return output.splitlines()[-1] if output else f"it exited with status {status}"


@contextmanager
def start_station(
    site: Path | None = None, start_s: float | None = None
) -> Iterator[StationProcess]:
    # The station runs in another folder, so it needs the whole path.
    day = [str(site.absolute()) if site else "", "" if start_s is None else str(start_s)]
    with TemporaryDirectory(prefix="roost-") as folder:  # only its owner may enter
        socket_path, log_path = Path(folder, "station.sock"), Path(folder, "station.log")
        with log_path.open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "app.demo.station", socket_path, *day],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=Path(__file__).parents[2],  # the user's folder may have an `app` of its own
                start_new_session=True,
            )
        with process:
            try:
                yield StationProcess(process, socket_path, log_path)
            finally:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(STOP_TIMEOUT_S)
                process.kill()


def run_demo(site: Path | None = None, start_s: float | None = None) -> None:
    """Simulate a site from now, or the demo town from its morning, unless `start_s` says when.

    Return when the operator quits. Exit with status 1 if the console itself fails.
    """
    with start_station(site, start_s) as station:
        status = asyncio.run(_attach(station))
    if status:
        sys.exit(status)


async def _attach(station: StationProcess) -> int | None:
    async with StationClient.at(station.socket_path) as client:
        console = Console(client, station_failure=station.failure)
        for ending in (signal.SIGHUP, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(ending, console.exit)
        await console.run_async()
        return console.return_code
