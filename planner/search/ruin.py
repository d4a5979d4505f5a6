"""Take strings of orders out of neighbouring sorties (Christiaens and Vanden Berghe 2020)."""

from maps.compiler import inline, inner
from planner.search.dice import below, uniform
from planner.search.problem import NOBODY, Problem
from planner.search.routes import Routes
from planner.search.workbench import Workbench, add_pending, touch

MEAN_REMOVED = 10.0
LONGEST_STRING = 10.0
SPLIT = 0.5  # the chance of leaving some orders in the middle of a string
KEEP_ONE_MORE = 0.9
MOST_UNSERVED = 3  # retried in one iteration
REVERSAL = 0.3  # the chance of a 2-opt move first, where routes can be flown either way
REVERSAL_NEIGHBOURS = 8
CROSSOVER = 0.3  # the chance that the first two days to be cut swap their ends


@inner
def ruin(
    problem: Problem, routes: Routes, bench: Workbench, centre: int, sortie_length: float
) -> None:
    """Add orders near `centre` to the pending ones. The days that they leave need a new log."""
    dice, stamp = bench.dice, bench.counts[0]["stamp"]
    if problem.terms.reversible and uniform(dice) < REVERSAL:
        _reverse(problem, routes, bench, centre)
    longest = min(LONGEST_STRING, max(sortie_length, 2.0))
    strings = 1 + below(dice, 4 * min(MEAN_REMOVED, 2 * longest) / (1 + longest) - 1)
    retries, first_cut = MOST_UNSERVED, (NOBODY, 0)
    cross = not problem.terms.coupled and uniform(dice) < CROSSOVER
    for order in problem.neighbours[centre]:
        d = routes.drone_of[order]
        if problem.nodes[order]["prize"] == 0 or bench.tickets[order]["spared"] == stamp:
            continue
        if d == NOBODY:
            if retries and _is_listed_unserved(bench, order):
                add_pending(bench, order)
                retries -= 1
        elif bench.seats[d]["mine"]:
            cut = d + 0, _remove_string(problem, routes, bench, order, longest)
            strings -= 1
            if first_cut[0] == NOBODY:
                first_cut = cut
            elif cross and d != first_cut[0]:
                _swap_tails(problem, routes, first_cut, cut)
                break
            if strings <= 0 and not cross:
                break
    for d in bench.touched[: bench.counts[0]["touched"]]:
        close_gaps(problem, routes, d)


@inline
def _is_listed_unserved(bench: Workbench, order: int) -> bool:
    listed = False
    for other in bench.unserved[: bench.counts[0]["unserved"]]:
        listed |= other == order
    return listed


@inline
def _locate(routes: Routes, order: int) -> tuple[int, int, int]:
    """An order's position, and those of the first order and the last site of its sortie."""
    d, position, number = routes.drone_of[order], 1, 0
    while routes.stops[d, position] != order:
        position += 1
    while routes.sorties[d, number]["end"] < position:
        number += 1
    return position, routes.sorties[d, number]["start"] + 1, routes.sorties[d, number]["end"]


@inline
def _reverse(problem: Problem, routes: Routes, bench: Workbench, order: int) -> None:
    """Make an order adjacent to a neighbour in its sortie: no string is long enough for that."""
    d, nearest = routes.drone_of[order], min(REVERSAL_NEIGHBOURS, problem.neighbours.shape[1])
    other = problem.neighbours[order, below(bench.dice, nearest)]
    if d == NOBODY or routes.drone_of[other] != d:
        return
    (one, first, _), (two, other_first, _) = _locate(routes, order), _locate(routes, other)
    if first == other_first:
        shift = below(bench.dice, 2)
        low, high = min(one, two) + shift, max(one, two) + shift - 1
        for step in range((high - low + 1) // 2):
            stops = routes.stops[d]
            stops[low + step], stops[high - step] = stops[high - step], stops[low + step]
        touch(bench, d)


@inline
def _remove_string(
    problem: Problem, routes: Routes, bench: Workbench, order: int, longest: float
) -> int:
    """Mark a string as unserved, and its surroundings as spared; return the order's position."""
    d, dice = routes.drone_of[order], bench.dice
    position, first, end = _locate(routes, order)
    length, kept = 1 + below(dice, min(end - first, longest)), 0
    if 1 < length < end - first and uniform(dice) < SPLIT:
        kept = 1
        while length + kept < end - first and uniform(dice) < KEEP_ONE_MORE:
            kept += 1
    lowest, highest = max(first, position - length - kept + 1), min(position, end - length - kept)
    start = lowest + below(dice, highest - lowest + 1)
    gap = start + 1 + below(dice, length - 1)
    reach = int(LONGEST_STRING)
    for index in range(max(first, start - reach), min(end, start + length + kept + reach)):
        node = routes.stops[d, index]
        bench.tickets[node]["spared"] = bench.counts[0]["stamp"]
        inside = start <= index < start + length + kept and not gap <= index < gap + kept
        if inside and routes.drone_of[node] != NOBODY:
            routes.drone_of[node] = NOBODY
            add_pending(bench, node)
    touch(bench, d)
    return position


@inline
def _swap_tails(
    problem: Problem, routes: Routes, one: tuple[int, int], other: tuple[int, int]
) -> None:
    """Exchange the rest of two drones' days, from a position in each, if they share a home."""
    (d, cut), (e, other_cut) = one, other
    tail, other_tail = routes.days[d]["stops"] - cut, routes.days[e]["stops"] - other_cut
    longest = max(tail, other_tail)
    fits = max(cut, other_cut) + longest <= routes.stops.shape[1]
    if not fits or problem.drones[d]["home"] != problem.drones[e]["home"]:
        return
    for step in range(longest):
        ours, theirs = routes.stops[d, cut + step], routes.stops[e, other_cut + step]
        routes.stops[d, cut + step], routes.stops[e, other_cut + step] = theirs, ours
        if step < tail and routes.drone_of[ours] != NOBODY:
            routes.drone_of[ours] = e
        if step < other_tail and routes.drone_of[theirs] != NOBODY:
            routes.drone_of[theirs] = d
    routes.days[d]["stops"], routes.days[e]["stops"] = cut + other_tail, other_cut + tail


@inline
def close_gaps(problem: Problem, routes: Routes, d: int) -> None:
    """Drop the unserved orders from an itinerary, and the calls at sites that they leave idle."""
    stops, length = routes.stops[d], 1
    for position in range(1, routes.days[d]["stops"]):
        node = stops[position]
        if node >= problem.sites and routes.drone_of[node] == NOBODY:
            continue
        if length > 1 and max(stops[length - 2], stops[length - 1], node) < problem.sites:
            length -= 1
        if node != stops[length - 1]:
            stops[length] = node
            length += 1
    routes.days[d]["stops"] = length
