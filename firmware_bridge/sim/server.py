"""Simulated copters on a real link, for any ground station to fly."""

import time
from collections.abc import Iterator

from firmware_bridge.sim.airframe import Airframe
from firmware_bridge.sim.fleet import SimulatedFleet
from firmware_bridge.transports.transport import Transport

COURIER = Airframe(
    mass_kg=9.5,
    battery_wh=700,
    hover_w=1050,
    rotors=4,
    rotor_diameter_m=0.56,
    airspeed_ms=16,
    climb_ms=3,
    descent_ms=2,
)

_STEP_S = 0.01
_LONGEST_STEP_S = 0.1  # A computer that cannot keep up runs slow, rather than in leaps.


def exchange(fleet: SimulatedFleet, transport: Transport, now_s: float, wall_s: float) -> None:
    """Fly on to `now_s`, and pass frames both ways."""
    fleet.step(now_s)
    for _, frame in transport.receive(wall_s):
        fleet.link.write(frame)
    for frame in fleet.link.read():
        transport.send(frame)


def serve(fleet: SimulatedFleet, transport: Transport, speed: float) -> Iterator[str]:
    """Run for ever at `speed` times the wall clock, yielding the link's problem when it changes."""
    now_s, wall_s, problem = 0.0, time.monotonic(), ""
    while True:
        time.sleep(_STEP_S)
        last_s, wall_s = wall_s, time.monotonic()
        now_s += min(wall_s - last_s, _LONGEST_STEP_S) * speed
        exchange(fleet, transport, now_s, wall_s)
        if transport.problem != problem:
            yield (problem := transport.problem)
