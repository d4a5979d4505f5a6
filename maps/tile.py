"""One file of heights, whatever its format, and where its samples lie."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyproj
import shapely

from maps.arrays import Floats, Heights
from maps.errors import MapError
from maps.projection import Bounds, Projection

MAX_HEIGHTS = 100_000_000
"""The most that are held at once: 400 MB, or a square of 250 km at one arc-second."""

WGS84 = pyproj.CRS("OGC:CRS84")


@dataclass(frozen=True, eq=False)
class Tile:
    """Cells are fractional (row, column), whole at each sample, and go on past the file's edge."""

    path: Path
    projection: Projection
    crs: pyproj.CRS
    origin: Floats
    """Where cell (0, 0) is in `crs`, east first."""
    steps: Floats
    """The vector in `crs` from one row to the next, then from one column to the next."""
    shape: tuple[int, int]
    overhang: float
    """How far the outer samples hold good, in cells: 0.5 for pixels and 0 for points."""
    read: Callable[[slice, slice], Heights]
    """Metres above sea level in some rows and columns; NaN where the file says it has none."""

    def to_cell(self, xy: Floats) -> Floats:
        lat, lon = self.projection.to_lat_lon(xy)
        east, north = self._from_degrees.transform(lon, lat)
        if self.crs.is_geographic:
            east = east - 360 * np.round((east - self._meridian) / 360)
        return np.asarray((np.stack([east, north], -1) - self.origin) @ np.linalg.inv(self.steps))

    def to_xy(self, cells: Floats) -> Floats:
        east, north = np.moveaxis(self.origin + cells @ self.steps, -1, 0)
        lon, lat = self._from_degrees.transform(east, north, direction="INVERSE")
        return self.projection.to_xy(lat, lon)

    def window(self, bounds: Bounds) -> tuple[slice, slice] | None:
        """The rows and columns that the file has in and just round `bounds`, if any."""
        rim = self.to_cell(shapely.get_coordinates(shapely.box(*bounds).segmentize(1000)))
        if not np.isfinite(rim).all():  # the area is beyond the reach of this CRS
            return None
        first = np.maximum(np.floor(rim.min(axis=0)) - 1, 0).astype(int)
        last = np.minimum(np.ceil(rim.max(axis=0)) + 2, self.shape).astype(int)
        if (last - first < 2).any():
            return None
        return slice(first[0], last[0]), slice(first[1], last[1])

    @cached_property
    def spacing_m(self) -> Floats:
        """Between rows and between columns, at the centre of the plane."""
        centre = self.to_cell(np.zeros(2))
        return np.asarray(np.linalg.norm(self.to_xy(centre + np.eye(2) / 100), axis=1) * 100)

    @cached_property
    def _from_degrees(self) -> pyproj.Transformer:
        return pyproj.Transformer.from_crs(WGS84, self.crs, always_xy=True)

    @cached_property
    def _meridian(self) -> float:
        """The longitude of the plane's centre as this file would write it, such as 181 or -179."""
        middle = (self.origin + np.divide(self.shape, 2) @ self.steps)[0]
        return float(self.projection.lon + 360 * round((middle - self.projection.lon) / 360))


def check_size(path: Path, rows: int, columns: int) -> None:
    if int(rows) * int(columns) > MAX_HEIGHTS:
        raise MapError(
            f"{path}: it would take {rows:,} by {columns:,} heights at once, over the limit of "
            f"{MAX_HEIGHTS:,}; resample it to 10 m or coarser, as a tiled GeoTIFF"
        )
