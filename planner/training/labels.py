"""The search's answers to made-up problems, kept so that labelling can stop and go on."""

import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from planner.search.budget import Budget
from planner.search.problem import Problem
from planner.search.routes import Routes
from planner.search.solve import solve
from planner.search.starts import homeward_routes, solo_costs
from planner.search.step import step
from planner.training.synthetic import Kind, made_up

# Many fair answers teach more than a few perfect ones.
ITERATIONS_PER_ORDER = {Kind.DAY: 30, Kind.TOUR: 30, Kind.FLEET: 40}


def search(problem: Problem, iterations_per_order: int) -> Routes:
    """Solve from nothing, on one thread, the same way every time."""
    iterations = iterations_per_order * (len(problem.nodes) - problem.sites)
    start = homeward_routes(problem, [[]] * len(problem.drones))
    return solve(problem, solo_costs(problem), start, Budget(iterations=iterations, chains=1), 0)


def stops_in_turn(problem: Problem, routes: Routes) -> list[int]:
    """Every drone's tours as one list of stops, each tour ending at home, earliest first."""
    tours = []
    for d, home in enumerate(problem.drones["home"].tolist()):
        itinerary, sorties = routes.itinerary(d), routes.sorties[d, : routes.days[d]["sorties"]]
        takeoffs_s = dict(sorties[["start", "takeoff_s"]].tolist())
        for start, end in pairwise(i for i, node in enumerate(itinerary) if node == home):
            out_wh = step(problem, 0, 0, home, itinerary[start + 1], 0.0)[1]
            if end > start + 1:
                tours.append((takeoffs_s[start], out_wh, itinerary[start + 1 : end + 1]))
    return [node for *_, tour in sorted(tours) for node in tour]


def labels(path: Path, kind: Kind, seeds: range) -> Iterator[list[int]]:
    """The search's stops for each seed's problem. Those not yet in the file are added to it."""
    # A run that was killed may have left half a line.
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    yield from map(json.loads, lines[: len(seeds)])
    with path.open("a", buffering=1) as file:
        file.truncate(sum(len(line) + 1 for line in lines))
        for seed in seeds[len(lines) :]:
            problem = made_up(kind, seed).problem
            stops = stops_in_turn(problem, search(problem, ITERATIONS_PER_ORDER[kind]))
            print(json.dumps(stops), file=file)
            yield stops
