"""Time one batch of 200 orders and 100 drones, half of them busy, with learned values.

python -m tests.benchmarks.dispatch_batch [--trials N]

A batch is the network's values, every edge, the matching, and adding each pair to its drone's day.
The legs are priced beforehand, and the search comes after.
"""

import argparse
import tempfile
import time
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np

from planner.dispatch.edges import edge_bench, price_edges
from planner.dispatch.matching import match
from planner.dispatch.values import with_horizon
from planner.formulation import wh_per_value
from planner.operation import Drone, Pad
from planner.planning import Planner, morning
from planner.search.starts import homeward_routes, solo_costs
from planner.training.values import learn
from tests.benchmarks.dispatch_days import COURIER, MIDNIGHT_S, zurich

ORDERS, DRONES, NOW_S = 200, 100, MIDNIGHT_S + 12 * 3600


def enlarged(operation):
    each, sites, drones = DRONES // len(operation.sites), {}, {}
    for name, site in operation.sites.items():
        x, y = site.pads[0]
        pads = tuple((x + 45 * (n % 6), y + 45 * (n // 6)) for n in range(each + 5))
        sites[name] = replace(site, pads=pads)
        for pad in range(each):
            drones[f"{name}{pad}"] = Drone(f"{name}{pad}", COURIER, len(drones), Pad(name, pad))
    return replace(operation, sites=sites, drones=drones)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=30)
    trials, dice, city = parser.parse_args().trials, np.random.default_rng(0), zurich("overloaded")
    operation, drawn = enlarged(city.ground.operation), city.draw(dice).orders
    orders = [
        replace(each, id=f"o{n}", ready_s=NOW_S, due_s=NOW_S + 2700)
        for n, each in enumerate(drawn[:ORDERS])
    ]
    situation, planner = morning(operation, orders, NOW_S), Planner(operation, orders, NOW_S)
    for name in list(situation.stands)[::2]:
        landing = {"landed_s": NOW_S + dice.uniform(0, 600), "battery_wh": dice.uniform(200, 600)}
        situation.stands[name] = replace(situation.stands[name], **landing)
    plain, _ = planner.state(situation)
    solo_wh, empty = solo_costs(plain), homeward_routes(plain, [[]] * DRONES)

    with tempfile.TemporaryDirectory() as folder:
        values, times_ms = learn(*city, 4, Path(folder), dice, lambda *_: None)["network"], []
        for _ in range(1 + trials):
            routes, began_s = deepcopy(empty), time.perf_counter()
            problem = with_horizon(
                plain, values.sheet(planner.airways, NOW_S), wh_per_value(orders)
            )
            offered = match(
                problem, routes, edge_bench(problem, solo_wh), np.zeros(len(plain.nodes))
            )
            times_ms.append(1000 * (time.perf_counter() - began_s))
    edges = price_edges(problem, empty, edge_bench(problem, solo_wh), offered)
    pairs = np.count_nonzero(routes.days["sorties"][:-1])
    print(
        f"{np.isfinite(edges['added_wh']).sum()} edges, {pairs} pairs:"
        f" median {np.median(times_ms[1:]):.1f} ms, worst {max(times_ms[1:]):.1f}"
    )


if __name__ == "__main__":
    main()
