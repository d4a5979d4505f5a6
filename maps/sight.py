"""The corners in sight of a node, found without looking at those that are hidden.

Rings of wall are visited nearest first, through a tree of boxes. Each one hides the bearings that
it spans from there on, and a box whose bearings are all hidden is passed over. That only saves
work: every link is still tested against the walls.
"""

import math
from typing import NamedTuple

import numpy as np

from maps.arrays import Floats, Ints
from maps.compiler import inner, kernel
from maps.corners import AHEAD_X, AHEAD_Y, BACK_X, BACK_Y, CORNER_X, CORNER_Y, Corners, grazes
from maps.edges import Edges, is_clear, point
from maps.heap import clear, least, pop, push

_SECTORS = 4096  # so narrow that a small zone some kilometres off still hides a few
_SECTORS_PER_RAD = _SECTORS / math.tau
_SLACK_M = 0.1  # more than a node stands off its corner


class Sight(NamedTuple):
    walls: Edges
    nodes: Floats  # the corners, and after them the ends of the ways that are wanted
    firsts: Ints  # as in `Corners`
    boxes: Floats
    queue: Floats  # scratch: a heap of boxes
    horizon_m: Floats  # scratch: for each sector, how far off everything in it is hidden


def sight_among(walls: Edges, corners: Corners, nodes: Floats) -> Sight:
    scratch = np.empty((len(corners.boxes) + 2, 2)), np.empty(_SECTORS)
    return Sight(walls, nodes, corners.firsts, corners.boxes, *scratch)


@kernel
def look_round(sight: Sight, node: int, links: Ints, used: int) -> int:
    """Add to `links` the corners on lines that graze both ends, and say how much is then used."""
    _, nodes, _, boxes, queue, horizon_m = sight
    _open_grazing_sectors(nodes, node, horizon_m)
    clear(queue)
    push(queue, 0.0, 1)
    while least(queue) < math.inf:
        box = pop(queue)
        east, north, radius_m = _circle(sight, node, box)
        if _is_hidden(horizon_m, east, north, radius_m):
            continue
        if 2 * box >= len(boxes):
            used = _pass_ring(sight, node, box, links, used)
        for child in range(2 * box, min(2 * box + 2, len(boxes))):
            east, north, radius_m = _circle(sight, node, child)
            if not math.isnan(radius_m):
                push(queue, math.sqrt(east * east + north * north) - radius_m, child)
    return used


@inner
def _open_grazing_sectors(nodes: Floats, node: int, horizon_m: Floats) -> None:
    """A line grazes a corner if it heads between the wall that arrives and the one that leaves."""
    is_end = nodes[node, AHEAD_X] == 0 and nodes[node, AHEAD_Y] == 0
    for sector in range(_SECTORS):
        horizon_m[sector] = math.inf if is_end else 0.0
    leaves = math.atan2(nodes[node, AHEAD_Y], nodes[node, AHEAD_X])
    turn = (math.atan2(-nodes[node, BACK_Y], -nodes[node, BACK_X]) - leaves) % math.tau
    for sector in range(_sector(leaves) - 1, _sector(leaves + turn) + 2):
        horizon_m[sector % _SECTORS] = horizon_m[(sector + _SECTORS // 2) % _SECTORS] = math.inf


@inner
def _circle(sight: Sight, node: int, box: int) -> tuple[float, float, float]:
    """The circle round a box, with its centre as seen from the node."""
    boxes, (x, y) = sight.boxes, point(sight.nodes, node)
    across, up = (boxes[box, 2] - boxes[box, 0]) / 2, (boxes[box, 3] - boxes[box, 1]) / 2
    radius_m = math.sqrt(across * across + up * up) + _SLACK_M
    return boxes[box, 0] + across - x, boxes[box, 1] + up - y, radius_m


@inner
def _is_hidden(horizon_m: Floats, east: float, north: float, radius_m: float) -> bool:
    range_m = math.sqrt(east * east + north * north)
    if not range_m > radius_m:
        return math.isnan(radius_m)
    bearing, half = math.atan2(north, east), math.asin(radius_m / range_m)
    for sector in range(_sector(bearing - half), _sector(bearing + half) + 1):
        if horizon_m[sector % _SECTORS] >= range_m - radius_m:
            return False
    return True


@inner
def _pass_ring(sight: Sight, node: int, box: int, links: Ints, used: int) -> int:
    """Link to its corners, and hide what is behind it."""
    walls, nodes, firsts, boxes, _, horizon_m = sight
    ring, (east, north, radius_m) = box - len(boxes) // 2, _circle(sight, node, box)
    rightmost, leftmost = math.inf, -math.inf  # as tangents of the angle from its centre
    for corner in range(firsts[ring], firsts[ring + 1]):
        dx = nodes[corner, CORNER_X] - nodes[node, CORNER_X]
        dy = nodes[corner, CORNER_Y] - nodes[node, CORNER_Y]
        if grazes(nodes, corner, dx, dy):
            aside = (east * dy - north * dx) / (east * dx + north * dy)
            rightmost, leftmost = min(rightmost, aside), max(leftmost, aside)
            if (
                grazes(nodes, node, dx, dy)
                and not _is_hidden(horizon_m, dx, dy, _SLACK_M)
                and is_clear(walls, point(nodes, node), point(nodes, corner))
            ):
                links[used] = corner
                used += 1
    range_m, bearing = math.sqrt(east * east + north * north), math.atan2(north, east)
    if range_m > 1.1 * radius_m and rightmost < leftmost:
        first, last = bearing + math.atan(rightmost), bearing + math.atan(leftmost)
        doubt = _SLACK_M / (range_m - radius_m)
        for sector in range(_sector(first + doubt) + 1, _sector(last - doubt)):
            horizon_m[sector % _SECTORS] = min(horizon_m[sector % _SECTORS], range_m + radius_m)
    return used


@inner
def _sector(bearing: float) -> int:
    return math.floor(bearing * _SECTORS_PER_RAD)
