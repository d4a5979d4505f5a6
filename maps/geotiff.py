"""Heights in a GeoTIFF, in any CRS. Only the file itself is read, never a sidecar beside it.

GDAL reports every raster by the corners of its pixels, whether the file counts areas or points,
so a sample always lies half a pixel in.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyproj
import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from maps.arrays import Heights
from maps.errors import MapError
from maps.projection import Projection
from maps.tile import Tile, check_size

_UNITS_M = {
    **dict.fromkeys(["m", "metre", "metres", "meter", "meters"], 1.0),
    **dict.fromkeys(["ft", "foot", "feet"], 0.3048),
    **dict.fromkeys(["us survey foot", "us-ft", "ftus", "foot_us"], 1200 / 3937),
    "dm": 0.1,
    "cm": 0.01,
}


def open_geotiff(path: Path, projection: Projection) -> Tile:
    with _opened(path) as raster:
        crs = _crs(path, raster)
        plain_bytes = raster.dtypes[0] == "uint8" and not raster.units[0]
        if raster.count > 2 or plain_bytes:  # a second band is a mask or an error estimate
            raise MapError(f"{path}: this is a picture, not heights; use the elevation model")
        check_size(path, *raster.block_shapes[0])  # a block is unpacked whole
        unit_m = _unit_m(path, raster.units[0], crs)
        scale_m, offset_m = raster.scales[0] * unit_m, raster.offsets[0] * unit_m
        place, shape = raster.transform, raster.shape

    def read(rows: slice, columns: slice) -> Heights:
        with _opened(path) as raster, np.errstate(over="ignore"):
            raw = raster.read(1, window=Window.from_slices(rows, columns), masked=True)
            heights: Heights = raw.astype(np.float32).filled(np.nan)
            return heights * np.float32(scale_m) + np.float32(offset_m)

    steps = np.array([[place.b, place.e], [place.a, place.d]])
    origin = np.array([place.c, place.f]) + steps.sum(axis=0) / 2
    return Tile(path, projection, crs.to_2d(), origin, steps, shape, 0.5, read)


@contextmanager
def _opened(path: Path) -> Iterator[rasterio.DatasetReader]:
    alone = rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR", GTIFF_REPORT_COMPD_CS="YES")
    try:
        with alone, warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            with rasterio.open(path.resolve(), driver="GTiff") as raster:
                yield raster
    except RasterioError as error:
        raise MapError(f"{path}: this GeoTIFF is damaged or cut short; fetch it again") from error


def _crs(path: Path, raster: rasterio.DatasetReader) -> pyproj.CRS:
    crs = pyproj.CRS(raster.crs.to_wkt(version="WKT2_2019")) if raster.crs else None
    placed = not (raster.transform.is_identity or raster.transform.is_degenerate)
    if crs is None or not (placed and (crs.is_geographic or crs.is_projected)):
        raise MapError(
            f"{path}: the file does not say where on Earth it lies; "
            "save it as a GeoTIFF with its coordinate system inside"
        )
    if any(axis.name.lower() == "ellipsoidal height" for axis in crs.axis_info):
        raise MapError(
            f"{path}: its heights are above the ellipsoid; convert them to heights above sea level"
        )
    return crs


def _unit_m(path: Path, stated: str | None, crs: pyproj.CRS) -> float:
    remedy = "state the unit, as with gdal_edit -units m, or -units ft"
    if stated:
        if stated.lower() not in _UNITS_M:
            raise MapError(f"{path}: heights cannot be in {stated!r}; {remedy}")
        return _UNITS_M[stated.lower()]
    for axis in crs.axis_info:
        if axis.direction == "up":
            return axis.unit_conversion_factor
    if crs.is_projected and crs.axis_info[0].unit_conversion_factor != 1:
        across = crs.axis_info[0].unit_name
        raise MapError(f"{path}: its map unit is the {across}, and its heights have none; {remedy}")
    return 1.0
