"""One chain of simulated annealing over ruin and recreate.

`trial` equals `current` between iterations, and only the days that were touched are copied.
While it presses for unserved orders, one that stays out grows dearer, until the search will
trade it for another that is easier to place.
"""

import math
from typing import NamedTuple

from maps.compiler import inline, kernel, spliced
from planner.search.bookings import book
from planner.search.changes import copy_day
from planner.search.day import fly_within
from planner.search.dice import below, uniform
from planner.search.problem import NOBODY, Problem, Stops
from planner.search.recreate import forfeit_wh, recreate
from planner.search.routes import Routes
from planner.search.ruin import MOST_UNSERVED, ruin
from planner.search.survey import survey
from planner.search.workbench import Workbench, add_pending

FILL, PRESS, IMPROVE = range(3)  # filling ruins nothing, and inserts every unserved order


class Chain(NamedTuple):
    current: Routes
    trial: Routes
    best: Routes
    bench: Workbench


@kernel
def anneal(
    problem: Problem,
    chain: Chain,
    orders: Stops,
    iterations: int,
    temperature_wh: float,
    mode: int,
) -> None:
    """Advance a chain over the `orders` that are its own."""
    current, trial, best, bench = chain
    counts, sorties = bench.counts[0], 1e-9
    for d in range(len(problem.drones)):
        sorties += current.days[d]["sorties"] * bench.seats[d]["mine"]
        bench.seats[d]["dirty"] = True
    for order in orders:
        bench.tickets[order]["absences"] *= mode == PRESS
    _list_unserved(current, bench, orders)
    sortie_length = (len(orders) - counts["unserved"]) / sorties
    above_best_wh = total_cost(problem, current) - total_cost(problem, best)

    for _ in range(iterations):
        counts["pending"], counts["stamp"] = 0, counts["stamp"] + 1
        allowance_wh = -temperature_wh * math.log(1 - uniform(bench.dice))
        if mode == FILL:
            for order in bench.unserved[: counts["unserved"]]:
                add_pending(bench, order)
        else:
            centre = orders[below(bench.dice, len(orders))]
            if mode == PRESS and counts["unserved"]:
                centre = _press(bench, centre)
            ruin(problem, trial, bench, centre, sortie_length)
            allowance_wh += _saving_wh(problem, trial, bench)
        for order in bench.pending[: counts["pending"]]:
            if current.drone_of[order] == NOBODY:
                allowance_wh += forfeit_wh(problem, bench, order)
        if allowance_wh >= 0:
            # An order that is not worth a sortie alone may be with others, so both are tried.
            choosy = len(problem.horizon) > 0 and (mode == FILL or uniform(bench.dice) < 0.5)
            allowance_wh = recreate(problem, trial, bench, allowance_wh, choosy)
        if allowance_wh >= 0 and not problem.terms.coupled:
            allowance_wh = _fly_touched(problem, chain, allowance_wh)
        above_best_wh += _settle(problem, chain, orders, allowance_wh >= 0)
        if above_best_wh < -1e-6:
            above_best_wh = 0.0
            for d in range(len(problem.drones)):
                if bench.seats[d]["dirty"]:
                    bench.seats[d]["dirty"] = False
                    copy_day(problem, current, d, best, d)


@kernel
def total_cost(problem: Problem, routes: Routes) -> float:
    cost = 0.0
    for d in range(len(problem.drones)):
        cost += routes.days[d]["cost"]
    for order in range(problem.sites, len(problem.nodes)):
        if routes.drone_of[order] == NOBODY:
            cost += problem.nodes[order]["prize"]
    return cost


@inline
def _list_unserved(routes: Routes, bench: Workbench, orders: Stops) -> None:
    count = 0
    for order in orders:
        bench.unserved[count] = order
        count += routes.drone_of[order] == NOBODY
    bench.counts[0]["unserved"] = count


@inline
def _press(bench: Workbench, centre: int) -> int:
    """Retry a few unserved orders; return where to ruin, which is often beside one of them."""
    counts, order = bench.counts[0], centre
    for _ in range(MOST_UNSERVED):
        order = bench.unserved[below(bench.dice, counts["unserved"])]
        if bench.tickets[order]["spared"] != counts["stamp"]:
            bench.tickets[order]["absences"] += 1
            add_pending(bench, order)
    return order if uniform(bench.dice) < 0.5 else centre


@spliced
def _saving_wh(problem: Problem, routes: Routes, bench: Workbench) -> float:
    saving_wh = 0.0
    for d in bench.touched[: bench.counts[0]["touched"]]:
        saving_wh += routes.days[d]["cost"]
        if problem.terms.coupled:
            saving_wh -= fly_within(problem, routes, d, d, math.inf)
            book(problem, routes, d, True)
        else:
            saving_wh -= survey(problem, routes, d, d)
    return saving_wh


@spliced
def _fly_touched(problem: Problem, chain: Chain, allowance_wh: float) -> float:
    """Replace the surveys' costs by exact ones; return what that leaves of the allowance."""
    current, trial, _, bench = chain
    for d in bench.touched[: bench.counts[0]["touched"]]:
        least_wh, stops = trial.days[d]["cost"], trial.days[d]["stops"]
        same = stops == current.days[d]["stops"]
        for position in range(stops if same else 0):
            same &= trial.stops[d, position] == current.stops[d, position]
        if same:
            copy_day(problem, current, d, trial, d)
        else:
            fly_within(problem, trial, d, d, least_wh + allowance_wh)
            book(problem, trial, d, True)
        allowance_wh -= trial.days[d]["cost"] - least_wh
        if allowance_wh < 0:
            break
    return allowance_wh


@inline
def _settle(problem: Problem, chain: Chain, orders: Stops, accepted: bool) -> float:
    """Keep or undo the trial; return the change in the current cost."""
    current, trial, _, bench = chain
    counts, change_wh, relist = bench.counts[0], 0.0, False
    for order in bench.pending[: counts["pending"] if accepted else 0]:
        lost = int(trial.drone_of[order] == NOBODY) - int(current.drone_of[order] == NOBODY)
        change_wh, relist = change_wh + lost * problem.nodes[order]["prize"], relist or lost != 0
    for d in bench.touched[: counts["touched"]]:
        bench.seats[d]["touched"] = False
        if accepted:
            change_wh += trial.days[d]["cost"] - current.days[d]["cost"]
            bench.seats[d]["dirty"] = True
            copy_day(problem, trial, d, current, d)
        else:
            copy_day(problem, current, d, trial, d)
    counts["touched"] = 0
    if relist:
        _list_unserved(current, bench, orders)
    return change_wh
