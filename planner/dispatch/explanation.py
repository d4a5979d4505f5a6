"""Why an order has its drone, or waits: the terms of its edges, in the plan as it stands."""

import math
from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from planner.dispatch.edges import price_edges
from planner.dispatch.moves import standing_wh
from planner.dispatch.views import Edge, Explanation
from planner.order import Order
from planner.search.changes import keep_scratch
from planner.search.day import fly_day
from planner.search.horizon import tour_worths_wh
from planner.search.problem import NOBODY, Problem
from planner.search.recreate import write_place
from planner.search.routes import Routes
from planner.search.ruin import close_gaps
from planner.search.workbench import Workbench


def explain(
    problem: Problem,
    routes: Routes,
    bench: Workbench,
    order: Order,
    node: int,
    drones: Sequence[str],
    wh_per_value: float,
) -> Explanation:
    """Take the order out of a copy of the routes, and offer it to every drone again."""
    routes, scratch, chosen = deepcopy(routes), len(drones), int(routes.drone_of[node])
    itineraries = {}
    if chosen != NOBODY:
        itineraries[chosen] = routes.itinerary(chosen)
        routes.write(scratch, itineraries[chosen])
        routes.drone_of[node] = NOBODY
        close_gaps(problem, routes, scratch)
        if fly_day(problem, routes, chosen, scratch) < math.inf:
            keep_scratch(problem, routes, chosen)
    for d, place in enumerate(price_edges(problem, routes, bench, np.array([node], np.int32))[0]):
        if d != chosen and place["added_wh"] < math.inf:
            write_place(routes, place, node, scratch)
            itineraries[d] = routes.itinerary(scratch)

    edges = []
    for d, itinerary in itineraries.items():
        routes.write(scratch, itinerary)
        if (added_wh := fly_day(problem, routes, d, scratch) - routes.days[d]["cost"]) == math.inf:
            continue
        ends_wh, leaves_wh = (_worth_wh(problem, routes, d, row) for row in (scratch, d))
        cost_wh = float(added_wh + ends_wh - leaves_wh)
        sorties = routes.sorties[scratch]
        takeoff_s = float(sorties[np.argmax(sorties["end"] > itinerary.index(node))]["takeoff_s"])
        cost, ends, leaves = (wh / wh_per_value for wh in (cost_wh, ends_wh, leaves_wh))
        terms = order.value, cost_wh, cost, ends, leaves, order.value - cost + ends - leaves
        edges.append(Edge(drones[d], d == chosen, takeoff_s, *terms))
    edges.sort(key=lambda edge: (not edge.chosen, -edge.weight))
    return Explanation(order.id, order.urgent, bool(len(problem.horizon)), edges)


def _worth_wh(problem: Problem, routes: Routes, d: int, row: int) -> float:
    """Of a drone that is bound to fly the day in a row."""
    if not len(problem.horizon):
        return 0.0
    left_wh, ended_wh = tour_worths_wh(problem, routes, d, row)
    return float(standing_wh(problem, problem.drones[d]) - left_wh + ended_wh)
