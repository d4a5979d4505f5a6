"""Draw the world for clients and for the record."""

import math
from itertools import islice

import numpy as np
import shapely

from fleet.view import Chart, Point, SiteView, WindView, ZoneView
from maps.arrays import Floats
from maps.errors import MapError
from maps.terrain import Terrain
from maps.world import World
from maps.zones import Zone
from planner.flight import Flight
from planner.operation import Operation

CRUISE_AGL_M = 60.0
GROUND_CELLS = 200
OUTLINE_TOLERANCE_M = 5.0
PROFILE_STEP_S = 5.0
AHEAD_S = 24 * 3600.0  # zones are drawn if they are active within this time


def chart(operation: Operation, now_s: float, simulated: bool, revision: int) -> Chart:
    world = operation.world
    west, south, east, north = world.bounds
    axes = np.linspace(west, east, GROUND_CELLS), np.linspace(south, north, GROUND_CELLS)
    ground_m = world.terrain.ground_m(np.stack(np.meshgrid(*axes), axis=-1)).round(1)
    return Chart(
        operation.name,
        operation.timezone.key,
        simulated,
        world.bounds,
        [[None if math.isnan(cell) else cell for cell in row] for row in ground_m.tolist()],
        _outlines([zone for zone in world.zones if zone.active(now_s, now_s + AHEAD_S)]),
        [SiteView(site.id, site.kind.value, list(site.pads)) for site in operation.sites.values()],
        revision,
        (world.projection.lat, world.projection.lon),
    )


def _outlines(zones: list[Zone]) -> list[ZoneView]:
    shapes = shapely.simplify(np.array([z.shape for z in zones], object), OUTLINE_TOLERANCE_M)
    parts, zone_of = shapely.get_parts(shapes, return_index=True)
    rings, part_of = shapely.get_rings(parts, return_index=True)
    corners = iter(points(shapely.get_coordinates(rings)))
    views = [ZoneView(zone.id, zone.name, f"{zone.floor} to {zone.ceiling}", []) for zone in zones]
    for at, count in zip(zone_of[part_of], shapely.get_num_coordinates(rings), strict=True):
        views[at].rings.append(list(islice(corners, count)))
    return views


def wind_view(world: World, now_s: float) -> WindView | None:
    try:
        velocity_ms = world.wind.velocity_ms((0.0, 0.0), CRUISE_AGL_M, now_s)
    except MapError:
        return None
    east_ms, north_ms = velocity_ms.tolist()
    from_deg = round(math.degrees(math.atan2(-east_ms, -north_ms))) % 360
    return WindView(round(math.hypot(east_ms, north_ms), 1), from_deg)


def points(xy: Floats) -> list[Point]:
    return [(x, y) for x, y in xy.round(1).tolist()]


def profile_of(flight: Flight, terrain: Terrain) -> list[list[float]]:
    """Rows of time, east, north, height, ground and charge, close enough to show the hills."""
    track = flight.track
    elapsed_s = np.union1d(track.elapsed_s, np.arange(0, track.duration_s, PROFILE_STEP_S))
    places = track.at(elapsed_s)
    ground_m = np.nan_to_num(terrain.ground_m(places[:, :2]))
    left_wh = flight.battery_start_wh - np.interp(elapsed_s, track.elapsed_s, track.used_wh)
    columns = np.column_stack([flight.start_s + elapsed_s, places, ground_m]).round(1)
    charge = (left_wh / flight.drone.aircraft.battery_wh).round(3)
    rows: list[list[float]] = np.column_stack([columns, charge]).tolist()
    return rows
