"""Take strings of orders out of neighbouring sorties (Christiaens and Vanden Berghe 2020)."""

import math

from maps.compiler import kernel
from planner.search.day import fly_day
from planner.search.dice import below, uniform
from planner.search.problem import NOBODY, Problem
from planner.search.recreate import Workbench
from planner.search.routes import Routes, copy_day

MOST_STRINGS = 5
MOST_UNSERVED = 3  # retried in one iteration
WHOLE_SORTIE = 0.3  # the chance of emptying a sortie, so that its orders can change drone together


@kernel
def ruin(problem: Problem, routes: Routes, bench: Workbench, centre: int) -> int:
    """Fill `bench.pending` with orders near `centre`, unserved or taken out; return how many."""
    count, unserved, strings = 0, 0, 1 + below(bench.dice, MOST_STRINGS)
    for order in problem.neighbours[centre]:
        if strings == 0:
            break
        if problem.nodes[order]["prize"] == 0:
            continue
        if routes.drone_of[order] != NOBODY:
            count = _remove_string(problem, routes, bench, order, count)
            strings -= 1
        elif unserved < MOST_UNSERVED and not _is_pending(bench, order, count):
            bench.pending[count] = order
            count, unserved = count + 1, unserved + 1
    return count


@kernel
def _is_pending(bench: Workbench, order: int, count: int) -> bool:
    found = False
    for index in range(count):
        found |= bench.pending[index] == order
    return found


@kernel
def _remove_string(
    problem: Problem, routes: Routes, bench: Workbench, order: int, count: int
) -> int:
    """Remove a string around an order, unless what is left of the day could not be flown."""
    d, scratch = routes.drone_of[order], len(problem.drones)
    stops, position = routes.stops[d], 1
    while stops[position] != order:
        position += 1
    first, last = position, position + 1
    while stops[first - 1] >= problem.sites:
        first -= 1
    while stops[last] >= problem.sites:
        last += 1
    if uniform(bench.dice) > WHOLE_SORTIE:
        length = 1 + below(bench.dice, last - first)
        first = min(max(first, position - below(bench.dice, length)), last - length)
        last = first + length

    _copy_without(problem, routes, d, first, last)
    if fly_day(problem, routes, d, scratch) == math.inf:
        return count
    for position in range(first, last):
        bench.pending[count] = stops[position]
        count += 1
    copy_day(routes, scratch, routes, d)
    bench.touched[d] = True
    return count


@kernel
def _copy_without(problem: Problem, routes: Routes, d: int, first: int, last: int) -> None:
    """Copy an itinerary to the scratch row, less a string and the calls that it leaves idle."""
    scratch = len(problem.drones)
    stops, trial, length = routes.stops[d], routes.stops[scratch], 1
    trial[0] = stops[0]
    for position in range(1, routes.days[d]["stops"]):
        if first <= position < last:
            continue
        node = stops[position]
        if length > 1 and max(trial[length - 2], trial[length - 1], node) < problem.sites:
            length -= 1
        if node != trial[length - 1]:
            trial[length] = node
            length += 1
    routes.days[scratch]["stops"] = length
