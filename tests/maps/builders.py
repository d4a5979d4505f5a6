"""Small worlds and zone files, made to order."""

import json

import numpy as np
import shapely

from maps.airspace import Airspace, Envelope
from maps.projection import Projection
from maps.terrain import Terrain
from maps.wind import ConstantWind
from maps.world import World
from maps.zones import GROUND, UNLIMITED, Zone, Zones

BOUNDS = (-3000.0, -3000.0, 3000.0, 3000.0)
SQUARE_DEG = [[8.5, 47.5], [8.51, 47.5], [8.51, 47.51], [8.5, 47.51], [8.5, 47.5]]


def box_zone(west, south, east, north, floor=GROUND, ceiling=UNLIMITED, id="Z", **more):
    return Zone(id, id, shapely.box(west, south, east, north), floor, ceiling, **more)


def random_shape(rng, within_m=2500, largest_m=700):
    """A star, so that it has inlets as well as corners."""
    angles = np.linspace(0, 2 * np.pi, 7, endpoint=False) + rng.uniform(0, 0.8, 7)
    spokes = rng.uniform(80, largest_m, (7, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    return shapely.Polygon(rng.uniform(-within_m, within_m, 2) + spokes)


def terrain_of(height_m, coverage=None):
    """A 100 m grid, a little wider than `BOUNDS`, with heights given by a function of x and y."""
    x, y = np.meshgrid(*[np.arange(-3200.0, 3201, 100)] * 2)
    return Terrain.from_raster(
        height_m(x, y),
        lambda xy: (xy[..., ::-1] + 3200) / 100,
        BOUNDS,
        coverage or shapely.box(-3200, -3200, 3200, 3200),
    )


def airspace_of(*zones, terrain=None, envelope=None, span_s=(0, 3600)):
    terrain = terrain or Terrain.flat()
    world = World(Projection(47.5, 8.5), terrain, Zones(zones), ConstantWind(0, 0), BOUNDS)
    return Airspace(world, envelope or Envelope(), *span_s)


def layer(lower=0, upper=120, **changes):
    limits = {"lower": lower, "lowerReference": "AGL", "upper": upper, "upperReference": "AGL"}
    return {**limits, "uom": "m", **changes}


def feature(geometry=None, **properties):
    """An ED-318 feature: by default a square of 0.01 degrees, from the ground to 120 m."""
    square = {"type": "Polygon", "coordinates": [SQUARE_DEG], "layer": layer()}
    return {
        "type": "Feature",
        "geometry": {**square, **(geometry or {})},
        "properties": {"identifier": "Z1", "type": "PROHIBITED", **properties},
    }


def ed318(*features):
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()
