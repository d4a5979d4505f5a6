"""Shortest ways across open ground, on the map.

A place joins open ground by a straight step to its gate, which is usually the place itself. One
whose gate is not on open ground has no ways.
"""

from collections.abc import Callable, Iterator
from threading import Lock

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from maps.arrays import Floats, Ints
from maps.bends import with_fewer_bends
from maps.corners import find_corners
from maps.edges import index_edges
from maps.paths import Paths, batches
from maps.visibility import VisibilityGraph


class Roadmap:
    def __init__(self, open_ground: BaseGeometry) -> None:
        self._ground = open_ground
        self._regions = shapely.get_parts(open_ground)
        shapely.prepare(self._regions)
        self._asking = Lock()  # a prepared shape builds its index on first use, without the GIL
        self._walls = index_edges([open_ground])
        self._graph = VisibilityGraph(self._walls, find_corners(open_ground))

    def region(self, xy: Floats) -> Ints:
        """Which connected piece of open ground holds each point; -1 for none."""
        with self._asking:
            region, inside = np.nonzero(shapely.contains_xy(self._regions[:, None], *xy.T))
        regions = np.full(len(xy), -1)
        regions[inside] = region
        return regions

    def nearest_open(self, xy: Floats) -> Floats:
        """The nearest point clearly on open ground, or NaN if there is none."""
        if not self._ground.is_empty:
            x, y = shapely.shortest_line(self._ground, shapely.Point(xy)).coords[0]
            patch = shapely.clip_by_rect(self._ground, x - 0.5, y - 0.5, x + 0.5, y + 0.5)
            if not patch.is_empty:
                return np.array(patch.point_on_surface().coords[0])
        return np.full(2, np.nan)

    def lengths_m(self, gates: Floats, pairs: Ints) -> Floats:
        """Of the shortest way for each pair of indices into `gates`; infinite if there is none."""
        return self._search(gates, pairs, traced=False)[0]

    def ways(self, places: Floats, gates: Floats, stops: Ints) -> Iterator[Paths]:
        """In batches, the shortest way through each row of indices into `places`."""
        pairs = np.stack([stops[:, :-1], stops[:, 1:]], axis=2).reshape(-1, 2)
        lengths_m, corners_on = self._search(gates, pairs, traced=True)
        legs_of = np.arange(len(pairs)).reshape(-1, stops.shape[1] - 1)
        for batch in batches(len(stops)):
            some, whole = legs_of[batch].ravel(), np.isfinite(lengths_m[legs_of[batch]].sum(axis=1))
            legs = corners_on(some).between(gates[pairs[some]]).between(places[pairs[some]])
            ways = Paths(legs.points, legs.offsets[:: stops.shape[1] - 1].copy())
            yield with_fewer_bends(self._walls, ways.keeping(whole[ways.owners()]))

    def _search(
        self, gates: Floats, pairs: Ints, traced: bool
    ) -> tuple[Floats, Callable[[Ints], Paths]]:
        """The length of each pair's way, and a function that gives the corners on some of them."""
        regions = self.region(gates)[pairs]
        asked = np.flatnonzero((regions[:, 0] == regions[:, 1]) & (regions[:, 0] >= 0))
        # A search grows from one end of a pair, and serves every pair that shares that end.
        shared = np.bincount(pairs[asked].ravel())[pairs[asked]]
        backwards = shared[:, 0] > 2 * shared[:, 1]
        turned = np.where(backwards[:, None], pairs[asked, ::-1], pairs[asked])
        order = np.argsort(turned[:, 1], kind="stable")
        found_m, bends = self._graph.search(gates, turned[order], traced)
        # A pair that was not asked takes an empty way, which is added after the others.
        bends = Paths(bends.points, np.append(bends.offsets, bends.offsets[-1]))
        rows, reverse = np.full(len(pairs), len(asked)), np.zeros(len(pairs), bool)
        rows[asked[order]], reverse[asked] = np.arange(len(asked)), backwards
        return np.append(found_m, np.inf)[rows], lambda some: bends.take(rows[some], reverse[some])
