"""The route model's figures in docs/reference/networks.md, on problems unseen in training."""

import argparse
import time
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from planner.model.backend import default_backend
from planner.model.decoding import Exported
from planner.model.proposal import GREEDY, PLANNING, Effort, propose
from planner.model.shipped import WEIGHTS
from planner.pipeline import STEP_S, Shares, solve_afresh
from planner.search.anneal import total_cost
from planner.search.budget import Budget
from planner.search.problem import NOBODY
from planner.search.solve import solve
from planner.search.starts import homeward_routes, solo_costs
from planner.training.synthetic import Kind, made_up
from planner.training.textbook import Instance
from planner.two_opt import walking
from planner.two_opt.sorties import improve
from tests.benchmarks.solve import ROLLOUTS_PER_STOP, solve_instance, warm_up

UNSEEN_SEED = 2 * 10**9
REFERENCE_S = 10.0


def lkh_length(xy):
    import elkai

    distances = cdist(xy, xy)
    tour = elkai.DistanceMatrix((1e6 * distances).round().astype(int).tolist()).solve_tsp(runs=2)
    return distances[tour[:-1], tour[1:]].sum()


def random_tours(stops, count, seed):
    return np.random.default_rng([UNSEEN_SEED, stops, seed]).random((count, stops, 2))


def tours(args):
    for method in args.methods:
        warm_up(method)
    for stops in (20, 50, 100):
        layouts = random_tours(stops, args.count, args.seed)
        best = np.array([lkh_length(xy) for xy in layouts])
        for method in args.methods:
            found = [
                solve_instance(Instance("", xy, vehicles=1), 1, method=method) for xy in layouts
            ]
            gaps = np.array([each["cost"] for each in found]) / best - 1
            ms = 1000 * np.mean([each["seconds"] for each in found])
            print(f"{stops} stops, {method}: {interval(gaps)} in {ms:.0f} ms", flush=True)


class Day:
    """A made-up day of 20 to 50 orders. Only those on which some sortie must charge are used."""

    def __init__(self, seed, orders=None):
        orders = orders or int(np.random.default_rng(seed).integers(20, 51))
        self.problem, self.xy = made_up(Kind.DAY, seed, orders)
        self.solo_wh = solo_costs(self.problem)

    def start(self):
        return homeward_routes(self.problem, [[]] * len(self.problem.drones))

    def model(self, policy, effort):
        return propose(policy, self.problem, self.xy, self.solo_wh, self.start(), effort, 0)

    def search(self, budget, seed=0):
        return solve(self.problem, self.solo_wh, self.start(), budget, seed)

    def pipeline(self, budget, shares):
        inputs = self.problem, self.xy, self.solo_wh, self.start()
        return solve_afresh(*inputs, budget, 0, shares=shares).routes

    def model_and_two_opt(self, policy, effort, steps):
        improver, start = walking.Exported(default_backend()), self.model(policy, effort)
        return improve(improver, self.problem, self.xy, start, steps, 0)

    def outcome(self, routes):
        """Orders served, and energy plus the price of waiting for each of them."""
        assert total_cost(self.problem, routes) < np.inf
        served = np.count_nonzero(routes.drone_of[self.problem.sites :] != NOBODY)
        return served, routes.days["cost"][:-1].sum() / max(1, served)

    def charges(self):
        days = self.search(Budget(iterations=100, chains=1)).days[:-1]
        return (days["flights"] > days["sorties"]).any()


@cache
def charging_days(count, seed, orders=None):
    days = (Day(UNSEEN_SEED + 10**6 * seed + number, orders) for number in range(10**6))
    charging = filter(Day.charges, days)
    return [next(charging) for _ in range(count)]


def drones(args):
    days, policy = charging_days(args.count, args.seed), Exported(default_backend(), args.weights)
    reference = [day.outcome(day.search(Budget(args.seconds, chains=1))) for day in days]
    for name, effort_for in {
        "one greedy rollout": lambda day: GREEDY,
        "the batch that planning uses": lambda day: PLANNING,
        "8 rollouts for each order": lambda day: Effort.of(ROLLOUTS_PER_STOP * _orders(day)),
    }.items():
        found = [day.outcome(day.model(policy, effort_for(day))) for day in days]
        print(f"{name}: {_against(found, reference)}", flush=True)


def speed(args):
    days, policy = charging_days(args.count, args.seed, 50), Exported(default_backend())
    for name, effort in {"greedy": GREEDY, "the batch that planning uses": PLANNING}.items():
        days[0].model(policy, effort)
        ms = [_timed(day.model, policy, effort)[1] * 1000 for day in days]
        print(f"{name}: median {np.median(ms):.1f} ms, most {max(ms):.1f} ms", flush=True)


def ablation(args):
    """Against the best that any of them found for each day."""
    days, policy = charging_days(args.count, args.seed), Exported(default_backend())
    days[0].pipeline(Budget(0.2, chains=1), Shares())
    found = {}
    for seconds in (0.05, 0.2, 1.0):
        budget, steps = Budget(seconds, chains=1), int(seconds / 2 / STEP_S)
        for day in days:
            # As many rollouts as fit in the time, going by a trial.
            rollouts = int(16 * seconds / _timed(day.model, policy, Effort.of(16))[1])
            for name, *call in [
                ("model alone", day.model, policy, Effort.of(rollouts)),
                ("model and 2-opt", day.model_and_two_opt, policy, Effort.of(rollouts // 2), steps),
                ("search alone", day.search, budget),
                ("model and search", day.pipeline, budget, Shares(two_opt=0)),
                ("all three", day.pipeline, budget, Shares()),
            ]:
                routes, took_s = _timed(*call)
                found.setdefault((seconds, name), []).append((*day.outcome(routes), took_s))
    best = [
        max(day, key=lambda each: (each[0], -each[1])) for day in zip(*found.values(), strict=True)
    ]
    for (seconds, name), own in found.items():
        line = f"{seconds} s, {name}: {_against(own, best)}, took {np.mean(own, axis=0)[2]:.3f} s"
        if name in ("model and search", "all three"):
            line += f"; against search alone {_against(own, found[seconds, 'search alone'])}"
        print(line)


def _orders(day):
    return len(day.xy) - day.problem.sites


def _timed(function, *arguments):
    began_s = time.perf_counter()
    return function(*arguments), time.perf_counter() - began_s


def _against(found, reference):
    """Leaving a dear order out lowers the cost of the rest, so only like days are compared."""
    found, reference = np.array(found), np.array(reference)
    alike = found[:, 0] == reference[:, 0]
    gaps = interval(found[alike, 1] / reference[alike, 1] - 1)
    served = f"{found[:, 0].sum():.0f} orders served against {reference[:, 0].sum():.0f}"
    return f"{served}; cost {gaps} on the {alike.sum()} days with as many"


def interval(gaps):
    """The mean, and half of its 95% interval."""
    return f"{gaps.mean():+.2%} ± {1.96 * gaps.std(ddof=1) / np.sqrt(len(gaps)):.2%}"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.model", description=__doc__)
    measures = {each.__name__: each for each in (tours, drones, speed, ablation)}
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--count", type=int, default=30, help="problems")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--methods", nargs="+", default=["greedy", "model"], help="for tours")
    parser.add_argument("--seconds", type=float, default=REFERENCE_S, help="for drones' reference")
    parser.add_argument("--weights", type=Path, default=WEIGHTS, help="for drones")
    args = parser.parse_args()
    measures[args.measure](args)


if __name__ == "__main__":
    main()
