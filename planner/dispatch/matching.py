"""Match the orders that no drone has yet, at most one to each drone, for the greatest worth.

An edge weighs the order's prize, less all that it adds to its drone's day. Waiting weighs nothing,
so an order waits where every edge would lose. An urgent order's prize outweighs any loss. What is
left over, and whatever has not launched, is then the search's.
"""

import math
from collections.abc import Callable

import numpy as np

from maps.arrays import Bools, Floats, Ints
from planner.dispatch.edges import price_edges, take
from planner.dispatch.moves import idle_drones, standing_charge_wh
from planner.dispatch.window import LEAVING_S, REVIEW_S
from planner.search.problem import CLOSED, NOBODY, Problem, Records, Stops
from planner.search.routes import Routes
from planner.search.workbench import Workbench

LAST_CALL_S = 2 * REVIEW_S + LEAVING_S  # of slack, under which an order may not see another round
PATIENCE_S = 1800.0  # for a better use of an idle drone
STARVING_S = 2 * 3600.0
STARVED_PRIZE_WH = 1e8  # above any other order's, and below an urgent one's
STARVED_WH_PER_S = 1000.0  # a quarter of an hour more costs as much as losing the best order

Pairs = tuple[Ints, Ints]  # rows and columns
Rule = Callable[[Floats, Records], Pairs]  # from the weights and the edges


def best_pairs(weights: Floats, _edges: Records | None = None) -> Pairs:
    """The matching of greatest weight, in which any row or column may be left out."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and first plans need none

    rows, columns = linear_sum_assignment(np.maximum(weights, 0), maximize=True)
    gains = weights[rows, columns] > 0
    return rows[gains], columns[gains]


def match(
    problem: Problem, routes: Routes, bench: Workbench, waited_s: Floats, rule: Rule = best_pairs
) -> Stops:
    """Add to the routes, and return the orders that have an edge. `waited_s` is by node.

    The prizes of orders that can wait no longer are raised in the problem, for the search too.
    """
    nodes, open_ = problem.nodes, _open_orders(problem, bench)
    orders: Stops = open_[routes.drone_of[open_] == NOBODY].astype(np.int32)
    edges = price_edges(problem, routes, bench, orders)
    if not len(orders):
        return orders
    if len(problem.horizon):
        _call_last(problem, routes, orders, edges, waited_s[orders])
    weights = nodes["prize"][orders, None] - edges["added_wh"]
    for row, d in zip(*rule(weights, edges), strict=True):
        take(problem, routes, orders[row], edges[row, d])
    return np.compress(np.isfinite(weights).any(axis=1), orders)


def promote_starving(
    problem: Problem, bench: Workbench, waited_s: Floats, never_due: Bools
) -> None:
    """An order that is never due could be put off for ever. The oldest goes next instead."""
    open_ = _open_orders(problem, bench)
    starving = open_[(waited_s[open_] >= STARVING_S) & never_due[open_]]
    if len(starving):
        node = problem.nodes[starving[waited_s[starving].argmax()]]
        node["prize"], node["wait_wh_per_s"] = node["prize"] + STARVED_PRIZE_WH, STARVED_WH_PER_S


def _open_orders(problem: Problem, bench: Workbench) -> Ints:
    return np.flatnonzero((problem.nodes["prize"] > 0) & (bench.tickets["solo_wh"] < CLOSED))


def _call_last(
    problem: Problem, routes: Routes, orders: Stops, edges: Records, waited_s: Floats
) -> None:
    """No order is lost, or kept long, for the sake of a drone that stands charged and idle."""
    drones = problem.drones
    idle = idle_drones(problem, routes)
    if not idle.any():
        return
    pressing = (edges["slack_s"] < LAST_CALL_S) | (waited_s[:, None] >= PATIENCE_S)
    ready = edges["takeoff_s"] < drones["earliest_s"] + LEAVING_S
    for d in np.flatnonzero(idle):
        drone = drones[d]
        ready[:, d] |= standing_charge_wh(problem, drone) >= drone["battery_wh"] - drone["taper_wh"]
    loss_wh = np.where(pressing & ready & idle, edges["added_wh"], math.inf).min(axis=1)
    called = loss_wh < math.inf
    problem.nodes["prize"][orders[called]] += loss_wh[called]
