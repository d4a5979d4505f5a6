"""Wind, always as the vector along which the air moves, and the weather that comes with it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from maps import atmosphere
from maps.arrays import Floats

Vectors = NDArray[np.complex128]
"""East as the real part, and north as the imaginary."""

KNOT_MS = 1852 / 3600


class Conditions(NamedTuple):
    """The weather near the ground. NaN where the source does not say."""

    gust_ms: Floats
    rain_mm_h: Floats  # snow counts as its water
    temperature_c: Floats
    pressure_hpa: Floats  # reduced to sea level, as an altimeter is set
    variable: Floats  # the share of the wind that may come from any direction

    def density_kg_m3(self, alt_amsl_m: ArrayLike) -> Floats:
        return atmosphere.density_kg_m3(alt_amsl_m, self.temperature_c, self.pressure_hpa)


class Wind(Protocol):
    """Arguments broadcast. A time that is not covered raises MapError: it is never calm air."""

    @property
    def span_s(self) -> tuple[float, float]:
        """The first and last times covered. There may be gaps between: see `covered_until_s`."""

    @property
    def times_s(self) -> Floats:
        """The wind is linear in time between these. Empty for a constant wind."""

    @property
    def spacing_m(self) -> float:
        """Between the two closest places that the wind is known at; infinite with only one."""

    @property
    def error_ms(self) -> float:
        """How much more headwind than this gives should be allowed for, on every leg."""

    @property
    def remarks(self) -> tuple[str, ...]:
        """What was assumed or left out in reading it."""

    def covered_until_s(self, time_s: float) -> float:
        """The end of the unbroken cover that includes a time."""

    def velocity_ms(self, xy: ArrayLike, agl_m: ArrayLike, time_s: ArrayLike) -> Floats:
        """East and north components, shaped (..., 2)."""

    def conditions(self, xy: ArrayLike, time_s: ArrayLike) -> Conditions: ...


def blowing(speed_ms: ArrayLike, from_deg: ArrayLike) -> Vectors:
    bearing = np.radians(from_deg)
    return np.asarray(-np.asarray(speed_ms) * (np.sin(bearing) + 1j * np.cos(bearing)))


@dataclass(frozen=True)
class ConstantWind:
    """The same weather everywhere, at every height and time, taken at the operator's word."""

    speed_ms: float
    from_deg: float
    temperature_c: float | None = None
    gust_ms: float | None = None

    span_s = (-math.inf, math.inf)
    times_s = np.empty(0)
    spacing_m = math.inf
    error_ms = 0.0
    remarks = ()

    def covered_until_s(self, time_s: float) -> float:
        return math.inf

    def velocity_ms(self, xy: ArrayLike, agl_m: ArrayLike, time_s: ArrayLike) -> Floats:
        shape = np.broadcast(np.asarray(xy)[..., 0], agl_m, time_s).shape
        return np.full((*shape, 2), self._air_ms)

    @cached_property
    def _air_ms(self) -> Floats:
        air_ms = blowing(self.speed_ms, self.from_deg)
        return np.array([air_ms.real, air_ms.imag])

    def conditions(self, xy: ArrayLike, time_s: ArrayLike) -> Conditions:
        shape = np.broadcast_shapes(np.shape(xy)[:-1], np.shape(time_s))
        stated = np.array([self.gust_ms, None, self.temperature_c, None, 0.0], float)
        return Conditions(*(np.full(shape, value) for value in stated))
