"""Show that a long command is at work, on a terminal and nowhere else."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

from planner.search.budget import Budget, Progress

Say = Callable[[str], object]


@contextmanager
def working(doing: str) -> Iterator[Say]:
    if not sys.stderr.isatty():
        yield lambda text: None
        return
    from rich.console import Console

    from maps.compiler import compiling

    def tell(count: int) -> None:
        line.update(f"{doing}: compiling, which only the first run does ({count} functions done)")

    with Console(stderr=True).status(doing) as line, compiling(tell):
        yield line.update


@contextmanager
def watched(seconds: float, say: Say) -> Iterator[Budget]:
    """A budget that shows its progress, and that Ctrl-C cuts short once there is a plan to give."""
    stop, usual = Event(), signal.getsignal(signal.SIGINT)

    def interrupted(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, usual)

    def report(progress: Progress) -> None:
        if not stop.is_set():
            signal.signal(signal.SIGINT, interrupted)
        say(f"Searching, {progress.done:.0%}: {progress.served} orders served. Ctrl-C stops early")

    try:
        yield Budget(seconds, report=report, stop=stop)
    finally:
        signal.signal(signal.SIGINT, usual)
