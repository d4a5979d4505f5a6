"""What the encoder sees: a batch of clusters, each one drone with its sites and orders.

A cluster's nodes fill slots: its home first, then the other hubs and chargers, then its
orders, then padding. Energy is in shares of the usable battery and time counts from the
drone's start, so one model serves every aircraft and hour. Every input is a small number,
closed legs included, and so is safe in half precision.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Bools, Floats
from maps.compiler import inline, inner, kernel
from planner.search.charging import may_land
from planner.search.problem import NOBODY, Problem, Stops
from planner.search.step import band_at, step

Features = NDArray[np.float32]

HOME = 0  # its slot
NODE_FEATURES, LEG_FEATURES = 14, 7
UNIT_S = 1200.0
UNITS_PER_BATTERY = 8.0
LARGEST = 6.0  # a squashed input of this size is a closed leg, or a time days away


class Cluster(NamedTuple):
    drone: int
    orders: Sequence[int]


class Scene(NamedTuple):
    """The encoder graph's inputs, by name."""

    nodes: Features  # [cluster, slot, NODE_FEATURES]
    legs: Features  # [cluster, from, to, LEG_FEATURES]
    present: Bools  # [cluster, slot]: not padding


def seat(problem: Problem, clusters: Sequence[Cluster]) -> Stops:
    """The node in each [cluster, slot], or NOBODY."""
    sites = problem.nodes[: problem.sites]
    useful = np.flatnonzero(sites["loads"] | (sites["charge_wh_per_s"] > 0))
    rows = []
    for d, orders in clusters:
        home = problem.drones["home"][d]
        rows.append([home, *useful[useful != home], *orders])
    members = np.full((len(rows), max(map(len, rows))), NOBODY, np.int32)
    for padded, row in zip(members, rows, strict=True):
        padded[: len(row)] = row
    return members


def describe(problem: Problem, xy: Floats, drones: Stops, members: Stops) -> Scene:
    nodes = np.zeros((*members.shape, NODE_FEATURES), np.float32)
    legs = np.zeros((*members.shape, members.shape[1], LEG_FEATURES), np.float32)
    _describe(problem, drones, members, nodes, legs)
    present = members != NOBODY
    offset_m = (xy[members] - xy[members[:, HOME, None]]) * present[..., None]
    nodes[..., :2] = (
        offset_m / np.linalg.norm(offset_m, axis=2).max(axis=1, initial=1)[:, None, None]
    )
    return Scene(nodes, legs, present)


@inline
def squash(value: float) -> float:
    """Linear near 0, logarithmic beyond 1, and bounded."""
    return max(-LARGEST, min(LARGEST, math.asinh(value)))


@inline
def unit_wh(drone: np.void) -> float:
    return float(drone["battery_wh"] - drone["reserve_wh"]) / UNITS_PER_BATTERY


@inline
def start_s(drone: np.void) -> float:
    return float(max(drone["earliest_s"], drone["landed_s"]))


@kernel
def _describe(
    problem: Problem, drones: Stops, members: Stops, nodes: Features, legs: Features
) -> None:
    for c, d in enumerate(drones):
        for i, here in enumerate(members[c]):
            if here == NOBODY:
                break
            _describe_node(problem, d, here, nodes[c, i])
            for j, there in enumerate(members[c]):
                if there != NOBODY and there != here:
                    _describe_leg(problem, d, here, there, legs[c, i, j])


@inner
def _describe_node(problem: Problem, d: int, index: int, out: Features) -> None:
    """Features 0 and 1 are left for the node's place."""
    drone, node = problem.drones[d], problem.nodes[index]
    unit, home = unit_wh(drone), drone["home"]
    band = band_at(problem, max(start_s(drone), node["not_before_s"]))
    if index != home:
        out[2] = squash(step(problem, drone["aircraft"], band, home, index, 0.0)[1] / unit)
        out[3] = squash(step(problem, drone["aircraft"], band, index, home, 0.0)[1] / unit)
    if index < problem.sites:
        out[4], out[5], out[6] = index == home, node["loads"], may_land(problem, d, index)
        out[7] = squash(node["charge_wh_per_s"] * UNIT_S / unit)
    else:
        out[8], out[9] = 1.0, node["weight_kg"] / drone["payload_kg"]
        out[10] = squash((node["not_before_s"] - start_s(drone)) / UNIT_S) / 2
        out[11] = squash((node["due_s"] - node["not_before_s"]) / UNIT_S) / 2
        out[12] = squash(node["wait_wh_per_s"] * UNIT_S / unit)
        out[13] = 2 / drone["parcels"]


@inner
def _describe_leg(problem: Problem, d: int, here: int, there: int, out: Features) -> None:
    drone, one, other = problem.drones[d], problem.nodes[here], problem.nodes[there]
    aircraft, home, unit = drone["aircraft"], drone["home"], unit_wh(drone)
    band = band_at(problem, max(start_s(drone), one["not_before_s"], other["not_before_s"]))
    seconds, wh = step(problem, aircraft, band, here, there, 0.0)
    out[0], out[1] = squash(wh / unit), squash(4 * seconds / UNIT_S)
    out[2] = squash(step(problem, aircraft, band, there, here, 0.0)[1] / unit)
    if min(here, there) >= problem.sites:
        via_home_wh = step(problem, aircraft, band, here, home, 0.0)[1]
        via_home_wh += step(problem, aircraft, band, home, there, 0.0)[1]
        out[3] = squash((via_home_wh - wh) / unit)
        out[4] = squash((other["not_before_s"] - one["not_before_s"]) / UNIT_S)
        out[5] = abs(out[4])
        out[6] = (one["weight_kg"] + other["weight_kg"]) / drone["payload_kg"]
