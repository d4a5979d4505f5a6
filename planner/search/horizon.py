"""What a plan costs the orders that have not come yet.

`Problem.horizon` holds what a drone standing at a site is worth, by time and charge. A tour gives
up the worth of the state that it leaves, and gets back that of the state it ends in, discounted.
Over tours that follow each other, all cancels but the state in which the plan ends. Where a drone
stands idle between two, it is credited with what it could do meanwhile.
"""

import math

from maps.compiler import inline, inner
from planner.search.problem import Problem
from planner.search.routes import Routes
from planner.search.step import battery_after_wh

HORIZON_SLOT_S = 900.0


@inline
def worth_wh(problem: Problem, site: int, time_s: float, charge: float) -> float:
    """Linear between slots, which start with the first band, and between levels of charge."""
    _, slots, levels = problem.horizon.shape
    when = min(max((time_s - problem.band_edges_s[0]) / HORIZON_SLOT_S, 0.0), slots - 1.0)
    how_full = min(max(charge, 0.0), 1.0) * (levels - 1)
    slot, level = min(int(when), slots - 2), min(int(how_full), levels - 2)
    later, fuller, worth = when - slot, how_full - level, 0.0
    for step in range(2):
        low = problem.horizon[site, slot + step, level]
        high = problem.horizon[site, slot + step, level + 1]
        worth += (later if step else 1 - later) * (low + fuller * (high - low))
    return worth


@inner
def tour_worths_wh(problem: Problem, routes: Routes, d: int, row: int) -> tuple[float, float]:
    """Of the states that a flown day's tours leave, and of those that they end in.

    No tour ends in a better state than it left, so a day's cost stays a bound on what follows.
    """
    drone, full_wh = problem.drones[d], problem.drones[d]["battery_wh"]
    site, landed_s, landed_wh = drone["origin"], drone["landed_s"], drone["landed_wh"]
    left_wh, ended_wh, from_s, before_wh, starts = 0.0, 0.0, 0.0, 0.0, True
    for number in range(routes.days[row]["sorties"]):
        sortie = routes.sorties[row, number]
        if starts:
            from_s = max(landed_s, sortie["ready_s"])
            battery_wh = battery_after_wh(problem.nodes[site], drone, landed_wh, from_s - landed_s)
            before_wh = worth_wh(problem, site, from_s, battery_wh / full_wh)
        site = routes.stops[row, sortie["end"]]
        landed_s, landed_wh, starts = sortie["landed_s"], sortie["landed_wh"], site == drone["home"]
        if starts:
            discount = math.exp((from_s - landed_s) / problem.terms.discount_s)
            left_wh += before_wh
            ended_wh += min(
                before_wh, discount * worth_wh(problem, site, landed_s, landed_wh / full_wh)
            )
    return left_wh, ended_wh
