"""How long it takes to work out what each flight of a day's plan carries.

    python -m tests.benchmarks.provisions SITE TIME

Prints a line of JSON, with times in milliseconds of CPU.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np

from app.options import moment_s
from firmware_bridge.autopilots.arducopter import ARDUCOPTER
from firmware_bridge.fences import fitting
from firmware_bridge.layout import Mission
from fleet.flight_plan import provisioned
from fleet.sim.simulation import BUDGET
from fleet.site_file import load_site
from planner.planning import Planner, morning


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("time")
    arguments = parser.parse_args()
    site = load_site(arguments.site, time.time())
    operation, start_s = site.operation, moment_s(arguments.time, site.operation.timezone)
    planner, rows = Planner(operation, site.orders, start_s), []
    for flight in planner.plan(morning(operation, site.orders, start_s), BUDGET, 0).flights:
        homes = {drone.home for drone in operation.drones.values() if drone != flight.drone}
        began_s = time.process_time()
        plan, escapes = provisioned(planner.airways, flight, homes)
        took_ms = 1000 * (time.process_time() - began_s)
        items = len(Mission.of(plan, ARDUCOPTER).items)
        rows.append((took_ms, len(escapes), len(fitting(plan.fences)), items))
    columns = zip(("ms", "escapes", "fences", "items"), np.transpose(rows), strict=True)
    figures = {
        name: {"median": np.median(each).round(), "most": each.max().round()}
        for name, each in columns
    }
    print(json.dumps({"flights": len(rows), **figures}))


if __name__ == "__main__":
    main()
