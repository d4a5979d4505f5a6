"""Plan the Zurich days three ways, and time the whole `roost plan` process.

Every plan goes through the same scheduler, and its energy is that of the tracks flown.
Only ours is searched again when separation makes an order late, so the others are credited
with every order that they had routed.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from datetime import datetime
from typing import NamedTuple

from fleet.site_file import load_site
from planner.formulation import formulate, read_hops
from planner.network import Network
from planner.planning import Planner, morning
from planner.scheduler import Scheduler
from planner.search.budget import Budget
from planner.search.problem import NOBODY
from planner.track_book import TrackBook
from tests.benchmarks.baselines import nearest_free_drone, range_limited_pyvrp
from tests.benchmarks.compare import markdown, verdict
from tests.benchmarks.sets import OURS, SHARED

AT = "2027-03-01T08:00+01:00"
SITES = ("zurich", "zurich-200", "zurich-1000")
TIMED = ("zurich", "zurich-1000")
RULE = "Nearest free drone"


class Outcome(NamedTuple):
    served: int
    wh_per_order: float


def outcomes(operation, orders, start_s, seconds):
    planner, situation = Planner(operation, orders, start_s), morning(operation, orders, start_s)
    network, drones = Network(planner.airways, orders), list(operation.drones.values())
    problem = formulate(network, situation, drones)

    def flown(routes):
        stands = enumerate(situation.stands.items())
        hops = {name: read_hops(network, routes, d, stand) for d, (name, stand) in stands}
        flights = Scheduler(TrackBook(planner.airways), situation).schedule(hops).flights
        routed = int((routes.drone_of[problem.sites :] != NOBODY).sum())
        return _outcome(flights)._replace(served=routed)

    return {
        OURS: _outcome(planner.plan(situation, Budget(seconds, chains=1), seed=0).flights),
        RULE: flown(nearest_free_drone(problem)),
        "PyVRP, range limit": flown(range_limited_pyvrp(problem, seconds)),
    }


def _outcome(flights):
    served = sum(len(flight.deliveries) for flight in flights)
    return Outcome(served, sum(flight.track.energy_wh for flight in flights) / max(served, 1))


def _site_file(name):
    return SHARED / "sites" / name / "roost.toml"


def whole_process(name):
    """Orders served, seconds and peak megabytes of `roost plan` with its defaults."""
    command = [sys.executable, "-c", "from app.cli import main; main()"]
    command += ["plan", str(_site_file(name)), "--at", AT, "--json"]
    began_s = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began_s
    if status:
        sys.exit(f"roost plan failed on {name}")
    served = sum(len(flight["orders"]) for flight in json.loads(output)["flights"])
    return served, seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def process_table(names):
    rows = []
    for name in names:
        whole_process(name)  # warms the caches
        served, seconds, megabytes = whole_process(name)
        met = verdict(served >= 930 and seconds <= 15 and megabytes <= 1000)
        target = f"930 served in 15 s and 1 GB: {met}" if name == "zurich-1000" else "-"
        rows.append([name, served, f"{seconds:.1f} s", f"{megabytes:.0f} MB", target])
    return markdown(["Site", "Served", "Whole process", "Peak memory", "Target"], rows)


def planner_table(names, seconds):
    rows, start_s = [], datetime.fromisoformat(AT).timestamp()
    for name in names:
        site = load_site(_site_file(name), start_s)
        found = outcomes(site.operation, site.orders, start_s, seconds)
        for planner, (served, wh) in found.items():
            saving = 1 - wh / found[RULE].wh_per_order
            met = verdict(served >= found[RULE].served and saving >= 0.25)
            figures = f"{served} of {len(site.orders)}", f"{wh:.0f}", f"{saving:.1%}"
            rows.append([name, planner, *figures, met if planner == OURS else "-"])
    target = "No fewer orders than the rule, 25% saved"
    return markdown(["Site", "Planner", "Served", "Wh per order", "Saving", target], rows)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.sites", description=__doc__)
    parser.add_argument("--sites", nargs="+", choices=SITES, default=SITES)
    parser.add_argument("--seconds", type=float, default=2.0, help="of search, on one thread")
    parser.add_argument("--process", action=argparse.BooleanOptionalAction, default=True)
    args = parser.parse_args()
    # First, while this process is small: a child's peak memory starts from its parent's.
    if args.process and (timed := [name for name in args.sites if name in TIMED]):
        print(process_table(timed), end="\n\n", flush=True)
    print(planner_table(args.sites, args.seconds))


if __name__ == "__main__":
    main()
