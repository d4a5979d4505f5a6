"""What the station asks a vehicle to fly, free of any autopilot's vocabulary.

A route is flown in straight lines and ends in its only landing. A flight's route starts
at the top of the take-off climb; a diversion starts at any waypoint the aircraft can
reach in a straight line. Consecutive waypoints may coincide.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum


class Action(Enum):
    FLY = "fly"
    DROP = "drop"  # Sink from the waypoint before, release one parcel, climb back.
    LAND = "land"


@dataclass(frozen=True)
class Waypoint:
    lat: float
    lon: float
    alt_amsl_m: float
    speed_ms: float  # Over the ground, on the way here.
    action: Action = Action.FLY


Route = Sequence[Waypoint]
