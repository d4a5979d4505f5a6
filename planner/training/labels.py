"""The search's answers to synthetic days, kept so that labelling can stop and go on."""

import json
from collections.abc import Iterator
from pathlib import Path

from planner.search.budget import Budget
from planner.search.problem import Problem
from planner.search.routes import Routes
from planner.search.solve import solve
from planner.search.starts import homeward_routes, solo_costs
from planner.training.synthetic import instance

ITERATIONS_PER_ORDER = 8  # many fair answers teach more than a few perfect ones


def search(problem: Problem, iterations_per_order: int = ITERATIONS_PER_ORDER) -> Routes:
    """Solve a one-drone day from nothing, on one thread, the same way every time."""
    iterations = iterations_per_order * (len(problem.nodes) - problem.sites)
    start = homeward_routes(problem, [[]])
    return solve(problem, solo_costs(problem), start, Budget(iterations=iterations, chains=1), 0)


def labels(path: Path, seeds: range) -> Iterator[list[int]]:
    """The search's itinerary for each seed. Those not yet in the file are added to it."""
    # A run that was killed may have left half a line.
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    known = dict(map(json.loads, lines))
    with path.open("a", buffering=1) as file:
        file.truncate(sum(len(line) + 1 for line in lines))
        for seed in seeds:
            if seed not in known:
                known[seed] = search(instance(seed).problem).itinerary(0)
                print(json.dumps([seed, known[seed]]), file=file)
            yield known[seed]
