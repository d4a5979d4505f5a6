"""The corners that jut into open ground: the only places where a shortest way can bend."""

from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from maps.arrays import Floats, Ints
from maps.compiler import kernel
from maps.edges import box_tree, rings_of

X, Y, CORNER_X, CORNER_Y, BACK_X, BACK_Y, AHEAD_X, AHEAD_Y = range(8)
"""The columns of a node: where a way bends, the corner itself, and the vectors along its walls."""

# Ways bend this far off each corner, so that whether they touch a wall is never down to rounding.
_STAND_OFF_M = 0.02
_ROUNDING_RAD = 1e-6


class Corners(NamedTuple):
    nodes: Floats
    firsts: Ints  # of each ring's nodes, and then their count
    boxes: Floats  # a tree of them, as in `Edges`, whose leaves are the rings


def find_corners(open_ground: BaseGeometry) -> Corners:
    found, boxes = [np.empty((0, 6))], []
    for ring in rings_of(shapely.remove_repeated_points(open_ground)):
        corner = ring[:-1]
        back, ahead = np.roll(corner, 1, axis=0) - corner, ring[1:] - corner
        turns_right = back[:, 0] * ahead[:, 1] > back[:, 1] * ahead[:, 0]
        found.append(np.hstack([corner, back, ahead])[turns_right])
        boxes.append([*ring.min(axis=0), *ring.max(axis=0)])
    corners = np.vstack(found)
    # The sum of the walls' normals points into the open, however slight the corner.
    heading = _unit(corners[:, 4:]) - _unit(corners[:, 2:4])
    outward = _unit(heading[:, ::-1] * (-1, 1))
    nodes = np.hstack([corners[:, :2] + _STAND_OFF_M * outward, corners])
    return Corners(nodes, np.cumsum(list(map(len, found))), box_tree(np.reshape(boxes, (-1, 4))))


def end_nodes(xy: Floats) -> Floats:
    """An end is a corner with no walls, which every line grazes."""
    return np.hstack([xy, xy, np.zeros((len(xy), 4))])


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


@kernel
def grazes(nodes: Floats, i: int, dx: float, dy: float) -> bool:
    """Whether a line through node i in this direction has both its walls on one side."""
    back = dx * nodes[i, BACK_Y] - dy * nodes[i, BACK_X]
    return bool(back * (dx * nodes[i, AHEAD_Y] - dy * nodes[i, AHEAD_X]) >= 0)


@kernel
def wraps(nodes: Floats, before: int, node: int, after: int) -> bool:
    """Whether a way bends round the corner at a node. If not, there is a shorter one."""
    x, y = nodes[node, CORNER_X], nodes[node, CORNER_Y]
    in_x, in_y = x - nodes[before, CORNER_X], y - nodes[before, CORNER_Y]
    out_x, out_y = nodes[after, CORNER_X] - x, nodes[after, CORNER_Y] - y
    open_x, open_y = nodes[node, X] - x, nodes[node, Y] - y
    open_on_left = in_x * open_y - in_y * open_x
    turns_left = in_x * out_y - in_y * out_x
    straight = abs(turns_left) < _ROUNDING_RAD * (in_x * out_x + in_y * out_y)
    same_side = open_on_left * (out_x * open_y - out_y * open_x) >= 0
    return bool(same_side and (straight or turns_left * open_on_left <= 0))
