"""What the station tells its clients about the plan, and what they may ask of it.

Plain data, in the units of `fleet.view`. Charges run from 0 to 1.
"""

from dataclasses import dataclass, field
from enum import Enum

from fleet.view import Point


class SortieState(str, Enum):
    PLANNED = "planned"  # waits for approval
    APPROVED = "approved"
    FLYING = "flying"
    FLOWN = "flown"


class Activity(str, Enum):
    FLIGHT = "flight"
    CHARGE = "charge"
    PARKED = "parked"


@dataclass(frozen=True)
class SortieView:
    """Until it is flown, its id stands for its drone and stops, and lasts as long as they do."""

    id: str
    drone: str
    state: SortieState
    origin: str
    destination: str
    stops: list[str]  # orders and sites, after the origin
    orders: list[str]
    start_s: float
    end_s: float
    energy_wh: float  # planned
    landing_charge: float  # the lowest of its landings


@dataclass(frozen=True)
class Span:
    """One bar of the timeline. On the ground, `site` and `pad` say where."""

    drone: str
    activity: Activity
    start_s: float
    end_s: float
    sortie: str = ""
    site: str = ""
    pad: int | None = None


@dataclass(frozen=True)
class Schedule:
    sorties: list[SortieView]  # by take-off
    spans: list[Span]


@dataclass(frozen=True)
class ProfilePoint:
    time_s: float
    position: Point
    alt_m: float  # above sea level, as is the ground
    ground_m: float
    charge: float


@dataclass(frozen=True)
class Profile:
    sortie: SortieView
    planned: list[ProfilePoint]
    flown: list[ProfilePoint]  # as measured; empty before the launch
    drops: list[tuple[str, float]]  # each order, and when
    reserve: float
    clearance_m: float
    ceiling_m: float


@dataclass(frozen=True)
class Check:
    """Something that a preflight found."""

    text: str
    remedy: str
    blocking: bool
    change: str = ""  # the parameter change that would mend it, like "FENCE_ENABLE 0 -> 1"


@dataclass(frozen=True)
class Preflight:
    drone: str
    checked: bool  # false until the vehicle has been asked
    checks: list[Check]


@dataclass(frozen=True)
class Totals:
    served: int
    unserved: int
    flights: int
    energy_wh: float
    end_s: float | None  # of the last landing


@dataclass(frozen=True)
class Assignment:
    drone: str | None  # None if unserved
    delivery_s: float | None
    reason: str = ""


@dataclass(frozen=True)
class OrderChange:
    order: str
    before: Assignment | None  # None for an order that only the other plan knows
    after: Assignment | None


@dataclass(frozen=True)
class Comparison:
    """One plan against another, over the orders that are still at a hub."""

    cause: str
    before: Totals
    after: Totals
    changes: list[OrderChange]


@dataclass(frozen=True)
class Changes:
    latest: Comparison | None  # the current plan against the one before it
    trial: Comparison | None  # the last trial of another wind against the plan then current


@dataclass(frozen=True)
class Imported:
    added: list[str] = field(default_factory=list)
    amended: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)  # each with its row and reason
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class TemporaryZone:
    """A circle, closed from now. Heights are above the ground."""

    lat: float
    lon: float
    radius_m: float
    minutes: float | None = None  # None: until it is removed
    name: str = ""
    floor_m: float = 0.0
    ceiling_m: float | None = None
    height_m: float | None = None  # of a mast or a crane over its foot, in place of a ceiling
