"""Four ways to dispatch, on the same held-out days. Prints the value that each delivers on time.

python -m tests.benchmarks.dispatch [--seed N] [--days N] [--load light|matched|overloaded]
    [--grubhub FOLDER...] [--practice N] [--iterations N] [--parts]

The city is Zurich, or each Grubhub instance in turn. Values are learned in the run, on other days.
Every policy has the same window, edges, bundling, charging and search. Paired 95% intervals go to
standard error.
"""

import argparse
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import ttest_rel

from planner.dispatch.practice import ITERATIONS, Policy
from planner.formulation import URGENT_PRIZE_WH
from planner.training.values import DAYS, delivered, learn
from tests.benchmarks.dispatch_days import ORDERS_A_DAY, grubhub, zurich

BASELINES = ("nearest", "matching")
POLICIES = (*BASELINES, "tabular", "network")


def nearest(weights, edges):
    """Each order in turn, the urgent first, goes to the drone that can leave with it soonest."""
    takeoffs_s, pairs = edges["takeoff_s"].copy(), []
    ordinary = weights.max(axis=1) < URGENT_PRIZE_WH / 2
    for row in np.argsort(ordinary, kind="stable"):
        if takeoffs_s[row, drone := takeoffs_s[row].argmin()] < np.inf:
            pairs.append((row, drone))
            takeoffs_s[:, drone] = np.inf
    return np.array(pairs, int).reshape(-1, 2).T


def gain(after, before):
    low, high = (
        (0, 0) if np.allclose(after, before) else ttest_rel(after, before).confidence_interval()
    )
    mean, low, high = np.array([np.mean(after - before), low, high]) / before.mean()
    return f"{mean:+.1%} ({low:+.1%} to {high:+.1%})"


def summarise(results, offered):
    print(f"{len(offered)} days, with orders worth {np.mean(offered):.1f} a day", file=sys.stderr)
    for name, values in results.items():
        others = [each for each in BASELINES if each != name and len(values) > 1]
        gains = "".join(f"; {gain(values, results[each])} over {each}" for each in others)
        print(f"{name}: {values.mean():.1f}{gains}", file=sys.stderr)


def arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--days", type=int, default=20, help="held out")
    parser.add_argument("--load", choices=ORDERS_A_DAY, default="overloaded")
    parser.add_argument("--grubhub", type=Path, nargs="+", default=[], help="instances' folders")
    parser.add_argument("--practice", type=int, default=DAYS, help="days to learn from")
    parser.add_argument("--iterations", type=int, default=ITERATIONS, help="of search, each round")
    parser.add_argument("--parts", action="store_true", help="also without moves, and search")
    options = parser.parse_args()
    if min(options.days, options.practice) < 1 or min(options.seed, options.iterations) < 0:
        parser.error("--days and --practice must be 1 or more, and the rest 0 or more")
    return options


def measure(city, options):
    """By policy, and for all the orders, the value on each held-out day."""
    learning, testing = np.random.default_rng(options.seed).spawn(2)
    days = [city.draw(testing) for _ in range(options.days)]
    plain = Policy(iterations=options.iterations)
    with tempfile.TemporaryDirectory() as folder:
        values = learn(*city, options.practice, Path(folder), learning, lambda *_: None)
        policies = {
            "nearest": replace(plain, rule=nearest),
            "matching": plain,
            "tabular": replace(plain, values=values["table"]),
            "network": replace(plain, values=values["network"]),
        }
        if options.parts:
            policies["network with no moves"] = replace(policies["network"], moves=False)
            policies["nearest with no search"] = replace(policies["nearest"], iterations=0)
        results = {name: delivered(city.ground, days, each) for name, each in policies.items()}
    return results | {"offered": [sum(order.value for order in day.orders) for day in days]}


def main():
    options = arguments()
    cities = (grubhub(folder, options.load) for folder in options.grubhub)
    runs = [
        measure(city, options) for city in (cities if options.grubhub else [zurich(options.load)])
    ]
    results = {name: np.concatenate([run[name] for run in runs]).round(3) for name in runs[0]}
    summarise(results, results.pop("offered"))
    print(json.dumps({name: results[name].tolist() for name in POLICIES}))


if __name__ == "__main__":
    main()
