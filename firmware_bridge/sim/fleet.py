"""Simulated copters sharing a world, a link and a virtual clock.

The same seed and the same calls give the same run.
"""

import math
from typing import Any

from firmware_bridge.adsb import Aircraft
from firmware_bridge.sim.airframe import Airframe
from firmware_bridge.sim.copter import Ground, SimulatedCopter, Wind
from firmware_bridge.sim.radio import Radio

__all__ = ["SimulatedCopter", "SimulatedFleet"]

_MAX_STEP_S = 0.25


class SimulatedFleet:
    def __init__(
        self, ground_m: Ground, wind_ms: Wind, seed: int, loss: float = 0.0, **flaws: float
    ) -> None:
        """`wind_ms` gives the air's velocity east and north. The rest is for the `Radio`."""
        self.link = Radio(seed, loss, **flaws)
        self._ground_m, self._wind_ms = ground_m, wind_ms

    def add(
        self, sysid: int, airframe: Airframe, lat: float, lon: float, **options: Any
    ) -> SimulatedCopter:
        """Park a fully charged copter on the ground. `options` are its autopilot's."""
        copter = SimulatedCopter(airframe, lat, lon, self._ground_m, self._wind_ms)
        self.link.connect(sysid, copter, **options)
        return copter

    def report_traffic(self, aircraft: Aircraft) -> None:
        """Have a receiver at the station hear another aircraft."""
        self.link.announce(aircraft.to_message())

    def step(self, now_s: float) -> None:
        """Advance every copter to `now_s`. The first call starts the clock."""
        link = self.link
        if link.now_s == -math.inf:
            link.now_s = now_s
        while link.now_s < now_s:
            end_s = min(now_s, link.now_s + _MAX_STEP_S)
            step_s = end_s - link.now_s
            link.advance(end_s)
            for autopilot in link.autopilots.values():
                autopilot.step(end_s, step_s)
