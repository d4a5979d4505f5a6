"""What the station tells its clients about the shift. Plain data, in the units of `fleet.view`."""

from dataclasses import dataclass, field
from enum import Enum

NO_POINT = "no confirmed drop point"  # begins the reason of an order that waits for one


class Step(str, Enum):
    LOAD = "load"
    UNLOAD = "unload"
    SWAP = "swap"
    PLUG_IN = "plug in"
    UNPLUG = "unplug"


class TaskState(str, Enum):
    LATE = "late"
    OPEN = "open"
    DONE = "done"  # a parcel that is loaded, until it leaves
    LATER = "later"  # a load that waits for its drone, or for an earlier sortie; or an unplugging


class Fate(str, Enum):
    DELIVERED = "delivered"
    RECOVERED = "recovered"
    LOST = "lost"


class Method(str, Enum):
    PLACE = "place"  # the aircraft comes down and sets the parcel on the ground
    WINCH = "winch"  # there is room only for a line


@dataclass(frozen=True)
class Task:
    """Something to be done by hand. The loads at a hub are its manifest."""

    step: Step
    state: TaskState
    site: str
    drone: str
    due_s: float
    order: str = ""
    slot: int | None = None  # from 1, in the order of release
    weight_kg: float | None = None
    leaves_s: float | None = None

    @property
    def words(self) -> str:
        return {
            Step.LOAD: f"load {self.order} on {self.drone}, slot {self.slot}",
            Step.UNLOAD: f"unload {self.order} from {self.drone}",
            Step.SWAP: f"swap the pack of {self.drone}",
            Step.PLUG_IN: f"plug in {self.drone}",
            Step.UNPLUG: f"unplug {self.drone}",
        }[self.step]


@dataclass(frozen=True)
class Confirmed:
    """What a scan or a key was taken to mean."""

    order: str
    drone: str
    slot: int | None  # None if it came off
    to_load: list[str]  # what that drone still lacks


@dataclass(frozen=True)
class DropPoint:
    name: str
    lat: float
    lon: float
    method: Method = Method.PLACE
    hours: str = ""  # like "Mon-Fri 08:00-18:00, Sat 08:00-12:00"; empty for always
    note: str = ""


@dataclass(frozen=True)
class ConfirmedPoint:
    point: DropPoint
    operator: str
    time_s: float


@dataclass(frozen=True)
class Note:
    time_s: float
    operator: str
    text: str


@dataclass(frozen=True)
class DutyView:
    """As much of the shift as every screen shows."""

    manual: bool = False  # people confirm each step
    operator: str = ""  # who holds control; empty while no shift is open
    opened_s: float | None = None
    offered: str = ""  # to whom control is being handed
    crew: list[str] = field(default_factory=list)  # who else may confirm tasks
    no_go: str = ""  # the first reason why nothing can launch
    tasks: int = 0  # open or late
    late: int = 0

    def allows(self, name: str, or_crew: bool = False) -> bool:
        """While no shift is open, anybody may prepare one."""
        allowed = [self.operator, *(self.crew if or_crew else ())]
        return not self.operator or any(same_name(name, each) for each in allowed)


@dataclass(frozen=True)
class WeatherHour:
    """The worst over the sites, at cruising height. None where the source does not say."""

    from_s: float
    wind_ms: float
    gust_ms: float | None
    rain_mm_h: float | None
    temperature_c: float | None
    bars: str  # why some aircraft could not launch
    bars_all: bool


@dataclass(frozen=True)
class Parcel:
    """Where one is."""

    order: str
    state: str
    where: str
    replacement: str = ""


@dataclass(frozen=True)
class PermitView:
    zone: str
    until_s: float


@dataclass(frozen=True)
class Board:
    """The shift screen. Each source's age is in the snapshot."""

    go: bool
    no_go: list[str]
    cautions: list[str]
    weather: list[WeatherHour]
    out: list[Parcel]  # aboard or in doubt: each keeps the shift from closing
    grounded: dict[str, str]  # the defect of each drone
    permits: list[PermitView]  # that end within a week, soonest first
    notes: list[Note]  # newest first


@dataclass(frozen=True)
class Reconciliation:
    opened_s: float
    closed_s: float
    operator: str
    parcels: list[Parcel]


def same_name(one: str, other: str) -> bool:
    return one.casefold().split() == other.casefold().split()
