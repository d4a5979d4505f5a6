"""An in-memory link between the station and simulated autopilots, as bad as it is told to be.

Without delay, autopilots answer while a frame is being written. Each frame from the station
is decoded once and handed only to its addressee, so the cost grows linearly with the fleet.
"""

from typing import Any

from firmware_bridge.codec import Codec, Message, mavlink
from firmware_bridge.sim.air import Air
from firmware_bridge.sim.autopilot import Autopilot
from firmware_bridge.sim.copter import SimulatedCopter


class Radio(Air):
    """A `Link` to the autopilots that are connected to it."""

    def __init__(self, seed: int, loss: float = 0.0, **flaws: float) -> None:
        super().__init__(seed, loss, **flaws)
        self.autopilots: dict[int, Autopilot] = {}
        self._receiver = Codec(0, mavlink.MAV_COMP_ID_ADSB)
        self._arrived: list[bytes] = []

    def connect(self, sysid: int, copter: SimulatedCopter, **options: Any) -> None:
        """Boot an autopilot on the copter, under a system id not yet on the air."""
        if sysid in self.autopilots:
            raise ValueError(f"system id {sysid} is already in use")
        codec = Codec(sysid, mavlink.MAV_COMP_ID_AUTOPILOT1)

        def send(message: Message) -> None:
            frame = codec.encode(message)
            if copter.silence_s <= 0:
                self.carry(self._arrive, frame)

        self.autopilots[sysid] = Autopilot(copter, send, **options)

    def announce(self, message: Message) -> None:
        """Hand the station a message from a receiver of its own."""
        self._arrived.append(self._receiver.encode(message))

    def read(self) -> list[bytes]:
        arrived, self._arrived = self._arrived, []
        return arrived

    def write(self, data: bytes) -> None:
        for message in self._receiver.decode(data):
            target = getattr(message, "target_system", 0)
            for sysid in [target] if target else self.autopilots:
                autopilot = self.autopilots.get(sysid)
                if autopilot and autopilot.copter.silence_s <= 0:
                    self.carry(self._reach, (autopilot, message))

    def _arrive(self, frame: bytes) -> None:
        self._arrived.append(frame)

    def _reach(self, delivery: tuple[Autopilot, Message]) -> None:
        autopilot, message = delivery
        autopilot.receive(message, self.now_s)
