"""What the encoder sees of a cluster: a team of like drones, its sites and its orders.

A cluster's nodes fill slots: its home first, then the other hubs and chargers, then its orders.
Energy counts in hops between neighbouring orders, and time in round trips from the team's start,
so one model serves every aircraft, town and hour. Every input is a small number, closed legs
included, and so is safe in half precision.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from maps.arrays import Bools, Floats
from planner.search.problem import CLOSED, Problem, Stops

Features = NDArray[np.float32]

HOME = 0  # its slot
NODE_FEATURES, LEG_FEATURES = 16, 8
NEIGHBOURS = 4  # whose legs set the length of a hop
LARGEST = 200.0  # in hops or round trips: a closed leg, or a time days away

# The eight ways to lay a square on itself.
_TURNS = [np.linalg.matrix_power([[0.0, 1.0], [-1.0, 0.0]], quarter) for quarter in range(4)]
SYMMETRIES = np.array([turn * [1, mirror] for turn in _TURNS for mirror in (1, -1)])


class Cluster(NamedTuple):
    problem: Problem
    xy: Floats  # of all the problem's nodes
    drones: Sequence[int]  # of one type, with one home, and on the ground there
    orders: Sequence[int]
    busy: NDArray[np.int16] | None = None  # pads that others have booked, as in `Routes`

    @classmethod
    def whole(cls, problem: Problem, xy: Floats) -> "Cluster":
        """A problem whose drones are all one team."""
        return cls(problem, xy, range(len(problem.drones)), range(problem.sites, len(xy)))


class Layout(NamedTuple):
    """A cluster's slots and its units."""

    members: Stops  # [slot] -> node
    hops: Features  # [from, to]: a leg's energy, less what every leg costs
    places: Floats  # [slot]: from home, in distances between neighbours
    hop_wh: float
    trip_s: float


class Scene(NamedTuple):
    """The encoder graph's inputs, by name. A sheet is one cluster in one symmetry."""

    nodes: Features  # [sheet, slot, NODE_FEATURES]
    legs: Features  # [sheet, from, to, LEG_FEATURES]
    present: Bools  # [sheet, slot]: not padding


def lay_out(cluster: Cluster) -> Layout:
    """Legs are those of the middle of the cluster's day. The masks use each flight's own."""
    problem, drone = cluster.problem, cluster.problem.drones[cluster.drones[0]]
    sites = problem.nodes[: problem.sites]
    useful = np.flatnonzero(sites["loads"] | sites["swaps"] | (sites["charge_wh_per_s"] > 0))
    members = np.array([drone["home"], *useful[useful != drone["home"]], *cluster.orders], np.int32)
    first = len(members) - len(cluster.orders)
    midday_s = max(start_s(cluster), problem.nodes["not_before_s"][members[first:]].mean())
    band = np.searchsorted(problem.band_edges_s[1:-1], midday_s, side="right")
    legs = problem.legs[drone["aircraft"], band][problem.leg_index.table(members)]
    wh, offset = legs["wh"].copy(), cluster.xy[members] - cluster.xy[members[HOME]]
    np.fill_diagonal(wh, CLOSED)

    outward_wh = _mean(wh[HOME, first:])
    nearest_wh = np.sort(wh[first:, first:], axis=1)[:, :NEIGHBOURS]
    floor_wh = min(float(nearest_wh.min()), outward_wh / 2)
    hop_wh = max(_mean(nearest_wh, outward_wh) - floor_wh, outward_wh / 100)
    spacing = _mean(np.linalg.norm(offset[first:], axis=1)) * hop_wh / (outward_wh - floor_wh)
    trip_s = _mean(legs["seconds"][HOME, first:] + legs["seconds"][first:, HOME])
    hops = np.minimum((wh - floor_wh) / hop_wh, LARGEST, dtype=np.float32)
    np.fill_diagonal(hops, 0)
    return Layout(members, hops, offset / spacing, hop_wh, trip_s)


def start_s(cluster: Cluster) -> float:
    drones = cluster.problem.drones[list(cluster.drones)]
    return float(np.maximum(drones["earliest_s"], drones["landed_s"]).min())


def describe(clusters: Sequence[Cluster], layouts: Sequence[Layout], turns: Floats) -> Scene:
    """A sheet for each cluster in each of its `turns`, which are [cluster, symmetry, 2, 2]."""
    shape = (*turns.shape[:2], max(len(layout.members) for layout in layouts))
    nodes = np.zeros((*shape, NODE_FEATURES), np.float32)
    legs = np.zeros((*shape, shape[2], LEG_FEATURES), np.float32)
    present = np.zeros(shape, np.bool_)
    for c, (cluster, layout) in enumerate(zip(clusters, layouts, strict=True)):
        slots = len(layout.members)
        reach = np.linalg.norm(layout.places, axis=1).max(initial=1e-9)
        nodes[c, :, :slots, :2] = 2 * layout.places / reach @ turns[c]
        nodes[c, :, :slots, 2:] = _describe_nodes(cluster, layout)
        legs[c, :, :slots, :slots] = _describe_legs(cluster, layout)
        present[c, :, :slots] = True
    return Scene._make(array.reshape(-1, *array.shape[2:]) for array in (nodes, legs, present))


def _mean(values: NDArray[np.floating], otherwise: float = 1.0) -> float:
    """Of those that are not closed. Never 0, as it becomes a unit."""
    usable = values[values < CLOSED]
    return (float(usable.mean()) if len(usable) else 0.0) or otherwise


def squashed(values: ArrayLike) -> Features:
    """Linear near 0, logarithmic beyond 1, and bounded."""
    return np.asarray(np.arcsinh(np.clip(values, -LARGEST, LARGEST), dtype=np.float32))


def _describe_nodes(cluster: Cluster, layout: Layout) -> Features:
    problem, drone = cluster.problem, cluster.problem.drones[cluster.drones[0]]
    nodes, is_order = problem.nodes[layout.members], layout.members >= problem.sites
    timed, trip_s = is_order * problem.terms.timed, layout.trip_s
    columns = [
        squashed(layout.hops[HOME]) / 2,
        squashed(layout.hops[:, HOME]) / 2,
        layout.members == drone["home"],
        nodes["loads"],
        is_order,
        squashed(nodes["charge_wh_per_s"] * trip_s / layout.hop_wh) / 2,
        nodes["swaps"],
        2 * nodes["weight_kg"] / drone["payload_kg"],
        timed * squashed((nodes["not_before_s"] - start_s(cluster)) / trip_s) / 2,
        timed * squashed((nodes["due_s"] - nodes["not_before_s"]) / trip_s) / 2,
        squashed(nodes["wait_wh_per_s"] * trip_s / layout.hop_wh),
        2 / drone["parcels"],
        1 / len(cluster.drones),
        10 * layout.hop_wh / (drone["battery_wh"] - drone["reserve_wh"] + layout.hop_wh),
    ]
    return np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32)


def _describe_legs(cluster: Cluster, layout: Layout) -> Features:
    problem, hops = cluster.problem, layout.hops
    nodes, is_order = problem.nodes[layout.members], layout.members >= problem.sites
    between_orders = is_order & is_order[:, None]
    opens = (nodes["not_before_s"] - start_s(cluster)) / layout.trip_s
    share = nodes["weight_kg"] / problem.drones["payload_kg"][cluster.drones[0]]
    elsewhere = hops + LARGEST * np.eye(len(hops), dtype=np.float32)
    price, gap = squashed(hops), between_orders * squashed(opens - opens[:, None])
    columns = [
        price,
        price - price.T,
        squashed(elsewhere - elsewhere.min(axis=1, keepdims=True)),
        squashed(elsewhere - elsewhere.min(axis=0)),
        between_orders * squashed(hops[:, HOME, None] + hops[HOME] - hops) / 2,
        gap,
        np.abs(gap),
        share + share[:, None],
    ]
    return np.stack(columns, axis=2, dtype=np.float32)
