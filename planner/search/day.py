"""Fly an itinerary on paper, exactly: its charging stops, its times and its cost.

A tour runs from leaving home to landing there again. A drone waits at home until its whole
tour has pads, so drones cannot deadlock on them.
"""

import math

import numpy as np

from maps.compiler import inline, inner, kernel, spliced
from planner.search.bookings import PAD_CLEARING_S, book, pad_free_s
from planner.search.charging import FLYING, split_sortie
from planner.search.horizon import tour_worths_wh
from planner.search.problem import NOBODY, Problem
from planner.search.routes import Routes
from planner.search.step import (
    FLOWN,
    OUT_OF_REACH,
    advance,
    band_at,
    fix_takeoff,
    land,
    open_flight,
    step,
    takeoff_wh,
)
from planner.search.survey import survey


@kernel
def fly_day(problem: Problem, routes: Routes, d: int, row: int) -> float:
    """Fly the itinerary in `row` with drone `d`, log it, and return its cost or infinity."""
    return fly_within(problem, routes, d, row, math.inf)


@inner
def fly_within(problem: Problem, routes: Routes, d: int, row: int, most_wh: float) -> float:
    """Like `fly_day`, but it may give up on a day that costs over `most_wh`."""
    drone, day, booked = problem.drones[d], routes.days[row], routes.days[d]["booked"]
    book(problem, routes, d, False)  # a drone is not in its own way
    least_wh = survey(problem, routes, d, row)
    day["flights"], day["landed_s"], day["battery_wh"] = 0, drone["landed_s"], drone["landed_wh"]
    for number in range(day["sorties"]):
        day["cost"] -= routes.sorties[row, number]["direct_wh"]
    number = 0 if least_wh <= most_wh and least_wh < math.inf else NOBODY
    while 0 <= number < day["sorties"]:
        number = _fly_tour(problem, routes, d, row, number, most_wh)
    if number == NOBODY:
        day["cost"], day["flights"] = math.inf, 0
    elif len(problem.horizon):
        left_wh, ended_wh = tour_worths_wh(problem, routes, d, row)
        day["cost"] += left_wh - ended_wh
    book(problem, routes, d, booked and row != d)
    return float(day["cost"])


@spliced
def _fly_tour(
    problem: Problem, routes: Routes, d: int, row: int, first: int, most_wh: float
) -> int:
    """Fly sorties from the `first` until home; return the number of the next, or NOBODY."""
    day, hold_s = routes.days[row], -math.inf
    before = day["flights"], day["landed_s"], day["battery_wh"], day["cost"]
    while True:
        number, outcome, home = first, FLOWN, False
        while outcome == FLOWN and number < day["sorties"] and not home:
            sortie, number = routes.sorties[row, number], number + 1
            outcome = _fly_sortie(problem, routes, d, row, sortie, hold_s, most_wh)
            home = routes.stops[row, sortie["end"]] == problem.drones[d]["home"]
        if outcome == FLOWN:
            wait_s = _wait_for_pads(problem, routes, d, row, before[0])
            if wait_s == 0:
                return number
            hold_s = routes.flights[row, before[0]]["takeoff_s"] + wait_s
        elif outcome == OUT_OF_REACH:
            # A zone may have ended, or the wind dropped, by the next band.
            hold_s = problem.band_edges_s[routes.labels[FLYING, 0]["band"] + 1]
        else:
            return NOBODY
        hopeless = problem.terms.timed and hold_s > routes.sorties[row, first]["last_takeoff_s"]
        if hopeless or hold_s >= problem.band_edges_s[-1]:
            return NOBODY
        day["flights"], day["landed_s"], day["battery_wh"], day["cost"] = before


@spliced
def _fly_sortie(
    problem: Problem,
    routes: Routes,
    d: int,
    row: int,
    sortie: np.void,
    hold_s: float,
    most_wh: float,
) -> int:
    drone, day, label = problem.drones[d], routes.days[row], routes.labels[FLYING, 0]
    site, first = routes.stops[row, sortie["start"]], day["flights"]
    label["site"], label["landed_s"], label["landed_wh"] = site, day["landed_s"], day["battery_wh"]
    label["loaded_s"], label["cost"] = math.inf, day["cost"]
    loading_s = problem.nodes[site]["loading_s"] * (sortie["end"] - sortie["start"] - 1)
    hold_s = max(hold_s, sortie["ready_s"], day["landed_s"] + drone["turnaround_s"] + loading_s)
    open_flight(problem, drone, label, hold_s)

    flights, flight = 1, routes.flights[row, first]
    flight["origin"], flight["destination"] = site, routes.stops[row, sortie["end"]]
    flight["first"], flight["last"] = sortie["start"] + 1, sortie["end"]
    if not _fits(problem, routes, drone, row, sortie, label):
        flights = split_sortie(problem, routes, d, row, sortie, most_wh)
    if flights == 0 or first + flights >= routes.flights.shape[1]:
        return OUT_OF_REACH

    sortie["wh"], sortie["slack_s"] = 0.0, math.inf
    for number in range(first, first + flights):
        outcome = _fly(problem, routes, d, row, routes.flights[row, number], hold_s)
        if outcome != FLOWN:
            return outcome
        sortie["wh"] += label["wh"]
        sortie["slack_s"] = min(sortie["slack_s"], label["latest_s"] - label["earliest_s"])
    day["flights"], day["cost"] = first + flights, label["cost"]
    sortie["takeoff_s"] = routes.flights[row, first]["takeoff_s"]
    sortie["landed_s"] = day["landed_s"] = label["landed_s"]
    sortie["landed_wh"] = day["battery_wh"] = label["landed_wh"]
    return FLOWN


@inline
def _fits(
    problem: Problem, routes: Routes, drone: np.void, row: int, sortie: np.void, label: np.void
) -> bool:
    """Whether a sortie fits one battery, in the band in which it would take off."""
    range_wh, first = label["range_wh"], routes.stops[row, sortie["start"] + 1]
    if first >= problem.sites and problem.nodes[first]["prize"] == 0:
        # Parcels aboard can go no other way, so they are not kept waiting for a full battery.
        last_s = min(sortie["last_takeoff_s"], label["latest_s"])
        range_wh = takeoff_wh(problem, drone, label, last_s) - drone["reserve_wh"]
    if len(problem.band_edges_s) == 2:
        return bool(sortie["direct_wh"] <= range_wh)
    wh = 0.0
    for position in range(sortie["start"], sortie["end"]):
        here, there = routes.stops[row, position], routes.stops[row, position + 1]
        aboard_kg = routes.marks[row, position]["aboard_kg"]
        wh += step(problem, drone["aircraft"], label["band"], here, there, aboard_kg)[1]
    return bool(wh <= range_wh)


@spliced
def _fly(problem: Problem, routes: Routes, d: int, row: int, flight: np.void, hold_s: float) -> int:
    """Take the FLYING label through a flight, priced in the band in which it takes off."""
    drone, label = problem.drones[d], routes.labels[FLYING, 0]
    cost = label["cost"]
    while True:
        label["cost"], here = cost, flight["origin"]
        open_flight(problem, drone, label, hold_s)
        for position in range(flight["first"], flight["last"] + 1):
            landing = position == flight["last"]
            there = flight["destination"] if landing else routes.stops[row, position]
            aboard_kg = routes.marks[row, position - 1]["aboard_kg"]
            outcome = advance(problem, drone, label, here, there, aboard_kg)
            if outcome != FLOWN:
                return outcome
            here = there
        outcome = fix_takeoff(problem, routes, d, label, here)
        if outcome != FLOWN:
            return outcome
        band = band_at(problem, label["earliest_s"])
        if band == label["band"]:
            break
        hold_s = problem.band_edges_s[band]
    land(problem, drone, label, here)
    flight["takeoff_s"], flight["landed_s"] = label["earliest_s"], label["landed_s"]
    return FLOWN


@inline
def _wait_for_pads(problem: Problem, routes: Routes, d: int, row: int, first_flight: int) -> float:
    """How much later the tour just flown must be, for each pad to be free for the whole stay."""
    for number in range(first_flight, routes.days[row]["flights"] - 1):
        visit, onward = routes.flights[row, number], routes.flights[row, number + 1]
        from_s, stay_s = visit["takeoff_s"], onward["takeoff_s"] - visit["takeoff_s"]
        free_s = pad_free_s(
            problem, routes, d, visit["destination"], from_s, stay_s + PAD_CLEARING_S
        )
        if free_s > from_s:
            return float(free_s - from_s)
    return 0.0
