"""What the bridge tells the station.

Every request ends in exactly one of its success event or `Failed`. A flight's events come
in the order `Launched` or `Adopted`, any others, `Landed`.
"""

import math
from dataclasses import dataclass, field
from enum import Enum

from firmware_bridge.preflight import Finding


class Request(Enum):
    CHECK = "check"
    CONFIGURE = "configure"
    LOAD = "load"
    LAUNCH = "launch"
    ADOPT = "adopt"
    DIVERT = "divert"
    ESCAPE = "escape"
    HOLD = "hold"
    RESUME = "resume"
    LAND = "land"


@dataclass(frozen=True)
class Checked:
    """Preflight is done. With no findings, the vehicle is fit to fly."""

    sysid: int
    findings: tuple[Finding, ...]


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
class Adopted:
    """A vehicle found in flight has had its mission read back, and is followed from here on."""

    sysid: int


@dataclass(frozen=True)
class Held:
    """The vehicle is stopping in the air. If the link dies now, it takes its return path."""

    sysid: int


@dataclass(frozen=True)
class Resumed:
    """The vehicle has left its hold for the route it was on."""

    sysid: int


@dataclass(frozen=True)
class Landing:
    """The vehicle is coming down where it is, as it was told to."""

    sysid: int


@dataclass(frozen=True)
class Returning:
    """The autopilot's own failsafe has taken a return path, which is now the vehicle's route."""

    sysid: int


@dataclass(frozen=True)
class Failed:
    """The request came to nothing: the vehicle is not launched, or flies on as it was."""

    sysid: int
    request: Request
    reason: str


@dataclass(frozen=True)
class Dropped:
    """A drop is over. Unless `confirmed` or `kept`, nobody knows whether the parcel left."""

    sysid: int
    waypoint: int
    confirmed: bool
    kept: bool = False  # The parcel is still aboard.
    at_s: float = field(default=math.nan, compare=False)  # The release, or else this verdict.
    weighed: bool = field(default=False, compare=False)  # It is lighter by the parcel.


@dataclass(frozen=True)
class Landed:
    """The vehicle is on the ground and disarmed. Its telemetry says where, and how healthy."""

    sysid: int


Event = (
    Checked
    | Loaded
    | Launched
    | Adopted
    | Diverted
    | Held
    | Resumed
    | Landing
    | Returning
    | Failed
    | Dropped
    | Landed
)
