"""Share the orders out over the fleet, in clusters of the size that the route model knows.

A team is the drones of one type with one home, and the model shares out a team's work itself.
Between teams, orders are dealt in time order, a sortie's worth at a time, to the drone that could
deliver the first of them most cheaply and soonest. Loads and times here are estimates: they
balance the teams, and promise nothing about what can be flown.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Floats, Ints
from planner.search.kinds import trips_wh
from planner.search.problem import CLOSED, Problem

BACKLOG_WH_PER_S = 0.05  # the price of queueing an order behind a drone's earlier work
LONGEST_HOLD_S = 2400.0  # for a parcel to wait until its bundle is complete
DETOUR_SHARE = 0.5  # of an order's own round trip: the most that it may add to a bundle
MOST_ORDERS = 64  # in one cluster: about the most that the model is trained on


class Team(NamedTuple):
    drones: list[int]
    slices: list[list[int]]  # its orders, to be routed one slice after another


def form_teams(problem: Problem, xy: Floats, solo_wh: NDArray[np.float32]) -> list[Team]:
    """The teams that have work. An order in reach goes to one team that reaches it."""
    reaches = trips_wh(problem.drones, solo_wh) < CLOSED
    members: dict[tuple[int, int], list[int]] = defaultdict(list)
    for d in np.flatnonzero(reaches.any(axis=1)).tolist():
        members[problem.drones["home"][d], problem.drones["aircraft"][d]].append(d)
    if len(members) == 1:
        shares = [np.flatnonzero(reaches.any(axis=0))]
    else:
        dealt = deal_orders(problem, xy, solo_wh)
        shares = [np.array([o for d in team for o in dealt[d]], int) for team in members.values()]
    return [
        Team(team, _slices(problem, xy - xy[home], orders))
        for ((home, _), team), orders in zip(members.items(), shares, strict=True)
        if len(orders)
    ]


def _slices(problem: Problem, from_home: Floats, orders: Ints) -> list[list[int]]:
    """By time, and then by bearing. Vehicles that go out only once work side by side instead."""
    once = problem.terms.most_sorties == 1
    opens_s = problem.nodes["not_before_s"][orders] * (not once)
    ranked = orders[np.lexsort((np.arctan2(*from_home[orders].T), opens_s))]
    # A slice ends at home, so none may be smaller than a sortie can be.
    most = max(MOST_ORDERS, problem.drones["parcels"].max())
    return [part.tolist() for part in np.array_split(ranked, math.ceil(len(orders) / most))]


def deal_orders(problem: Problem, xy: Floats, solo_wh: NDArray[np.float32]) -> list[list[int]]:
    """Each drone's orders, earliest first. An order in reach goes to one drone that reaches it."""
    nodes, drones = problem.nodes, problem.drones
    trip_wh = trips_wh(drones, solo_wh)
    waiting = np.asarray((trip_wh < CLOSED).any(axis=0))
    free_s = np.maximum(drones["earliest_s"], drones["landed_s"])
    clusters: list[list[int]] = [[] for _ in drones]
    if not waiting.any():
        return clusters
    seconds_per_wh = _seconds_per_wh(problem)
    for order in np.lexsort((nodes["due_s"], nodes["not_before_s"])):
        if not waiting[order]:
            continue
        backlog_s = np.maximum(0, free_s - nodes["not_before_s"][order])
        d = int(np.argmin(trip_wh[:, order] + BACKLOG_WH_PER_S * backlog_s))
        candidates = np.flatnonzero(waiting & (trip_wh[d] < CLOSED))
        bundle, wh = _bundle(problem, xy, trip_wh[d], d, order, candidates, free_s[d])
        waiting[bundle] = False
        clusters[d] += bundle
        free_s[d] = max(free_s[d], nodes["not_before_s"][bundle].max())
        free_s[d] += drones["turnaround_s"][d] + wh * seconds_per_wh[d]
    return [sorted(orders, key=nodes["not_before_s"].__getitem__) for orders in clusters]


def _seconds_per_wh(problem: Problem) -> Floats:
    """How long each drone takes to spend a watt-hour and to charge it again at home."""
    legs = problem.legs.reshape(len(problem.legs), -1)
    open_ = legs["wh"] < CLOSED
    flying = legs["seconds"].sum(axis=1, where=open_) / legs["wh"].sum(
        axis=1, where=open_, initial=1
    )
    rates = problem.nodes["charge_wh_per_s"][problem.drones["home"]]
    charging = np.divide(1, rates, out=np.zeros_like(rates), where=rates > 0)
    return np.asarray(flying[problem.drones["aircraft"]] + charging)


def _bundle(
    problem: Problem,
    xy: Floats,
    trip_wh: NDArray[np.float32],
    d: int,
    first: int,
    candidates: Ints,
    free_s: float,
) -> tuple[list[int], float]:
    """An order and those that could best share its sortie, and a guess at their energy."""
    drone, opens_s = problem.drones[d], problem.nodes["not_before_s"]
    last_s = max(free_s, opens_s[first]) + LONGEST_HOLD_S
    others = candidates[(candidates != first) & (opens_s[candidates] <= last_s)]
    out_m = np.linalg.norm(xy[np.append(first, others)] - xy[drone["home"]], axis=1) + 1
    apart_m = np.linalg.norm(xy[others] - xy[first], axis=1)
    shares = (apart_m + out_m[1:] - out_m[0]) / (2 * out_m[1:])
    bundle, wh = [int(first)], float(trip_wh[first])
    spare_kg = drone["payload_kg"] - problem.nodes["weight_kg"][first]
    for index in np.argsort(apart_m, kind="stable"):
        if len(bundle) == drone["parcels"]:
            break
        order, weight_kg = others[index], problem.nodes["weight_kg"][others[index]]
        if shares[index] <= DETOUR_SHARE and weight_kg <= spare_kg:
            bundle.append(int(order))
            wh, spare_kg = wh + shares[index] * trip_wh[order], spare_kg - weight_kg
    return bundle, wh
