"""Fly an itinerary on paper: its charging stops, its times and its cost.

A tour runs from leaving home to landing there again. A drone keeps its home pad, and
holds a spare pad elsewhere from its take-off for that site until it has left it again.
It waits at home until its whole tour has pads, so drones cannot deadlock on them.
"""

import math

from maps.compiler import kernel
from planner.search.charging import split_sortie
from planner.search.problem import NOBODY, Problem
from planner.search.routes import Routes
from planner.search.step import FLOWN, OUT_OF_REACH, REFUSED, band_at, fly

PAD_CLEARING_S = 60.0  # from a take-off until the pad may be promised to another drone


@kernel
def fly_day(problem: Problem, routes: Routes, d: int, row: int) -> float:
    """Fly the itinerary in `row` with drone `d`, log it, and return its cost or infinity."""
    drone, day = problem.drones[d], routes.days[row]
    day["sorties"], day["flights"], day["visits"], day["cost"] = 0, 0, 0, 0.0
    day["landed_s"], day["battery_wh"] = drone["landed_s"], drone["landed_wh"]
    position = 0
    while position < day["stops"] - 1:
        position = _fly_tour(problem, routes, d, row, position)
        if position == NOBODY:
            day["cost"] = math.inf
            break
    return float(day["cost"])


@kernel
def _fly_tour(problem: Problem, routes: Routes, d: int, row: int, start: int) -> int:
    """Fly the tour from a position as early as it can be; return where it ends, or NOBODY."""
    day = routes.days[row]
    before = day["sorties"], day["flights"], day["landed_s"], day["battery_wh"], day["cost"]
    first_flight, hold_s = day["flights"], problem.drones[d]["earliest_s"]
    while True:
        position, outcome = start, FLOWN
        while outcome == FLOWN and position < day["stops"] - 1:
            outcome = _fly_sortie(problem, routes, d, row, position, hold_s)
            position = routes.sorties[row, day["sorties"]]["end"]
            day["sorties"] += 1
            if routes.stops[row, position] == problem.drones[d]["home"]:
                break
        if outcome == FLOWN:
            wait_s = _wait_for_pads(problem, routes, d, row, first_flight)
            if wait_s == 0:
                day["visits"] += day["flights"] - first_flight - 1
                return position
            hold_s = routes.flights[row, first_flight]["takeoff_s"] + wait_s
        elif outcome == OUT_OF_REACH:
            # A zone may have ended, or the wind dropped, by the next band.
            band = band_at(problem, routes.flights[row, day["flights"]]["takeoff_s"])
            hold_s = problem.band_edges_s[band + 1]
        else:
            return NOBODY
        if hold_s >= problem.band_edges_s[-1]:
            return NOBODY
        day["sorties"], day["flights"], day["landed_s"], day["battery_wh"], day["cost"] = before


@kernel
def _fly_sortie(
    problem: Problem, routes: Routes, d: int, row: int, start: int, hold_s: float
) -> int:
    drone, day = problem.drones[d], routes.days[row]
    sortie, site = routes.sorties[row, day["sorties"]], routes.stops[row, start]
    sortie["start"], sortie["load_kg"], sortie["wait_wh_per_s"] = start, 0.0, 0.0
    sortie["wh"], sortie["slack_s"] = 0.0, math.inf
    end, allowed = start + 1, day["flights"] + 1 < routes.flights.shape[1]
    while routes.stops[row, end] >= problem.sites:
        order = problem.nodes[routes.stops[row, end]]
        sortie["load_kg"] += order["weight_kg"]
        sortie["wait_wh_per_s"] += order["wait_wh_per_s"]
        hold_s = max(hold_s, order["ready_s"])
        allowed &= order["hub"] == NOBODY or order["hub"] == site
        allowed &= problem.nodes[site]["loads"] or order["prize"] == 0  # or it is aboard already
        end += 1
    sortie["end"] = end
    overloaded = end - start - 1 > drone["parcels"] or sortie["load_kg"] > drone["payload_kg"]
    if overloaded or not allowed:
        return REFUSED

    first_flight = day["flights"]
    hold_s = max(hold_s, day["landed_s"] + drone["turnaround_s"])
    routes.flights[row, first_flight]["takeoff_s"] = hold_s
    start_wh = drone["battery_wh"] if problem.nodes[site]["charge_wh_per_s"] else day["battery_wh"]
    flights = split_sortie(problem, routes, d, row, band_at(problem, hold_s), start_wh)
    if flights == 0:
        return OUT_OF_REACH
    aboard_kg = sortie["load_kg"]
    for number in range(first_flight, first_flight + flights):
        outcome = fly(problem, routes, d, row, aboard_kg, hold_s)
        if outcome != FLOWN:
            return outcome
        flight = routes.flights[row, number]
        for position in range(flight["first"], flight["last"]):
            aboard_kg -= problem.nodes[routes.stops[row, position]]["weight_kg"]
        hold_s = day["landed_s"] + drone["turnaround_s"]
    sortie["takeoff_s"] = routes.flights[row, first_flight]["takeoff_s"]
    sortie["landed_s"], sortie["landed_wh"] = day["landed_s"], day["battery_wh"]
    return FLOWN


@kernel
def _wait_for_pads(problem: Problem, routes: Routes, d: int, row: int, first_flight: int) -> float:
    """How much later the tour just flown must be for a pad to be spare at each stop."""
    for number in range(first_flight, routes.days[row]["flights"] - 1):
        visit = routes.flights[row, number]
        visit["vacated_s"] = routes.flights[row, number + 1]["takeoff_s"] + PAD_CLEARING_S
        site = visit["destination"]
        if site == problem.drones[d]["home"]:
            continue
        taken, freed_s = 0, math.inf
        for other in range(len(problem.drones)):
            if other == d or problem.drones[other]["home"] == site:
                continue
            vacated_s = _holds_pad(
                problem, routes, other, site, visit["takeoff_s"], visit["vacated_s"]
            )
            if vacated_s < math.inf:
                taken, freed_s = taken + 1, min(freed_s, vacated_s)
        if taken >= problem.nodes[site]["spare_pads"]:
            return float(freed_s - visit["takeoff_s"]) + 1.0
    return 0.0


@kernel
def _holds_pad(
    problem: Problem, routes: Routes, d: int, site: int, from_s: float, until_s: float
) -> float:
    """When a drone gives up a pad that it holds at a site during a span; infinite if none."""
    day = routes.days[d]
    if problem.drones[d]["origin"] == site and day["flights"] > 0:
        vacated_s: float = routes.flights[d, 0]["takeoff_s"] + PAD_CLEARING_S
        if vacated_s > from_s:
            return vacated_s
    for number in range(day["flights"] - 1 if day["visits"] else 0):
        visit = routes.flights[d, number]
        if visit["takeoff_s"] >= until_s:
            break
        if visit["destination"] == site and visit["vacated_s"] > from_s:
            return float(visit["vacated_s"])
    return math.inf
