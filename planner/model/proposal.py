"""Starting routes for the search: cluster the orders, then let the model build each day."""

import math
import time
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Bools, Floats
from planner.clusters import cluster_orders
from planner.model.backend import default_backend
from planner.model.decoding import Exported, Policy, decode
from planner.model.scene import Cluster
from planner.search.problem import CLOSED, Problem
from planner.search.starts import homeward_routes

MOST_ORDERS = 32  # in one cluster: the most that the model is trained on
ATTEMPTS = 8


def propose(
    problem: Problem, xy: Floats, solo_wh: NDArray[np.float32], seed: int
) -> tuple[list[list[int]], str, float]:
    """Each drone's itinerary from home to home, the back end's name, and the model's milliseconds.

    An itinerary is empty if the drone has nothing to do. Orders may be left out.
    The model knows only drones that reload and charge, and proposes nothing for other vehicles.
    """
    if problem.terms.most_sorties == 1 or not problem.terms.coupled:
        return [[] for _ in problem.drones], "none", 0.0
    at_home, stranded = _flown_home(problem)
    clusters = cluster_orders(at_home, xy, np.where(stranded[:, None, None], CLOSED, solo_wh))
    backend = default_backend()
    if not any(clusters):
        return [[] for _ in clusters], backend.name, 0.0
    policy = Exported(backend)
    started_s = time.perf_counter()
    itineraries = _route(policy, at_home, xy, clusters, np.random.default_rng(seed))
    return itineraries, backend.name, 1000 * (time.perf_counter() - started_s)


def _flown_home(problem: Problem) -> tuple[Problem, Bools]:
    """The problem once every drone has landed at its home, and which drones cannot."""
    drones = problem.drones.copy()
    days = homeward_routes(problem, [[]] * len(drones)).days[: len(drones)]
    drones["origin"], drones["returned_kg"] = drones["home"], 0
    drones["landed_s"], drones["landed_wh"] = days["landed_s"], days["battery_wh"]
    return problem._replace(drones=drones), np.isinf(days["cost"])


def _route(
    policy: Policy,
    problem: Problem,
    xy: Floats,
    clusters: Sequence[Sequence[int]],
    rng: np.random.Generator,
) -> list[list[int]]:
    problem = problem._replace(drones=problem.drones.copy())
    itineraries: list[list[int]] = [[] for _ in clusters]
    for batch in _time_slices(clusters):
        days = decode(policy, problem, xy, batch, ATTEMPTS, rng)
        for (d, _), day in zip(batch, days, strict=True):
            if len(day.itinerary) > 1:
                itineraries[d][-1:] = day.itinerary
                problem.drones[d] = day.drone
    return itineraries


def _time_slices(clusters: Sequence[Sequence[int]]) -> Iterator[list[Cluster]]:
    """Every drone's first orders, then its next. A slice starts as the one before it ended."""
    slices = [
        np.array_split(orders, math.ceil(len(orders) / MOST_ORDERS)) if orders else []
        for orders in clusters
    ]
    for number in range(max(map(len, slices))):
        yield [
            Cluster(d, own[number].tolist()) for d, own in enumerate(slices) if number < len(own)
        ]
