"""Where an aircraft may fly during a span of time, and its path between two points.

Every straight segment of every path keeps the envelope along its whole length, against every
zone that is active at any moment of the span. Where no such path is found there is none: the
rules are never bent. A pair gets the same path whatever else is asked with it, but for a dead
heat between two ways.
"""

import math
from collections.abc import Hashable
from weakref import WeakValueDictionary

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from maps.arrays import Floats, Ints
from maps.corridor import index_squeezes
from maps.detours import round_high_ground
from maps.envelope import TRACKING_M, Envelope
from maps.paths import Paths, batches
from maps.profile import in_lanes, with_heights
from maps.restrictions import Restriction, obstacles, restriction
from maps.roadmap import Roadmap
from maps.world import World
from maps.zones import Zone

__all__ = ["Airspace", "Envelope", "Paths"]

_INFLUENCE_M = 3 * TRACKING_M  # past a footprint, where its layer pinches against another

# A new forecast or a trial has the same zones, and need not find the ways between them again.
_in_use: WeakValueDictionary[Hashable, Roadmap] = WeakValueDictionary()


class Airspace:
    def __init__(self, world: World, envelope: Envelope, start_s: float, end_s: float) -> None:
        self.world, self.envelope = world, envelope
        self.start_s, self.end_s = start_s, end_s
        self._area = shapely.box(*world.bounds)
        self._reach_m = envelope.zone_margin_m + TRACKING_M
        nearby = world.zones.near(self._area, self._reach_m)
        self._zones = [zone for zone in nearby if zone.active(start_s, end_s)]
        self._restrictions = [restriction(zone, envelope, world.terrain) for zone in self._zones]
        self._index = shapely.STRtree([zone.shape for zone in self._zones])
        self._squeezes = index_squeezes(self._restrictions, envelope)
        key = world.terrain, self._area, *self._restrictions
        self._roadmap = _in_use.get(key) or _in_use.setdefault(key, Roadmap(self._open_ground()))

    def obstruction(self, xy: ArrayLike) -> list[str | None]:
        """For each point, why an aircraft cannot descend to the ground there; None if it can."""
        xy = np.asarray(xy, float).reshape(-1, 2)
        points = [shapely.Point(each) for each in xy]
        return list(map(self._obstruction, points, self.world.terrain.ground_m(xy)))

    def paths(self, origins: ArrayLike, destinations: ArrayLike) -> Paths:
        """Paths from cruise height over each origin to cruise height over its destination."""
        return self.paths_with_reach(origins, destinations)[0]

    def paths_with_reach(self, origins: ArrayLike, destinations: ArrayLike) -> tuple[Paths, Floats]:
        """With each path, a length that no way which could have been chosen instead exceeds."""
        ends = np.stack([np.reshape(origins, (-1, 2)), np.reshape(destinations, (-1, 2))], axis=1)
        places, asked = _west_to_east(ends)
        westbound = asked[:, 0] > asked[:, 1]  # every way is found once, eastbound
        numbers, which = np.unique(np.sort(asked) @ (len(places), 1), return_inverse=True)
        pairs = np.column_stack(np.divmod(numbers, len(places)))
        gates = self._gates(places)

        def through(chosen: Ints, turns: Floats) -> Paths:
            stops = np.insert(pairs[chosen], 1, len(places) + np.arange(len(turns)), axis=1)
            return self._planned(np.vstack([places, turns]), np.vstack([gates, turns]), stops)

        direct = self._planned(places, gates, pairs)
        paths, reach_m = round_high_ground(self.world.terrain, direct, through)
        reach_m[paths.counts == 0] = np.inf
        flown = [in_lanes(paths, which[some], westbound[some]) for some in batches(len(which))]
        return Paths.joined(flown), reach_m[which]

    def distances_m(self, xy: ArrayLike) -> Floats:
        """The shortest way on the map between every two points; infinite where there is none."""
        places = np.asarray(xy, float).reshape(-1, 2)
        gates = self._gates(places)
        step_m = np.nan_to_num(np.linalg.norm(gates - places, axis=1))
        last, first = np.tril_indices(len(places), -1)
        lengths_m = self._roadmap.lengths_m(gates, np.column_stack([first, last]))
        distances_m = np.zeros((len(places), len(places)))
        distances_m[first, last] = step_m[first] + lengths_m + step_m[last]
        return distances_m + distances_m.T

    def changes_since(self, earlier: "Airspace") -> list[tuple[Floats, float]] | None:
        """The centres and radii of circles that hold every difference; None if all may differ."""
        mine, theirs = ((a.world.terrain, a.world.bounds, a.envelope) for a in (self, earlier))
        if mine != theirs:
            return None
        changed = set(self._restrictions) ^ set(earlier._restrictions)
        boxes = shapely.bounds(shapely.get_parts([each.footprint for each in changed] or None))
        return [
            ((box[:2] + box[2:]) / 2, math.dist(box[:2], box[2:]) / 2 + _INFLUENCE_M)
            for box in boxes
        ]

    def _open_ground(self) -> BaseGeometry:
        terrain = self.world.terrain
        surveyed = terrain.coverage.buffer(-2 * TRACKING_M).simplify(TRACKING_M)
        closed = shapely.union_all(list(obstacles(self._restrictions, terrain)))
        return self._area.intersection(surveyed).difference(closed)

    def _planned(self, places: Floats, gates: Floats, stops: Ints) -> Paths:
        grid, ways = self.world.terrain.grid, self._roadmap.ways(places, gates, stops)
        return Paths.joined([with_heights(grid, self._squeezes, some) for some in ways])

    def _obstruction(self, point: shapely.Point, ground_m: float) -> str | None:
        if not self._area.covers(point):
            return "outside the area of operations"
        if np.isnan(ground_m):
            return "no terrain data there"
        if self.world.terrain.unseen_m and not self.world.terrain.coverage.covers(point):
            return "the terrain data there is too coarse"
        in_the_way = [
            self._zones[i]
            for i in self._near(point, self._reach_m)
            if self._bars_descent(self._zones[i], self._restrictions[i], point, ground_m)
        ]
        if not in_the_way:
            return None
        nearest = min(in_the_way, key=lambda zone: zone.shape.distance(point))
        where = "inside" if nearest.shape.covers(point) else f"within {self._reach_m:.0f} m of"
        return f"{where} zone {nearest.id}"

    def _bars_descent(
        self, zone: Zone, near: Restriction, point: shapely.Point, ground_m: float
    ) -> bool:
        # A ceiling above sea level may lie below a hilltop, and then nothing is in the way.
        top_m = zone.ceiling.amsl_m(ground_m) + self.envelope.zone_vertical_margin_m
        return near.closed.covers(point) or bool(top_m > ground_m and near.over.area.covers(point))

    def _gates(self, places: Floats) -> Floats:
        gates = places.copy()
        for i in np.flatnonzero(self._roadmap.region(places) < 0):
            gates[i] = self._gate(places[i])
        return gates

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
            self._restrictions[i].closed.intersects(track)
            for i in self._near(track, self.envelope.zone_margin_m)
        )

    def _near(self, geometry: BaseGeometry, distance_m: float) -> list[int]:
        return sorted(self._index.query(geometry, "dwithin", distance_m))


def _west_to_east(ends: Floats) -> tuple[Floats, Ints]:
    """The distinct places in order, and the indices into them of each pair of ends."""
    distinct, indices = np.unique(ends.astype(float).view(complex), return_inverse=True)
    return distinct.view(float).reshape(-1, 2), indices.reshape(-1, 2)
