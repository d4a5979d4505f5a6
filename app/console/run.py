"""Open a console on a station's socket."""

import asyncio
import gc
import signal
from collections.abc import Callable
from pathlib import Path

from app.client import StationClient
from app.console.app import Console


def attach(
    socket_path: Path,
    station_failure: Callable[[], str | None] = lambda: None,
    *,
    read_only: bool = False,
    imperial: bool = False,
    blocks: bool | None = None,
) -> int:
    """Return the exit status once the operator quits, or the terminal hangs up."""

    async def run() -> int:
        async with StationClient.at(socket_path) as client:
            console = Console(
                client, station_failure, read_only=read_only, imperial=imperial, blocks=blocks
            )
            for ending in (signal.SIGHUP, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(ending, console.exit)
            await console.run_async()
            return console.return_code or 0

    # Drawing makes many short-lived objects, and a full collection would stall a key press.
    gc.freeze()
    gc.set_threshold(20_000)
    return asyncio.run(run())
