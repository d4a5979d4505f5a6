"""Run the search and its peers on the public sets, and print the gaps and targets in Markdown."""

import argparse
import json
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np

from tests.benchmarks.instances import Instance, read_instances
from tests.benchmarks.peers import solve_with
from tests.benchmarks.sets import BOTH_VRPTW, OURS, SETS, complete, gaps, mean_gap
from tests.benchmarks.solve import solve_instance, warm_up

KEY = ("set", "instance", "solver", "limit_s")


@cache
def _start_up(solver):
    if solver == OURS:
        warm_up()
    else:
        solve_with(solver, Instance("square", 9 * np.eye(4, 2), "nearest", 1, 9, 1), 0.01)


def run(name, case, solver, seconds):
    (instance,) = read_instances(case.path)
    vehicles = case.vehicles or instance.vehicles
    instance = replace(instance, vehicles=vehicles, full_recharge=SETS[name].full_recharge)
    _start_up(solver)
    if solver != OURS:
        result = solve_with(solver, instance, seconds)
    else:
        try:
            result = solve_instance(instance, seconds)
        except ValueError as error:
            result = {"fault": str(error), "seconds": seconds}
    result.pop("routes", None)
    key = dict(zip(KEY, (name, case.name, solver, seconds), strict=True))
    return key | {"best": case.best} | result


def measure(cases, jobs, out):
    """Records by set, then by solver and seconds. Those already in `out` are not run again."""
    lines = out.read_text(encoding="utf-8").splitlines() if out and out.exists() else []
    done = {tuple(map(record.get, KEY)): record for record in map(json.loads, lines)}
    missing = [
        (name, case, *each)
        for name in cases
        for case in cases[name]
        for each in SETS[name].runs
        if (name, case.name, *each) not in done
    ]
    if missing:
        warm_up()  # here, or each job would compile it
    pool = ProcessPoolExecutor(jobs)
    try:
        futures = [pool.submit(run, *each) for each in missing]
        for number, future in enumerate(as_completed(futures), 1):
            record = future.result()
            done[tuple(map(record.get, KEY))] = record
            print(f"{number}/{len(futures)}", *map(record.get, KEY), file=sys.stderr)
            if out:
                with out.open("a", encoding="utf-8") as file:
                    print(json.dumps(record), file=file)
    finally:
        pool.shutdown(cancel_futures=True)
    return {
        name: {
            (solver, seconds): [done[name, case.name, solver, seconds] for case in cases[name]]
            for solver, seconds in SETS[name].runs
        }
        for name in cases
    }


def markdown(heads, rows):
    rows = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def verdict(holds):
    return "met" if holds else "**missed**"


def report(results):
    shown = []
    for name, runs in results.items():
        shown.append((SETS[name], runs))
        if name == "vrptw-1000" and (small := results.get("vrptw-100")):
            shown.append((BOTH_VRPTW, {each: small[each] + runs[each] for each in runs}))
    figures = [
        [set_.title, solver, f"{seconds} s" if seconds else "none", *_figures(records)]
        for set_, runs in shown
        for (solver, seconds), records in runs.items()
    ]
    targets = [
        [set_.title, claim, verdict(holds)]
        for set_, runs in shown
        for claim, holds in set_.targets(runs).items()
    ]
    heads = ["Set", "Solver", "Limit", "Mean time", "Solved", "Mean gap", "Worst gap"]
    return f"{markdown(heads, figures)}\n\n{markdown(['Set', 'Target', 'Result'], targets)}"


def _figures(records):
    solved = f"{len(complete(records))} of {len(records)}"
    if infeasible := sum("fault" in record for record in records):
        solved += f", {infeasible} infeasible"
    if short := sum(bool(record.get("unserved")) for record in records):
        solved += f", {short} with customers left out"
    found = gaps(records)
    cells = [f"{round(each(found), 2) + 0.0:.2f}%" if found else "-" for each in (fmean, max)]
    return [f"{_mean_s(records):.2f} s", solved, *cells]


def _mean_s(records):
    return fmean(record["seconds"] for record in records)


def plot(runs, path):
    """A point is drawn at the time really taken, and only if every instance was solved."""
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5, 3.2), layout="constrained")
    axes, lines = figure.subplots(), {}
    for (solver, _), records in runs.items():
        if complete(records) == records:
            lines.setdefault(solver, []).append((_mean_s(records), mean_gap(records)))
    for solver, points in lines.items():
        axes.plot(*zip(*points, strict=True), marker="o", label=solver)
    axes.set(xscale="log", xlabel="Seconds, one thread", ylabel="Mean gap to best known (%)")
    axes.set(title=SETS["x"].title, ylim=(0, None))
    limits_s = sorted({seconds for _, seconds in runs})
    axes.set_xticks(limits_s, map(str, limits_s))
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "roost"}):
        figure.savefig(path, format="svg", metadata={"Date": None, "Creator": None})


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.compare", description=__doc__)
    choices = [*SETS, "vrptw", "evrptw", "all"]
    parser.add_argument("sets", nargs="+", choices=choices, metavar="SET", help=", ".join(choices))
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time, each on one thread")
    parser.add_argument("--out", type=Path, help="keep each run here, and reuse those it holds")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="an SVG of gap against time on x")
    parser.add_argument("--every-instance", action="store_true", help="do not take a sample")
    parser.add_argument("--first", type=int, metavar="N", help="only so many of each set")
    args = parser.parse_args()
    names = [name for name in SETS if {name, name.split("-")[0], "all"} & set(args.sets)]
    if args.plot and "x" not in names:
        parser.error("--plot needs the set x")
    if args.jobs < 1 or (args.first is not None and args.first < 1):
        parser.error("--jobs and --first must be 1 or more")
    try:
        cases = {name: SETS[name].cases(args.every_instance)[: args.first] for name in names}
    except FileNotFoundError as error:
        parser.exit(2, f"{error}: put the public data at ../shared or set ROOST_SHARED\n")
    results = measure(cases, args.jobs, args.out)
    print(report(results))
    if args.plot:
        plot(results["x"], args.plot)


if __name__ == "__main__":
    main()
