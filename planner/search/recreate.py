"""Put orders back where they cost least.

Where charging bears on time, the best few places for each order are flown exactly.
Otherwise the survey settles it, and the finished days are flown once, by the caller.
"""

import math

import numpy as np

from maps.compiler import inline, spliced
from planner.search.changes import copy_day
from planner.search.day import fly_within
from planner.search.dice import below, uniform
from planner.search.problem import NOBODY, Problem
from planner.search.ranking import rank
from planner.search.routes import Routes
from planner.search.step import step
from planner.search.survey import survey
from planner.search.workbench import Workbench, touch

ENOUGH_FLYABLE = 3
RANDOM, HEAVY, FAR, NEAR, DUE, TIGHT, PRIZE = range(7)
SEQUENCES = np.array([RANDOM] * 4 + [HEAVY] * 4 + [FAR] * 2 + [NEAR] + [DUE, TIGHT, TIGHT, PRIZE])
UNTIMED_SEQUENCES = 11


@spliced
def recreate(
    problem: Problem, routes: Routes, bench: Workbench, allowance_wh: float, choosy: bool
) -> float:
    """Insert the pending orders; return what is left of an allowance, giving up when it is spent.

    An order left unserved costs its prize, and more for each of its past absences. If it
    would cost more than that to serve, a `choosy` pass leaves it out.
    """
    _sequence(problem, bench)
    for order in bench.pending[: bench.counts[0]["pending"]]:
        loss_wh = forfeit_wh(problem, bench, order)
        most_wh = allowance_wh if allowance_wh < loss_wh else loss_wh if choosy else math.inf
        rank(problem, routes, bench, order, most_wh)
        if problem.terms.coupled:
            added_wh = _insert_flown(problem, routes, bench, order, most_wh)
        else:
            added_wh = _insert_surveyed(problem, routes, bench, order)
        allowance_wh -= added_wh if added_wh < math.inf else loss_wh
        if allowance_wh < 0:
            break
    return allowance_wh


@inline
def forfeit_wh(problem: Problem, bench: Workbench, order: int) -> float:
    return float(problem.nodes[order]["prize"] * (1 + bench.tickets[order]["absences"]))


@inline
def _sequence(problem: Problem, bench: Workbench) -> None:
    rule = SEQUENCES[
        below(bench.dice, len(SEQUENCES) if problem.terms.timed else UNTIMED_SEQUENCES)
    ]
    for index in range(bench.counts[0]["pending"]):
        order, key = bench.pending[index], uniform(bench.dice)
        node, ticket = problem.nodes[order], bench.tickets[order]
        if rule == HEAVY:
            key = key * 1e-6 - node["weight_kg"]
        elif rule in (FAR, NEAR):
            key = ticket["solo_wh"] if rule == NEAR else -ticket["solo_wh"]
        elif rule in (DUE, TIGHT):
            key += min(node["due_s"], 1e12) - node["not_before_s"] * (rule == TIGHT)
        elif rule == PRIZE:
            key -= forfeit_wh(problem, bench, order)
        ticket["key"], slot = key, index
        while slot > 0 and bench.tickets[bench.pending[slot - 1]]["key"] > key:
            bench.pending[slot] = bench.pending[slot - 1]
            slot -= 1
        bench.pending[slot] = order


@spliced
def _insert_surveyed(problem: Problem, routes: Routes, bench: Workbench, order: int) -> float:
    place = bench.places[0]
    d = place["drone"]
    if d == NOBODY or not write_place(routes, place, order, d):
        return math.inf
    touch(bench, d)
    routes.drone_of[order], before_wh = d, routes.days[d]["cost"]
    if problem.terms.timed or place["hub"] != NOBODY or routes.days[d]["sorties"] > 1:
        return float(survey(problem, routes, d, d) - before_wh)

    # With no times to carry along the route, two new legs are all that ranking needs to know.
    sortie, after, aircraft = routes.sorties[d, 0], place["after"], problem.drones[d]["aircraft"]
    for position in range(sortie["end"], after + 1, -1):
        routes.marks[d, position]["leg_wh"] = routes.marks[d, position - 1]["leg_wh"]
    for position in range(after, after + 2):
        here, there = routes.stops[d, position], routes.stops[d, position + 1]
        routes.marks[d, position]["leg_wh"] = step(problem, aircraft, 0, here, there, 0.0)[1]
    sortie["end"] += 1
    sortie["load_kg"] += problem.nodes[order]["weight_kg"]
    routes.days[d]["cost"] += place["estimate"]
    return float(place["estimate"])


@spliced
def _insert_flown(
    problem: Problem, routes: Routes, bench: Workbench, order: int, most_wh: float
) -> float:
    scratch, best, last, flyable = len(problem.drones), NOBODY, NOBODY, 0
    for number, place in enumerate(bench.places):
        d = place["drone"]
        if d == NOBODY or place["estimate"] >= most_wh or flyable == ENOUGH_FLYABLE:
            break
        if write_place(routes, place, order, scratch):
            before_wh = routes.days[d]["cost"]
            added_wh = fly_within(problem, routes, d, scratch, before_wh + most_wh) - before_wh
            last, flyable = number, flyable + (added_wh < math.inf)
            if added_wh < most_wh:
                best, most_wh = number, added_wh
    if best == NOBODY:
        return math.inf
    d = bench.places[best]["drone"]
    if best != last:  # another has since had the scratch row
        write_place(routes, bench.places[best], order, scratch)
        if fly_within(problem, routes, d, scratch, math.inf) == math.inf:
            return math.inf
    added_wh = routes.days[scratch]["cost"] - routes.days[d]["cost"]
    touch(bench, d)
    copy_day(problem, routes, scratch, routes, d)
    return float(added_wh)


@inline
def write_place(routes: Routes, place: np.void, order: int, row: int) -> bool:
    """Write a drone's itinerary with the order added to a row, which may be the drone's own."""
    d, after, hub = place["drone"], place["after"], place["hub"]
    count, site = routes.days[d]["stops"], routes.stops[d, after]
    added = 1 if hub == NOBODY else 2 if hub == site else 3
    if count + added > routes.stops.shape[1]:
        return False
    for position in range(count - 1, after, -1):
        routes.stops[row, position + added] = routes.stops[d, position]
    for position in range(after + 1 if row != d else 0):
        routes.stops[row, position] = routes.stops[d, position]
    if hub != NOBODY:
        routes.stops[row, after + 1], routes.stops[row, after + added] = hub, site
    routes.stops[row, after + max(1, added - 1)] = order
    routes.days[row]["stops"] = count + added
    return True
