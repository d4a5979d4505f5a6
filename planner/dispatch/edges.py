"""The edges between orders and drones: what each order would add to each drone's day.

An order may join a sortie that has not launched, or have one of its own. The likeliest places
are flown exactly, as the search flies them, so an edge exists only where the whole day keeps its
reserve, its pads and its times.
"""

import math

import numpy as np
from numpy.typing import NDArray

from maps.compiler import inline, kernel
from planner.search.changes import copy_day, keep_scratch
from planner.search.day import fly_day, fly_within
from planner.search.problem import NOBODY, Problem, Records, Stops
from planner.search.ranking import rank_for
from planner.search.recreate import write_place
from planner.search.routes import Routes
from planner.search.workbench import Workbench, new_workbench

PLACES_FLOWN = 2  # for each pair

EDGE = np.dtype(
    [
        ("added_wh", "f8"),  # to the day's cost, with its horizon; infinite if there is no edge
        ("takeoff_s", "f8"),  # of the sortie that would carry the order
        ("slack_s", "f8"),  # how much later that could be
        ("drone", "i4"),  # the place, as the search's workbench gives one
        ("after", "i4"),
        ("hub", "i4"),
    ],
    align=True,
)


def edge_bench(problem: Problem, solo_wh: NDArray[np.float32]) -> Workbench:
    bench = new_workbench(problem, solo_wh, 0, 0)
    bench.counts["unblinking"] = True
    return bench._replace(places=bench.places[:PLACES_FLOWN])


def price_edges(problem: Problem, routes: Routes, bench: Workbench, orders: Stops) -> Records:
    """EDGE, as [order, drone]. The days' own costs are first brought up to date."""
    edges = np.empty((len(orders), len(problem.drones)), EDGE)
    _price(problem, routes, bench, orders, edges)
    return edges


def take(problem: Problem, routes: Routes, order: int, edge: np.void) -> bool:
    """Give an order to its edge's drone, unless another's edge has since taken a pad it needs."""
    d, scratch = int(edge["drone"]), len(problem.drones)
    write_place(routes, edge, order, scratch)
    added_wh = fly_day(problem, routes, d, scratch) - routes.days[d]["cost"]
    if worthwhile := bool(added_wh < problem.nodes[order]["prize"]):
        keep_scratch(problem, routes, d)
    return worthwhile


@kernel
def _price(
    problem: Problem, routes: Routes, bench: Workbench, orders: Stops, edges: Records
) -> None:
    scratch = len(problem.drones)
    for d in range(len(problem.drones)):
        _fly_again(problem, routes, d)
        before_wh = routes.days[d]["cost"]
        for number, order in enumerate(orders):
            edge = edges[number, d]
            edge["added_wh"], edge["takeoff_s"], edge["slack_s"] = math.inf, math.inf, 0.0
            rank_for(problem, routes, bench, order, d)
            for place in bench.places:
                if place["drone"] == NOBODY or place["estimate"] >= edge["added_wh"]:
                    break
                if write_place(routes, place, order, scratch):
                    most_wh = before_wh + edge["added_wh"]
                    added_wh = fly_within(problem, routes, d, scratch, most_wh) - before_wh
                    if added_wh < edge["added_wh"]:
                        _note(routes, scratch, place, added_wh, edge)


@inline
def _fly_again(problem: Problem, routes: Routes, d: int) -> None:
    scratch, stops = len(problem.drones), routes.days[d]["stops"]
    for position in range(stops):
        routes.stops[scratch, position] = routes.stops[d, position]
    routes.days[scratch]["stops"] = stops
    if stops > 1 and fly_within(problem, routes, d, scratch, math.inf) < math.inf:
        copy_day(problem, routes, scratch, routes, d)


@inline
def _note(routes: Routes, row: int, place: np.void, added_wh: float, edge: np.void) -> None:
    position, number = place["after"] + 1, 0
    if routes.stops[row, position] == place["hub"]:
        position += 1
    while routes.sorties[row, number]["end"] < position:
        number += 1
    sortie = routes.sorties[row, number]
    edge["takeoff_s"], edge["slack_s"] = sortie["takeoff_s"], sortie["slack_s"]
    edge["drone"], edge["after"], edge["hub"] = place["drone"], place["after"], place["hub"]
    edge["added_wh"] = added_wh
