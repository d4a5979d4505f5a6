"""Wrenford, the demo's town.

Its site file, zones and orders ship in this package. Its terrain is a 2.9 MB tile, so that is
computed instead, and the whole site is laid out in the user's cache folder.
"""

import math
import os
from datetime import datetime
from importlib import resources
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from platformdirs import user_cache_path

START = datetime(2027, 6, 1, 9, 0, tzinfo=ZoneInfo("Atlantic/Azores"))
"""When the first orders are ready."""

_BUNDLED = ("roost.toml", "zones.json", "orders.csv")
_TILE, _SOUTH_DEG, _WEST_DEG, _POSTS = "N45W031.hgt", 45, -31, 1201
_KM_PER_DEG = 111.1
_PLAIN_M = 40.0


class _Hill(NamedTuple):
    lat: float
    lon: float
    height_m: float
    radius_km: float  # the standard deviation of a bell


_HILLS = (
    _Hill(45.497, -30.531, 250, 1.4),
    _Hill(45.513, -30.556, 90, 1.8),
    _Hill(45.468, -30.403, 170, 2.0),
    _Hill(45.545, -30.390, 130, 3.0),
    _Hill(45.414, -30.614, 80, 2.2),
)


def site_path() -> Path:
    """The town's site file, with every file that it names in place and up to date."""
    folder = user_cache_path("roost") / "demo"
    folder.mkdir(parents=True, exist_ok=True)
    for name in _BUNDLED:
        _refresh(folder / name, resources.files("app.demo").joinpath(name).read_bytes())
    _refresh(folder / _TILE, _tile())
    return folder / "roost.toml"


def _tile() -> bytes:
    lat = np.linspace(_SOUTH_DEG + 1, _SOUTH_DEG, _POSTS)
    lon = np.linspace(_WEST_DEG, _WEST_DEG + 1, _POSTS)
    ground_m = np.full((_POSTS, _POSTS), _PLAIN_M)
    for hill in _HILLS:
        north_km = (lat - hill.lat) * _KM_PER_DEG
        east_km = (lon - hill.lon) * _KM_PER_DEG * math.cos(math.radians(hill.lat))
        bells = (np.exp(-0.5 * (km / hill.radius_km) ** 2) for km in (north_km, east_km))
        ground_m += hill.height_m * np.outer(*bells)
    return ground_m.round().astype(">i2").tobytes()


def _refresh(path: Path, content: bytes) -> None:
    if path.is_file() and path.read_bytes() == content:
        return
    # Another demo may be reading the file, so replace it in one step.
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(path)
