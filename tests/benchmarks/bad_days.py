"""Fly short random days with a site's first four drones, and perhaps the baseline beside them.

python -m tests.benchmarks.bad_days SITE TIME [--seed N] [--runs N] [--baseline] [--hours H]

For the baseline, the day's orders are cut to those that a plan launches in its first half hour.
The rest would count as undelivered on both sides, whatever happened.
"""

import argparse
import gc
import json
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

from app.simulation_report import report
from fleet.sim.scenario import Scenario, fly, run_many
from fleet.sim.simulation import BUDGET, Simulation
from fleet.site_file import load_site
from planner.planning import Planner, morning
from tests.benchmarks.baseline import blunt

DRONES = 4
SHORT_S = 1800.0


def small_fleet(path, start_s):
    site = load_site(path, start_s)
    drones = dict(list(site.operation.drones.items())[:DRONES])
    return replace(site.operation, drones=drones), site.orders


@cache
def short_day(path, start_s):
    gc.set_threshold(100_000)
    operation, orders = small_fleet(path, start_s)
    plan = Planner(operation, orders, start_s).plan(morning(operation, orders, start_s), BUDGET, 0)
    early = (flight for flight in plan.flights if flight.start_s < start_s + SHORT_S)
    return operation, list(dict.fromkeys(order for flight in early for order in flight.aboard))


def pair(path, scenario):
    """The referee's counts for Roost and for the baseline."""
    counts = []
    for blunted in (False, True):
        simulation = Simulation(*short_day(path, scenario.start_s), scenario.start_s, scenario.seed)
        if blunted:
            blunt(simulation.station)
        counts.append(fly(simulation, scenario).verdict.counts)
    return counts


def compare(path, scenarios, workers):
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        pairs = list(pool.map(partial(pair, path), scenarios))
    for name, side in zip(("roost", "baseline"), zip(*pairs, strict=True), strict=True):
        counts = sum(side, Counter())
        failed = counts["undelivered"] - counts["cancelled"] + counts["late"]
        print(f"{name}: {failed} undelivered or late, cancellations aside; {dict(counts)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("time", type=datetime.fromisoformat)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--baseline", action="store_true")
    parser.add_argument("--hours", type=float, default=SHORT_S / 3600, help="of launching")
    arguments = parser.parse_args()
    start_s, seed, runs = arguments.time.timestamp(), arguments.seed, arguments.runs
    scenario = Scenario(start_s, seed, 3600 * arguments.hours, random_faults=True)
    if arguments.baseline:
        scenarios = [replace(scenario, seed=each) for each in range(seed, seed + runs)]
        compare(arguments.site, scenarios, min(runs, len(os.sched_getaffinity(0))))
    else:
        figures = report(*run_many(*small_fleet(arguments.site, start_s), scenario, runs))
        del figures["stores"]
        print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
