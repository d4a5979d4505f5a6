"""Price and plan a site's orders in its own wind, and then in made-up unsettled forecasts.

python -m tests.benchmarks.weather SITE TIME [--seeds N]
"""

import argparse
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from fleet.site_file import load_site
from maps.forecast import Forecast
from maps.open_meteo import read_place, sample_points
from planner.planning import Planner, morning
from planner.search.solve import Budget
from planner.validator.weather import check_weather
from tests.weather import unsettled_response

HOURS = 30
SLIP_S = 120.0


def unsettled_over(world, start_s, seed):
    dice, places = np.random.default_rng(seed), []
    for lat, lon in sample_points(world.projection, world.bounds):
        response = unsettled_response(dice, HOURS) | {"latitude": lat, "longitude": lon}
        response["hourly"]["time"] = [start_s + 3600 * hour for hour in range(HOURS)]
        places.append(read_place(response, []))
    return Forecast(f"seed {seed}", places, world.projection, [])


def measure(operation, orders, start_s):
    began_s = time.process_time()
    planner = Planner(operation, orders, start_s)
    planner.state(morning(operation, orders, start_s))
    priced_s = time.process_time() - began_s
    plan = planner.plan(morning(operation, orders, start_s), Budget(iterations=2000), seed=0)
    slipped = [each.starting(each.start_s + SLIP_S, each.battery_start_wh) for each in plan.flights]
    broken = sum(any(check_weather(operation, flight)) for flight in slipped)
    return (
        f"{len(planner.airways.airspaces)} bands priced in {priced_s:.1f} CPU s; "
        f"{len(orders) - len(plan.unserved)} of {len(orders)} orders served; "
        f"{broken} of {len(slipped)} flights invalid if {SLIP_S:g} s late"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("time", type=datetime.fromisoformat)
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    start_s = arguments.time.timestamp()
    site = load_site(arguments.site, start_s)
    print("own wind:", measure(site.operation, site.orders, start_s))
    for seed in range(arguments.seeds):
        world = site.operation.world
        world = replace(world, wind=unsettled_over(world, start_s, seed))
        print(f"seed {seed}:", measure(replace(site.operation, world=world), site.orders, start_s))


if __name__ == "__main__":
    main()
