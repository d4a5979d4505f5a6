"""Solve a public instance with the model and search of `roost plan`, and print a line of JSON."""

import argparse
import json
import math
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from planner.model.proposal import propose
from planner.search.budget import Budget
from planner.search.problem import DRONE, LEG, NOBODY, NODE, PLENTY, Problem, Terms
from planner.search.solve import solve
from planner.search.starts import adopt, homeward_routes, solo_costs
from tests.benchmarks.instances import Instance, read_instances
from tests.benchmarks.scoring import score

NEIGHBOURS = 64
BOUNDLESS = 1e8  # a battery or a day that is no limit, yet less than a closed leg


def solve_instance(instance, seconds, seed=0, threads=1, iterations=0):
    began_s = time.perf_counter()
    # Numbered so that neighbours' legs lie together in memory.
    customers = instance.customers[KDTree(instance.xy[instance.customers]).indices]
    nodes = np.array([0, *instance.chargers, *customers], int)
    problem = formulate(instance, nodes)
    solo_wh, start = solo_costs(problem), homeward_routes(problem, [[]] * len(problem.drones))
    adopt(problem, propose(problem, instance.xy[nodes], solo_wh, seed)[0], start)
    budget = Budget(max(0.0, seconds - (time.perf_counter() - began_s)), iterations, threads)
    best = solve(problem, solo_wh, start, budget, seed)
    routes = [
        nodes[stops].tolist() for d in range(len(problem.drones)) if (stops := _stops(best, d))
    ]
    elapsed_s = time.perf_counter() - began_s
    cost, unserved = score(instance, routes)
    return {"routes": routes, "cost": cost, "unserved": unserved, "seconds": round(elapsed_s, 3)}


def formulate(instance, nodes):
    """Distance stands for energy. Service at a node counts as part of the leg that leaves it."""
    sites, count = 1 + len(instance.chargers), len(nodes)
    unit = 10 if instance.rounding == "tenths" else 1  # so that times add up exactly
    distances = instance.distances(nodes)
    distances = np.round(distances * unit) if unit > 1 else distances
    legs = np.zeros((1, 1, count * count), LEG)
    legs["wh"] = (_at_least(distances) if instance.rounding == "none" else distances).ravel()
    if instance.drain_per_load:
        legs["wh_per_kg"] = _at_least(distances * instance.drain_per_load).ravel()
    if instance.timed:
        seconds = distances / instance.speed + unit * instance.service[nodes, None]
        legs["seconds"] = _at_least(seconds).ravel()

    records = np.zeros(count, NODE)
    records["weight_kg"], records["hub"] = instance.demand[nodes], NOBODY
    records["ready_s"], records["due_s"] = (
        unit * instance.release[nodes],
        unit * instance.closes[nodes],
    )
    records["not_before_s"] = np.maximum(unit * instance.opens[nodes], records["ready_s"])
    records["prize"][sites:] = 1000 * (distances.max() + 1)
    records["spare_pads"], records["loads"][0] = PLENTY, True
    records["swaps"][: 1 if instance.charge_time else sites] = True
    records["charge_wh_per_s"][1:sites] = 1 / instance.charge_time if instance.charge_time else 0

    ranks = range(1, min(NEIGHBOURS, count - sites) + 1)
    nearest = (
        KDTree(instance.xy[nodes[sites:]]).query(instance.xy[nodes], ranks)[1] if ranks else []
    )
    terms = Terms(
        most_sorties=PLENTY if instance.reloads else 1,
        home_by_s=float(unit * instance.closes[0]),
        comfortable_slack_s=0.0,
        waits_at_stops=True,
        always_fills=instance.full_recharge,
        timed=instance.timed,
        reversible=not instance.timed,
        coupled=instance.timed and instance.battery < math.inf,
        plain=not instance.drain_per_load,
    )
    return Problem(
        sites,
        records,
        _fleet(instance),
        np.arange(count * count, dtype=np.int32).reshape(count, count),
        legs,
        np.array([0.0, BOUNDLESS]),
        (sites + np.reshape(nearest, (count, len(ranks)))).astype(np.int32),
        terms,
    )


def _fleet(instance):
    demand = np.sort(instance.demand[instance.customers])
    # Two routes that are under half full could be one, unless time or charge keeps them apart.
    enough = len(demand) if instance.timed else 2 * math.ceil(demand.sum() / instance.capacity) + 5
    drones = np.zeros(max(1, min(instance.vehicles or enough, len(demand))), DRONE)
    drones["payload_kg"] = instance.capacity + 1e-9
    drones["parcels"] = np.searchsorted(demand.cumsum(), instance.capacity + 1e-9, side="right")
    drones["battery_wh"] = drones["landed_wh"] = min(instance.battery, BOUNDLESS)
    return drones


def _at_least(values):
    """In single precision, rounded up, so that what the search finds feasible is."""
    single = values.astype(np.float32)
    return np.nextafter(single, np.float32(np.inf), out=single, where=single < values)


def _stops(routes, d):
    stops = []
    for flight in routes.flights[d, : routes.days[d]["flights"]]:
        stops += [*routes.stops[d, flight["first"] : flight["last"]], flight["destination"]]
    return stops[:-1]


def warm_up():
    """Compile, or load compiled code, outside the timing."""
    solve_instance(Instance("square", np.eye(4, 2), vehicles=1), 0, iterations=1)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.solve", description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--method", choices=["search"], default="search")
    parser.add_argument("--seconds", type=float, default=1.0)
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
    warm_up()
    if instances and instances[0].drain_per_load:
        solve_instance(instances[0], 0)  # the route model's start-up too
    for instance in instances:
        vehicles = args.vehicles or instance.vehicles
        instance = replace(instance, vehicles=vehicles, full_recharge=args.full_recharge)
        print(
            json.dumps(solve_instance(instance, args.seconds, args.seed, args.threads)), flush=True
        )


if __name__ == "__main__":
    main()
