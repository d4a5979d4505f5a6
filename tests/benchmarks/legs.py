"""Legs for many orders among many zones, beside plain shapely and scipy. Times are CPU seconds.

python -m tests.benchmarks.legs [--seed N] [--orders N] [--zones N] [--no-baseline]
"""

import argparse
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import shapely

from maps.airspace import Airspace, Envelope
from maps.path_book import PathBook
from maps.zones import Zone, Zones
from planner.airways import Airways
from planner.network import Network
from tests.maps.brute_force import MARGIN_M, shortest_m, small_case_m
from tests.maps.builders import random_shape
from tests.town import NOON, order, town

HALF_WIDTH_M = 10_000


@contextmanager
def timed(what):
    start_s = time.process_time()
    yield
    print(f"{time.process_time() - start_s:7.2f} s  {what}")


def layout(seed, orders, zones):
    """Seven-pointed zones up to 900 m across, and places clear of them, in a square of 20 km."""
    rng = np.random.default_rng(seed)
    shapes = [random_shape(rng, HALF_WIDTH_M, 450) for _ in range(2 * zones)]
    shapes = [shape for shape in shapes if shape.distance(shapely.Point(0, 0)) > 200][:zones]
    closed = shapely.union_all(shapely.buffer(shapes, MARGIN_M + 1, join_style="mitre"))
    places = rng.uniform(-HALF_WIDTH_M, HALF_WIDTH_M, (10 * orders, 2))
    return shapes, places[~shapely.intersects_xy(closed, *places.T)][:orders]


def town_of(shapes):
    return town(zones=[Zone(str(i), "", shape) for i, shape in enumerate(shapes)])


def airspace_in(world):
    return Airspace(world, Envelope(), NOON, NOON + 3600)


def network_of(shapes, places):
    orders = [order(str(i), *xy) for i, xy in enumerate(places)]
    return Network(Airways(town_of(shapes), NOON, NOON + 900), orders)


def speed(shapes, places, baseline):
    network_of(shapes[:20], places[:50])  # loads the compiled code
    with timed("the planner's legs: airspace, paths, heights, time and energy"):
        network = network_of(shapes, places)
    origins, destinations = network.xy[
        np.argwhere(network.leg_index.table(range(len(network.xy)))).T
    ]
    print(f"{'':11}({len(origins):,} legs)")

    world = town_of(shapes).world
    with timed("all pairs on the map, airspace included"):
        airspace = airspace_in(world)
        found_m = airspace.distances_m(places)
    if baseline:
        with timed("all pairs by plain shapely and scipy, with mitred margins"):
            plain_m = shortest_m(shapes, world.bounds, places, join_style="mitre")
        both = np.isfinite(plain_m) & (plain_m > 0)
        print(f"{'':11}(its ways are {(plain_m[both] / found_m[both]).mean() - 1:.2%} longer)")

    book = PathBook(origins, destinations)
    book.paths(airspace)
    changed = replace(world, zones=Zones(list(world.zones)[1:]))
    with timed("the legs' paths again when one zone ends, airspace included"):
        book.paths(airspace_in(changed))


def accuracy(seeds):
    for margin_m in (MARGIN_M, Envelope().zone_margin_m):
        exact_m, flown_m, _ = np.hstack([small_case_m(seed, 5, margin_m) for seed in seeds])
        excess = (flown_m / exact_m - 1)[np.isfinite(exact_m)]
        print(
            f"{len(excess):,} paths against brute force at {margin_m:.0f} m: "
            f"{np.median(excess):.2%} longer at the median, {np.max(excess):.2%} at worst, "
            f"{(excess > 0.005).sum()} by over 0.5%"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("seed", 0), ("orders", 1000), ("zones", 300)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--baseline", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    speed(*layout(options.seed, options.orders, options.zones), options.baseline)
    accuracy(range(options.seed, options.seed + 10))


if __name__ == "__main__":
    main()
