"""What the station tells its clients.

Plain data with no heavy imports, so a console starts quickly. Positions are metres east
and north in the site's projection, and times are POSIX seconds on the station's clock.
"""

from dataclasses import dataclass, field
from enum import Enum

from fleet.decisions import Closure, Decision
from fleet.shift_view import DutyView

Point = tuple[float, float]


class Phase(str, Enum):
    PARKED = "parked"
    CHARGING = "charging"
    LAUNCHING = "launching"
    FLYING = "flying"
    HOLDING = "holding"
    DIVERTING = "diverting"
    FAILSAFE = "failsafe"  # the autopilot or a pilot has control
    GROUNDED = "grounded"


ON_THE_GROUND = frozenset({Phase.PARKED, Phase.CHARGING, Phase.GROUNDED})


class OrderState(str, Enum):
    WAITING = "waiting"  # not planned yet, or put off by dispatch
    PLANNED = "planned"
    ABOARD = "aboard"
    DELIVERED = "delivered"
    DOUBTFUL = "doubtful"  # may have been released, so never flown again unless found aboard
    UNSERVED = "unserved"
    CANCELLED = "cancelled"
    RECOVERED = "recovered"  # from a fault, by hand. Only a replacement flies
    LOST = "lost"


class Severity(str, Enum):
    INFO = "info"
    WARNING = "warning"
    ALARM = "alarm"


@dataclass(frozen=True)
class DroneView:
    id: str
    aircraft: str
    phase: Phase
    position: Point | None  # None until the vehicle has been heard
    agl_m: float
    heading_deg: float
    charge: float | None  # 0 to 1
    landing_charge: float | None  # predicted, while in flight
    link_age_s: float | None
    parcels: list[str]
    next_stop: str  # an order or a site; empty with nothing to do
    next_launch_s: float | None
    route: list[Point]  # the rest of this flight, or else the next one
    defect: str = ""  # why it is out of service
    mode: str = ""  # the autopilot's
    excluded: bool = False  # the operator keeps it out of plans
    trail: list[Point] = field(default_factory=list)  # flown so far in this flight
    sortie: str = ""  # the id of the one that it is flying, or else of its next


@dataclass(frozen=True)
class OrderView:
    id: str
    position: Point
    weight_kg: float
    urgent: bool
    due_s: float | None
    state: OrderState
    drone: str | None
    delivery_s: float | None  # planned, and then actual
    reason: str  # why it is put off, unserved or doubtful
    lat: float = 0.0
    lon: float = 0.0
    ready_s: float | None = None
    not_before_s: float | None = None
    value: float = 1.0
    hub: str | None = None
    pinned: str | None = None  # the only drone that may take it
    source: str = ""
    replaces: str = ""  # the order that it was issued in place of
    replaced_by: str = ""
    drop_point: str = ""  # which `position` is at, while `lat` and `lon` are as ordered
    left_at: str = ""  # the hub where its parcel was unloaded, which it must leave from


@dataclass(frozen=True)
class Event:
    number: int  # counts up from 1
    time_s: float
    severity: Severity
    kind: str
    drone: str | None
    text: str


@dataclass(frozen=True)
class Alert:
    """A warning or an alarm that nobody has acknowledged. It goes by its event's number."""

    event: Event
    decision: Decision | None = None  # what Roost did about it, and what it rejected


@dataclass(frozen=True)
class SourceView:
    kind: str
    name: str
    age: str  # by the wall clock: "12 s old", or "current" for a file that still reads well
    trouble: str  # why the latest attempt to read it failed
    stale: str  # why it is too old to launch on


@dataclass(frozen=True)
class WindView:
    """At cruising height over the first pad."""

    speed_ms: float
    from_deg: float


@dataclass(frozen=True)
class Progress:
    stage: str  # in words
    done: float  # 0 to 1


@dataclass(frozen=True)
class Recording:
    """The span of a day that is being replayed."""

    start_s: float
    end_s: float


@dataclass(frozen=True)
class Snapshot:
    time_s: float
    speed: float  # simulated seconds per second; 0 in a paused replay
    planning: bool
    launching: bool  # an operator has approved launches
    flights_planned: int  # not yet launched
    model: str  # the route model's back end in the last plan; empty before the first
    drones: list[DroneView]
    orders: list[OrderView]
    events: list[Event]  # those after the number that the client asked for
    wind: WindView | None  # None when the forecast does not cover this time
    sources: list[SourceView]
    chart_revision: int  # a client whose chart has another should ask for it again
    alerts: list[Alert] = field(default_factory=list)  # gravest first, then newest
    progress: Progress | None = None  # of the plan or the trial being made
    plan_revision: int = 0  # changes when the schedule, its approvals or its comparisons do
    unapproved: int = 0  # sorties that wait for the operator
    closures: list[Closure] = field(default_factory=list)
    replay: Recording | None = None
    cursor: str = ""  # given back as `since`, it leaves out the orders that have not changed
    whole: bool = True  # false if `orders` are only those that have changed
    model_why_not: str = ""  # why the model ran without TensorRT
    duty: DutyView = field(default_factory=DutyView)


@dataclass(frozen=True)
class Status:
    """The least that a program needs to know of a station."""

    name: str
    timezone: str
    simulated: bool
    speed: float
    time_s: float
    planning: bool  # a plan or a trial
    flying: list[str]
    stage: str = ""  # of the planning, in words


@dataclass(frozen=True)
class SiteView:
    id: str
    kind: str
    pads: list[Point]


@dataclass(frozen=True)
class ZoneView:
    id: str
    name: str
    limits: str  # floor and ceiling, as text
    rings: list[list[Point]]
    temporary: bool = False  # the operator added it, and may remove it
    permit_until_s: float | None = None  # the operator recorded a permit, and may withdraw it


@dataclass(frozen=True)
class Chart:
    """The parts of the map that change only when a source does."""

    name: str
    timezone: str
    simulated: bool
    bounds: tuple[float, float, float, float]  # west, south, east, north
    ground_m: list[list[float | None]]  # rows from south to north across `bounds`
    zones: list[ZoneView]
    sites: list[SiteView]
    revision: int
    origin: tuple[float, float] = (0.0, 0.0)  # the latitude and longitude of the point (0, 0)
