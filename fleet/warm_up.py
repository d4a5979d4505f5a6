"""After an install, compile in a process that ends, so that a station only loads the result.

Compiling takes some 200 MB that is never given back, and holds the interpreter's lock. The
child only fills numba's cache: if it fails, each function is compiled here when it is called.
"""

import gc
import hashlib
import platform
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

import numba

from maps.compiler import compiling
from planner.search import head_start

_ROOT = Path(__file__).parents[1]


class _Child:
    """It prints a line as each function begins, so it also ends if the station is killed."""

    def __init__(self) -> None:
        self.process, self.done = head_start.start_quietly(__name__, subprocess.PIPE), 0
        Thread(target=self._listen, name="compiling", daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for _ in lines:
                self.done += 1


_children: list[_Child] = []


@contextmanager
def compiling_apart() -> Iterator[bool]:
    """Says whether there is anything to compile. Whatever would compile it should `wait`."""
    if (record := _record()) is None or _is_current(record):
        yield False
        return
    _children.append(child := _Child())
    try:
        yield True
    finally:
        child.process.terminate()
        child.process.wait()


def wait() -> None:
    for child in _children:
        child.process.wait()


def functions_done() -> int | None:
    """None unless a child is at work."""
    return next((child.done for child in _children if child.process.poll() is None), None)


def _record() -> Path | None:
    """It lies with the compiled code, and goes when that does."""
    folder = head_start.cache_folder()
    return folder / "rehearsed" if folder else None


def _is_current(record: Path) -> bool:
    with suppress(OSError):
        return record.read_bytes() == _stamp()
    return False


def _stamp() -> bytes:
    """Of all that numba's cache is good for. It goes by a source's time and size."""
    sources = (path for package in ("maps", "planner") for path in (_ROOT / package).rglob("*.py"))
    states = sorted((stat.st_mtime_ns, stat.st_size) for stat in map(Path.stat, sources))
    versions = numba.__version__, sys.version, platform.machine()
    return hashlib.sha256(repr((versions, states)).encode()).digest()


def _compile() -> None:
    from fleet.rehearsal import rehearse  # whose station imports this module

    stamp = _stamp()
    with compiling(lambda _: print(flush=True)):
        rehearse()
    if record := _record():
        record.write_bytes(stamp)


if __name__ == "__main__":
    gc.set_threshold(100_000)  # as `roost` has it
    _compile()
