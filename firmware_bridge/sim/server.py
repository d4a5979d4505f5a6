"""Simulated copters on a real link, for any ground station to fly."""

import time
from collections.abc import Callable

from firmware_bridge.sim.fleet import SimulatedFleet
from firmware_bridge.transports.transport import Transport

_STEP_S = 0.01


def exchange(fleet: SimulatedFleet, transport: Transport, now_s: float, wall_s: float) -> None:
    """Fly on to `now_s`, and pass frames both ways."""
    fleet.step(now_s)
    for _, frame in transport.receive(wall_s):
        fleet.link.write(frame)
    for frame in fleet.link.read():
        transport.send(frame)


def serve(
    fleet: SimulatedFleet,
    transport: Transport,
    start_s: float,
    speed: float,
    until: Callable[[], bool],
) -> None:
    """Run at `speed` times the wall clock, or as near to it as the computer can."""
    now_s, wall_s = start_s, time.monotonic()
    while not until():
        time.sleep(_STEP_S)
        last_s, wall_s = wall_s, time.monotonic()
        now_s += min(wall_s - last_s, 1.0) * speed
        exchange(fleet, transport, now_s, wall_s)
