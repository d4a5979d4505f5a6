"""Shortest ways across open ground, on the map.

A shortest way bends only at corners that jut into the open, and only along lines that graze
them. The roadmap links the corners by such lines (a reduced visibility graph); each query
links its own two ends in the same way and runs A*.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from maps.arrays import Bools, Floats, Ints
from maps.compiler import compiled
from maps.edges import Edges, Point, between, distance, index_edges, is_clear, point, rings_of
from maps.paths import Paths

# Ways bend this far off each corner, so that whether they touch a wall is never down to rounding.
_STAND_OFF_M = 0.02
# A bend costs two seconds or more, so one fewer is worth this much extra distance.
_BEND_M = 10.0


class _Nodes(NamedTuple):
    xy: Floats  # where a way bends
    corners: Floats  # (n, 6): the corner itself, then the vectors along its two walls


class _Links(NamedTuple):
    """The corners in sight of node i are `targets[offsets[i] : offsets[i + 1]]`."""

    targets: Ints
    offsets: Ints


class Roadmap:
    def __init__(self, open_ground: BaseGeometry) -> None:
        self._ground = open_ground
        self._regions = shapely.get_parts(open_ground)
        shapely.prepare(self._regions)
        self._walls = index_edges([open_ground])
        self._nodes = _jutting_corners(open_ground)
        every = np.ones(len(self._nodes.xy), bool)
        self._links = _Links(*_sight_lines(self._walls, self._nodes, every, self._nodes))

    def region(self, xy: Floats) -> Ints:
        """Which connected piece of open ground holds each point; -1 for none."""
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

    def ways(self, places: Floats, gates: Floats, pairs: Ints) -> Paths:
        """The shortest way for each pair of indices into `places`.

        A place joins open ground by a straight step to its gate, which is usually the place
        itself. One whose gate is not on open ground has no ways.
        """
        regions = self.region(gates)[pairs]
        connected = (regions[:, 0] == regions[:, 1]) & (regions[:, 0] >= 0)
        blocked = connected & _blocked(self._walls, gates, pairs)
        wanted = np.zeros(len(gates), bool)
        wanted[pairs[blocked]] = True
        # A gate is a corner with no walls, which every line grazes.
        ends = _Nodes(gates, np.hstack([gates, np.zeros((len(gates), 4))]))
        ramps = _Links(*_sight_lines(self._walls, ends, wanted, self._nodes))
        graph = self._walls, self._nodes.xy, self._links, ramps
        return Paths(*_ways(*graph, places, gates, pairs, connected, blocked))


def _jutting_corners(open_ground: BaseGeometry) -> _Nodes:
    found = [np.empty((0, 6))]
    for ring in rings_of(shapely.remove_repeated_points(open_ground)):
        corner = ring[:-1]
        back, ahead = np.roll(corner, 1, axis=0) - corner, ring[1:] - corner
        turns_right = back[:, 0] * ahead[:, 1] > back[:, 1] * ahead[:, 0]
        found.append(np.hstack([corner, back, ahead])[turns_right])
    corners = np.vstack(found)
    # The sum of the walls' normals points into the open, however slight the corner.
    heading = _unit(corners[:, 4:]) - _unit(corners[:, 2:4])
    outward = _unit(heading[:, ::-1] * (-1, 1))
    return _Nodes(corners[:, :2] + _STAND_OFF_M * outward, corners)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


@compiled
def _grazes(corners: Floats, i: int, dx: float, dy: float) -> bool:
    """Whether a line through corner i in this direction has both its walls on one side."""
    back, ahead = dx * corners[i, 3] - dy * corners[i, 2], dx * corners[i, 5] - dy * corners[i, 4]
    return bool(back * ahead >= 0)


@compiled
def _sight_lines(walls: Edges, sources: _Nodes, wanted: Bools, nodes: _Nodes) -> tuple[Ints, Ints]:
    """The links from each wanted source to the nodes."""
    here, there = sources.corners, nodes.corners
    targets = []
    offsets = np.zeros(len(here) + 1, np.int64)
    for i in range(len(here)):
        for j in range(len(there) if wanted[i] else 0):
            dx, dy = there[j, 0] - here[i, 0], there[j, 1] - here[i, 1]
            grazes_both = _grazes(here, i, dx, dy) and _grazes(there, j, dx, dy)
            if grazes_both and is_clear(walls, point(sources.xy, i), point(nodes.xy, j)):
                targets.append(j)
        offsets[i + 1] = len(targets)
    return np.array(targets), offsets


@compiled
def _blocked(walls: Edges, gates: Floats, pairs: Ints) -> Bools:
    blocked = np.empty(len(pairs), np.bool_)
    for i in range(len(pairs)):
        blocked[i] = not is_clear(walls, point(gates, pairs[i, 0]), point(gates, pairs[i, 1]))
    return blocked


@compiled
def _ways(
    walls: Edges,
    nodes: Floats,
    links: _Links,
    ramps: _Links,
    places: Floats,
    gates: Floats,
    pairs: Ints,
    connected: Bools,
    blocked: Bools,
) -> tuple[Floats, Ints]:
    coordinates = []
    offsets = np.zeros(len(pairs) + 1, np.int64)
    for i in range(len(pairs)):
        first, last = pairs[i, 0], pairs[i, 1]
        way = [point(gates, first), point(gates, last)]
        if blocked[i]:
            way = _search(nodes, links, ramps, gates, first, last)
            _merge_bends(walls, way)
        if connected[i] and len(way):
            way.insert(0, point(places, first))
            way.append(point(places, last))
            for k in range(len(way) if first != last else 1):
                if k == 0 or distance(way[k - 1], way[k]) > 0:
                    coordinates.append(way[k][0])
                    coordinates.append(way[k][1])
        offsets[i + 1] = len(coordinates) // 2
    return np.array(coordinates).reshape(-1, 2), offsets


@compiled
def _search(
    nodes: Floats, links: _Links, ramps: _Links, gates: Floats, first: int, last: int
) -> list[Point]:
    """A* between two gates; empty if there is no way.

    It runs from the goal to the start, so that following the parents reads forwards.
    """
    start, goal = point(gates, first), point(gates, last)
    sees_start = np.zeros(len(nodes), np.bool_)
    for k in range(ramps.offsets[first], ramps.offsets[first + 1]):
        sees_start[ramps.targets[k]] = True
    metres, parents = np.full(len(nodes), math.inf), np.empty(len(nodes), np.int64)
    frontier = [(0.0, 0.0, -1)]  # the estimate, the distance so far, and the node; -1 is the goal
    way = [start]
    while frontier:
        _, so_far, node = heapq.heappop(frontier)
        if node < 0:
            here, onward = goal, ramps.targets[ramps.offsets[last] : ramps.offsets[last + 1]]
        elif sees_start[node]:  # its estimate is exact, and was the least
            while node >= 0:
                way.append(point(nodes, node))
                node = parents[node]
            way.append(goal)
            return way
        elif so_far > metres[node]:
            continue
        else:
            here = point(nodes, node)
            onward = links.targets[links.offsets[node] : links.offsets[node + 1]]
        for target in onward:
            there = point(nodes, target)
            total = so_far + distance(here, there)
            if total < metres[target]:
                metres[target], parents[target] = total, node
                heapq.heappush(frontier, (total + distance(there, start), total, target))
    return way[:0]


@compiled
def _merge_bends(walls: Edges, way: list[Point]) -> None:
    """Replace two bends by one, where the legs into and out of them meet, if that costs little."""
    i = 1
    while i + 2 < len(way):
        a, b, c, d = way[i - 1], way[i], way[i + 1], way[i + 2]
        in_x, in_y, out_x, out_y = b[0] - a[0], b[1] - a[1], d[0] - c[0], d[1] - c[1]
        along = ((c[0] - a[0]) * out_y - (c[1] - a[1]) * out_x) / (in_x * out_y - in_y * out_x)
        apex = between(a, b, along)
        extra_m = distance(b, apex) + distance(apex, c) - distance(b, c)
        worth_it = along > 1 and extra_m < _BEND_M
        if worth_it and is_clear(walls, a, apex) and is_clear(walls, apex, d):
            way[i] = apex
            way.pop(i + 1)
        else:
            i += 1
