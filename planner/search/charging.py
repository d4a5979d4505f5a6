"""Where a sortie stops to charge.

Labels are carried from stop to stop. On each leg, every label goes straight on, and also by
way of the chargers that lie between, chains of them included. A label is dropped once
another is no dearer, no later and no emptier.
"""

import math

import numpy as np

from maps.compiler import inline, inner, spliced
from planner.search.problem import NOBODY, Problem, Records
from planner.search.routes import MOST_LABELS, Routes
from planner.search.step import (
    FLOWN,
    advance,
    appraise,
    fix_takeoff,
    land,
    open_flight,
    replenishes,
    step,
)

FEW_SITES = 10  # up to this many, every charger is tried on every leg
LANDED, FLYING = 2, 3  # pools of labels. The first two take turns at holding a stop's


@inline
def may_land(problem: Problem, d: int, site: int) -> bool:
    return bool(site == problem.drones[d]["home"] or problem.nodes[site]["spare_pads"] > 0)


@inner
def split_sortie(
    problem: Problem, routes: Routes, d: int, row: int, sortie: np.void, most_wh: float
) -> int:
    """Log the cheapest flights for a sortie, from the FLYING label; return how many, or 0.

    Ways that would take the day's cost over `most_wh` are not looked for.
    """
    drone, pools = problem.drones[d], routes.labels
    pools[0, 0] = pools[FLYING, 0]
    pools[0, 0]["trail"] = NOBODY
    pool, count, to_go_wh = 0, 1, sortie["direct_wh"]
    for position in range(sortie["start"], sortie["end"]):
        here, there = routes.stops[row, position], routes.stops[row, position + 1]
        mark, following = routes.marks[row, position], routes.marks[row, position + 1]
        to_go_wh -= mark["leg_wh"]
        landed = _detour(problem, routes, d, row, position, pool, count, to_go_wh, most_wh)
        reached, soonest_s = 0, math.inf
        for number in range(count + landed):
            direct = number < count
            pools[1 - pool, reached] = (
                pools[pool, number] if direct else pools[LANDED, number - count]
            )
            label = pools[1 - pool, reached]
            left = here if direct else label["site"]
            if (
                advance(problem, drone, label, left, there, mark["aboard_kg"]) == FLOWN
                and label["cost"] + to_go_wh <= most_wh
                and (not problem.terms.timed or _arrival_s(label) <= following["latest_s"] + 1e-6)
                and (
                    there >= problem.sites or fix_takeoff(problem, routes, d, label, there) == FLOWN
                )
            ):
                appraise(problem, drone, label)
                soonest_s = min(soonest_s, _arrival_s(label))
                reached = _admit(pools[1 - pool], reached)
        if reached == 0:
            return 0
        if there >= problem.sites:
            following["earliest_s"] = soonest_s
        pool, count = 1 - pool, reached

    best = 0
    for number in range(count):
        if pools[pool, number]["cost"] < pools[pool, best]["cost"]:
            best = number
    return _log_flights(routes, row, sortie, pools[pool, best]["trail"])


@spliced
def _detour(
    problem: Problem,
    routes: Routes,
    d: int,
    row: int,
    position: int,
    pool: int,
    count: int,
    beyond_wh: float,
    most_wh: float,
) -> int:
    """Fill the LANDED pool with flights opened at chargers along a leg; return how many."""
    drone, pools, mark = problem.drones[d], routes.labels, routes.marks[row, position]
    here, there = routes.stops[row, position], routes.stops[row, position + 1]
    # A label that can finish has no reason to stop, but across bands nobody knows if it can.
    enough_wh = beyond_wh if len(problem.band_edges_s) == 2 else math.inf
    least_range_wh = math.inf
    for number in range(count):
        least_range_wh = min(least_range_wh, pools[pool, number]["range_wh"])
    if least_range_wh >= mark["leg_wh"] + enough_wh:
        return 0

    detours = _list_detours(problem, routes, d, pools[pool, 0]["band"], here, there)
    number, landed = 0, 0
    while number < count + landed:
        hop = number >= count
        label = pools[LANDED, number - count] if hop else pools[pool, number]
        number, left = number + 1, label["site"] if hop else here
        left_wh = step(problem, drone["aircraft"], label["band"], left, there, mark["aboard_kg"])[1]
        for detour in routes.detours[: detours if label["range_wh"] < left_wh + enough_wh else 0]:
            if hop:
                # Only onwards, and to a charger that could not be reached at once.
                if detour["on_wh"] >= left_wh or detour["out_wh"] <= least_range_wh:
                    continue
            elif label["cost"] + detour["out_wh"] + detour["on_wh"] + beyond_wh > most_wh:
                continue
            pools[LANDED, landed] = label
            new, site = pools[LANDED, landed], detour["site"]
            if (
                landed < MOST_LABELS
                and advance(problem, drone, new, left, site, mark["aboard_kg"]) == FLOWN
                and fix_takeoff(problem, routes, d, new, site) == FLOWN
            ):
                land(problem, drone, new, site)
                open_flight(problem, drone, new, -math.inf)
                appraise(problem, drone, new)
                if _is_new(pools[LANDED], landed):
                    trail = routes.trails[position * MOST_LABELS + landed]
                    trail["site"], trail["position"], trail["trail"] = (
                        site,
                        position + 1,
                        new["trail"],
                    )
                    new["trail"], landed = position * MOST_LABELS + landed, landed + 1
    return landed


@inline
def _list_detours(
    problem: Problem, routes: Routes, d: int, band: int, here: int, there: int
) -> int:
    """The chargers worth trying on a leg: none that another beats at both ends."""
    aircraft, detours, count = problem.drones[d]["aircraft"], routes.detours, 0
    for site in range(problem.sites):
        node = problem.nodes[site]
        # Hubs do not count: landing at one ends the sortie.
        if node["loads"] or not replenishes(node) or not may_land(problem, d, site):
            continue
        out_wh = step(problem, aircraft, band, here, site, 0.0)[1]
        on_wh = step(problem, aircraft, band, site, there, 0.0)[1]
        if problem.sites > FEW_SITES:
            kept, beaten = 0, False
            for other in detours[:count]:
                beaten |= other["out_wh"] <= out_wh and other["on_wh"] <= on_wh
            if beaten:
                continue
            for other in detours[:count]:
                detours[kept] = other
                kept += other["out_wh"] < out_wh or other["on_wh"] < on_wh
            count = kept
        detour, count = detours[count], count + 1
        detour["site"], detour["out_wh"], detour["on_wh"] = site, out_wh, on_wh
    return count


@inline
def _arrival_s(label: np.void) -> float:
    return float(label["earliest_s"] + label["seconds"])


@inline
def _dominates(one: np.void, other: np.void) -> bool:
    return bool(
        (one["cost"] <= other["cost"])
        & (one["range_wh"] >= other["range_wh"])
        & (_arrival_s(one) <= _arrival_s(other))
        & (one["refilled_s"] <= other["refilled_s"])
    )


@inline
def _is_new(landed: Records, count: int) -> bool:
    """Whether the label after the first `count` improves on those at its charger."""
    for number in range(count):
        if landed[number]["site"] == landed[count]["site"] and _dominates(
            landed[number], landed[count]
        ):
            return False
    return True


@inline
def _admit(labels: Records, count: int) -> int:
    """Add the label after the first `count`, less whichever are dominated; return how many."""
    for number in range(count):
        if _dominates(labels[number], labels[count]):
            return count
    kept = 0
    for number in range(count + 1):
        if number == count or not _dominates(labels[count], labels[number]):
            if kept != number:
                labels[kept] = labels[number]
            kept += 1
    return min(kept, MOST_LABELS)


@inline
def _log_flights(routes: Routes, row: int, sortie: np.void, last_trail: int) -> int:
    flights, trail, logged = 1, last_trail, routes.days[row]["flights"]
    while trail != NOBODY:
        flights, trail = flights + 1, routes.trails[trail]["trail"]
    if logged + flights >= routes.flights.shape[1]:
        return 0
    trail, site, last = last_trail, routes.stops[row, sortie["end"]], sortie["end"]
    for number in range(logged + flights - 1, logged - 1, -1):
        flight = routes.flights[row, number]
        flight["destination"], flight["last"] = site, last
        if trail == NOBODY:
            site, last = routes.stops[row, sortie["start"]], sortie["start"] + 1
        else:
            stop = routes.trails[trail]
            site, last, trail = stop["site"], stop["position"], stop["trail"]
        flight["origin"], flight["first"] = site, last
    return flights
