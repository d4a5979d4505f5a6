"""An in-memory link between the station and simulated autopilots.

Autopilots answer while a frame is being written. Each frame from the station is decoded
once and handed only to its addressee, so the cost grows linearly with the fleet.
"""

import math
import random

from firmware_bridge.codec import Codec, Message, mavlink
from firmware_bridge.sim.autopilot import Autopilot
from firmware_bridge.sim.copter import SimulatedCopter


class Radio:
    """A `Link` that loses each frame with probability `loss`, in both directions."""

    def __init__(self, seed: int, loss: float) -> None:
        self.loss = loss
        self.now_s = -math.inf
        self.autopilots: dict[int, Autopilot] = {}
        self._random = random.Random(seed)
        self._decoder = Codec(0, 0)
        self._arrived: list[bytes] = []

    def connect(self, sysid: int, copter: SimulatedCopter) -> None:
        """Boot an autopilot on the copter, under a system id not yet on the air."""
        if sysid in self.autopilots:
            raise ValueError(f"system id {sysid} is already in use")
        codec = Codec(sysid, mavlink.MAV_COMP_ID_AUTOPILOT1)

        def send(message: Message) -> None:
            if self._carries(copter):
                self._arrived.append(codec.encode(message))

        self.autopilots[sysid] = Autopilot(copter, send)

    def read(self) -> list[bytes]:
        arrived, self._arrived = self._arrived, []
        return arrived

    def write(self, data: bytes) -> None:
        for message in self._decoder.decode(data):
            target = getattr(message, "target_system", 0)
            for sysid in [target] if target else self.autopilots:
                autopilot = self.autopilots.get(sysid)
                if autopilot and self._carries(autopilot.copter):
                    autopilot.receive(message, self.now_s)

    def _carries(self, copter: SimulatedCopter) -> bool:
        return copter.silence_s <= 0 and self._random.random() >= self.loss
