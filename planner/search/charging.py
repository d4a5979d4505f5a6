"""Where a sortie stops to charge.

A shortest path over states (orders served, charger landed at), whose arcs are flights
that fit the battery. It finds any number of stops, chains of chargers included.
"""

import math

from maps.compiler import kernel
from planner.search.problem import NOBODY, Problem
from planner.search.routes import Routes
from planner.search.step import step


@kernel
def split_sortie(
    problem: Problem, routes: Routes, d: int, row: int, band: int, start_wh: float
) -> int:
    """Write the flights of the row's next sortie to its log; return how many, or 0 for no way.

    `start_wh` is the most that the battery can hold at the first take-off.
    """
    drone, day = problem.drones[d], routes.days[row]
    sortie, labels = routes.sorties[row, day["sorties"]], routes.labels
    first, count = sortie["start"] + 1, sortie["end"] - sortie["start"] - 1
    origin, hub = routes.stops[row, sortie["start"]], routes.stops[row, sortie["end"]]

    wh, here, aboard_kg = 0.0, origin, sortie["load_kg"]
    for position in range(first, sortie["end"] + 1):
        there = routes.stops[row, position]
        wh += step(problem, drone["aircraft"], band, here, there, aboard_kg)[1]
        here, aboard_kg = there, aboard_kg - problem.nodes[there]["weight_kg"]
    if wh + drone["reserve_wh"] <= start_wh:
        _log_flight(routes, row, day["flights"], origin, hub, first, first + count)
        return 1

    for served in range(count + 1):
        for site in range(problem.sites):
            labels[served, site]["wh"] = math.inf
    aboard_kg = sortie["load_kg"]
    _fly_on(problem, routes, d, row, band, 0, NOBODY, aboard_kg, start_wh)
    for served in range(count + 1):
        # A hop between chargers can improve one already passed, so sweep until none does.
        improved = True
        while improved:
            improved = False
            for site in range(problem.sites):
                if labels[served, site]["wh"] < math.inf and _charges(problem, d, site):
                    improved |= _fly_on(
                        problem, routes, d, row, band, served, site, aboard_kg, drone["battery_wh"]
                    )
        aboard_kg -= problem.nodes[routes.stops[row, first + served]]["weight_kg"]
    if labels[count, hub]["wh"] == math.inf:
        return 0
    return _trace_back(routes, row, origin, hub, first, count)


@kernel
def may_land(problem: Problem, d: int, site: int) -> bool:
    return bool(site == problem.drones[d]["home"] or problem.nodes[site]["spare_pads"] > 0)


@kernel
def _charges(problem: Problem, d: int, site: int) -> bool:
    """Hubs do not count: landing at one ends the sortie."""
    node = problem.nodes[site]
    return node["charge_wh_per_s"] > 0 and not node["loads"] and may_land(problem, d, site)


@kernel
def _fly_on(
    problem: Problem,
    routes: Routes,
    d: int,
    row: int,
    band: int,
    served: int,
    site: int,
    aboard_kg: float,
    battery_wh: float,
) -> bool:
    """Relax every flight from a state (NOBODY: the start); say if a hop improved a label."""
    drone, sortie = problem.drones[d], routes.sorties[row, routes.days[row]["sorties"]]
    first, count = sortie["start"] + 1, sortie["end"] - sortie["start"] - 1
    usable_wh = battery_wh - drone["reserve_wh"]
    before_wh = 0.0 if site == NOBODY else routes.labels[served, site]["wh"]
    here = routes.stops[row, sortie["start"]] if site == NOBODY else site
    wh, improved = 0.0, False
    for reached in range(served, count + 1):
        for landing in range(problem.sites):
            final = reached == count and landing == routes.stops[row, sortie["end"]]
            if final or _charges(problem, d, landing):
                total_wh = wh + step(problem, drone["aircraft"], band, here, landing, aboard_kg)[1]
                label = routes.labels[reached, landing]
                if total_wh <= usable_wh and before_wh + total_wh < label["wh"]:
                    label["wh"], label["served"], label["site"] = before_wh + total_wh, served, site
                    improved |= reached == served and landing < site
        there = routes.stops[row, first + reached]
        wh += step(problem, drone["aircraft"], band, here, there, aboard_kg)[1]
        here, aboard_kg = there, aboard_kg - problem.nodes[there]["weight_kg"]
        if wh > usable_wh:
            break
    return improved


@kernel
def _trace_back(routes: Routes, row: int, origin: int, hub: int, first: int, count: int) -> int:
    flights, served, site = 0, count, hub
    while site != NOBODY:
        label = routes.labels[served, site]
        flights, served, site = flights + 1, label["served"], label["site"]
    logged = routes.days[row]["flights"]
    if logged + flights >= routes.flights.shape[1]:
        return 0
    served, site = count, hub
    for number in range(logged + flights - 1, logged - 1, -1):
        label = routes.labels[served, site]
        left = origin if label["site"] == NOBODY else label["site"]
        _log_flight(routes, row, number, left, site, first + label["served"], first + served)
        served, site = label["served"], label["site"]
    return flights


@kernel
def _log_flight(
    routes: Routes, row: int, number: int, origin: int, destination: int, first: int, last: int
) -> None:
    flight = routes.flights[row, number]
    flight["origin"], flight["destination"] = origin, destination
    flight["first"], flight["last"] = first, last
