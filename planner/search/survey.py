"""A quick pass over an itinerary that leaves charging and pads out.

It gives a lower bound on the day's cost, and marks each stop with what is needed to rule
an insertion there in or out in constant time.
"""

import math

import numpy as np

from maps.compiler import inline
from planner.search.leg_index import leg_between
from planner.search.problem import CLOSED, NOBODY, Problem
from planner.search.routes import Routes
from planner.search.step import band_at


@inline
def survey(problem: Problem, routes: Routes, d: int, row: int) -> float:
    """Log the sorties of the itinerary in `row`; return its least cost, infinite if unflyable."""
    drone, day = problem.drones[d], routes.days[row]
    day["sorties"], day["cost"] = 0, math.inf
    start, number, cost, clock_s = 0, 0, 0.0, drone["landed_s"]
    while start < day["stops"] - 1:
        sortie = routes.sorties[row, number]
        number += 1
        if number == routes.sorties.shape[1]:
            return math.inf
        cost += _load(problem, routes, d, row, start, sortie)
        loading_s = problem.nodes[routes.stops[row, start]]["loading_s"] * (
            sortie["end"] - start - 1
        )
        sortie["ready_s"] = max(sortie["ready_s"], drone["earliest_s"]) + loading_s
        takeoff_s = max(sortie["ready_s"], clock_s + drone["turnaround_s"] + loading_s)
        clock_s = _mark_legs(problem, routes, drone, row, sortie, takeoff_s)
        cost, start = cost + sortie["direct_wh"], sortie["end"]
    if cost >= CLOSED or clock_s > problem.terms.home_by_s or clock_s == math.inf:
        return math.inf
    day["sorties"], day["cost"] = number, cost
    if problem.terms.timed:
        _mark_latest(problem, routes, drone, row)
    return cost


@inline
def _load(problem: Problem, routes: Routes, d: int, row: int, start: int, sortie: np.void) -> float:
    """Sum up a sortie's parcels; return the price of changing their drone, or CLOSED."""
    drone, site = problem.drones[d], routes.stops[row, start]
    loads = problem.nodes[site]["loads"]
    end, ready_s, wait_wh_per_s, price_wh = start + 1, -math.inf, 0.0, 0.0
    load_kg = drone["returned_kg"] if start == 0 else 0.0
    while routes.stops[row, end] >= problem.sites:
        order = problem.nodes[routes.stops[row, end]]
        end, load_kg = end + 1, load_kg + order["weight_kg"]
        ready_s = max(ready_s, order["ready_s"])
        if problem.terms.coupled:
            wait_wh_per_s += order["wait_wh_per_s"]
            price_wh += order["change_wh"] * (order["drone"] != d)
            aboard_already = order["prize"] == 0
            if not (start == 0 if aboard_already else loads) or NOBODY != order["hub"] != site:
                price_wh = CLOSED
    sortie["start"], sortie["end"], sortie["load_kg"] = start, end, load_kg
    sortie["ready_s"], sortie["wait_wh_per_s"] = ready_s, wait_wh_per_s
    overloaded = end - start - 1 > drone["parcels"] or load_kg > drone["payload_kg"]
    return CLOSED if overloaded else price_wh


@inline
def _mark_legs(
    problem: Problem, routes: Routes, drone: np.void, row: int, sortie: np.void, takeoff_s: float
) -> float:
    """Return the earliest landing, which is infinite if an order would be late."""
    band, banded = band_at(problem, takeoff_s), len(problem.band_edges_s) > 2
    clock_s, aboard_kg, wh = takeoff_s, sortie["load_kg"], 0.0
    for position in range(sortie["start"], sortie["end"]):
        here, there = routes.stops[row, position], routes.stops[row, position + 1]
        leg = problem.legs[drone["aircraft"], band, leg_between(problem.leg_index, here, there)]
        leg_s, leg_wh = leg["seconds"] + 0.0, leg["wh"] + leg["wh_per_kg"] * aboard_kg
        if banded and leg_wh >= CLOSED and leg_between(problem.leg_index, here, there):
            leg_s, leg_wh = 0.0, 0.0  # it may open in a later band
        mark, node = routes.marks[row, position], problem.nodes[there]
        mark["earliest_s"], mark["aboard_kg"] = clock_s, aboard_kg
        mark["leg_s"], mark["leg_wh"], mark["leg_wh_per_kg"] = leg_s, leg_wh, leg["wh_per_kg"]
        aboard_kg, wh = aboard_kg - node["weight_kg"], wh + leg_wh
        if problem.terms.timed:
            clock_s += leg_s
            if there >= problem.sites:
                clock_s = max(clock_s, node["not_before_s"])
                if clock_s > node["due_s"]:
                    return math.inf
    sortie["direct_wh"], sortie["wh"], sortie["takeoff_s"] = wh, wh, takeoff_s
    sortie["landed_s"], sortie["landed_wh"] = clock_s, drone["battery_wh"]
    return clock_s


@inline
def _mark_latest(problem: Problem, routes: Routes, drone: np.void, row: int) -> None:
    latest_s = problem.terms.home_by_s
    for number in range(routes.days[row]["sorties"] - 1, -1, -1):
        sortie = routes.sorties[row, number]
        for position in range(sortie["end"], sortie["start"], -1):
            if position < sortie["end"]:
                latest_s = min(latest_s, problem.nodes[routes.stops[row, position]]["due_s"])
            routes.marks[row, position]["latest_s"] = latest_s
            latest_s -= routes.marks[row, position - 1]["leg_s"]
        sortie["last_takeoff_s"] = latest_s
        latest_s -= drone["turnaround_s"]
