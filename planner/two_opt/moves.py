"""The candidate moves of a line of stops, and what the policy sees of each.

A line lists slots from home to home, with a site between one sortie and the next. A move cuts the
edges that leave two positions, `a a'` and `b b'`, and joins `a b` and `a' b'`. One of the new edges
is always between near neighbours. Crossing edges come first on the shortlist, and then moves that
look short and put likely edges in place of unlikely ones, with some noise so that the list varies.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Bools, Floats, Ints
from maps.compiler import inline, inner, kernel
from planner.model.scene import Features, Layout
from planner.model.view import squash
from planner.search.dice import Dice, uniform
from planner.search.problem import NOBODY, Records, Stops
from planner.two_opt.neighbourhood import Neighbourhood

MOVES = 24  # on the shortlist
MOVE_FEATURES, END_FEATURES = 6, 5
CROSSING_HOPS = 1000.0  # as a head start on the shortlist
LIKELIHOOD_HOPS, NOISE_HOPS = 0.7, 1.5
GAIN = 0  # where a move's features hold the change in length
MEMORY_STEPS = 8.0  # over which an edge's last change fades

STANDING = np.dtype([("hops", "f8"), ("best_hops", "f8"), ("step", "i4"), ("best_step", "i4")])


class Walks(NamedTuple):
    """Several lines through one problem. From `lines` on, each has a row for each."""

    layout: Layout
    neighbourhood: Neighbourhood
    likelihood: Features  # [row of the table]: that a good route has the edge
    dice: Dice
    keys: Floats  # scratch, as [move]
    positions: Stops  # scratch, as [leaving or entering, slot]
    lines: Stops
    best_lines: Stops
    standing: Records  # STANDING
    changed: NDArray[np.int32]  # [from, to] -> the step that last cut or joined it
    cuts: Stops  # [move, 2] -> the earlier position and the later


class Shortlist(NamedTuple):
    """The move graph's inputs beside the table, by name. A move has four ends: a, a', b, b'."""

    edges: Ints  # [row, move, end, cut or joined or kept] -> row of the table
    ends: Features  # [row, move, end, END_FEATURES]
    moves: Features  # [row, move, MOVE_FEATURES]
    legal: Bools  # [row, move]


def empty_shortlist(rows: int) -> Shortlist:
    return Shortlist(
        np.zeros((rows, MOVES, 4, 3), np.int64),
        np.zeros((rows, MOVES, 4, END_FEATURES), np.float32),
        np.zeros((rows, MOVES, MOVE_FEATURES), np.float32),
        np.zeros((rows, MOVES), np.bool_),
    )


@kernel
def list_moves(walks: Walks, shortlist: Shortlist, first_row: int) -> None:
    """`shortlist` holds these walks from `first_row` on."""
    for row in range(len(walks.lines)):
        _rank(walks, row)
        for move in range(MOVES):
            shortlist.legal[first_row + row, move] = walks.keys[move] < math.inf
            if walks.keys[move] < math.inf:
                _describe(walks, row, move, shortlist, first_row + row)


@kernel
def reverse(walks: Walks, choices: Ints, first_row: int) -> None:
    """Make each walk's chosen move on a round tour whose legs cost the same both ways."""
    for row in range(len(walks.lines)):
        line, standing, move = walks.lines[row], walks.standing[row], choices[first_row + row]
        if move == NOBODY:
            continue
        p, q = walks.cuts[row, move]
        standing["hops"] += _change_hops(walks.layout.hops, line, p, q)
        remember(walks, row, p, q)
        for offset in range((q - p) // 2):
            line[p + 1 + offset], line[q - offset] = line[q - offset], line[p + 1 + offset]
        if standing["hops"] < standing["best_hops"] - 1e-6:
            standing["best_hops"], standing["best_step"] = standing["hops"], standing["step"]
            for position, slot in enumerate(line):
                walks.best_lines[row, position] = slot


@inner
def remember(walks: Walks, row: int, p: int, q: int) -> None:
    """Count a step, and note the four edges that the move at these cuts is about to change."""
    line, standing = walks.lines[row], walks.standing[row]
    standing["step"] += 1
    for one in (line[p], line[q + 1]):
        for other in (line[p + 1], line[q]):
            walks.changed[row, one, other] = walks.changed[row, other, one] = standing["step"]


@inline
def _change_hops(hops: Features, line: Stops, p: int, q: int) -> float:
    joined = hops[line[p], line[q]] + 0.0 + hops[line[p + 1], line[q + 1]]
    return float(joined - hops[line[p], line[p + 1]] - hops[line[q], line[q + 1]])


@inline
def _cross(places: Floats, line: Stops, p: int, q: int) -> bool:
    return _parts(places, line, p, q) and _parts(places, line, q, p)


@inline
def _parts(places: Floats, line: Stops, p: int, q: int) -> bool:
    """Whether the ends of the edge at `q` are on opposite sides of the one at `p`."""
    x, y = places[line[p], 0], places[line[p], 1]
    east, north, sides = places[line[p + 1], 0] - x, places[line[p + 1], 1] - y, 1.0
    for end in (line[q], line[q + 1]):
        sides *= east * (places[end, 1] - y) - north * (places[end, 0] - x)
    return bool(sides < 0)


@inline
def _rank(walks: Walks, row: int) -> None:
    """Leave the best moves in `cuts`, and their keys, least first, in `keys`."""
    line, positions, keys, hops = walks.lines[row], walks.positions, walks.keys, walks.layout.hops
    edge_of, likely = walks.neighbourhood.edge_of, walks.likelihood
    for slot in range(positions.shape[1]):
        positions[0, slot] = positions[1, slot] = NOBODY
    for position in range(len(line) - 1):
        positions[0, line[position]] = positions[1, line[position + 1]] = position
    for move in range(MOVES):
        keys[move] = math.inf
    for side in positions:
        for slot, own in enumerate(side):
            for neighbour in walks.neighbourhood.neighbours[slot]:
                p, q = min(own, side[neighbour]), max(own, side[neighbour])
                # On a round tour the first and the last edge meet, as neighbouring edges do.
                if p == NOBODY or not 1 < q - p < len(line) - 2:
                    continue
                key = _change_hops(hops, line, p, q)
                if key < 0 and _cross(walks.layout.places, line, p, q):
                    key -= CROSSING_HOPS
                lost = likely[edge_of[line[p], line[p + 1]]] + likely[edge_of[line[q], line[q + 1]]]
                won = likely[edge_of[line[p], line[q]]] + likely[edge_of[line[p + 1], line[q + 1]]]
                key += LIKELIHOOD_HOPS * (lost - won)
                if key < keys[MOVES - 1]:
                    _enlist(keys, walks.cuts[row], key + NOISE_HOPS * uniform(walks.dice), p, q)


@inline
def _enlist(keys: Floats, cuts: Stops, key: float, p: int, q: int) -> None:
    place = MOVES - 1
    if key >= keys[place]:
        return
    for move in range(MOVES):
        if keys[move] < math.inf and cuts[move, 0] == p and cuts[move, 1] == q:
            return
    while place and keys[place - 1] > key:
        keys[place] = keys[place - 1]
        cuts[place, 0], cuts[place, 1] = cuts[place - 1, 0], cuts[place - 1, 1]
        place -= 1
    keys[place], cuts[place, 0], cuts[place, 1] = key, p, q


@inline
def _describe(walks: Walks, row: int, move: int, shortlist: Shortlist, out_row: int) -> None:
    line, standing, hops = walks.lines[row], walks.standing[row], walks.layout.hops
    p, q, ring = walks.cuts[row, move, 0], walks.cuts[row, move, 1], len(line) - 1
    for end in range(4):
        own, other, onward = (p, q, end % 2) if end < 2 else (q, p, end % 2)
        stop, cut, joined = line[own + onward], line[own + 1 - onward], line[other + onward]
        out = shortlist.ends[out_row, move, end]
        for kind, to in enumerate((cut, joined, line[(own + 3 * onward - 1) % ring])):
            shortlist.edges[out_row, move, end, kind] = walks.neighbourhood.edge_of[stop, to]
            out[kind] = squash(hops[stop, to])
            if kind < 2:
                since = standing["step"] - walks.changed[row, stop, to]
                out[3 + kind] = 2 * MEMORY_STEPS / (MEMORY_STEPS + since)
    change, over_best = _change_hops(hops, line, p, q), standing["hops"] - standing["best_hops"]
    out = shortlist.moves[out_row, move]
    out[GAIN], out[1] = squash(-3 * change), walks.keys[move] < -CROSSING_HOPS / 2
    out[2], out[3] = squash(over_best), over_best + change < -1e-6
    out[4] = squash((standing["step"] - standing["best_step"]) / ring) / 2
    out[5] = 4 / min(q - p, ring - q + p)
