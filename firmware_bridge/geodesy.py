"""A flat earth around one point: good to a few parts in a thousand over a copter's range."""

import math
from collections.abc import Sequence

_METRES_PER_DEGREE = 111_319.0


class LocalFrame:
    """Metres east and north of an origin."""

    def __init__(self, lat: float, lon: float) -> None:
        self._lat, self._lon = lat, lon
        self._east_m_per_degree = _METRES_PER_DEGREE * math.cos(math.radians(lat))

    def to_metres(self, lat: float, lon: float) -> tuple[float, float]:
        return (lon - self._lon) * self._east_m_per_degree, (lat - self._lat) * _METRES_PER_DEGREE

    def to_degrees(self, east_m: float, north_m: float) -> tuple[float, float]:
        lat = self._lat + north_m / _METRES_PER_DEGREE
        return lat, self._lon + east_m / self._east_m_per_degree


def distance_to_leg_m(
    point: Sequence[float], start: Sequence[float], end: Sequence[float]
) -> float:
    leg = [b - a for a, b in zip(start, end, strict=True)]
    along = sum((p - a) * d for p, a, d in zip(point, start, leg, strict=True))
    share = min(1.0, max(0.0, along / (sum(d * d for d in leg) or 1.0)))
    return math.dist(point, [a + share * d for a, d in zip(start, leg, strict=True)])
