"""The station's own flights, from a store that is opened only for reading.

A store holds each flight's planned track and the charge before and after. So a fit to it
prices plans directly, timing errors included, in the whole percents of the aircraft's gauge.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyproj import Geod

from fleet.errors import InputError
from maps.arrays import Floats

MAGIC = b"SQLite format 3\0"
COLUMN_M = 0.1  # a segment that goes no further than this is straight up or down

# A diversion has no origin, and starts part of the way through a gauge's percent.
_WHOLE_FLIGHTS = """
    SELECT id, drone, aboard, track, battery_start_wh - battery_end_wh FROM flights
    WHERE outcome = 'landed' AND origin IS NOT NULL AND battery_end_wh < battery_start_wh
"""


class StoredFlight(NamedTuple):
    number: int
    time_s: Floats  # by track point
    altitude_m: Floats
    run_m: Floats  # by segment
    payload_kg: Floats
    used_wh: float  # of the nominal battery


def read_store(path: Path, drones: Collection[str], real: bool = False) -> Iterator[StoredFlight]:
    """For `real` aircraft a simulation's store is refused, as a simulator may take less power."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as store:
            if real and _is_simulated(store):
                remedy = "calibrate real aircraft from their own logs or store"
                raise InputError(f"{path}: holds simulated flights; {remedy}")
            weights_kg = dict(store.execute("SELECT id, weight_kg FROM orders"))
            for number, drone, aboard, track, used_wh in store.execute(_WHOLE_FLIGHTS):
                if drone in drones:
                    parcels_kg = [weights_kg[order] for order in json.loads(aboard)]
                    yield _flight(number, np.array(json.loads(track)), parcels_kg, used_wh)
    except (sqlite3.Error, KeyError, ValueError) as error:
        raise InputError(f"{path}: not a station's store ({error}); check the path") from None


def _is_simulated(store: sqlite3.Connection) -> bool:
    """Roost 0.1 kept no charts, and flew only simulated aircraft."""
    if not store.execute("SELECT 1 FROM sqlite_master WHERE name = 'charts'").fetchone():
        return True
    return not store.execute("SELECT 1 FROM charts WHERE NOT simulated").fetchone()


def _flight(number: int, track: Floats, parcels_kg: list[float], used_wh: float) -> StoredFlight:
    time_s, lat, lon, altitude_m = track[np.diff(track[:, 0], prepend=-np.inf) > 0].T
    run_m = np.array(Geod(ellps="WGS84").line_lengths(lon, lat))
    vertical = np.sign(np.diff(altitude_m)) * (run_m <= COLUMN_M)
    # A parcel leaves wherever a descent to the ground turns into a climb.
    dropped = np.cumsum(np.diff(vertical, prepend=0) == 2)
    payload_kg = np.array([sum(parcels_kg[count:]) for count in dropped], float)
    return StoredFlight(number, time_s, altitude_m, run_m, payload_kg, used_wh)
