"""Paths for an aircraft that finds itself, or every pad, in airspace that has been closed.

They cross only the zones that cannot be avoided, and keep every other rule.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from maps.airspace import Airspace, Paths
from maps.arrays import Floats
from maps.envelope import TRACKING_M
from maps.restrictions import restriction
from maps.zones import Zone, Zones

EXITS = 48  # tried round the edge, in case the nearest leads nowhere
BATCHES = (1, 8, 24)  # nearest first, as the first will nearly always do
DETOUR_M = 2000.0  # how far round the ends a way is sought, so that its map is quick to make


def way_out(airspace: Airspace, xy: Floats, pads_xy: Floats) -> Floats:
    """The path to the nearest open air that leads to a pad. Empty if none is needed or found."""
    if closed := _closed_over(airspace, xy[None]):
        edge = shapely.union_all(list(closed.values())).buffer(TRACKING_M).boundary
        nearest = edge.project(shapely.Point(xy), normalized=True)
        shares = np.append(nearest, np.arange(EXITS) / EXITS)
        exits = shapely.get_coordinates(edge.interpolate(shares, normalized=True))
        exits = exits[np.argsort(np.linalg.norm(exits - xy, axis=1), kind="stable")]
        for some in np.split(exits, BATCHES):
            apart_m = airspace.distances_m(np.vstack([pads_xy, some]))
            batch = some[np.isfinite(apart_m[len(pads_xy) :, : len(pads_xy)]).any(axis=1)]
            for path in _paths_without(airspace, list(closed), xy, batch) if len(batch) else ():
                if len(path):
                    return path
    return np.empty((0, 3))


def ways_through(airspace: Airspace, xy: Floats, pads_xy: Floats) -> Paths:
    """To each pad, through the zones that lie over either end. All empty if there are none."""
    if closed := _closed_over(airspace, np.vstack([xy, pads_xy])):
        return _paths_without(airspace, list(closed), xy, pads_xy)
    return Paths.none(len(pads_xy), columns=3)


def _closed_over(airspace: Airspace, places: Floats) -> dict[Zone, BaseGeometry]:
    """The zones that can be passed neither over nor under at some place, and what each closes."""
    world, envelope, points = airspace.world, airspace.envelope, shapely.MultiPoint(places)
    areas = {
        zone: restriction(zone, envelope, world.terrain).obstacle
        for zone in world.zones.near(points, envelope.zone_margin_m + 2 * TRACKING_M)
        if zone.active(airspace.start_s, airspace.end_s)
    }
    return {zone: area for zone, area in areas.items() if area.intersects(points)}


def _paths_without(airspace: Airspace, lifted: Sequence[Zone], xy: Floats, ends: Floats) -> Paths:
    around = shapely.MultiPoint(np.vstack([xy, ends])).envelope.buffer(DETOUR_M, quad_segs=1)
    area = shapely.box(*around.bounds).intersection(shapely.box(*airspace.world.bounds))
    if area.is_empty:
        return Paths.none(len(ends), columns=3)
    zones = Zones(zone for zone in airspace.world.zones.near(area, DETOUR_M) if zone not in lifted)
    world = replace(airspace.world, zones=zones, bounds=area.bounds)
    eased = Airspace(world, airspace.envelope, airspace.start_s, airspace.end_s)
    return eased.paths(np.broadcast_to(xy, ends.shape), ends)
