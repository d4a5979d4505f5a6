"""SITL aircraft sharing a world, a link and a clock, in place of the built-in ones.

None runs more than a second ahead of the time that it was last given, however busy
the machine. While the caller thinks, time stands still for all of them.
"""

import math
import time
from pathlib import Path

from firmware_bridge import frames
from firmware_bridge.adsb import Aircraft
from firmware_bridge.codec import Codec, mavlink
from firmware_bridge.sim.air import Air
from firmware_bridge.sim.airframe import Airframe
from firmware_bridge.sim.copter import Ground, SimulatedCopter, Wind
from firmware_bridge.sitl.process import SitlProcess
from firmware_bridge.sitl.twin import Twin

_LONGEST_BOOT_S = 180.0  # of its own time; it takes about 45
_FIRST_WORD_S = 30.0  # of ours, for a program that talks but is no autopilot
_MAX_STEP_S = 0.25


class SitlRadio(Air):
    """A `Link` to each twin's radio port, as bad as it is told to be."""

    def __init__(self, seed: int, loss: float = 0.0, **flaws: float) -> None:
        super().__init__(seed, loss, **flaws)
        self.twins: dict[int, Twin] = {}
        self.arrived: list[bytes] = []
        self.receiver = Codec(0, mavlink.MAV_COMP_ID_ADSB)

    def read(self) -> list[bytes]:
        for sysid, twin in self.twins.items():
            for frame in frames.split(twin.process.read_radio()):
                # ArduPilot also passes on what it hears on its console.
                if twin.copter.silence_s <= 0 and frames.source(frame)[0] == sysid:
                    self.carry(self.arrived.append, frame)
        arrived = self.arrived.copy()
        self.arrived.clear()
        return arrived

    def write(self, data: bytes) -> None:
        for message in self.receiver.decode(data):
            target = getattr(message, "target_system", 0)
            for sysid, twin in self.twins.items():
                if target in (0, sysid) and twin.copter.silence_s <= 0:
                    self.carry(twin.process.write_radio, data)
                    if target:
                        twin.addressed()


class SitlFleet:
    """Close it, to end its processes and remove their files. Raises SitlError if one fails."""

    def __init__(
        self,
        binary: Path,
        ground_m: Ground,
        wind_ms: Wind,
        seed: int,
        loss: float = 0.0,
        **flaws: float,
    ) -> None:
        self.link = SitlRadio(seed, loss, **flaws)
        self._binary, self._ground_m, self._wind_ms = binary, ground_m, wind_ms

    def add(self, sysid: int, airframe: Airframe, lat: float, lon: float) -> SimulatedCopter:
        """Park a fully charged aircraft on the ground, and wait until it knows where it is."""
        copter = SimulatedCopter(airframe, lat, lon, self._ground_m, self._wind_ms)
        process = SitlProcess(self._binary, sysid, airframe, lat, lon, copter.alt_amsl_m)
        twin = self.link.twins[sysid] = Twin(process, copter, self._ground_m)
        deadline_s = time.monotonic() + _FIRST_WORD_S
        while not twin.located:
            twin.listen()
            process.read_radio()
            if twin.uptime_s > _LONGEST_BOOT_S or (
                not twin.uptime_s and time.monotonic() > deadline_s
            ):
                raise process.failure("never found its position")
        return copter

    def report_traffic(self, aircraft: Aircraft) -> None:
        """Have a receiver at the station hear another aircraft."""
        self.link.arrived.append(self.link.receiver.encode(aircraft.to_message()))

    def step(self, now_s: float) -> None:
        """Let every aircraft run until `now_s`. The first call starts the clock."""
        link = self.link
        if link.now_s == -math.inf:
            link.now_s = now_s
        while link.now_s < now_s:
            step_s = min(now_s - link.now_s, _MAX_STEP_S)
            link.advance(min(now_s, link.now_s + _MAX_STEP_S))
            for twin in link.twins.values():
                twin.step(link.now_s, step_s)

    def close(self) -> None:
        for twin in self.link.twins.values():
            twin.process.close()
