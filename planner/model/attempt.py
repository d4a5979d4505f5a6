"""One attempt at a cluster, under construction, and the tour that it has open.

The team's drones fly tours in turn, whichever landed first going next. Only the open tour is
ever flown again: finished ones are folded into their drones' times and charges, and into the
attempt's own bookings of pads. Whether anything can be flown is for `fly_day` alone to say.
"""

import math
from typing import NamedTuple

import numpy as np

from maps.arrays import Bools, Floats
from maps.compiler import inner
from planner.model.scene import HOME, Layout
from planner.search.bookings import book
from planner.search.day import fly_within
from planner.search.problem import NOBODY, Problem, Records, Stops
from planner.search.routes import Routes

PROGRESS = np.dtype(
    [
        ("drone", "i4"),  # of the team, flying the open tour; NOBODY once the attempt is over
        ("here", "i4"),  # the slot of the last stop
        ("charger", "i4"),  # the slot of a charger chosen since, or NOBODY
        ("hub", "i4"),  # the slot where the open sortie loaded
        ("stops", "i4"),
        ("tour", "i4"),  # positions of the first stop of the open tour, and of the open sortie
        ("sortie", "i4"),
        ("sorties", "i4"),  # finished, in the open tour
        ("charges", "i4"),  # charging stops in the open tour
        ("load_kg", "f8"),
        ("clock_s", "f8"),  # at the last stop
        ("takeoff_s", "f8"),  # of the open sortie
        ("landed_s", "f8"),  # these three are for the open tour, if it went home now
        ("landed_wh", "f8"),
        ("tour_cost", "f8"),
        ("cost", "f8"),  # of the finished tours
    ],
    align=True,
)


class Attempt(NamedTuple):
    problem: Problem  # with one drone: the one that is flying
    routes: Routes  # scratch, but for its bookings
    layout: Layout
    team: Records  # DRONE, each as it starts its next tour; one that is done lands at infinity
    progress: np.void  # PROGRESS
    stops: Stops  # [position] -> node: the tours one after another, each ending at home
    flown_by: Stops  # [position] -> drone of the team
    pending: Bools  # [slot]: orders not yet served
    turn: Floats  # the symmetry in which it sees the map


@inner
def start_tour(attempt: Attempt) -> None:
    """Hand over to the drone that landed first."""
    progress, team, first = attempt.progress, attempt.team, 0
    for d in range(len(team)):
        if team[d]["landed_s"] < team[first]["landed_s"]:
            first = d
    drone, left = team[first], False
    for waiting in attempt.pending:
        left |= waiting
    attempt.problem.drones[0] = drone
    progress["drone"] = first if left and drone["landed_s"] < math.inf else NOBODY
    progress["here"], progress["hub"], progress["charger"] = HOME, HOME, NOBODY
    progress["tour"] = progress["sortie"] = progress["stops"]
    progress["sorties"], progress["charges"] = 0, 0
    progress["load_kg"], progress["tour_cost"] = 0.0, 0.0
    ready_s = max(drone["earliest_s"], drone["landed_s"] + drone["turnaround_s"])
    progress["clock_s"] = progress["takeoff_s"] = progress["landed_s"] = ready_s
    progress["landed_wh"] = drone["landed_wh"]


@inner
def fly_with(attempt: Attempt, hub: int, slot: int) -> float:
    """Fly the open tour, on to `hub` unless it is NOBODY, to `slot`, and home; return the cost."""
    progress, members, routes = attempt.progress, attempt.layout.members, attempt.routes
    trial, length = routes.stops[0], 1
    trial[0] = members[HOME]
    for position in range(progress["tour"], progress["stops"]):
        trial[length] = attempt.stops[position]
        length += 1
    if hub != NOBODY:
        trial[length] = members[hub]
        length += 1
    trial[length], trial[length + 1] = members[slot], members[HOME]
    routes.days[0]["stops"] = length + 1 + (slot != HOME)
    loaded_at = progress["hub"] if hub == NOBODY else hub
    # Home may be out of reach except by way of the hub that the sortie left.
    second_way = loaded_at != HOME and members[slot] >= attempt.problem.sites
    while True:
        cost = fly_within(attempt.problem, routes, 0, 0, math.inf)
        if cost < math.inf or not second_way:
            return cost
        trial[length + 1], trial[length + 2] = members[loaded_at], members[HOME]
        routes.days[0]["stops"], second_way = length + 3, False


@inner
def go_to(attempt: Attempt, slot: int) -> None:
    """Add the stop that `fly_with` has just flown."""
    problem, routes, progress = attempt.problem, attempt.routes, attempt.progress
    day, sortie = routes.days[0], routes.sorties[0, progress["sorties"]]
    node, position = attempt.layout.members[slot], progress["stops"]
    attempt.stops[position], attempt.flown_by[position] = node, progress["drone"]
    attempt.pending[slot] = False
    progress["stops"], progress["here"], progress["charger"] = position + 1, slot, NOBODY
    progress["tour_cost"], progress["charges"] = day["cost"], day["flights"] - day["sorties"]
    progress["landed_s"], progress["landed_wh"] = day["landed_s"], day["battery_wh"]
    if node >= problem.sites:
        progress["load_kg"], progress["takeoff_s"] = sortie["load_kg"], sortie["takeoff_s"]
        progress["clock_s"] = arrival_s(attempt)
    elif slot != HOME:
        progress["load_kg"], progress["hub"] = 0.0, slot
        progress["clock_s"] = progress["takeoff_s"] = sortie["landed_s"]
        progress["sortie"], progress["sorties"] = position + 1, progress["sorties"] + 1
    else:
        drone = attempt.team[progress["drone"]]
        drone["landed_s"] = math.inf if problem.terms.most_sorties == 1 else day["landed_s"]
        drone["landed_wh"] = day["battery_wh"]
        progress["cost"] += day["cost"]
        book(problem, routes, 0, True)
        day["booked"] = False  # so that the next tour leaves these bookings standing
        start_tour(attempt)


@inner
def arrival_s(attempt: Attempt) -> float:
    """About when the stop just flown is reached: charging on the way is left out."""
    progress, routes = attempt.progress, attempt.routes
    sortie = routes.sorties[0, progress["sorties"]]
    clock_s = sortie["takeoff_s"]
    for position in range(sortie["start"], sortie["end"] - 1):
        opens_s = attempt.problem.nodes[routes.stops[0, position + 1]]["not_before_s"]
        clock_s = max(clock_s + routes.marks[0, position]["leg_s"], opens_s)
    return float(clock_s)


@inner
def charger_before(attempt: Attempt) -> int:
    """The slot of the charger from which the stop just flown is reached, or NOBODY."""
    progress, routes, members = attempt.progress, attempt.routes, attempt.layout.members
    position, site = progress["stops"] - progress["tour"] + 1, NOBODY
    for flight in routes.flights[0, : routes.days[0]["flights"]]:
        if flight["first"] == position and flight["origin"] != routes.stops[0, position - 1]:
            site = flight["origin"]
    for slot in range(len(members) if site != NOBODY else 0):
        if members[slot] == site:
            return slot
    return NOBODY
