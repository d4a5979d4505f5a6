"""One drone as the station follows it: its vehicle, its place, its load and its work."""

import math
from collections import deque
from dataclasses import dataclass, field

from firmware_bridge.route import Action, Waypoint
from firmware_bridge.vehicle import Vehicle
from maps.projection import Projection
from planner.flight import Flight
from planner.operation import Drone, Pad
from planner.order import Order

SILENCE_S = 5.0


@dataclass(eq=False)
class Unit:
    drone: Drone
    vehicle: Vehicle
    pad: Pad | None  # where it stands; None in the air or in a field
    landed_s: float = -math.inf
    aboard: list[Order] = field(default_factory=list)
    queue: deque[Flight] = field(default_factory=deque)  # planned, not yet launched
    flight: Flight | None = None  # being flown, and shifted to match the telemetry
    diversion: Flight | None = None  # sent, and not yet confirmed
    defect: str = ""  # why it may not fly again until it is signed off
    failsafe: bool = False  # the autopilot or a pilot has control

    @property
    def id(self) -> str:
        return self.drone.id

    @property
    def battery_wh(self) -> float:
        telemetry = self.vehicle.telemetry
        return telemetry.charge * self.drone.aircraft.battery_wh if telemetry else 0.0

    def heard(self, now_s: float) -> bool:
        telemetry = self.vehicle.telemetry
        return telemetry is not None and now_s - telemetry.heard_s < SILENCE_S


def route_of(flight: Flight, projection: Projection) -> list[Waypoint]:
    """A flight's mission. Waypoint `i` is track point `i + 1`, with nothing added or left out."""
    track = flight.track
    actions = dict.fromkeys(track.drops, Action.DROP) | {len(track.points) - 1: Action.LAND}
    rows = flight.geographic_track(projection).tolist()
    return [
        Waypoint(lat, lon, alt_m, float(track.speed_ms[i]), actions.get(i, Action.FLY))
        for i, (_, lat, lon, alt_m) in enumerate(rows)
        if i
    ]
