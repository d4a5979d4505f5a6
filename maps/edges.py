"""The edges of some areas, indexed to find those that a segment crosses.

The index is a complete binary tree of bounding boxes, stored as a heap: node 1 is the root,
node n has children 2n and 2n + 1, and the second half of the nodes are the edges. Edges keep
their order round each ring, which is all the spatial sorting that such a tree needs.

A vertex exactly on a segment counts as lying to its right. A segment therefore cannot slip
between two edges, and an odd number of crossings always means a change of side.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

from maps.arrays import Floats, Ints
from maps.compiler import kernel

Point = tuple[float, float]


class Edges(NamedTuple):
    ends: Floats  # (edges, 4): x and y of the start, then of the end
    owners: Ints  # the area that each edge bounds
    boxes: Floats  # (nodes, 4): west, south, east, north; NaN where a node holds no edge


def rings_of(area: BaseGeometry) -> list[Floats]:
    """Closed rings that run with the area on their left, ordered so that neighbours are close."""
    polygons = shapely.get_parts(shapely.get_parts(shapely.orient_polygons(area)))
    rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(polygons)]
    starts = np.reshape([ring[0] for ring in rings], (-1, 2))
    return [rings[i] for i in KDTree(starts, leafsize=1).indices]


def index_edges(areas: Sequence[BaseGeometry]) -> Edges:
    by_area = [
        np.vstack([np.empty((0, 4)), *(np.hstack([r[:-1], r[1:]]) for r in rings_of(area))])
        for area in areas
    ]
    ends = np.vstack([np.empty((0, 4)), *by_area])
    owners = np.repeat(np.arange(len(areas)), [len(each) for each in by_area])
    lows, highs = np.minimum(ends[:, :2], ends[:, 2:]), np.maximum(ends[:, :2], ends[:, 2:])
    return Edges(ends, owners, box_tree(np.hstack([lows, highs])))


def box_tree(leaves: Floats) -> Floats:
    level = 1 << len(leaves).bit_length()
    boxes = np.full((2 * level, 4), np.nan)
    boxes[level : level + len(leaves)] = leaves
    while level > 1:
        left, right = boxes[level : 2 * level : 2], boxes[level + 1 : 2 * level : 2]
        boxes[level // 2 : level, :2] = np.fmin(left[:, :2], right[:, :2])
        boxes[level // 2 : level, 2:] = np.fmax(left[:, 2:], right[:, 2:])
        level //= 2
    return boxes


@kernel
def next_crossing(edges: Edges, a: Point, b: Point, after: int) -> tuple[int, float]:
    """The first edge numbered above `after` that crosses from `a` to `b`, or -1 if none does.

    With it comes how far along the segment it crosses, from 0 to 1. Start with `after` = -1.
    """
    ends, _, boxes = edges
    (ax, ay), (bx, by) = a, b
    dx, dy = bx - ax, by - ay
    west, south, east, north = min(ax, bx), min(ay, by), max(ax, bx), max(ay, by)
    first_leaf = len(boxes) // 2
    node = 1 if after < 0 else _skip(first_leaf + after)
    while node:
        x0, y0, x1, y1 = boxes[node, 0], boxes[node, 1], boxes[node, 2], boxes[node, 3]
        # A box is missed if it lies beyond the segment's own, or wholly to one side of its line.
        aside = abs(dx * (y0 + y1 - 2 * ay) - dy * (x0 + x1 - 2 * ax))
        reach = abs(dx) * (y1 - y0 + 1e-3) + abs(dy) * (x1 - x0 + 1e-3)
        if x0 <= east and x1 >= west and y0 <= north and y1 >= south and aside <= reach:
            if node < first_leaf:
                node *= 2
                continue
            edge = node - first_leaf
            px, py = ends[edge, 0] - ax, ends[edge, 1] - ay
            qx, qy = ends[edge, 2] - ax, ends[edge, 3] - ay
            p_left, q_left = dx * py - dy * px, dx * qy - dy * qx
            if (p_left > 0) != (q_left > 0):
                along = (px * qy - py * qx) / (q_left - p_left)
                if 0 <= along <= 1:
                    return edge, along
        node = _skip(node)
    return -1, math.nan


@kernel
def is_clear(edges: Edges, a: Point, b: Point) -> bool:
    return next_crossing(edges, a, b, -1)[0] < 0


@kernel
def point(points: Floats, i: int) -> Point:
    return points[i, 0], points[i, 1]


@kernel
def distance(a: Point, b: Point) -> float:
    return math.sqrt((b[0] - a[0]) ** 2 + (b[1] - a[1]) ** 2)


@kernel
def between(a: Point, b: Point, fraction: float) -> Point:
    return a[0] * (1 - fraction) + b[0] * fraction, a[1] * (1 - fraction) + b[1] * fraction


@kernel
def _skip(node: int) -> int:
    """The node that follows a whole subtree in depth-first order, or 0 after the last."""
    while node & 1:
        node >>= 1
    return node + 1 if node else 0
