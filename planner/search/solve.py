"""The search's one entry: a problem and a warm start in, the best routes found out.

The run is cut into epochs. In each, every core anneals a chain of its own. On a small day the
chains race over the whole problem and all go on from the winner. On a large one each takes a
balanced share of the fleet, and the borders between the shares move from epoch to epoch.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Floats
from planner.search import head_start
from planner.search.anneal import FILL, IMPROVE, PRESS, Chain, anneal, total_cost
from planner.search.budget import Budget, Progress
from planner.search.changes import copy_routes
from planner.search.problem import CLOSED, NOBODY, Problem, Stops
from planner.search.routes import Routes, empty_routes
from planner.search.shares import merge, share_out
from planner.search.workbench import new_workbench

EPOCHS = 16
COOLING_STEPS = 6  # in an epoch
FIRST_TEMPERATURE = 0.6  # as a share of a typical leg between two orders
LAST_TEMPERATURE = 0.025
LONG_SORTIE = 50  # orders. Each so many warm the end by as much again: long routes freeze early
CAREFUL_EVERY = 4  # epochs, where the others can do without flying each insertion
PRESSING_SHARE = 0.75  # of the run, at the most, goes to fitting unserved orders in
LARGE_DAY = 300  # orders
LONGEST_BURST_S = 0.2  # between looks at the clock


def solve(
    problem: Problem,
    solo_wh: NDArray[np.float32],
    start: Routes,
    budget: Budget,
    seed: int,
    heat: float = 1.0,
) -> Routes:
    """Insert what `start` leaves out, then improve it. Less `heat` stays closer to it."""
    search = _Search(problem, solo_wh, budget, seed)
    if not len(search.orders):
        return start
    head_start.wait()
    search.begin(start)
    search.report(0.0)
    scale_wh, cooling_from, mode = search.typical_leg_wh(), 0.0, IMPROVE
    sortie_length = len(search.orders) / max(1, search.current.days["sorties"][:-1].sum())
    first_wh = scale_wh * FIRST_TEMPERATURE * heat
    last_wh = scale_wh * LAST_TEMPERATURE * (1 + min(4.0, sortie_length / LONG_SORTIE))
    shares = np.linspace(0, 1, EPOCHS * COOLING_STEPS + 1)[1:]
    with ThreadPoolExecutor(budget.chains) as pool:
        for number, epoch in enumerate(np.split(shares, EPOCHS), 1):
            # Given a horizon, an order may be unserved because it is not worth serving.
            missing = search.served < len(search.orders) and not len(problem.horizon)
            if epoch[0] < PRESSING_SHARE and missing:
                mode, cooling_from = PRESS, epoch[0] / 2  # keep heat in hand for afterwards
            elif mode == PRESS:
                mode = IMPROVE
                copy_routes(problem, search.best, search.current)
            cooled = (epoch - cooling_from) / (1 - cooling_from)
            hasty = problem.terms.plain and mode == IMPROVE and number % CAREFUL_EVERY != 0
            search.run_epoch(pool, epoch, first_wh * (last_wh / first_wh) ** cooled, mode, hasty)
            search.report(float(epoch[-1]))
            if budget.cancelled:
                break
    return search.best


class _Search:
    def __init__(
        self, problem: Problem, solo_wh: NDArray[np.float32], budget: Budget, seed: int
    ) -> None:
        self._problem, self._budget, self._dice = problem, budget, np.random.default_rng(seed)
        fresh = partial(empty_routes, problem)
        self._chains = [
            Chain(fresh(), fresh(), fresh(), new_workbench(problem, solo_wh, seed, number))
            for number in range(budget.chains)
        ]
        self._solo_wh = self._chains[0].bench.tickets["solo_wh"]
        self.orders = np.flatnonzero(self._solo_wh < CLOSED).astype(np.int32)
        self.current, self.best, self.iterations = fresh(), fresh(), 0
        self._began_s, self._per_second = 0.0, {True: 2000.0, False: 10_000.0}  # by `coupled`

    @property
    def served(self) -> int:
        return int(np.count_nonzero(self.best.drone_of[self.orders] != NOBODY))

    def begin(self, start: Routes) -> None:
        anneal(self._problem, self._chains[0], self.orders, 0, 0.0, FILL)
        copy_routes(self._problem, start, self.best)
        self._keep_best()
        self._began_s = time.perf_counter()  # all is compiled by now, and that is not search time
        self._fill(start)
        self._keep_best(self.current)

    def report(self, done: float) -> None:
        if self._budget.report:
            cost_wh = float(self.best.days["cost"][:-1].sum())
            self._budget.report(Progress(done, self.iterations, self.served, cost_wh))

    def typical_leg_wh(self) -> float:
        stops, sites = self.current.stops[:-1], self._problem.sites
        flown = np.arange(1, stops.shape[1]) < self.current.days["stops"][:-1, None]
        between_orders = flown & (stops[:, :-1] >= sites) & (stops[:, 1:] >= sites)
        legs_wh = self.current.marks["leg_wh"][:-1, :-1][between_orders]
        if len(legs_wh) < 5 or not legs_wh.any():
            legs_wh = self._solo_wh[self.orders] / 4
        return float(legs_wh.mean()) + 1e-9

    def run_epoch(
        self,
        pool: ThreadPoolExecutor,
        shares: Floats,
        temperatures_wh: Floats,
        mode: int,
        hasty: bool,
    ) -> None:
        """A `hasty` epoch flies only finished days: many fail, but it tries many times more."""
        problem, chains, orders = self._problem, self._chains, [self.orders] * len(self._chains)
        if hasty:
            problem = problem._replace(terms=problem.terms._replace(coupled=False))
            chains = [
                each._replace(bench=each.bench._replace(places=each.bench.places[:1]))
                for each in chains
            ]
        large = len(self.orders) >= LARGE_DAY and len(problem.drones) >= 4 * len(chains) > 4
        if large:
            orders = share_out(problem, self.current, self.orders, chains, self._dice)
        cool = partial(self._cool, problem, shares, temperatures_wh, mode)
        self.iterations += sum(pool.map(cool, chains, orders))
        if large:
            self._fill(merge(self._problem, chains))
        else:
            winner = min((chain.current for chain in chains), key=partial(total_cost, problem))
            copy_routes(problem, winner, self.current)
        self._keep_best(self.current, *(chain.best for chain in chains))

    def _fill(self, routes: Routes) -> None:
        chain = self._chains[0]
        self._reset(chain, routes)
        anneal(self._problem, chain, self.orders, 1, 0.0, FILL)
        copy_routes(self._problem, chain.current, self.current)

    def _reset(self, chain: Chain, routes: Routes) -> None:
        for source, target in (
            (routes, chain.current),
            (routes, chain.trial),
            (self.best, chain.best),
        ):
            copy_routes(self._problem, source, target)

    def _keep_best(self, *candidates: Routes) -> None:
        winner = min([self.best, *candidates], key=partial(total_cost, self._problem))
        if winner is not self.best:
            copy_routes(self._problem, winner, self.best)

    def _cool(
        self,
        problem: Problem,
        shares: Floats,
        temperatures_wh: Floats,
        mode: int,
        chain: Chain,
        orders: Stops,
    ) -> int:
        """Anneal until each share of the budget is spent; return the iterations made."""
        self._reset(chain, self.current)
        done, budget, coupled = 0, self._budget, problem.terms.coupled
        each = budget.share(1 / (EPOCHS * COOLING_STEPS)).iterations
        for share, temperature_wh in zip(shares, temperatures_wh, strict=True):
            while len(orders) and not budget.cancelled:
                began_s = time.perf_counter()
                left_s = self._began_s + share * budget.seconds - began_s
                iterations = each or round(min(left_s, LONGEST_BURST_S) * self._per_second[coupled])
                if iterations < 1:
                    break
                anneal(problem, chain, orders, iterations, temperature_wh, mode)
                pace = iterations / (time.perf_counter() - began_s)
                self._per_second[coupled] = min(8 * self._per_second[coupled], pace)
                done += iterations
                if each or left_s < LONGEST_BURST_S:
                    break
        return done
