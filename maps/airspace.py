"""Where an aircraft may fly during a span of time, and its path between two points.

Every straight segment of every path keeps the envelope along its whole length, against every
zone that is active at any moment of the span. Where no such path is found there is none: the
rules are never bent. The same pair always gets the same path, whatever else is asked with it.
"""

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from maps.arrays import Floats
from maps.corridor import index_squeezes
from maps.envelope import TRACKING_M, Envelope
from maps.paths import Paths
from maps.profile import with_heights
from maps.restrictions import Restriction, obstacles, restriction
from maps.roadmap import Roadmap
from maps.world import World

__all__ = ["Airspace", "Envelope", "Paths"]


class Airspace:
    def __init__(self, world: World, envelope: Envelope, start_s: float, end_s: float) -> None:
        self.world, self.envelope = world, envelope
        self.start_s, self.end_s = start_s, end_s
        self._area = shapely.box(*world.bounds)
        self._reach_m = envelope.zone_margin_m + TRACKING_M
        self._restrictions = [
            restriction(zone, envelope, world.terrain)
            for zone in world.zones.near(self._area, self._reach_m)
            if zone.active(start_s, end_s)
        ]
        self._index = shapely.STRtree([each.zone.shape for each in self._restrictions])
        self._squeezes = index_squeezes(self._restrictions, envelope)
        surveyed = world.terrain.coverage.buffer(-2 * TRACKING_M).simplify(TRACKING_M)
        closed = shapely.union_all(list(obstacles(self._restrictions, world.terrain)))
        self._roadmap = Roadmap(self._area.intersection(surveyed).difference(closed))

    def obstruction(self, xy: ArrayLike) -> list[str | None]:
        """For each point, why an aircraft cannot descend to the ground there; None if it can."""
        xy = np.asarray(xy, float).reshape(-1, 2)
        points = [shapely.Point(each) for each in xy]
        return list(map(self._obstruction, points, self.world.terrain.ground_m(xy)))

    def paths(self, origins: ArrayLike, destinations: ArrayLike) -> Paths:
        """Paths from cruise height over each origin to cruise height over its destination."""
        ends = np.stack([np.reshape(origins, (-1, 2)), np.reshape(destinations, (-1, 2))], axis=1)
        # As complex numbers, places sort from west to east. Every way is found eastbound.
        distinct, pairs = np.unique(ends.astype(float).view(complex), return_inverse=True)
        places, pairs = distinct.view(float).reshape(-1, 2), pairs.reshape(-1, 2)
        westbound = pairs[:, 0] > pairs[:, 1]
        gates = places.copy()
        for i in np.flatnonzero(self._roadmap.region(places) < 0):
            gates[i] = self._gate(places[i])
        ways = self._roadmap.ways(places, gates, np.sort(pairs))
        return with_heights(self.world.terrain.grid, self._squeezes, ways, westbound)

    def _obstruction(self, point: shapely.Point, ground_m: float) -> str | None:
        if not self._area.covers(point):
            return "outside the area of operations"
        if np.isnan(ground_m):
            return "no terrain data there"
        in_the_way = [
            each.zone
            for each in self._near(point, self._reach_m)
            if self._bars_descent(each, point, ground_m)
        ]
        if not in_the_way:
            return None
        nearest = min(in_the_way, key=lambda zone: zone.shape.distance(point))
        where = "inside" if nearest.shape.covers(point) else f"within {self._reach_m:.0f} m of"
        return f"{where} zone {nearest.id}"

    def _bars_descent(self, near: Restriction, point: shapely.Point, ground_m: float) -> bool:
        # A ceiling above sea level may lie below a hilltop, and then nothing is in the way.
        top_m = near.zone.ceiling.amsl_m(ground_m) + self.envelope.zone_vertical_margin_m
        return near.closed.covers(point) or bool(top_m > ground_m and near.over.area.covers(point))

    def _gate(self, place: Floats) -> Floats:
        """Where a place off open ground can join it in one legal step; NaN if it cannot.

        This is the way out for an aircraft that has strayed into its tracking allowance.
        """
        if self._is_legal(shapely.Point(place)):
            gate = self._roadmap.nearest_open(place)
            if np.isfinite(gate).all() and self._is_legal(shapely.LineString([place, gate])):
                return gate
        return np.full(2, np.nan)

    def _is_legal(self, track: BaseGeometry) -> bool:
        """By the hard rules on the map. Heights are for the corridor to judge."""
        return self._area.covers(track) and not any(
            each.closed.intersects(track) for each in self._near(track, self.envelope.zone_margin_m)
        )

    def _near(self, geometry: BaseGeometry, distance_m: float) -> list[Restriction]:
        found = self._index.query(geometry, "dwithin", distance_m)
        return [self._restrictions[i] for i in sorted(found)]
