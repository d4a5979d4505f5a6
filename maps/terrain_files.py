"""SRTM .hgt tiles: one degree square, big-endian int16, first row north, placed by their name.

Tiles are joined into one grid at the finest resolution among them. Voids take their heights
from the ground around them; ground that no tile covers stays unknown.
"""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from maps.arrays import Floats
from maps.errors import MapError
from maps.projection import Bounds, Projection
from maps.terrain import Terrain

Heights = NDArray[np.float32]

_NAME = re.compile(r"([NS])(\d\d)([EW])(\d\d\d)", re.IGNORECASE)
_CELLS_BY_FILE_SIZE = {2 * (cells + 1) ** 2: cells for cells in (1200, 3600)}
_VOID = -32768


class _Tile(NamedTuple):
    path: Path
    south: int
    west: int
    cells: int  # per degree

    @property
    def box(self) -> shapely.Polygon:
        return shapely.box(self.west, self.south, self.west + 1, self.south + 1)


def read_terrain(paths: Sequence[Path], projection: Projection, bounds: Bounds) -> Terrain:
    """The terrain within `bounds`."""
    window = shapely.box(*projection.window_deg(bounds))
    tiles = [_identify(path, projection) for path in paths]
    tiles = [tile for tile in tiles if tile.box.intersects(window)]
    if not tiles:
        raise MapError(
            f"{', '.join(map(str, paths)) or 'terrain'}: no tile covers the area round "
            f"{projection.lat:.4f}, {projection.lon:.4f}; add {_tile_name(projection)}"
        )
    cells = max(tile.cells for tile in tiles)
    north, west = max(tile.south for tile in tiles) + 1, min(tile.west for tile in tiles)
    south, east = min(tile.south for tile in tiles), max(tile.west for tile in tiles) + 1
    mosaic = np.full(((north - south) * cells + 1, (east - west) * cells + 1), np.nan, np.float32)
    for tile in sorted(tiles, key=lambda tile: tile.cells):  # the finer tile wins a shared edge
        row, column = (north - tile.south - 1) * cells, (tile.west - west) * cells
        mosaic[row : row + cells + 1, column : column + cells + 1] = _heights_m(tile, cells)

    def to_cell(xy: Floats) -> Floats:
        lat, lon = projection.to_lat_lon(xy)
        return np.stack([north - lat, projection.unwrap(lon) - west], axis=-1) * cells

    coverage = projection.to_plane(shapely.union_all([tile.box for tile in tiles]))
    return Terrain.from_raster(mosaic, to_cell, bounds, coverage)


def _tile_name(projection: Projection) -> str:
    south, west = math.floor(projection.lat), math.floor(projection.lon)
    return f"{'NS'[south < 0]}{abs(south):02}{'EW'[west < 0]}{abs(west):03}.hgt"


def _identify(path: Path, projection: Projection) -> _Tile:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise _unreadable(path, error) from error
    name = _NAME.match(path.name)
    if name is None or path.suffix.lower() != ".hgt":
        raise MapError(
            f"{path}: terrain must be an SRTM tile named after its south-west corner, "
            f"such as {_tile_name(projection)}"
        )
    if size not in _CELLS_BY_FILE_SIZE:
        raise MapError(
            f"{path}: {size:,} bytes is not a whole 1 or 3 arc-second tile; "
            "unzip it or download it again"
        )
    south = int(name[2]) * (1 if name[1] in "Nn" else -1)
    west = int(name[4]) * (1 if name[3] in "Ee" else -1)
    return _Tile(path, south, int(projection.unwrap(west)), _CELLS_BY_FILE_SIZE[size])


def _unreadable(path: Path, error: OSError) -> MapError:
    return MapError(f"{path}: cannot read this terrain tile ({error.strerror}); check the path")


def _heights_m(tile: _Tile, cells: int) -> Heights:
    try:
        raw = np.fromfile(tile.path, ">i2").reshape(tile.cells + 1, tile.cells + 1)
    except OSError as error:
        raise _unreadable(tile.path, error) from error
    voids = raw == _VOID
    if voids.all():
        raise MapError(f"{tile.path}: every height is void; use another source for this tile")
    heights_m = _fill_voids(np.where(voids, np.float32("nan"), raw))
    if cells == tile.cells:
        return heights_m
    factor = cells // tile.cells
    return _subdivide(_subdivide(heights_m, factor).T, factor).T


def _fill_voids(heights_m: Heights) -> Heights:
    """Close each void from its rim inwards, each cell taking the mean of its known neighbours."""
    padded = np.pad(heights_m, 1, constant_values=np.nan)
    flat, width = padded.ravel(), padded.shape[1]
    unknown = np.pad(np.isnan(heights_m), 1).ravel()
    steps = np.array([-width, -1, 1, width])
    rim = np.flatnonzero(unknown)
    while rim.size:
        rim = rim[~np.isnan(flat[rim[:, None] + steps]).all(axis=1)]
        neighbours = rim[:, None] + steps
        flat[rim], unknown[rim] = np.nanmean(flat[neighbours], axis=1), False
        rim = np.unique(neighbours[unknown[neighbours]])
    return padded[1:-1, 1:-1]


def _subdivide(heights_m: Heights, factor: int) -> Heights:
    """Interpolate new rows between the old, which leaves the bilinear surface as it was."""
    fractions = np.arange(factor, dtype=np.float32)[:, None] / factor
    between = heights_m[:-1, None] + fractions * np.diff(heights_m, axis=0)[:, None]
    return np.vstack([between.reshape(-1, heights_m.shape[1]), heights_m[-1:]])
