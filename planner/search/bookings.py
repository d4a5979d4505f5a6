"""Spare pads and room in the air, which drones must share.

A drone keeps its home pad. Elsewhere it holds a spare one from its take-off for that site
until it has left again. The days in a `Routes` never overbook between them.
"""

import math

from maps.compiler import inline, inner
from planner.search.problem import NOBODY, PLENTY, Problem
from planner.search.routes import SLOT_S, Routes

PAD_CLEARING_S = 60.0  # from a take-off until the pad may be promised to another drone


@inline
def book(problem: Problem, routes: Routes, d: int, booked: bool) -> None:
    """Enter a drone's logged flights in the bookings, or strike them out."""
    day = routes.days[d]
    if day["booked"] != booked and routes.busy.shape[1]:
        day["booked"] = booked
        _count(problem, routes, d, 1 if booked else -1)


@inline
def _home(problem: Problem, d: int) -> int:
    return int(problem.drones[d]["home"])


@inner
def _count(problem: Problem, routes: Routes, d: int, change: int) -> None:
    held_from_s, site, counted = problem.band_edges_s[0], NOBODY, 0
    for number in range(routes.days[d]["flights"]):
        flight = routes.flights[d, number]
        if flight["origin"] != _home(problem, d):
            vacated_s = flight["takeoff_s"] + PAD_CLEARING_S
            for slot in _slots(problem, routes, held_from_s, vacated_s):
                if flight["origin"] != site or slot > counted:  # back on the pad it had just left
                    routes.busy[flight["origin"], slot] += change
            counted = int((vacated_s - problem.band_edges_s[0]) / SLOT_S)
        held_from_s, site = flight["takeoff_s"], flight["origin"]
        if problem.terms.most_airborne < PLENTY:
            for slot in _slots(problem, routes, flight["takeoff_s"], flight["landed_s"]):
                routes.busy[problem.sites, slot] += change


@inline
def _slots(problem: Problem, routes: Routes, from_s: float, until_s: float) -> range:
    zero_s = problem.band_edges_s[0]
    first, last = int((from_s - zero_s) / SLOT_S), int((until_s - zero_s) / SLOT_S)
    return range(max(first, 0), min(last + 1, routes.busy.shape[1]))


@inline
def pad_free_s(
    problem: Problem, routes: Routes, d: int, site: int, from_s: float, span_s: float
) -> float:
    """The first time from which a drone can have a pad at a site for a whole span."""
    pads = problem.nodes[site]["spare_pads"]
    if site == _home(problem, d) or pads == PLENTY:
        return from_s
    return _free_s(problem, routes, site, pads, from_s, span_s) if pads else math.inf


@inline
def sky_free_s(problem: Problem, routes: Routes, from_s: float, span_s: float) -> float:
    if problem.terms.most_airborne == PLENTY:
        return from_s
    return _free_s(problem, routes, problem.sites, problem.terms.most_airborne, from_s, span_s)


@inline
def _free_s(
    problem: Problem, routes: Routes, row: int, room: int, from_s: float, span_s: float
) -> float:
    zero_s = problem.band_edges_s[0]
    slot = max(0, int((from_s - zero_s) / SLOT_S))
    while slot < routes.busy.shape[1] and zero_s + slot * SLOT_S <= from_s + span_s:
        slot += 1
        if routes.busy[row, slot - 1] >= room:
            from_s = zero_s + slot * SLOT_S + 0.01
    return from_s
