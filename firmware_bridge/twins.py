"""Notices two aircraft that speak under one system id on one channel.

One sender numbers its frames with one counter, and is in one place. Loss, lateness, a reboot
or a GPS glitch makes either jump; only with a second sender does it keep jumping back.
"""

import math
from collections import deque

from firmware_bridge.codec import Message

_CONTRADICTIONS, _WITHIN_S = 5, 45.0
_CLEARS_S = 60.0

# How far a frame's number may be from the last one's, for loss and reordering.
_NEAR = 32
_SAME_PLACE_E7 = 150  # Under two metres of latitude.


class Twins:
    def __init__(self) -> None:
        self._seq = 0
        self._left_at: int | None = None  # Where the count stood when a heartbeat broke from it.
        self._places: deque[Message] = deque(maxlen=2)
        self._contradicted_s: deque[float] = deque(maxlen=_CONTRADICTIONS)
        self._proven_s = -math.inf

    def present(self, now_s: float) -> bool:
        return now_s - self._proven_s < _CLEARS_S

    def hear(self, message: Message, kind: str, now_s: float) -> None:
        seq = message.get_seq()
        if _NEAR < (seq - self._seq) % 256 < 256 - _NEAR:
            if self._left_at is not None and 0 < (seq - self._left_at) % 256 <= _NEAR / 2:
                self._contradict(now_s)
            self._left_at = self._seq if kind == "HEARTBEAT" else None
        self._seq = seq
        if kind == "GLOBAL_POSITION_INT":
            self._locate(message, now_s)

    def _locate(self, position: Message, now_s: float) -> None:
        places = self._places
        if len(places) == 2 and _jumps(places[1], position) and not _jumps(places[0], position):
            self._contradict(now_s)
        places.append(position)

    def _contradict(self, now_s: float) -> None:
        times = self._contradicted_s
        times.append(now_s)
        if len(times) == _CONTRADICTIONS and now_s - times[0] < _WITHIN_S:
            self._proven_s = now_s


def _jumps(first: Message, second: Message) -> bool:
    """Whether two positions are further apart than their own speeds and clocks allow."""
    gap_e7 = max(abs(first.lat - second.lat), abs(first.lon - second.lon) / 2)
    speed_cms = abs(first.vx) + abs(first.vy) + abs(second.vx) + abs(second.vy)
    apart_s = abs(first.time_boot_ms - second.time_boot_ms) / 1000
    # A centimetre is about one unit of latitude.
    return bool(gap_e7 > _SAME_PLACE_E7 + 2 * speed_cms * (apart_s + 1))
