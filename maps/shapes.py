"""Areas as zone files describe them, in longitude and latitude.

Every area made here is valid, and covers at least what its source drew.
"""

import math

import numpy as np
import pyproj
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from maps.arrays import Floats

_WGS84 = pyproj.Geod(ellps="WGS84")
_CIRCLE_EXCESS_M = 0.25
_HAIRLINE_DEG = 1e-7  # about 1 cm


def positions(coordinates: ArrayLike) -> Floats:
    """A list of positions as an (n, 2) array, without heights. Raises `ValueError` if unusable."""
    points = np.array(coordinates, float)
    if points.ndim != 2 or points.shape[1] < 2:
        raise ValueError("coordinates are not a list of [longitude, latitude]")
    if not (np.abs(points[:, :2]) <= (180, 90)).all():
        raise ValueError("coordinates are not longitude and latitude in degrees")
    return points[:, :2]


def polygon(rings: list[ArrayLike]) -> shapely.Polygon:
    """An outline and its holes, as drawn. Short rings are padded, for `repaired` to deal with."""
    closed = [
        np.vstack([ring, ring[[0] * max(0, 4 - len(ring))]]) for ring in map(positions, rings)
    ]
    if not closed:
        raise ValueError("the polygon has no outline")
    return shapely.Polygon(closed[0], closed[1:])


def circle(centre: list[float], radius_m: float) -> shapely.Polygon:
    """A polygon that just encloses the circle."""
    if not 0 < radius_m < 5e6:
        raise ValueError(f"a circle cannot have a radius of {radius_m} m")
    lon, lat = positions([centre])[0]
    reach_m = radius_m + _CIRCLE_EXCESS_M
    sides = max(8, math.ceil(math.pi / math.acos(radius_m / reach_m)))
    bearings = np.linspace(0, 360, sides, endpoint=False)
    lons, lats, _ = _WGS84.fwd([lon] * sides, [lat] * sides, bearings, [reach_m] * sides)
    east_deg = (np.array(lons) - lon + 180) % 360 - 180  # no jump at the date line
    return shapely.Polygon(np.column_stack([lon + east_deg, lats]))


def repaired(shape: BaseGeometry) -> BaseGeometry:
    """A valid area that covers every reading of an invalid one.

    The two methods disagree where an outline overlaps itself, so both are kept. Parts that
    collapse to a line or a point keep a hairline of width, and with it their margin.
    """
    readings = [shapely.make_valid(shape), shapely.make_valid(shape, method="structure")]
    return shapely.union_all(shapely.buffer(readings, _HAIRLINE_DEG, quad_segs=1))
