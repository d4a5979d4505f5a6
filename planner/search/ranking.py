"""Shortlist the places for an order, each judged in constant time from the survey's marks."""

import numpy as np

from maps.compiler import inline, spliced
from planner.search.dice import uniform
from planner.search.leg_index import leg_between
from planner.search.problem import CLOSED, NOBODY, Problem
from planner.search.routes import Routes
from planner.search.step import band_at, seconds_to_charge, step
from planner.search.workbench import Workbench

BLINK = 0.01  # the chance of overlooking a place, which keeps the search from repeating itself
SMALL_FLEET = 20  # beyond this, only the drones that serve an order's neighbours are tried
NEAREST = 24
CHARGING_STOP_SHARE = 0.1  # of a battery: a guess at the detour that one more stop takes


@inline
def rank(problem: Problem, routes: Routes, bench: Workbench, order: int, most_wh: float) -> None:
    """Fill `bench.places` with those estimated under `most_wh`; the rest name no drone."""
    _clear(bench, most_wh)
    counts, drones = bench.counts[0], len(problem.drones)
    counts["stamp"], solo_wh = counts["stamp"] + 1, bench.tickets[order]["solo_wh"]
    # In a large fleet: the neighbours' drones, those just ruined, and only then everyone.
    nearby = min(NEAREST, problem.neighbours.shape[1]) if drones > SMALL_FLEET else 0
    likely = nearby + counts["touched"] if nearby else 0
    for turn in range(likely + drones):
        if 0 < turn == likely and (bench.places[0]["drone"] != NOBODY or most_wh < solo_wh):
            break
        if turn < nearby:
            d = routes.drone_of[problem.neighbours[order, turn]]
        else:
            d = bench.touched[turn - nearby] if turn < likely else turn - likely
        if d != NOBODY and bench.seats[d]["mine"] and bench.seats[d]["seen"] != counts["stamp"]:
            bench.seats[d]["seen"] = counts["stamp"]
            for number in range(routes.days[d]["sorties"]):
                _rank_joining(problem, routes, bench, order, d, routes.sorties[d, number])

    for d in range(drones):
        if solo_wh >= bench.places[-1]["estimate"]:
            break
        sorties, twin = routes.days[d]["sorties"], bench.seats[bench.seats[d]["twin"]]
        if not bench.seats[d]["mine"] or sorties >= problem.terms.most_sorties:
            continue
        if sorties == 0:
            if twin["idle_seen"] == counts["stamp"]:
                continue
            twin["idle_seen"] = counts["stamp"]
        _rank_new_sorties(problem, routes, bench, order, d)


@inline
def rank_for(problem: Problem, routes: Routes, bench: Workbench, order: int, d: int) -> None:
    """Like `rank`, with the places in one drone's day."""
    _clear(bench, np.inf)
    for number in range(routes.days[d]["sorties"]):
        _rank_joining(problem, routes, bench, order, d, routes.sorties[d, number])
    if routes.days[d]["sorties"] < problem.terms.most_sorties:
        _rank_new_sorties(problem, routes, bench, order, d)


@inline
def _clear(bench: Workbench, most_wh: float) -> None:
    for place in bench.places:
        place["estimate"], place["drone"] = min(most_wh, CLOSED / 2), NOBODY


@spliced
def _rank_joining(
    problem: Problem, routes: Routes, bench: Workbench, order: int, d: int, sortie: np.void
) -> None:
    drone, node, terms = problem.drones[d], problem.nodes[order], problem.terms
    start, end, weight_kg = sortie["start"], sortie["end"], node["weight_kg"]
    if sortie["load_kg"] + weight_kg > drone["payload_kg"] or end - start > drone["parcels"]:
        return
    if terms.timed and (
        node["ready_s"] > sortie["last_takeoff_s"] or sortie["takeoff_s"] > node["due_s"]
    ):
        return
    carried_wh, clock_s, room_wh = 0.0, node["ready_s"], np.inf
    if terms.coupled:
        if bench.solo_wh[bench.seats[d]["kind"], routes.stops[d, start], order] >= CLOSED:
            return
        carried_wh = max(0.0, clock_s - sortie["takeoff_s"]) * sortie["wait_wh_per_s"]
        carried_wh += node["change_wh"] * (node["drone"] != d)
        room_wh = drone["battery_wh"] - drone["reserve_wh"] - sortie["direct_wh"]
    legs = problem.legs[drone["aircraft"], band_at(problem, max(clock_s, sortie["takeoff_s"]))]
    limit_wh, index = bench.places[-1]["estimate"], problem.leg_index
    on = legs[leg_between(index, order, routes.stops[d, start])]
    for after in range(start, end):
        mark = routes.marks[d, after]
        out = on if terms.reversible else legs[leg_between(index, routes.stops[d, after], order)]
        on = legs[leg_between(index, order, routes.stops[d, after + 1])]
        wh = carried_wh + out["wh"] + on["wh"] - mark["leg_wh"]
        if terms.coupled:
            wh += out["wh_per_kg"] * (mark["aboard_kg"] + weight_kg)
            wh += on["wh_per_kg"] * mark["aboard_kg"]
            carried_wh += mark["leg_wh_per_kg"] * weight_kg
        if wh < limit_wh:
            if terms.timed:
                arrival_s = max(clock_s, mark["earliest_s"]) + out["seconds"]
                arrival_s = max(arrival_s, node["not_before_s"])
                latest_s = routes.marks[d, after + 1]["latest_s"] - on["seconds"]
                if arrival_s > min(node["due_s"], latest_s):
                    wh = np.inf
                elif terms.coupled:
                    wh += CHARGING_STOP_SHARE * drone["battery_wh"] * (0 <= room_wh < wh)
                    delay_s = max(0.0, sortie["takeoff_s"] - routes.marks[d, start]["earliest_s"])
                    wh += (arrival_s + delay_s - node["not_before_s"]) * node["wait_wh_per_s"]
            limit_wh = _shortlist(bench, wh, d, after, NOBODY)
        clock_s += mark["leg_s"]


@spliced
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
        last_back_s = following["last_takeoff_s"] if number < count else problem.terms.home_by_s
        if landed_s > node["due_s"]:
            break
        empty = number > 0 or count == 0 or routes.stops[d, 1] < problem.sites
        between_sorties = problem.nodes[site]["loads"] or (site == drone["home"] and empty)
        if last_back_s < node["ready_s"] or not between_sorties:
            continue
        takeoff_s = max(landed_s + drone["turnaround_s"], node["ready_s"])
        for hub in range(problem.sites) if site == drone["home"] else range(site, site + 1):
            wh = bench.solo_wh[bench.seats[d]["kind"], hub, order] + 0.0
            if wh >= CLOSED:
                continue
            # A leg that is closed now takes no time here, as it may open in a later band.
            out_s = step(problem, drone["aircraft"], band, hub, order, 0.0)[0] % CLOSED
            on_s = step(problem, drone["aircraft"], band, order, site, 0.0)[0] % CLOSED
            arrival_s = max(takeoff_s + out_s, node["not_before_s"])
            if arrival_s > node["due_s"] or arrival_s + on_s > last_back_s:
                continue
            if problem.terms.coupled:
                need_wh = min(wh + drone["reserve_wh"], drone["battery_wh"])
                charging_s = seconds_to_charge(problem.nodes[site], drone, landed_wh, need_wh)
                arrival_s = max(arrival_s, landed_s + min(charging_s, CLOSED) + out_s)
                # The charging is a guess, so a place that it makes late goes last rather than out.
                wh += drone["battery_wh"] * (arrival_s > node["due_s"])
                wh += (arrival_s - node["not_before_s"]) * node["wait_wh_per_s"]
                wh += node["change_wh"] * (node["drone"] != d)
                if number < count:
                    back_s = arrival_s + on_s + drone["turnaround_s"]
                    wh += max(0.0, back_s - following["takeoff_s"]) * following["wait_wh_per_s"]
            _shortlist(bench, wh, d, after, hub)


@inline
def _shortlist(bench: Workbench, estimate: float, d: int, after: int, hub: int) -> float:
    """Offer a place; return the estimate that the next must beat."""
    places, slot = bench.places, len(bench.places) - 1
    if estimate < places[slot]["estimate"] and (
        uniform(bench.dice) >= BLINK or bench.counts[0]["unblinking"]
    ):
        while slot > 0 and places[slot - 1]["estimate"] > estimate:
            places[slot] = places[slot - 1]
            slot -= 1
        place = places[slot]
        place["estimate"], place["drone"], place["after"], place["hub"] = estimate, d, after, hub
    return float(places[-1]["estimate"])
