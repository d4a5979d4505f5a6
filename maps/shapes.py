"""Areas as zone files draw them, in longitude and latitude. Edges are straight in degrees.

A faulty drawing is given the reading that closes the most airspace.
Unusable coordinates raise `ValueError`.
"""

import math
from collections.abc import Sequence

import numpy as np
import pyproj
import shapely
from numpy.typing import ArrayLike
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from maps.arrays import Floats

WORLD = shapely.box(-180, -90, 180, 90)
_WGS84 = pyproj.Geod(ellps="WGS84")
_CIRCLE_ERROR_M = 0.25
_HAIRLINE_DEG = 1e-7  # about 1 cm
_WORLD_SIZED_DEG = 90  # of latitude: no real zone on the date line is as tall
_PROJECTED_EDGE_M = 500  # an edge this short is straight in any system, to a centimetre


class Crs:
    """A coordinate system other than plain longitude and latitude, with x to the east."""

    def __init__(self, definition: str) -> None:
        try:
            crs = pyproj.CRS(definition)
            # PROJ's last resort ignores the datum, which on older ones is worth hundreds of metres.
            modern = crs.ellipsoid is not None and crs.ellipsoid.semi_major_metre == _WGS84.a
            self._to_degrees = pyproj.Transformer.from_crs(
                crs, "EPSG:4326", always_xy=True, allow_ballpark=modern
            )
        except pyproj.exceptions.ProjError as error:
            raise ValueError("its coordinate system cannot be converted to WGS 84") from error
        unit_m = crs.axis_info[0].unit_conversion_factor
        self._longest_edge = _PROJECTED_EDGE_M / unit_m if crs.is_projected else None

    def to_degrees(self, points: Floats) -> Floats:
        """A run of points, with more between them where a straight edge becomes a curve."""
        if self._longest_edge and len(points) > 1 and np.isfinite(points).all():
            line = shapely.LineString(points)
            step = max(self._longest_edge, line.length / 10_000)
            if line.length > step:
                points = shapely.get_coordinates(line.segmentize(step))
        return np.column_stack(self._to_degrees.transform(*points.T))


def positions(coordinates: ArrayLike, crs: Crs | None = None) -> Floats:
    """A list of positions as an (n, 2) array of degrees, without heights."""
    try:
        points = np.array(coordinates, float)
    except ValueError:  # some positions have a height and some do not
        points = np.array([point[:2] for point in np.array(coordinates, object)], float)
    if points.ndim != 2 or points.shape[1] < 2 or not len(points):
        raise ValueError("coordinates are not a list of positions")
    points = crs.to_degrees(points[:, :2]) if crs else points[:, :2]
    if (np.abs(points) <= (360, 90)).all():
        return points
    if (np.abs(points) <= (90, 180)).all():
        raise ValueError("latitude and longitude are swapped")
    raise ValueError("coordinates are not longitude and latitude in degrees")


def unwrapped(points: Floats) -> Floats:
    """The points with each edge going the short way round, so past 180 degrees if need be."""
    return np.column_stack([np.unwrap(points[:, 0], period=360), points[:, 1]])


def polygon(rings: Sequence[Floats]) -> shapely.Polygon:
    """An outline and its holes. It may be invalid, and may run past the date line."""
    if not rings:
        raise ValueError("the polygon has no outline")
    outline, *holes = map(_closed, rings)
    jumps = (np.abs(np.diff(outline[:, 0])) > 180).any()
    if jumps and (across := _across_date_line(outline, holes)):
        return across
    return shapely.Polygon(outline, holes)


def _closed(ring: Floats) -> Floats:
    """Short rings are padded, for `repaired` to deal with."""
    missing = max(4 - len(ring), int((ring[0] != ring[-1]).any()))
    return np.vstack([ring, *[ring[0]] * missing]) if missing else ring


def _across_date_line(drawn: Floats, holes: list[Floats]) -> shapely.Polygon | None:
    """The polygon read the short way round, or `None` if it really does span the world."""
    outline = unwrapped(drawn)
    (west, south), (east, north) = outline.min(axis=0), outline.max(axis=0)
    if north - south > _WORLD_SIZED_DEG or west == east:
        return None
    if abs(outline[-1, 0] - outline[0, 0]) > 180:  # once round a pole
        if (np.abs(np.diff(drawn[:, 0])) == 360).any():
            return None
        pole = math.copysign(90, south + north)
        outline = np.vstack([outline, [outline[-1, 0], pole], [outline[0, 0], pole]])
    holes = [unwrapped(hole) for hole in holes]
    for hole in holes:
        hole[:, 0] -= 360 * np.floor((hole[0, 0] - west) / 360)
    return None if any(hole[0, 0] > east for hole in holes) else shapely.Polygon(outline, holes)


def circle(centre: Floats, radius_m: float, inscribed: bool = False) -> shapely.Polygon:
    """A polygon that just encloses the circle, or just fits inside it."""
    if not 0 < radius_m < 4e6:
        raise ValueError(f"a circle cannot have a radius of {radius_m} m")
    sides = max(8, math.ceil(math.pi / math.acos(radius_m / (radius_m + _CIRCLE_ERROR_M))))
    reach_m = radius_m if inscribed else radius_m + _CIRCLE_ERROR_M
    bearings = np.linspace(0, 360, sides, endpoint=False)
    lons, lats = (np.full(sides, degrees) for degrees in centre)
    lons, lats, _ = _WGS84.fwd(lons, lats, bearings, np.full(sides, reach_m))
    return polygon([np.column_stack([lons, lats])])


def repaired(shape: BaseGeometry) -> BaseGeometry:
    """A valid area that covers every reading of an invalid one, or of a line.

    Parts that collapse to a line or a point keep a hairline of width, and with it their margin.
    """
    return shapely.union_all(shapely.buffer(_readings(shape), _HAIRLINE_DEG, quad_segs=1))


def outside(shape: BaseGeometry) -> BaseGeometry:
    """The whole world, less what lies inside every reading of the shape."""
    inside = shapely.intersection_all(shapely.buffer(_readings(shape), 0))
    return WORLD.difference(folded(inside))


def _readings(shape: BaseGeometry) -> list[BaseGeometry]:
    """The two methods disagree where an outline overlaps itself."""
    return [shapely.make_valid(shape), shapely.make_valid(shape, method="structure")]


def folded(area: BaseGeometry) -> BaseGeometry:
    """A valid area cut at the date line, so that every longitude is from -180 to 180."""
    west, _, east, _ = area.bounds
    if area.is_empty or -180 <= west <= east <= 180:
        return area
    # A mask drawn wider than the world would otherwise be folded over its own holes.
    turns = [0] if west <= -180 and east >= 180 else [-360, 0, 360]
    parts = [WORLD.intersection(translate(area, turn).buffer(0)) for turn in turns]
    return shapely.union_all(shapely.buffer(parts, 0))
