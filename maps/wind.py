"""Wind, always as the vector along which the air moves."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from maps.arrays import Floats


class Wind(Protocol):
    @property
    def band_s(self) -> float:
        """How long the wind may be taken as steady."""

    def velocity_ms(self, xy: ArrayLike, agl_m: ArrayLike, time_s: ArrayLike) -> Floats:
        """East and north components, shaped (..., 2). The arguments broadcast."""


@dataclass(frozen=True)
class ConstantWind:
    """The same wind everywhere, at every height and time."""

    speed_ms: float
    from_deg: float

    @property
    def band_s(self) -> float:
        return math.inf

    def velocity_ms(self, xy: ArrayLike, agl_m: ArrayLike, time_s: ArrayLike) -> Floats:
        shape = np.broadcast_shapes(np.shape(xy)[:-1], np.shape(agl_m), np.shape(time_s))
        bearing = math.radians(self.from_deg)
        upwind = np.array([math.sin(bearing), math.cos(bearing)])
        return np.full((*shape, 2), -self.speed_ms * upwind)
