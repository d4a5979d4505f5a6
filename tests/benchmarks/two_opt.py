"""The 2-opt policy from random tours, beside untrained scores and best improvement with restarts.

A step is one move on one tour, so a batch of four restarts makes four at a time.
"""

import argparse
import math
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numba
import numpy as np
from scipy.spatial.distance import cdist

from planner.model.backend import default_backend
from planner.training.synthetic import case_of
from planner.training.textbook import Instance
from planner.two_opt import walking
from tests.benchmarks.model import interval, lkh_length, random_tours
from tests.benchmarks.solve import RESTARTS, annealing_until, tour_party

STEPS_PER_STOP = 40


@numba.njit(cache=True)
def best_improvement(distances, steps, seed):
    """Always the best of all 2-opt moves, and a fresh random tour at each local optimum."""
    np.random.seed(seed)
    stops, best = len(distances), np.inf
    while steps > 0:
        tour = np.random.permutation(stops)
        while steps > 0:
            steps, gain, first, last = steps - 1, 1e-12, 0, 0
            for p in range(stops - 2):
                a, b = tour[p], tour[p + 1]
                for q in range(p + 2, stops):
                    c, d = tour[q], tour[q + 1 if q + 1 < stops else 0]
                    saved = distances[a, b] + distances[c, d] - distances[a, c] - distances[b, d]
                    if saved > gain:
                        gain, first, last = saved, p + 1, q + 1
            if not last:
                break
            tour[first:last] = tour[first:last][::-1].copy()
        best = min(best, sum([distances[tour[p - 1], tour[p]] for p in range(stops)]))
    return best


def restarting(xy, steps, seconds):
    distances, until_s, best, seed = cdist(xy, xy), time.perf_counter() + seconds, math.inf, 0
    if steps:
        return best_improvement(distances, steps, 0), steps
    while time.perf_counter() < until_s:
        best, seed = min(best, best_improvement(distances, 50 * len(xy), seed)), seed + 1
    return best, seed * 50 * len(xy)


def walker(policy):
    def walk(xy, steps, seconds):
        until_s = time.perf_counter() + seconds
        party = tour_party(policy, *case_of(Instance("", xy, vehicles=1)), RESTARTS, 0)
        counted = map(walking.annealed, np.linspace(0, 1, steps // RESTARTS))
        party.walk(counted if steps else annealing_until(until_s))
        (walks,) = party.walks
        lengths = np.linalg.norm(np.diff(xy[walks.best_lines], axis=1), axis=2).sum(axis=1)
        return lengths.min(), walks.standing["step"].sum()

    return walk


def untrained(folder):
    from planner.model.shipped import EDGES, MOVES_GRAPH
    from planner.training.export import export
    from planner.training.two_opt_network import TwoOptModel

    model = TwoOptModel(seed=0)
    export(model.edges, EDGES, folder)
    export(model.moves, MOVES_GRAPH, folder)
    return walking.Exported(default_backend(), folder)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.two_opt", description=__doc__)
    parser.add_argument("--count", type=int, default=30, help="tours of each size")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        methods = {
            "policy": walker(walking.Exported(default_backend())),
            "untrained scores": walker(untrained(Path(folder))),
            "best improvement": restarting,
        }
    for stops in (20, 50, 100):
        layouts = random_tours(stops, args.count, args.seed)
        best = np.array([lkh_length(xy) for xy in layouts])
        for name, method in methods.items():
            method(layouts[0], RESTARTS, 0)
            for steps in (STEPS_PER_STOP * stops // 4, STEPS_PER_STOP * stops, 0):
                lengths, made = np.array([method(xy, steps, 1.0) for xy in layouts]).T
                spent = f"{steps} steps" if steps else f"1 s ({made.mean():.0f} steps)"
                print(f"{stops} stops, {name}, {spent}: {interval(lengths / best - 1)}", flush=True)


if __name__ == "__main__":
    main()
