"""Values from a cerebellar network (Tang et al. 2019): what it reads, and running its graph.

A place lights one hexagon in each of several overlapping tilings, coarse and fine. One that was
never visited still shares its coarser hexagons with places that were.
"""

import math
import zlib
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import h3
import numpy as np

from maps.arrays import Floats
from planner.dispatch.values import places_of
from planner.hours import DAY_S
from planner.model.backend import default_backend
from planner.model.graph import Array, Graph, Input, Span
from planner.search.problem import Records

RESOLUTIONS = (6, 7, 8)  # about 7, 3 and 1 km across
LAYERS = 3  # of each resolution, shifted against each other
TILINGS = len(RESOLUTIONS) * LAYERS
MEMORY = 4096  # rows of embedding, into which the hexagons are hashed
HARMONICS = 6  # of the day
WIND_MS = 10.0  # reads as 1
CONTEXT = 3 + 7  # the last features: wind and weekday
FEATURES = 2 * HARMONICS + 1 + CONTEXT
KM_PER_DEG = 111.2

GRAPH = Graph(
    Path("value.onnx"),  # none is shipped, as values hold only for the site that learned them
    {
        # Trials draw rows below the number of states, and the most of those is all the memory.
        "tiles": Input(np.int64, ("states", TILINGS), indexes="states"),
        "features": Input(np.float32, ("states", FEATURES)),
    },
    ("worth",),
    {"states": Span(1, 1024, MEMORY)},
)
_RUNNING = Lock()  # an engine has one set of buffers, and both plans and the API ask


@dataclass(frozen=True)
class Cerebellum:
    graph: Graph

    def __call__(self, states: Records) -> Floats:
        run, most = default_backend().load(self.graph), self.graph.axes["states"].most
        batches = (states[first : first + most] for first in range(0, len(states), most))
        with _RUNNING:
            return np.concatenate([run(encoded(batch))[0] for batch in batches]).astype(float)


def encoded(states: Records) -> dict[str, Array]:
    places, which = places_of(states)
    angles = np.outer(states["clock_s"], np.arange(1, HARMONICS + 1)) * (2 * math.pi / DAY_S)
    wind = states["wind_ms"] / WIND_MS
    columns = [np.sin(angles), np.cos(angles), 2 * states["charge"] - 1]
    columns += [wind, np.hypot(*wind.T), np.eye(7)[states["weekday"]]]
    tiles = np.array([_tiles(*place) for place in places], np.int64)[which]
    return {"tiles": tiles, "features": np.column_stack(columns).astype(np.float32)}


def _tiles(lat: float, lon: float) -> list[int]:
    rows = []
    for resolution in RESOLUTIONS:
        shift_deg = h3.average_hexagon_edge_length(resolution, "km") / KM_PER_DEG / 2
        for layer in range(LAYERS):
            bearing = 2 * math.pi * layer / LAYERS
            north_deg, east_deg = shift_deg * math.cos(bearing), shift_deg * math.sin(bearing)
            east_deg /= math.cos(math.radians(lat))
            cell = h3.latlng_to_cell(lat + north_deg, lon + east_deg, resolution)
            rows.append(zlib.crc32(f"{layer}{cell}".encode()) % MEMORY)
    return rows
