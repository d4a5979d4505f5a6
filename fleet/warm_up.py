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

import numba

from planner.search import head_start

_ROOT = Path(__file__).parents[1]
_children: list[subprocess.Popen[bytes]] = []


@contextmanager
def compiling_apart() -> Iterator[bool]:
    """Says whether there is anything to compile. Whatever would compile it should `wait`."""
    if (record := _record()) is None or _is_current(record):
        yield False
        return
    child = head_start.start_quietly(__name__)
    _children.append(child)
    try:
        yield True
    finally:
        child.terminate()
        child.wait()


def wait() -> None:
    for child in _children:
        child.wait()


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
    rehearse()
    if record := _record():
        record.write_bytes(stamp)


if __name__ == "__main__":
    gc.set_threshold(100_000)  # as `roost` has it
    _compile()
