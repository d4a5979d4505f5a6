"""The public sets: which instances are reported, who solves them for how long, and the targets."""

import csv
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

SHARED = Path(os.environ.get("ROOST_SHARED", Path(__file__).parents[3] / "shared"))
OURS = "Roost"
PRINTED_TO = 0.01  # published values are cut to two decimals

# The search was tuned on these, so they are never reported.
TUNED = {
    "cvrp_x": "X-n110-k13 X-n195-k51 X-n261-k13 X-n336-k84 X-n459-k26 X-n599-k92 X-n783-k48 "
    "X-n936-k151",
    "mtvrptwr": "C201R0.25 R203R0.75 RC205R0.25 C2_2_03R0.75 R2_2_05R0.25",
    "vrptw": "R105 RC203 C1_10_1 R1_10_4 RC2_10_1",
    "tsplib": "kroA100 ch130 pr144 kroB150 rat195 d198",
    "evrp_wcci2020": "E-n51-k5 X-n214-k11 X-n459-k26 X-n749-k98 X-n916-k207",
    "evrptw": "c102_21 c204_21 r104_21 r110_21 r205_21 rc101_21 rc202_21",
}


@dataclass(frozen=True)
class Case:
    name: str
    path: Path
    best: float
    vehicles: int | None  # if the fleet is fixed at that of the best-known solution


@dataclass(frozen=True)
class Set:
    title: str
    folder: str
    runs: list[tuple[str, float]]  # solver and seconds
    targets: Callable  # from {run: [record]} to {claim: whether it holds}
    wanted: Callable = lambda row: True
    every: int = 1
    tables: tuple[str, ...] = ("best_known.csv",)
    fixed_fleet: bool = False
    full_recharge: bool = False

    def cases(self, everything=False):
        folder, best = SHARED / "data" / "routing" / self.folder, {}
        for table in self.tables:
            for row in csv.DictReader((folder / table).read_text(encoding="utf-8").splitlines()):
                name = row["instance"]
                if self.wanted(row) and name not in TUNED[self.folder].split():
                    found = int(row["vehicles"]) if self.fixed_fleet else None, float(row["value"])
                    best[name] = min(best.get(name, found), found)  # fewest vehicles first
        files = {path.stem: path for path in folder.iterdir() if path.suffix != ".sol"}
        cases = [Case(name, files[name], value, fleet) for name, (fleet, value) in best.items()]
        return cases if everything else cases[:: self.every]


def complete(records):
    """Those that are feasible and serve every customer. No other has a gap."""
    return [record for record in records if record.get("unserved") == 0]


def gaps(records):
    """In percent, rounded so that two sums of the same legs tie."""
    return [round(100 * (each["cost"] / each["best"] - 1), 9) for each in complete(records)]


def mean_gap(records):
    return fmean(gaps(records) or [math.nan])


def _within(records, percent):
    return complete(records) == records and mean_gap(records) <= percent


def _beats(ours, theirs, share=1.0):
    """We must solve every instance, and gaps are compared on those that the peer solves too."""
    solved = {record["instance"] for record in complete(theirs)}
    both = [record for record in ours if record["instance"] in solved]
    return complete(ours) == ours and (not both or _within(both, share * mean_gap(theirs)))


def _x_targets(runs):
    sooner = {"gap at 1 s no worse than PyVRP's at 4 s": _beats(runs[OURS, 1], runs["PyVRP", 4])}
    return sooner | {
        f"gap at {s} s at most half of PyVRP's": _beats(runs[OURS, s], runs["PyVRP", s], 0.5)
        for s in X_SECONDS
    }


def _window_targets(runs):
    return {"gap at 2 s no worse than PyVRP's at 4 s": _beats(runs[OURS, 2], runs["PyVRP", 4])}


def _small_targets(runs):
    ours = runs[OURS, 1]
    optima = sum(record["cost"] <= record["best"] + PRINTED_TO for record in complete(ours))
    return {f"every proven optimum ({optima} of {len(ours)})": optima == len(ours)}


def _large_targets(runs):
    ours = runs[OURS, 10]
    return {
        "all customers served on 80% of instances": len(complete(ours)) >= 0.8 * len(ours),
        "mean gap on those at most 1.5%": mean_gap(ours) <= 1.5,
    }


X_SECONDS = (0.25, 1, 4)
WINDOW_RUNS = [(OURS, 2), ("PyVRP", 4)]
SETS = {
    "x": Set(
        "CVRPLIB X",
        "cvrp_x",
        [*((solver, s) for solver in (OURS, "PyVRP") for s in X_SECONDS), ("OR-Tools", 4)],
        _x_targets,
        every=3,
    ),
    "multi-trip": Set(
        "Multi-trip with release times", "mtvrptwr", WINDOW_RUNS, _window_targets, every=6
    ),
    "vrptw-100": Set(
        "VRPTW, 100 customers",
        "vrptw",
        WINDOW_RUNS,
        _window_targets,
        lambda row: row["customers"] == "100",
        every=5,
    ),
    "vrptw-1000": Set(
        "VRPTW, 1000 customers",
        "vrptw",
        WINDOW_RUNS,
        _window_targets,
        lambda row: row["customers"] == "1000",
    ),
    "evrptw-small": Set(
        "E-VRPTW, small, full recharge",
        "evrptw",
        [(OURS, 1)],
        _small_targets,
        lambda row: not row["instance"].endswith("_21"),
        fixed_fleet=True,
        full_recharge=True,
    ),
    "evrptw-large": Set(
        "E-VRPTW, large, partial recharge",
        "evrptw",
        [(OURS, 10)],
        _large_targets,
        lambda row: row["instance"].endswith("_21"),
        # A plan that always fills the battery is also valid here, and is sometimes the best known.
        tables=("best_known_partial_recharge.csv", "best_known.csv"),
        fixed_fleet=True,
    ),
    "wcci": Set(
        "WCCI-2020 EVRP",
        "evrp_wcci2020",
        [(OURS, 10)],
        lambda runs: {"mean gap at most 1.5%": _within(runs[OURS, 10], 1.5)},
    ),
    "tsplib": Set(
        "TSPLIB, up to 200 nodes",
        "tsplib",
        [(OURS, 1), ("LKH", 0)],
        lambda runs: {"mean gap at most 0.2%": _within(runs[OURS, 1], 0.2)},
        lambda row: int(row["nodes"]) <= 200,
    ),
}
BOTH_VRPTW = Set("VRPTW, both sizes", "vrptw", WINDOW_RUNS, _window_targets)
