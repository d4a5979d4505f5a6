"""Volumes of restricted airspace, whatever format they were published in."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from maps.arrays import Floats
from maps.schedule import ALWAYS, Period, outside


class Reference(str, Enum):
    AGL = "AGL"
    AMSL = "AMSL"


@dataclass(frozen=True)
class Limit:
    """A height above the ground or above sea level."""

    height_m: float
    reference: Reference = Reference.AGL

    def amsl_m(self, ground_m: ArrayLike) -> Floats:
        """The limit above sea level, over ground of the given heights."""
        if self.reference is Reference.AGL:
            return np.asarray(ground_m, np.float64) + self.height_m
        return np.full(np.shape(ground_m), self.height_m, float)

    def agl_m(self, ground_m: float | None) -> float:
        """The limit above the ground. NaN if that takes a ground height and there is none."""
        if self.reference is Reference.AGL:
            return self.height_m
        return math.nan if ground_m is None else self.height_m - ground_m

    def raised(self, by_m: float) -> "Limit":
        return Limit(self.height_m + by_m, self.reference)

    def __str__(self) -> str:
        if self.height_m == math.inf:
            return "unlimited"
        return "ground" if self == GROUND else f"{self.height_m:.0f} m {self.reference.value}"


GROUND = Limit(0.0)
UNLIMITED = Limit(math.inf)


@dataclass(frozen=True)
class Zone:
    """One volume. A published zone with several layers is several of these, with one id."""

    id: str
    name: str
    shape: BaseGeometry
    """A valid area: in longitude and latitude from a reader, on the plane in a `World`."""
    floor: Limit = GROUND
    ceiling: Limit = UNLIMITED
    periods: tuple[Period, ...] = ALWAYS
    remarks: tuple[str, ...] = ()
    """What the reader had to repair or assume, for the operator to see."""

    def active(self, start_s: float, end_s: float) -> bool:
        """Whether the zone restricts flight at any moment of the span."""
        return any(period.overlaps(start_s, end_s) for period in self.periods)


@dataclass(frozen=True)
class ZoneFile:
    """Everything in one file of zones, in longitude and latitude."""

    format: str
    count: int
    """How many zones were published. One with several layers counts once."""
    zones: tuple[Zone, ...]
    notes: tuple[str, ...] = ()
    """What the file holds that is not a zone, for the operator to see."""

    def closing(
        self, lat: float, lon: float, agl_m: float, time_s: float, ground_m: float | None = None
    ) -> list[Zone]:
        """The volumes that close a point, with no margin.

        Without `ground_m`, a limit above sea level cannot be judged, and so clears nothing.
        """
        return [
            zone
            for zone in self.zones
            if zone.active(time_s, time_s)
            and not agl_m < zone.floor.agl_m(ground_m)
            and not agl_m > zone.ceiling.agl_m(ground_m)
            and shapely.intersects_xy(zone.shape, lon, lat)
        ]


@dataclass(frozen=True)
class Permit:
    """Leave to fly in a zone, in all its layers, for a time."""

    zone_id: str
    start_s: float
    end_s: float


def permitted(zones: Iterable[Zone], permits: Iterable[Permit]) -> list[Zone]:
    """The zones, each inactive while a permit for it holds."""
    result = list(zones)
    for permit in permits:
        for i, zone in enumerate(result):
            if zone.id == permit.zone_id:
                periods = outside(zone.periods, permit.start_s, permit.end_s)
                result[i] = replace(zone, periods=periods)
    return result


class Zones:
    """Zones in the order they were published, with a spatial index."""

    def __init__(self, zones: Iterable[Zone] = ()) -> None:
        self._zones = tuple(zones)
        self._index = shapely.STRtree([zone.shape for zone in self._zones])

    def __iter__(self) -> Iterator[Zone]:
        return iter(self._zones)

    def __len__(self) -> int:
        return len(self._zones)

    def near(self, geometry: BaseGeometry, distance_m: float) -> list[Zone]:
        """The zones within `distance_m` of `geometry` on the map, at any height and time."""
        found = self._index.query(geometry, "dwithin", distance_m)
        return [self._zones[i] for i in sorted(found)]
