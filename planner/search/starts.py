"""Routes to start a search from, and what each order costs on its own."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from maps.compiler import kernel
from planner.search.changes import keep_scratch
from planner.search.charging import may_land
from planner.search.day import fly_day
from planner.search.kinds import rested_kinds
from planner.search.problem import CLOSED, NOBODY, Problem
from planner.search.routes import Routes, empty_routes


def homeward_routes(problem: Problem, aboard: Sequence[Sequence[int]]) -> Routes:
    """Each drone delivers what it has aboard and goes home. One that cannot costs infinity."""
    routes, scratch = empty_routes(problem), len(problem.drones)
    routes.stops[:scratch, 0], routes.days["stops"] = problem.drones["home"], 1
    routes.days["landed_s"][:scratch] = problem.drones["landed_s"]
    routes.days["battery_wh"][:scratch] = problem.drones["landed_wh"]
    for d, (origin, home) in enumerate(problem.drones[["origin", "home"]].tolist()):
        if aboard[d] or origin != home:
            routes.write(scratch, [origin, *aboard[d], home])
            fly_day(problem, routes, d, scratch)
            keep_scratch(problem, routes, d)
    return routes


def adopt(problem: Problem, itineraries: Sequence[Sequence[int]], routes: Routes) -> Routes:
    """Append suggested tours to each drone's day, skipping those that cannot be flown.

    Only what lies between two visits to the drone's home is read, and nothing is trusted.
    """
    for d, itinerary in enumerate(itineraries):
        homes = [i for i, node in enumerate(itinerary) if node == problem.drones[d]["home"]]
        tours = [itinerary[start + 1 : end + 1] for start, end in pairwise(homes)]
        if len(tours) < 2 or not _append(problem, routes, d, [n for tour in tours for n in tour]):
            for tour in tours:
                _append(problem, routes, d, tour)
    return routes


def _append(problem: Problem, routes: Routes, d: int, stops: Sequence[int]) -> bool:
    orders = [node for node in stops if node >= problem.sites]
    longer, scratch = [*routes.itinerary(d), *stops], len(problem.drones)
    if not (
        orders
        and len(set(orders)) == len(orders)
        and len(longer) <= routes.stops.shape[1]
        and problem.nodes["prize"][orders].all()
        and (routes.drone_of[orders] == NOBODY).all()
    ):
        return False
    routes.write(scratch, longer)
    flyable = fly_day(problem, routes, d, scratch) < math.inf
    if flyable:
        keep_scratch(problem, routes, d)
    return flyable


def solo_costs(problem: Problem) -> NDArray[np.float32]:
    """Wh for [kind, hub, order] as a sortie of its own from home, or CLOSED if it cannot be."""
    rested = problem._replace(drones=rested_kinds(problem.drones)[0])
    solo_wh = np.full((len(rested.drones), problem.sites, len(problem.nodes)), CLOSED, np.float32)
    _fly_solos(rested, empty_routes(rested), solo_wh)
    return solo_wh


@kernel
def _fly_solos(problem: Problem, routes: Routes, solo_wh: NDArray[np.float32]) -> None:
    scratch = len(problem.drones)
    stops, day = routes.stops[scratch], routes.days[scratch]
    for d in range(len(problem.drones)):
        home = problem.drones[d]["home"]
        for hub in range(problem.sites):
            if not (problem.nodes[hub]["loads"] and may_land(problem, d, hub)):
                continue
            drop = 1 if hub == home else 2
            for order in range(problem.sites, len(problem.nodes)):
                stops[0], stops[1], stops[drop], stops[drop + 1] = home, hub, order, home
                day["stops"] = drop + 2
                if (
                    problem.nodes[order]["prize"]
                    and fly_day(problem, routes, d, scratch) < math.inf
                ):
                    solo_wh[d, hub, order] = 0
                    for number in range(day["sorties"]):
                        solo_wh[d, hub, order] += routes.sorties[scratch, number]["wh"]
