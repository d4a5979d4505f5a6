"""Shortest ways through a reduced visibility graph, whose links are found as they are needed.

A shortest way bends only at corners that jut into the open, and only along lines that graze
them. One A* search grows from each destination towards the box round all the origins that share
it, and is resumed for each of them.
"""

import math
from typing import NamedTuple

import numpy as np

from maps.arrays import Floats, Ints
from maps.compiler import inner, kernel
from maps.corners import Corners, end_nodes, wraps
from maps.edges import Edges, distance, is_clear, point
from maps.heap import clear, least, pop, push
from maps.paths import Paths, ranges
from maps.sight import Sight, look_round, sight_among

_UNEXPLORED = -1
_SETTLED_AT_ONCE = 64  # between looks at whether the origin has been reached
_ROUNDING_M = 1e-6  # so that ways in a dead heat are all reached
_FIRST_ROOM = 1 << 18  # for new links, and for bends


class _Graph(NamedTuple):
    sight: Sight
    nodes: Floats
    corners: int
    spans: Ints  # (nodes, 2): where each node's links start and stop
    links: Ints  # how much of this array is in use, and then the corners linked to


class _Tree(NamedTuple):
    metres: Floats
    parents: Ints
    frontier: Floats
    reached: Ints  # how many nodes have a distance, and then which
    aim: Floats  # west, south, east and north


class VisibilityGraph:
    def __init__(self, walls: Edges, corners: Corners) -> None:
        self._walls, self._corners = walls, corners
        # Spans and links. They are replaced together and never changed, so threads can share them.
        self._explored = np.full((len(corners.nodes), 2), _UNEXPLORED), np.ones(1, np.int64)

    def search(self, ends: Floats, pairs: Ints, traced: bool) -> tuple[Floats, Paths]:
        """The length of the way for each pair of indices into `ends`, and its bends if `traced`.

        It is infinite where there is no way. Pairs that share a destination should be adjacent.
        """
        nodes, corners = np.vstack([self._corners.nodes, end_nodes(ends)]), len(self._corners.nodes)
        sight = sight_among(self._walls, self._corners, nodes)
        lengths_m, offsets = np.empty(len(pairs)), np.zeros(len(pairs) + 1, np.int64)
        spans, links = self._explored
        spans = np.vstack([spans, np.full((len(ends), 2), _UNEXPLORED)])
        bends, done, room = np.empty(0, np.int64), 0, corners + _FIRST_ROOM
        while done < len(pairs):
            links, bends = _with_room(links, room), _with_room(bends, room)
            graph = _Graph(sight, nodes, corners, spans, links)
            tree = _bare_tree(len(nodes), len(links))
            done = _search(graph, tree, corners + pairs, done, traced, lengths_m, bends, offsets)
            room *= 2
        if not np.array_equal(spans[:corners], self._explored[0]):
            self._explored = _compacted(spans[:corners], links)
        return lengths_m, Paths(nodes[bends[: offsets[-1]], :2], offsets)


def _bare_tree(nodes: int, links: int) -> _Tree:
    parents, reached = np.empty(nodes, np.int64), np.zeros(1 + nodes, np.int64)
    return _Tree(np.full(nodes, np.inf), parents, np.empty((links, 2)), reached, np.empty(4))


def _with_room(values: Ints, room: int) -> Ints:
    grown = np.empty(len(values) + room, np.int64)
    grown[: len(values)] = values
    return grown


def _compacted(spans: Ints, links: Ints) -> tuple[Ints, Ints]:
    """Less the links of any node that `spans` leaves out."""
    counts = spans[:, 1] - spans[:, 0]
    stops = 1 + counts.cumsum()
    moved = np.where(spans == _UNEXPLORED, spans, np.column_stack([stops - counts, stops]))
    return moved, np.append(1 + counts.sum(), links[ranges(spans[:, 0], counts)])


@kernel
def _search(
    graph: _Graph,
    tree: _Tree,
    pairs: Ints,
    done: int,
    traced: bool,
    lengths_m: Floats,
    bends: Ints,
    offsets: Ints,
) -> int:
    """Go on from pair `done` until finished or short of room, and say how many are done."""
    root = -1
    for i in range(done, len(pairs)):
        origin, destination = pairs[i, 0], pairs[i, 1]
        start, goal = point(graph.nodes, origin), point(graph.nodes, destination)
        lengths_m[i], corner = distance(start, goal), destination
        if not is_clear(graph.sight.walls, start, goal):
            if root != destination:
                root = destination
                _aim(tree, graph.nodes, pairs, i)
                _plant(tree, root)
            lengths_m[i], corner = _reach(graph, tree, origin, root)
        if math.isnan(lengths_m[i]) or offsets[i] + graph.corners > len(bends):
            return i
        offsets[i + 1] = offsets[i]
        while traced and corner != destination:
            bends[offsets[i + 1]], corner = corner, tree.parents[corner]
            offsets[i + 1] += 1
    return len(pairs)


@inner
def _aim(tree: _Tree, nodes: Floats, pairs: Ints, first: int) -> None:
    """At the origins of this pair and of the next ones with its destination."""
    aim = tree.aim
    aim[0], aim[1], aim[2], aim[3] = math.inf, math.inf, -math.inf, -math.inf
    for i in range(first, len(pairs)):
        if pairs[i, 1] != pairs[first, 1]:
            break
        x, y = point(nodes, pairs[i, 0])
        aim[0], aim[1] = min(aim[0], x), min(aim[1], y)
        aim[2], aim[3] = max(aim[2], x), max(aim[3], y)


@inner
def _least_ahead_m(tree: _Tree, nodes: Floats, node: int) -> float:
    aim, (x, y) = tree.aim, point(nodes, node)
    nearest = min(max(x, aim[0]), aim[2]), min(max(y, aim[1]), aim[3])
    return max(distance((x, y), nearest) - _ROUNDING_M, 0.0)


@inner
def _plant(tree: _Tree, root: int) -> None:
    metres, parents, frontier, reached, _ = tree
    for i in range(1, 1 + reached[0]):
        metres[reached[i]] = math.inf
    metres[root], parents[root], reached[0], reached[1] = 0.0, root, 1, root
    clear(frontier)
    push(frontier, 0.0, root)


@kernel
def _reach(graph: _Graph, tree: _Tree, origin: int, root: int) -> tuple[float, int]:
    """Grow the tree to `origin`, and give its distance and first corner; NaN if short of room."""
    _, nodes, _, spans, links = graph
    start = point(nodes, origin)
    has_room = _explore(graph, origin)
    while has_room:
        best_m, first = math.inf, root
        for link in range(spans[origin, 0], spans[origin, 1]):
            corner = links[link]
            through_m = tree.metres[corner] + distance(start, point(nodes, corner))
            if through_m < best_m:
                best_m, first = through_m, corner
        if least(tree.frontier) >= best_m:
            return best_m, first
        has_room = _settle(graph, tree)
    return math.nan, root


@kernel
def _settle(graph: _Graph, tree: _Tree) -> bool:
    """Advance the search by a few nodes. False if short of room."""
    _, nodes, _, spans, links = graph
    metres, parents, frontier, reached, _ = tree
    for _ in range(_SETTLED_AT_ONCE):
        popped_m = least(frontier)
        if popped_m == math.inf:
            break
        node = pop(frontier)
        if popped_m > metres[node] + _least_ahead_m(tree, nodes, node):
            continue
        while node >= 0:
            if spans[node, 0] == _UNEXPLORED and not _explore(graph, node):
                return False
            here, next_on_curve = point(nodes, node), -1
            for link in range(spans[node, 0], spans[node, 1]):
                target = links[link]
                total_m = metres[node] + distance(here, point(nodes, target))
                if total_m < metres[target] and wraps(nodes, parents[node], node, target):
                    if metres[target] == math.inf:
                        reached[0] += 1
                        reached[reached[0]] = target
                    metres[target], parents[target] = total_m, node
                    if abs(target - node) == 1 and next_on_curve < 0:
                        next_on_curve = target  # following it at once spares the heap
                    elif not push(frontier, total_m + _least_ahead_m(tree, nodes, target), target):
                        return False
            node = next_on_curve
    return True


@kernel
def _explore(graph: _Graph, node: int) -> bool:
    """Link a node to the corners in its sight, unless that is done. False if short of room."""
    sight, _, corners, spans, links = graph
    if spans[node, 0] != _UNEXPLORED:
        return True
    if links[0] + corners >= len(links):
        return False
    used = look_round(sight, node, links, links[0])
    spans[node, 0], spans[node, 1], links[0] = links[0], used, used
    return True
