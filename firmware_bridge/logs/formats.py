"""Tell an autopilot's log from other files, and read it."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

from firmware_bridge.logs import dataflash, tlog, ulog
from firmware_bridge.logs.recording import LogError, Recording

Reader = Callable[[Path], list[Recording]]


def read_autopilot_log(path: Path, opening: bytes) -> list[Recording] | None:
    """None if neither the file's first bytes nor its name is that of a known format."""
    if (reader := _reader(path.suffix.lower(), opening)) is None:
        return None
    try:
        with redirect_stdout(sys.stderr):  # where the libraries' remarks on damage belong
            return reader(path)
    except LogError:
        raise
    except Exception as error:  # On a damaged file they raise anything, bare Exception included.
        raise LogError(f"it is damaged ({error!r})") from error


def _reader(suffix: str, opening: bytes) -> Reader | None:
    if opening.startswith(dataflash.MAGIC):
        return dataflash.read_dataflash
    if opening.startswith(ulog.MAGIC):
        return ulog.read_ulog
    if suffix in (".bin", ".ulg"):
        raise LogError(f"it does not start as a {suffix} log does")
    return tlog.read_tlog if suffix == ".tlog" else None
