"""Fly short random days with a site's first four drones, and perhaps the baseline beside them.

python -m tests.benchmarks.bad_days SITE TIME [--seed N] [--runs N] [--baseline] [--hours H]

For the baseline, the day's orders are cut to those that a plan launches in its first half hour.
The rest would count as undelivered on both sides, whatever happened.

Each run is told as it ends, and the totals so far are printed even if it is interrupted.
"""

import argparse
import gc
import json
import os
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

from app.simulation_report import report
from fleet.sim.scenario import Scenario, fly, run_each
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


def missed(counts):
    """Orders undelivered or late, cancellations aside."""
    return counts["undelivered"] - counts["cancelled"] + counts["late"]


def compare(path, scenarios, workers):
    totals = {"roost": Counter(), "baseline": Counter()}
    try:
        with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
            pairs = pool.map(partial(pair, path), scenarios)
            for scenario, sides in zip(scenarios, pairs, strict=True):
                for total, counts in zip(totals.values(), sides, strict=True):
                    total.update(counts)
                so_far = " to ".join(str(missed(each)) for each in totals.values())
                tell(f"seed {scenario.seed}: {missed(sides[0])} to {missed(sides[1])}; {so_far}")
    finally:
        for name, counts in totals.items():
            print(f"{name}: {missed(counts)} undelivered or late; {dict(counts)}")


def count(path, scenario, runs):
    days, began_s = [], time.perf_counter()
    try:
        for day in run_each(*small_fleet(path, scenario.start_s), scenario, runs):
            days.append(day)
            failures = [f"{each.kind}: {each.who}" for each in day.verdict.failures]
            tell(f"run {len(days)}, seed {day.seed}: {'; '.join(failures) or 'passed'}")
    finally:
        if days:
            figures = report(days, time.perf_counter() - began_s)
            del figures["stores"]
            print(json.dumps(figures, indent=1))


def tell(text):
    print(text, file=sys.stderr, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("time", type=datetime.fromisoformat)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--baseline", action="store_true")
    parser.add_argument("--hours", type=float, default=SHORT_S / 3600, help="of launching")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    start_s, seed, runs = arguments.time.timestamp(), arguments.seed, arguments.runs
    scenario = Scenario(
        start_s, seed, 3600 * arguments.hours, random_faults=True, troubled_s=SHORT_S
    )
    if arguments.baseline:
        scenarios = [replace(scenario, seed=each) for each in range(seed, seed + runs)]
        compare(arguments.site, scenarios, min(runs, len(os.sched_getaffinity(0))))
    else:
        count(arguments.site, scenario, runs)


if __name__ == "__main__":
    main()
