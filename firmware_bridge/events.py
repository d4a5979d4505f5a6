"""What the bridge tells the station.

Every request ends in exactly one of its success event or `Failed`. A flight's events come
in the order `Launched`, any `Dropped` and `Diverted`, `Landed`.
"""

from dataclasses import dataclass
from enum import Enum


class Request(Enum):
    LOAD = "load"
    LAUNCH = "launch"
    DIVERT = "divert"


@dataclass(frozen=True)
class Loaded:
    """The route is aboard and was read back unchanged."""

    sysid: int


@dataclass(frozen=True)
class Launched:
    """The vehicle armed and started its mission."""

    sysid: int


@dataclass(frozen=True)
class Diverted:
    """The vehicle is on the new route, which waypoint indices refer to from here on."""

    sysid: int


@dataclass(frozen=True)
class Failed:
    """The request came to nothing: the vehicle is not launched, or still on its old route."""

    sysid: int
    request: Request
    reason: str


@dataclass(frozen=True)
class Dropped:
    """A drop is over. Unless `confirmed`, nobody knows whether the parcel left."""

    sysid: int
    waypoint: int
    confirmed: bool


@dataclass(frozen=True)
class Landed:
    """The vehicle is on the ground and disarmed. Its telemetry says where, and how healthy."""

    sysid: int


Event = Loaded | Launched | Diverted | Failed | Dropped | Landed
