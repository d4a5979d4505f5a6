"""Shapefiles and GeoPackages, read by GDAL.

GDAL is given a private copy under a fixed name. So it reads exactly the bytes that the cache was
keyed on, whatever the file was called, and finds no other file beside them.
"""

import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path

import pyogrio
import shapely

from maps import shapes
from maps.errors import MapError
from maps.zone_features import MOST_FEATURES, Feature, Layer, check_count

_GDAL_ERRORS = (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, UnicodeError)


def read_shapefile(parts: Mapping[str, bytes], source: str) -> list[Layer]:
    """`parts` holds the content of the .shp file and its companions, by suffix."""
    if missing := [suffix for suffix in (".shx", ".prj") if suffix not in parts]:
        raise MapError(
            f"{source}: the shapefile has no {' or '.join(missing)} file beside it; "
            "keep all its files together, or use a zip of them"
        )
    # Both headers give their file's length, in 16-bit words.
    for suffix in (".shp", ".shx"):
        if len(parts[suffix]) < max(100, 2 * int.from_bytes(parts[suffix][24:28], "big")):
            raise MapError(f"{source}: the {suffix} file is cut short; download it again")
    return _read(parts, ".shp", source, "shapefile")


def read_geopackage(parts: Mapping[str, bytes], source: str) -> list[Layer]:
    """`parts` holds the .gpkg file and, if an editor has left one, its .gpkg-wal."""
    return _read(parts, ".gpkg", source, "GeoPackage")


def _read(parts: Mapping[str, bytes], suffix: str, source: str, name: str) -> list[Layer]:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        # GDAL warns of open rings and their direction, which are mended later.
        warnings.filterwarnings("ignore", module="pyogrio")
        for ending, content in parts.items():
            Path(folder, f"zones{ending}").write_bytes(content)
        path = Path(folder, f"zones{suffix}")
        try:
            tables = pyogrio.list_layers(path)
            return [_layer(path, table, kind, source, name) for table, kind in tables]
        except (*_GDAL_ERRORS, shapely.errors.ShapelyError) as error:
            raise MapError(
                f"{source}: the {name} is damaged, cut short or not in the encoding it states; "
                "download or export it again"
            ) from error


def _layer(path: Path, table: str, kind: str | None, source: str, name: str) -> Layer:
    if kind is None:
        return Layer(source, name, [], notes=[f"table {table} has no shapes, and is not read"])
    where = source if name == "shapefile" else f"{source}, layer {table}"
    info = pyogrio.read_info(path, layer=table)
    check_count(where, info["features"])
    try:
        if not info["crs"]:
            raise ValueError("it states no coordinate system")
        crs = None if info["crs"] == "EPSG:4326" else shapes.Crs(info["crs"])
    except ValueError as error:
        raise MapError(f"{where}: {error}; export it in EPSG:4326") from error
    meta, _, wkb, columns = pyogrio.raw.read(
        path, layer=table, force_2d=True, datetime_as_string=True, max_features=MOST_FEATURES + 1
    )
    features = []
    for row, shape in enumerate(shapely.from_wkb(wkb, on_invalid="fix")):
        cells = zip(meta["fields"], (column.item(row) for column in columns), strict=True)
        fields = {key: value for key, value in cells if value == value}  # NaN is an empty cell
        geometry = None if shape is None else shape.__geo_interface__
        features.append(Feature(f"feature {row + 1}", geometry, fields))
    return Layer(where, name, features, crs)
