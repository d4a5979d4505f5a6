"""What stays the same all day: aircraft, sites, drones and the rules they fly by."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple
from zoneinfo import ZoneInfo

if TYPE_CHECKING:
    from maps.world import World


@dataclass(frozen=True)
class Calibration:
    """An aircraft's power as `roost calibrate` fitted it. No number is negative.

    Watts are for hovering with no payload at sea level, and `planner.energy` scales them.
    """

    fixed_w: float  # electronics, which no load changes
    profile_w: float  # turning the blades
    induced_w: float  # pushing air down, which takes less in forward flight
    drag_m2: float  # drag area, over the efficiency of the drive
    climb_cost: float  # joules drawn for each joule of height gained
    margin: float  # covers the error on flights that the fit had not seen
    fastest_ms: float  # from here on, what the logs held
    lightest_kg: float
    heaviest_kg: float


@dataclass(frozen=True)
class Aircraft:
    """A type of multicopter. `mass_kg` includes the battery; `hover_w` is with no payload."""

    name: str
    mass_kg: float
    payload_kg: float
    battery_wh: float
    hover_w: float
    rotors: int
    rotor_diameter_m: float
    airspeed_ms: float
    climb_ms: float
    descent_ms: float
    wind_limit_ms: float
    parcels: int = 1
    gust_limit_ms: float | None = None  # read it through `strongest_gust_ms`
    rain_limit_mm_h: float = 0.1  # a trace: few multicopters are sealed
    coldest_c: float = -10.0
    battery_health: float = 1.0  # the share of `battery_wh` that the packs still hold
    taper_from: float = 0.8  # above this share of the battery, it charges at half power
    calibration: Calibration | None = None

    @property
    def strongest_gust_ms(self) -> float:
        """With no limit of their own, gusts are held to the limit for wind."""
        return self.wind_limit_ms if self.gust_limit_ms is None else self.gust_limit_ms


class SiteKind(str, Enum):
    HUB = "hub"  # loads and charges
    CHARGER = "charger"
    ALTERNATE = "alternate"  # landing only


class Pad(NamedTuple):
    site: str
    number: int

    def __str__(self) -> str:
        return f"{self.site} pad {self.number}"


@dataclass(frozen=True)
class Site:
    """A place to land. `pads` are in the world's projection, and `charger_w` is per pad."""

    id: str
    kind: SiteKind
    pads: tuple[tuple[float, float], ...]
    charger_w: float = 0.0
    swap_s: float | None = None  # how long a crew takes to fit a full pack, where there is one
    loading_s: float = 0.0  # for each parcel
    closed: frozenset[int] = frozenset()  # the pads that may not be used just now

    @property
    def replenishes(self) -> bool:
        return self.charger_w > 0 or self.swap_s is not None


@dataclass(frozen=True)
class Drone:
    """One aircraft. Its home pad is kept for it while it is away."""

    id: str
    aircraft: Aircraft
    sysid: int
    home: Pad
    moved_from: Pad | None = None  # its own pad, while another is its home

    @property
    def own_pad(self) -> Pad:
        """The one that the site file gives it."""
        return self.moved_from or self.home

    def based_on(self, pad: Pad) -> Drone:
        return replace(self, home=pad, moved_from=None if pad == self.own_pad else self.own_pad)


@dataclass(frozen=True)
class Rules:
    """The safety margins, and the prices and allowances that shape a plan."""

    zone_margin_m: float = 50.0
    zone_vertical_margin_m: float = 10.0
    clearance_m: float = 30.0
    ceiling_m: float = 120.0
    separation_m: float = 30.0
    vertical_separation_m: float = 10.0
    reserve: float = 0.25
    emergency_reserve: float = 0.10
    energy_margin: float = 0.03  # added to every prediction of energy
    turnaround_s: float = 60.0  # least time on the ground between flights
    most_airborne: int | None = None
    hours: tuple[tuple[int, int], ...] | None = None  # for take-offs, as `planner.hours` reads them
    change_wh: float = 10.0  # what a replan must save to give an order to another drone
    wait_wh_per_min: float = 1.0  # energy worth spending to deliver one order a minute sooner
    slack_min: float = 40.0  # before an order is due: time to turn back, and send another drone


@dataclass(frozen=True)
class Operation:
    name: str
    timezone: ZoneInfo
    world: World
    sites: Mapping[str, Site]
    drones: Mapping[str, Drone]
    rules: Rules = Rules()
    key: str = "site"  # tells it from others of its name, and names the folders of what it learns

    def clock(self, time_s: float, form: str = "%H:%M") -> str:
        """A time as the site's own clocks show it."""
        return datetime.fromtimestamp(time_s, self.timezone).strftime(form)

    @property
    def pads(self) -> list[Pad]:
        return [Pad(site.id, n) for site in self.sites.values() for n in range(len(site.pads))]

    def pad_xy(self, pad: Pad) -> tuple[float, float]:
        return self.sites[pad.site].pads[pad.number]

    def is_open(self, pad: Pad) -> bool:
        return pad.number not in self.sites[pad.site].closed

    def pad_near(self, xy: Iterable[float], within_m: float) -> Pad | None:
        point = tuple(xy)
        gap_m, pad = min((math.dist(point, self.pad_xy(pad)), pad) for pad in self.pads)
        return pad if gap_m <= within_m else None
