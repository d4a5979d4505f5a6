"""One chain of simulated annealing over ruin and recreate."""

import math

from maps.compiler import kernel
from planner.search.dice import below, uniform
from planner.search.problem import NOBODY, Problem, Stops
from planner.search.recreate import Workbench, insert
from planner.search.routes import Routes, copy_day, total_cost
from planner.search.ruin import ruin


@kernel
def anneal(
    problem: Problem,
    current: Routes,
    trial: Routes,
    best: Routes,
    bench: Workbench,
    orders: Stops,
    iterations: int,
    temperature_wh: float,
) -> None:
    """Advance a chain. `trial` equals `current` between iterations."""
    drones = len(problem.drones)
    above_best = total_cost(problem, current) - total_cost(problem, best)
    for _ in range(iterations):
        for d in range(drones):
            bench.touched[d] = False
        count = ruin(problem, trial, bench, orders[below(bench.dice, len(orders))])
        change = recreate(problem, trial, bench, count)
        for index in range(count):
            if current.drone_of[bench.pending[index]] == NOBODY:
                change -= problem.nodes[bench.pending[index]]["prize"]
        for d in range(drones):
            if bench.touched[d]:
                change += trial.days[d]["cost"] - current.days[d]["cost"]

        accepted = change < -temperature_wh * math.log(1 - uniform(bench.dice))
        for d in range(drones):
            if bench.touched[d] and accepted:
                copy_day(trial, d, current, d)
            elif bench.touched[d]:
                copy_day(current, d, trial, d)
        if accepted:
            above_best += change
            if above_best < -1e-3:
                above_best = 0.0
                for d in range(drones):
                    copy_day(current, d, best, d)


@kernel
def recreate(problem: Problem, routes: Routes, bench: Workbench, count: int) -> float:
    """Insert the pending orders in one of four sequences; return the prizes of those left."""
    pending, rule = bench.pending, below(bench.dice, 4)
    for index in range(count):
        other = below(bench.dice, index + 1)
        pending[index], pending[other] = pending[other], pending[index]
    for index in range(1, count if rule else 0):
        order, slot = pending[index], index
        while slot and _rank(problem, pending[slot - 1], rule) > _rank(problem, order, rule):
            pending[slot] = pending[slot - 1]
            slot -= 1
        pending[slot] = order
    lost = 0.0
    for index in range(count):
        insert(problem, routes, bench, pending[index])
        if routes.drone_of[pending[index]] == NOBODY:
            lost += problem.nodes[pending[index]]["prize"]
    return lost


@kernel
def _rank(problem: Problem, order: int, rule: int) -> float:
    node = problem.nodes[order]
    return float(
        node["due_s"] if rule == 1 else -node["weight_kg"] if rule == 2 else -node["prize"]
    )
