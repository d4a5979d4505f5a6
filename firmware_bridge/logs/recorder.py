"""Writes a .tlog: each frame after its time, in big-endian microseconds since 1970.

Recording never stops a flight, and never takes the last of the disk, which the store needs.
Frames then go unrecorded, and `problem` says so.
"""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from firmware_bridge import frames
from firmware_bridge.codec import mavlink
from firmware_bridge.link import Link

Clock = Callable[[], float]

LEAST_FREE_BYTES = 500_000_000


class Recorder:
    def __init__(self, path: Path, clock: Clock = time.time) -> None:
        self.path = path
        self.problem = ""
        self._clock = clock
        self._pending: list[bytes] = []

    def record(self, frame: bytes) -> None:
        # Another station's SETUP_SIGNING holds the key in the clear.
        if frames.message_id(frame) != mavlink.MAVLINK_MSG_ID_SETUP_SIGNING:
            # Tools take the stamp's two lowest bits for a link number.
            stamp = int(max(0.0, self._clock()) * 1e6) & ~3
            self._pending.append(stamp.to_bytes(8, "big") + frame)

    def flush(self) -> None:
        """Write what has been recorded: all of it or none, so that the file stays readable."""
        if not self._pending:
            return
        data = b"".join(self._pending)
        self._pending.clear()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            whole = shutil.disk_usage(self.path.parent).free > LEAST_FREE_BYTES and self._add(data)
            self.problem = "" if whole else f"cannot record to {self.path}: the disk is nearly full"
        except OSError as error:
            self.problem = f"cannot record to {self.path}: {error.strerror}"

    def _add(self, data: bytes) -> bool:
        with self.path.open("ab", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            if not (whole := file.write(data) == len(data)):
                file.truncate(size)
        return whole


class Recorded:
    """Any `Link`, with all that passes kept in a .tlog. Close it to write the last of it."""

    _BATCH = 200

    def __init__(self, link: Link, path: Path, clock: Clock = time.time) -> None:
        self._link, self._recorder = link, Recorder(path, clock)
        self._reads = 0

    def read(self) -> list[bytes]:
        arrived = self._link.read()
        for datagram in arrived:
            for frame in frames.split(datagram):
                self._recorder.record(frame)
        self._reads += 1
        if self._reads % self._BATCH == 0:
            self._recorder.flush()
        return arrived

    def write(self, data: bytes) -> None:
        self._recorder.record(data)
        self._link.write(data)

    def close(self) -> None:
        self._recorder.flush()
