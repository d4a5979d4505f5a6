"""The local plane in which all planning is done: metres east and north of a centre."""

import numpy as np
import pyproj
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from maps.arrays import Floats

Bounds = tuple[float, float, float, float]
"""West, south, east, north."""

# GeoJSON edges are straight in degrees, so they curve on the plane. At this length, by 2 cm.
_LONGEST_EDGE_DEG = 0.01


class Projection:
    """Azimuthal equidistant on WGS84. Within 100 km of the centre, scale is true to 0.005%."""

    def __init__(self, lat: float, lon: float) -> None:
        self.lat, self.lon = float(lat), float(lon)
        self._proj = pyproj.Proj(proj="aeqd", lat_0=self.lat, lon_0=self.lon, ellps="WGS84")

    def to_xy(self, lat: ArrayLike, lon: ArrayLike) -> Floats:
        if isinstance(lat, float) and isinstance(lon, float):  # as each report of a position is
            return np.array(self._proj(lon, lat))
        lat, lon = np.broadcast_arrays(np.asarray(lat, float), np.asarray(lon, float))
        return np.stack(self._proj(lon, lat), axis=-1)

    def to_lat_lon(self, xy: ArrayLike) -> tuple[Floats, Floats]:
        xy = np.asarray(xy, float)
        lon, lat = self._proj(xy[..., 0], xy[..., 1], inverse=True)
        return np.asarray(lat), np.asarray(lon)

    def to_plane(self, shape: BaseGeometry) -> BaseGeometry:
        """Project a shape whose coordinates are longitude and latitude."""
        dense = shapely.segmentize(shape, _LONGEST_EDGE_DEG)
        return shapely.transform(dense, lambda points: self.to_xy(points[:, 1], points[:, 0]))

    def unwrap(self, lon: ArrayLike) -> Floats:
        """Longitudes within 180 degrees of the centre's, so that none jumps at the date line."""
        lon = np.asarray(lon, float)
        return np.asarray(lon - 360 * np.round((lon - self.lon) / 360))

    def window_deg(self, bounds: Bounds) -> Bounds:
        """The box of latitudes and unwrapped longitudes that holds `bounds`."""
        rim = shapely.get_coordinates(shapely.box(*bounds).segmentize(1000))
        lat, lon = self.to_lat_lon(rim)
        lon = self.unwrap(lon)
        if self.pole_within(bounds):
            lat, lon = np.append(lat, np.copysign(90, self.lat)), np.array([-180, 180])
        return float(lon.min()), float(lat.min()), float(lon.max()), float(lat.max())

    def pole_within(self, bounds: Bounds) -> bool:
        x, y = self.to_xy(np.copysign(90, self.lat), self.lon)
        return bool(shapely.intersects_xy(shapely.box(*bounds), x, y))
