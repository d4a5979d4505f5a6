"""Everything known about the area of operations, on one plane."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import ArrayLike

from maps.projection import Bounds, Projection
from maps.shapes import repaired
from maps.terrain import Terrain
from maps.terrain_files import read_terrain
from maps.wind import Wind
from maps.zones import Zone, Zones

# Zones just outside the bounds reach in with their margins, and aircraft can stray outside.
_SURROUNDINGS_M = 2000.0


@dataclass(frozen=True)
class World:
    projection: Projection
    terrain: Terrain
    zones: Zones
    wind: Wind
    bounds: Bounds = (-100_000.0, -100_000.0, 100_000.0, 100_000.0)
    """The area of operations on the plane. Paths stay inside it."""


def load_world(
    projection: Projection,
    bounds: Bounds,
    zones: Sequence[Zone],
    terrain_files: Sequence[Path] | None,
    wind: Wind,
    pads_xy: ArrayLike = (0, 0),
) -> World:
    """What lies in and around `bounds`. Zones come in degrees; no terrain is flat, at sea level."""
    west, south, east, north = bounds
    pad = _SURROUNDINGS_M
    known = (west - pad, south - pad, east + pad, north + pad)
    nearby = Zones(_on_plane(zones, projection, known))
    if terrain_files is None:
        return World(projection, Terrain.flat(), nearby, wind, bounds)
    terrain = read_terrain(terrain_files, projection, known, pads_xy)
    return World(projection, terrain, nearby, wind, bounds)


def _on_plane(zones: Sequence[Zone], projection: Projection, bounds: Bounds) -> Iterator[Zone]:
    """Clip before projecting: a zone the size of a continent would turn inside out."""
    west, south, east, north = projection.window_deg(bounds)
    outlines = np.array([zone.shape for zone in zones], object)
    for turn in (0, -360, 360):  # the window may lie across the date line
        window = shapely.box(west + turn, south, east + turn, north)
        for i in np.flatnonzero(shapely.intersects(window, outlines)).tolist():
            shape = projection.to_plane(window.intersection(outlines[i]))
            if shape.area > 0:  # not one that only touches the window
                yield replace(zones[i], shape=shape if shape.is_valid else repaired(shape))
