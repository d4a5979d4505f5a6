"""Put an order where it costs least.

Every place is ranked by an estimate that takes constant time, and only the best few are
flown exactly, with their charging stops, pads and effect on the rest of the day.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Bools
from maps.compiler import kernel
from planner.search.charging import may_land
from planner.search.day import fly_day
from planner.search.dice import Dice, new_dice, uniform
from planner.search.problem import CLOSED, NOBODY, Problem, Records, Stops
from planner.search.routes import Routes, copy_day, empty_routes
from planner.search.step import band_at, step

SHORTLIST = 12
ENOUGH_FLYABLE = 3
BLINK = 0.02  # the chance of overlooking a place, which keeps the search from repeating itself
CHARGING_STOP_SHARE = 0.25  # of a battery: a guess at the detour that one more stop takes

PLACE = np.dtype(
    [
        ("estimate", "f8"),
        ("drone", "i4"),
        ("after", "i4"),  # position in the itinerary
        ("hub", "i4"),  # where a new sortie loads; NOBODY to join an existing one
    ],
    align=True,
)


class Workbench(NamedTuple):
    """One thread's scratch."""

    solo_wh: NDArray[np.float32]
    dice: Dice
    places: Records  # PLACE, best first
    pending: Stops  # orders to insert
    touched: Bools  # drones whose day has changed


def new_workbench(
    problem: Problem, solo_wh: NDArray[np.float32], seed: int, stream: int
) -> Workbench:
    return Workbench(
        solo_wh,
        new_dice(seed, stream),
        np.zeros(SHORTLIST, PLACE),
        np.zeros(len(problem.nodes), np.int32),
        np.zeros(len(problem.drones), np.bool_),
    )


def solo_costs(problem: Problem) -> NDArray[np.float32]:
    """Wh for [drone, hub, order] as a sortie of its own from home, or CLOSED if it cannot be."""
    solo_wh = np.full((len(problem.drones), problem.sites, len(problem.nodes)), CLOSED, np.float32)
    drones = problem.drones.copy()
    drones["origin"], drones["landed_wh"] = drones["home"], drones["battery_wh"]
    drones["landed_s"] = drones["earliest_s"] = drones["earliest_s"].min(initial=math.inf)
    drones["landed_s"] -= drones["turnaround_s"]
    rested = problem._replace(drones=drones)
    _fly_solos(rested, empty_routes(rested), solo_wh)
    return solo_wh


@kernel
def _fly_solos(problem: Problem, routes: Routes, solo_wh: NDArray[np.float32]) -> None:
    scratch = len(problem.drones)
    for d in range(len(problem.drones)):
        routes.stops[d, 0], routes.days[d]["stops"] = problem.drones[d]["home"], 1
        for hub in range(problem.sites):
            if not (problem.nodes[hub]["loads"] and may_land(problem, d, hub)):
                continue
            for order in range(problem.sites, len(problem.nodes)):
                if (
                    problem.nodes[order]["prize"]
                    and _try(problem, routes, order, d, 0, hub) < CLOSED
                ):
                    solo_wh[d, hub, order] = 0
                    for number in range(routes.days[scratch]["sorties"]):
                        solo_wh[d, hub, order] += routes.sorties[scratch, number]["wh"]


@kernel
def insert(problem: Problem, routes: Routes, bench: Workbench, order: int) -> None:
    """Add an order to the routes, unless none of the likeliest places for it can be flown."""
    for place in bench.places:
        place["estimate"] = CLOSED / 2
    band = band_at(problem, problem.nodes[order]["not_before_s"])
    for d in range(len(problem.drones)):
        _rank_joining(problem, routes, bench, order, d, band)
        _rank_new_sorties(problem, routes, bench, order, d)

    best, best_wh, flyable, last = NOBODY, math.inf, 0, NOBODY
    for rank in range(SHORTLIST):
        place = bench.places[rank]
        if place["estimate"] >= min(best_wh, CLOSED / 2) or flyable == ENOUGH_FLYABLE:
            break
        added_wh = _try(problem, routes, order, place["drone"], place["after"], place["hub"])
        flyable, last = flyable + (added_wh < math.inf), rank
        if added_wh < best_wh:
            best, best_wh = rank, added_wh
    if best != NOBODY:
        place = bench.places[best]
        if best != last:
            _try(problem, routes, order, place["drone"], place["after"], place["hub"])
        copy_day(routes, len(problem.drones), routes, place["drone"])
        bench.touched[place["drone"]] = True


@kernel
def _try(problem: Problem, routes: Routes, order: int, d: int, after: int, hub: int) -> float:
    """Fly a drone's day with the order added, in the scratch row; return the added cost."""
    scratch, count = len(problem.drones), routes.days[d]["stops"]
    stops, trial = routes.stops[d], routes.stops[scratch]
    if count + 3 > len(trial):
        return math.inf
    length = 0
    for position in range(count):
        trial[length] = stops[position]
        length += 1
        if position == after:
            if hub != NOBODY and hub != stops[after]:
                trial[length] = hub
                length += 1
            trial[length] = order
            length += 1
            if hub != NOBODY:
                trial[length] = stops[after]
                length += 1
    routes.days[scratch]["stops"] = length
    return float(fly_day(problem, routes, d, scratch) - routes.days[d]["cost"])


@kernel
def _rank_joining(
    problem: Problem, routes: Routes, bench: Workbench, order: int, d: int, band: int
) -> None:
    drone, node, stops = problem.drones[d], problem.nodes[order], routes.stops[d]
    aircraft, usable_wh = drone["aircraft"], drone["battery_wh"] - drone["reserve_wh"]
    for number in range(routes.days[d]["sorties"]):
        sortie = routes.sorties[d, number]
        start, end = sortie["start"], sortie["end"]
        if sortie["takeoff_s"] > node["due_s"]:
            break
        held_s = max(0.0, node["ready_s"] - sortie["takeoff_s"])
        if (
            held_s > sortie["slack_s"]
            or end - start > drone["parcels"]
            or sortie["load_kg"] + node["weight_kg"] > drone["payload_kg"]
            or bench.solo_wh[d, stops[start], order] >= CLOSED
        ):
            continue
        clock_s, aboard_kg = sortie["takeoff_s"] + held_s, sortie["load_kg"]
        carried_wh, held_wh = 0.0, held_s * sortie["wait_wh_per_s"]
        for after in range(start, end):
            here, there = stops[after], stops[after + 1]
            laden_kg = aboard_kg + node["weight_kg"]
            out_s, out_wh = step(problem, aircraft, band, here, order, laden_kg)
            on_wh = step(problem, aircraft, band, order, there, aboard_kg)[1]
            leg_s, leg_wh = step(problem, aircraft, band, here, there, aboard_kg)
            if clock_s + out_s <= node["due_s"] and leg_wh < CLOSED:
                wh = carried_wh + out_wh + on_wh - leg_wh
                if sortie["wh"] <= usable_wh < sortie["wh"] + wh:
                    wh += CHARGING_STOP_SHARE * usable_wh
                wait_s = max(0.0, clock_s + out_s - node["not_before_s"])
                _shortlist(bench, wh + held_wh + wait_s * node["wait_wh_per_s"], d, after, NOBODY)
            carried_wh += step(problem, aircraft, band, here, there, laden_kg)[1] - leg_wh
            clock_s, aboard_kg = clock_s + leg_s, aboard_kg - problem.nodes[there]["weight_kg"]


@kernel
def _rank_new_sorties(
    problem: Problem, routes: Routes, bench: Workbench, order: int, d: int
) -> None:
    drone, node, count = problem.drones[d], problem.nodes[order], routes.days[d]["sorties"]
    band = band_at(problem, node["not_before_s"])
    after, landed_s, landed_wh = 0, drone["landed_s"], drone["landed_wh"]
    for number in range(count + 1):
        if number > 0:
            sortie = routes.sorties[d, number - 1]
            after, landed_s, landed_wh = sortie["end"], sortie["landed_s"], sortie["landed_wh"]
        site, following = routes.stops[d, after], routes.sorties[d, number]
        if landed_s > node["due_s"]:
            break
        if number < count and following["takeoff_s"] + following["slack_s"] < node["ready_s"]:
            continue
        if site != drone["home"] and not problem.nodes[site]["loads"]:
            continue
        rate = problem.nodes[site]["charge_wh_per_s"]
        for hub in range(problem.sites):
            wh = bench.solo_wh[d, hub, order] + 0.0
            if wh >= CLOSED or (site != drone["home"] and hub != site):
                continue
            out_s, out_wh = step(problem, drone["aircraft"], band, hub, order, 0.0)
            if out_wh >= CLOSED:  # it will wait for a later band
                out_s = 0.0
            short_wh = max(0.0, wh + drone["reserve_wh"] - landed_wh)
            charged_s = landed_s + (short_wh / rate if rate else 0.0)
            arrival_s = max(max(charged_s, node["ready_s"]) + out_s, node["not_before_s"])
            estimate = wh + (arrival_s - node["not_before_s"]) * node["wait_wh_per_s"]
            late = arrival_s > node["due_s"]
            if number < count:
                back_s = arrival_s + out_s + (wh / rate if rate else 0.0)
                pushed_s = max(0.0, back_s - following["takeoff_s"])
                estimate += pushed_s * following["wait_wh_per_s"]
                late |= pushed_s > following["slack_s"]
            # The times are guesses, so a place that looks late goes last rather than out.
            _shortlist(bench, estimate + late * drone["battery_wh"] * 10, d, after, hub)


@kernel
def _shortlist(bench: Workbench, estimate: float, d: int, after: int, hub: int) -> None:
    places, rank = bench.places, SHORTLIST - 1
    if estimate >= places[rank]["estimate"] or uniform(bench.dice) < BLINK:
        return
    while rank > 0 and places[rank - 1]["estimate"] > estimate:
        places[rank] = places[rank - 1]
        rank -= 1
    place = places[rank]
    place["estimate"], place["drone"], place["after"], place["hub"] = estimate, d, after, hub
