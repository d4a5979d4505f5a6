"""What a bad radio does to frames: drops, delays, duplicates and reorders them, by a seed."""

import heapq
import itertools
import math
import random
from collections.abc import Callable
from typing import Any, TypeVar

from firmware_bridge import frames
from firmware_bridge.link import Link

T = TypeVar("T")


class Air:
    """Treats each frame by chance, alike in both directions.

    A frame is lost with probability `loss`, and else doubled with probability `duplication`.
    Each copy takes `delay_s` and up to `jitter_s` more, so that frames overtake one another.
    """

    def __init__(
        self,
        seed: int,
        loss: float = 0.0,
        delay_s: float = 0.0,
        jitter_s: float = 0.0,
        duplication: float = 0.0,
    ) -> None:
        self.loss, self.duplication = loss, duplication
        self.delay_s, self.jitter_s = delay_s, jitter_s
        self.now_s = -math.inf
        self._random = random.Random(seed).random
        self._order = itertools.count()
        self._under_way: list[tuple[float, int, Callable[[Any], None], Any]] = []

    def carry(self, arrive: Callable[[T], None], frame: T) -> None:
        if self.loss and self._random() < self.loss:
            return
        for _ in range(2 if self.duplication and self._random() < self.duplication else 1):
            if self.delay_s or self.jitter_s:
                due_s = self.now_s + self.delay_s + self.jitter_s * self._random()
                heapq.heappush(self._under_way, (due_s, next(self._order), arrive, frame))
            else:
                arrive(frame)

    def advance(self, now_s: float) -> None:
        """Let the frames arrive that are due, each at its own time."""
        while self._under_way and self._under_way[0][0] <= now_s:
            self.now_s, _, arrive, frame = heapq.heappop(self._under_way)
            arrive(frame)
        self.now_s = now_s


class BadLink:
    """Any `Link`, heard through `air`, which the caller advances."""

    def __init__(self, link: Link, air: Air) -> None:
        self._link, self._air = link, air
        self._arrived: list[bytes] = []

    def read(self) -> list[bytes]:
        for datagram in self._link.read():
            for frame in frames.split(datagram):
                self._air.carry(self._arrived.append, frame)
        arrived = self._arrived.copy()
        self._arrived.clear()
        return arrived

    def write(self, data: bytes) -> None:
        self._air.carry(self._link.write, data)
