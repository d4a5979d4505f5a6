"""What the edge network sees: the directed edges from each stop to its nearest neighbours.

It sees no tour, so it runs once for a problem, and every step looks its embeddings up. Row 0 of
its table stands for every edge that is not between neighbours.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Floats, Ints
from planner.model.scene import LARGEST, Features, Layout, squashed

NEIGHBOURS, EDGE_FEATURES = 8, 8
FAR = 0


class Edges(NamedTuple):
    """The edge graph's inputs, by name. Several problems' stops follow one another."""

    features: Features  # [stop, neighbour, EDGE_FEATURES]
    neighbours: Ints  # [stop, neighbour] -> stop
    reverse: Ints  # [stop, neighbour] -> row of the table, for the same edge the other way


class Neighbourhood(NamedTuple):
    neighbours: Ints  # [slot, rank] -> slot
    edge_of: NDArray[np.int32]  # [from, to] -> row of the table


def describe(layouts: Sequence[Layout], turns: Floats) -> tuple[Edges, list[Neighbourhood]]:
    parts, neighbourhoods, first = [], [], 0
    for layout, turn in zip(layouts, turns, strict=True):
        slots = np.arange(len(layout.hops))[:, None]
        hops = layout.hops + 2 * LARGEST * np.eye(len(slots), dtype=np.float32)
        # With too few stops to fill its list, a stop lists some twice.
        near = np.argsort(hops, axis=1)[:, np.arange(NEIGHBOURS) % (len(slots) - 1)]
        edge_of = np.full(hops.shape, FAR, np.int32)
        edge_of[slots, near] = 1 + NEIGHBOURS * (first + slots) + np.arange(NEIGHBOURS)
        reverse = edge_of[near, slots].astype(np.int64)
        parts.append((_features(layout, hops, near, reverse != FAR, turn), first + near, reverse))
        neighbourhoods.append(Neighbourhood(near, np.where(edge_of == FAR, edge_of.T, edge_of)))
        first += len(slots)
    return Edges._make(map(np.concatenate, zip(*parts, strict=True))), neighbourhoods


def _features(layout: Layout, hops: Features, near: Ints, mutual: Ints, turn: Floats) -> Features:
    slots = np.arange(len(hops))[:, None]
    out, back = hops[slots, near], hops[near, slots]
    scale = out.mean(axis=1, keepdims=True) + 0.01
    offset = (layout.places[near] - layout.places[:, None]) @ turn
    columns = [
        squashed(out),
        squashed(back - out),
        2 * out / scale,
        squashed(2 * out / scale[near, 0]),
        np.broadcast_to(np.linspace(-1, 1, NEIGHBOURS), near.shape),
        mutual,
        *np.moveaxis(offset / (np.linalg.norm(offset, axis=2, keepdims=True) + 1e-9), 2, 0),
    ]
    return np.stack(columns, axis=2, dtype=np.float32)
