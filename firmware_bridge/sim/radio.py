"""An in-memory link between the station and simulated autopilots, as bad as it is told to be.

Without delay, autopilots answer while a frame is being written. Each frame from the station
is decoded once and handed only to its addressee, so the cost grows linearly with the fleet.
"""

import heapq
import itertools
import math
import random
from typing import Any

from firmware_bridge.codec import Codec, Message, mavlink
from firmware_bridge.sim.autopilot import Autopilot
from firmware_bridge.sim.copter import SimulatedCopter


class Radio:
    """A `Link` that treats each frame by chance, alike in both directions.

    A frame is doubled with probability `duplication`, and each copy is lost with probability
    `loss`. It takes `delay_s` and up to `jitter_s` more, so that frames overtake one another.
    """

    def __init__(
        self,
        seed: int,
        loss: float,
        delay_s: float = 0.0,
        jitter_s: float = 0.0,
        duplication: float = 0.0,
    ) -> None:
        self.loss, self.duplication = loss, duplication
        self.delay_s, self.jitter_s = delay_s, jitter_s
        self.now_s = -math.inf
        self.autopilots: dict[int, Autopilot] = {}
        self._random = random.Random(seed).random
        self._receiver = Codec(0, mavlink.MAV_COMP_ID_ADSB)
        self._arrived: list[bytes] = []
        self._order = itertools.count()
        self._down: list[tuple[float, int, bytes]] = []  # Heaps, by time of arrival.
        self._up: list[tuple[float, int, Autopilot, Message]] = []

    def connect(self, sysid: int, copter: SimulatedCopter, **options: Any) -> None:
        """Boot an autopilot on the copter, under a system id not yet on the air."""
        if sysid in self.autopilots:
            raise ValueError(f"system id {sysid} is already in use")
        codec = Codec(sysid, mavlink.MAV_COMP_ID_AUTOPILOT1)

        def send(message: Message) -> None:
            frame = codec.encode(message)
            for delay_s in self._delays_s(copter):
                if delay_s:
                    heapq.heappush(self._down, (self.now_s + delay_s, next(self._order), frame))
                else:
                    self._arrived.append(frame)

        self.autopilots[sysid] = Autopilot(copter, send, **options)

    def announce(self, message: Message) -> None:
        """Hand the station a message from a receiver of its own."""
        self._arrived.append(self._receiver.encode(message))

    def read(self) -> list[bytes]:
        arrived, self._arrived = self._arrived, []
        while self._down and self._down[0][0] <= self.now_s:
            arrived.append(heapq.heappop(self._down)[2])
        return arrived

    def write(self, data: bytes) -> None:
        for message in self._receiver.decode(data):
            target = getattr(message, "target_system", 0)
            for sysid in [target] if target else self.autopilots:
                if autopilot := self.autopilots.get(sysid):
                    self._send_up(autopilot, message)

    def deliver(self) -> None:
        """Hand the autopilots the delayed frames that are due."""
        while self._up and self._up[0][0] <= self.now_s:
            _, _, autopilot, message = heapq.heappop(self._up)
            autopilot.receive(message, self.now_s)

    def _send_up(self, autopilot: Autopilot, message: Message) -> None:
        for delay_s in self._delays_s(autopilot.copter):
            if delay_s:
                entry = self.now_s + delay_s, next(self._order), autopilot, message
                heapq.heappush(self._up, entry)
            else:
                autopilot.receive(message, self.now_s)

    def _delays_s(self, copter: SimulatedCopter) -> tuple[float, ...]:
        """How long each copy of a frame that arrives at all is on its way."""
        if copter.silence_s > 0:
            return ()
        if self.duplication and self._random() < self.duplication:
            return self._copy() + self._copy()
        return self._copy()

    def _copy(self) -> tuple[float, ...]:
        if self.loss and self._random() < self.loss:
            return ()
        return (self.delay_s + self.jitter_s * self._random() if self.jitter_s else self.delay_s,)
