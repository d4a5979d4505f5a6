"""Solve a public instance with the model and search of `roost plan`, and print a line of JSON."""

import argparse
import json
import math
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from planner.model.backend import default_backend
from planner.model.decoding import Batch, Exported, decode
from planner.model.proposal import GREEDY, Effort, propose, temperatures
from planner.model.rollouts import costs, tours
from planner.model.scene import SYMMETRIES, Cluster, lay_out
from planner.pipeline import STEP_S, STEP_S_PER_ORDER, solve_afresh
from planner.search.budget import Budget
from planner.search.solve import solve
from planner.search.starts import homeward_routes, solo_costs
from planner.training.textbook import Instance, formulate
from planner.two_opt import walking
from planner.two_opt.sorties import improve
from tests.benchmarks.instances import read_instances
from tests.benchmarks.scoring import score

METHODS = ["search", "greedy", "model", "two-opt"]
RESTARTS = 4
ROLLOUTS_PER_STOP = 8
MOST_STEPS = 80_000  # rollouts times stops, which is what 100 stops get


def solve_instance(instance, seconds, seed=0, threads=1, iterations=0, method="search"):
    began_s = time.perf_counter()
    # Numbered so that neighbours' legs lie together in memory.
    customers = instance.customers[KDTree(instance.xy[instance.customers]).indices]
    nodes = np.array([0, *instance.chargers, *customers], int)
    if method == "search":
        routes = _searched(instance, nodes, began_s + seconds, iterations, threads, seed)
    elif method == "two-opt":
        routes = _walked(instance, nodes, began_s + seconds, seed)
    elif method == "greedy":
        routes = _modelled(instance, nodes, GREEDY, seed)
    elif _is_tour(instance):
        routes = _from_every_start(instance, nodes, seed)
    else:
        rollouts = min(ROLLOUTS_PER_STOP * len(customers), MOST_STEPS // len(nodes))
        routes = _modelled(instance, nodes, Effort.of(rollouts), seed)
    elapsed_s = time.perf_counter() - began_s
    cost, unserved = score(instance, routes)
    return {"routes": routes, "cost": cost, "unserved": unserved, "seconds": round(elapsed_s, 3)}


def _searched(instance, nodes, until_s, iterations, threads, seed):
    problem, solo_wh, start = _begin(instance, nodes)
    budget = Budget(max(0.0, until_s - time.perf_counter()), iterations, threads)
    # Without charging and reloading, the search is so quick that no start is worth its time.
    if problem.terms.coupled and problem.terms.most_sorties > 1:
        best = solve_afresh(problem, instance.xy[nodes], solo_wh, start, budget, seed).routes
    else:
        best = solve(problem, solo_wh, start, budget, seed)
    return _listed(best, nodes)


def _modelled(instance, nodes, effort, seed):
    problem, solo_wh, start = _begin(instance, nodes)
    policy = Exported(default_backend())
    return _listed(
        propose(policy, problem, instance.xy[nodes], solo_wh, start, effort, seed), nodes
    )


def _from_every_start(instance, nodes, seed):
    """Any stop of a round tour can be its home. Each start has its own symmetry."""
    policy, rng, found = Exported(default_backend()), np.random.default_rng(seed), []
    count = max(1, min(len(nodes), MOST_STEPS // (ROLLOUTS_PER_STOP * len(nodes))))
    starts = np.linspace(0, len(nodes), count, endpoint=False, dtype=int)
    for some in np.array_split(starts, min(count, math.ceil(count * len(nodes) / 500))):
        rings = [np.roll(nodes, -start) for start in some]
        clusters = [Cluster.whole(formulate(instance, ring), instance.xy[ring]) for ring in rings]
        batch = Batch(clusters, SYMMETRIES[some % len(SYMMETRIES), None], ROLLOUTS_PER_STOP)
        decode(policy, batch, temperatures(batch.rows, ROLLOUTS_PER_STOP), rng)
        for ring, cluster, rollouts in zip(rings, clusters, batch.rollouts, strict=True):
            ((_, tour),) = tours(cluster, rollouts, costs(rollouts).argmin())
            found.append((costs(rollouts).min(), ring[tour[1:]].tolist()))
    stops = min(found)[1]
    return [stops[stops.index(0) + 1 :] + stops[: stops.index(0)]]


def _walked(instance, nodes, until_s, seed):
    """A round tour starts at random. Other problems start from the route model's greedy rollout."""
    problem, solo_wh, start = _begin(instance, nodes)
    xy, policy = instance.xy[nodes], walking.Exported(default_backend())
    if not _is_tour(instance):
        start = propose(Exported(default_backend()), problem, xy, solo_wh, start, GREEDY, seed)
        steps = int((until_s - time.perf_counter()) / (STEP_S + len(nodes) * STEP_S_PER_ORDER))
        return _listed(improve(policy, problem, xy, start, max(0, steps), seed), nodes)
    party = tour_party(policy, problem, xy, RESTARTS, seed)
    party.walk(annealing_until(until_s))
    (walks,) = party.walks
    return [nodes[walks.best_lines[walks.standing["best_hops"].argmin(), 1:-1]].tolist()]


def tour_party(policy, problem, xy, restarts, seed):
    lines = walking.random_lines(len(xy), restarts, np.random.default_rng(seed))
    return walking.Party(
        policy, [lay_out(Cluster.whole(problem, xy))], [lines], SYMMETRIES[:1], seed
    )


def annealing_until(until_s):
    began_s = time.perf_counter()
    while (now_s := time.perf_counter()) < until_s:
        yield walking.annealed((now_s - began_s) / (until_s - began_s))


def _is_tour(instance):
    plain = instance.capacity == instance.battery == math.inf and not instance.timed
    return plain and instance.vehicles == 1 and len(instance.xy) > 1


def _begin(instance, nodes):
    problem = formulate(instance, nodes)
    return problem, solo_costs(problem), homeward_routes(problem, [[]] * len(problem.drones))


def _listed(routes, nodes):
    days = (_stops(routes, d) for d in range(len(routes.days) - 1))
    return [nodes[stops].tolist() for stops in days if stops]


def _stops(routes, d):
    stops = []
    for flight in routes.flights[d, : routes.days[d]["flights"]]:
        stops += [*routes.stops[d, flight["first"] : flight["last"]], flight["destination"]]
    return stops[:-1]


def warm_up(method="search", like=None):
    """Compile, or load compiled code and models, outside the timing."""
    square = Instance("square", np.eye(5, 2) + np.eye(5, 2, -3) * 2, vehicles=1)
    if like and not _is_tour(like):
        square = replace(square, reloads=like.reloads, closes=99.0, battery=99.0)
    for seconds in (0.0, 0.05):
        solve_instance(square, seconds, method=method)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.solve", description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--method", choices=METHODS, default="search")
    parser.add_argument("--seconds", type=float, default=1.0)
    parser.add_argument("--iterations", type=int, default=0, help="of search, in place of seconds")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--vehicles", type=int, help="fix the size of the fleet")
    parser.add_argument("--full-recharge", action="store_true", help="for E-VRPTW files")
    args = parser.parse_args()
    if not (0 <= args.seconds < math.inf and args.seed >= 0 and args.threads >= 1):
        parser.error("--seconds and --seed must not be negative, and --threads must be 1 or more")
    if args.vehicles is not None and args.vehicles < 1:
        parser.error("--vehicles must be 1 or more")
    try:
        instances = read_instances(args.file)
    except (OSError, ValueError, KeyError, IndexError) as error:
        parser.exit(2, f"{args.file}: cannot be read as a routing instance: {error}\n")
    warm_up(args.method, *instances[:1])
    for instance in instances:
        vehicles = args.vehicles or instance.vehicles
        instance = replace(instance, vehicles=vehicles, full_recharge=args.full_recharge)
        result = solve_instance(
            instance, args.seconds, args.seed, args.threads, args.iterations, args.method
        )
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
