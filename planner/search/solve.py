"""The search's one entry: a problem and a warm start in, the best routes found out."""

import math
import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from planner.search.anneal import anneal, recreate
from planner.search.day import fly_day
from planner.search.problem import CLOSED, NOBODY, Problem, Stops
from planner.search.recreate import Workbench, new_workbench
from planner.search.routes import Routes, copy_day, empty_routes, total_cost

EPOCHS = 8  # after each, all chains go on from the best one
COOLING_STEPS = 16  # in an epoch
FIRST_TEMPERATURE = 0.12  # as a share of a typical order's energy on its own
LAST_TEMPERATURE = 0.003
BURST = 20  # iterations between looks at the clock


@dataclass(frozen=True)
class Budget:
    """Seconds, or else iterations for each chain. With iterations, a seed replays exactly."""

    seconds: float = 0.0
    iterations: int = 0
    chains: int = os.cpu_count() or 1

    def share(self, fraction: float) -> "Budget":
        return Budget(self.seconds * fraction, math.ceil(self.iterations * fraction), self.chains)


@dataclass
class _Chain:
    current: Routes
    best: Routes
    bench: Workbench


def solve(
    problem: Problem,
    solo_wh: NDArray[np.float32],
    start: Routes,
    budget: Budget,
    seed: int,
    heat: float = 1.0,
) -> Routes:
    """Insert what `start` leaves out, then improve it. Less `heat` stays closer to it."""
    least_wh = solo_wh.min(axis=(0, 1), initial=CLOSED)
    orders = np.flatnonzero(least_wh < CLOSED).astype(np.int32)
    if not len(orders):
        return start
    benches = [new_workbench(problem, solo_wh, seed, chain) for chain in range(budget.chains)]
    best = start.clone()
    missing = orders[best.drone_of[orders] == NOBODY]
    benches[0].pending[: len(missing)] = missing
    recreate(problem, best, benches[0], len(missing))

    temperatures_wh = float(np.median(least_wh[orders])) * np.geomspace(
        FIRST_TEMPERATURE * heat, LAST_TEMPERATURE, EPOCHS * COOLING_STEPS
    )
    cost, current = partial(total_cost, problem), best
    with ThreadPoolExecutor(budget.chains) as pool:
        for epoch in np.split(temperatures_wh, EPOCHS):
            chains = [_Chain(current.clone(), best.clone(), bench) for bench in benches]
            list(pool.map(partial(_cool, problem, orders, epoch, budget.share(1 / EPOCHS)), chains))
            current = min((chain.current for chain in chains), key=cost)
            best = min((chain.best for chain in chains), key=cost)
    return best


def _cool(
    problem: Problem,
    orders: Stops,
    temperatures_wh: NDArray[np.float64],
    budget: Budget,
    chain: _Chain,
) -> None:
    advance = partial(
        anneal, problem, chain.current, chain.current.clone(), chain.best, chain.bench
    )
    advance(orders, 0, 0.0)  # compiling, or loading the compiled code, is not search time
    each, deadline_s = budget.share(1 / len(temperatures_wh)), time.perf_counter()
    for temperature_wh in temperatures_wh:
        advance(orders, each.iterations, temperature_wh)
        deadline_s += each.seconds
        while time.perf_counter() < deadline_s:
            advance(orders, BURST, temperature_wh)


def adopt(problem: Problem, itineraries: Sequence[Sequence[int]], routes: Routes) -> Routes:
    """Append suggested tours to each drone's day, skipping those that cannot be flown.

    Each itinerary runs from the drone's home to its home. Nothing in it is trusted.
    """
    scratch = len(problem.drones)
    for d, itinerary in enumerate(itineraries):
        homes = [i for i, node in enumerate(itinerary) if node == problem.drones[d]["home"]]
        for start, end in pairwise(homes):
            tour = itinerary[start + 1 : end + 1]
            orders = [node for node in tour if node >= problem.sites]
            longer = [*routes.itinerary(d), *tour]
            if (
                orders
                and len(set(orders)) == len(orders)
                and len(longer) <= routes.stops.shape[1]
                and problem.nodes["prize"][orders].all()
                and (routes.drone_of[orders] == NOBODY).all()
            ):
                routes.write(scratch, longer)
                if fly_day(problem, routes, d, scratch) < math.inf:
                    copy_day(routes, scratch, routes, d)
    return routes


def homeward_routes(problem: Problem, aboard: Sequence[Sequence[int]]) -> Routes:
    """Each drone delivers what it has aboard and goes home. One that cannot costs infinity."""
    routes, scratch = empty_routes(problem), len(problem.drones)
    for d, drone in enumerate(problem.drones):
        away = aboard[d] or drone["origin"] != drone["home"]
        routes.write(
            scratch, [drone["origin"], *aboard[d], drone["home"]] if away else [drone["home"]]
        )
        fly_day(problem, routes, d, scratch)
        copy_day(routes, scratch, routes, d)
    return routes
