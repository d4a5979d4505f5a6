"""Move whole days between solutions, with their logs and bookings."""

import math

from maps.compiler import inline, kernel
from planner.search.bookings import book
from planner.search.problem import NOBODY, Problem
from planner.search.routes import Routes


@inline
def copy_day(problem: Problem, source: Routes, row: int, target: Routes, d: int) -> None:
    """Make a row of `source` the day of drone `d` in `target`."""
    book(problem, target, d, False)
    old, new = target.days[d], source.days[row]
    for position in range(old["stops"]):
        if target.drone_of[target.stops[d, position]] == d:
            target.drone_of[target.stops[d, position]] = NOBODY
    for position in range(new["stops"]):
        target.stops[d, position] = source.stops[row, position]
        target.marks[d, position] = source.marks[row, position]
        target.drone_of[target.stops[d, position]] = d
    for number in range(new["sorties"]):
        target.sorties[d, number] = source.sorties[row, number]
    for number in range(new["flights"]):
        target.flights[d, number] = source.flights[row, number]
    target.days[d] = new
    target.days[d]["booked"] = False
    book(problem, target, d, new["cost"] < math.inf)


@kernel
def keep_scratch(problem: Problem, routes: Routes, d: int) -> None:
    copy_day(problem, routes, len(problem.drones), routes, d)


@kernel
def copy_routes(problem: Problem, source: Routes, target: Routes) -> None:
    for d in range(len(problem.drones)):
        copy_day(problem, source, d, target, d)
