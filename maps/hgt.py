"""SRTM .hgt tiles: one degree square, big-endian int16, first row north, placed by their name."""

import math
import re
from pathlib import Path

import numpy as np

from maps.arrays import Heights
from maps.errors import MapError
from maps.projection import Projection
from maps.tile import WGS84, Tile

_NAME = re.compile(r"([NS])(\d\d)([EW])(\d\d\d).*\.hgt", re.IGNORECASE)
_SAMPLES_BY_FILE_SIZE = {2 * samples**2: samples for samples in (1201, 3601)}
_VOID = -32768


def open_hgt(path: Path, projection: Projection) -> Tile:
    name, size = _NAME.fullmatch(path.name), path.stat().st_size
    if name is None:
        raise MapError(
            f"{path}: terrain must be a GeoTIFF, or an unzipped SRTM tile named after its "
            f"south-west corner, such as {hgt_name(projection)}"
        )
    if size not in _SAMPLES_BY_FILE_SIZE:
        raise MapError(
            f"{path}: {size:,} bytes is not a whole 1 or 3 arc-second tile; "
            "unzip it or download it again"
        )
    samples = _SAMPLES_BY_FILE_SIZE[size]
    south = int(name[2]) * (1 if name[1] in "Nn" else -1)
    west = int(name[4]) * (1 if name[3] in "Ee" else -1)

    def read(rows: slice, columns: slice) -> Heights:
        raw = np.fromfile(path, ">i2").reshape(samples, samples)[rows, columns]
        return np.where(raw == _VOID, np.float32("nan"), raw)

    origin, steps = np.array([west, south + 1.0]), np.array([[0, -1], [1, 0]]) / (samples - 1)
    return Tile(path, projection, WGS84, origin, steps, (samples, samples), 0.0, read)


def hgt_name(projection: Projection) -> str:
    """Of the tile under the centre of the plane."""
    south, west = math.floor(projection.lat), math.floor(projection.lon)
    return f"{'NS'[south < 0]}{abs(south):02}{'EW'[west < 0]}{abs(west):03}.hgt"
