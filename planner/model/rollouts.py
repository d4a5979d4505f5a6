"""Several attempts at one cluster, advanced together in compiled code."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Bools, Floats, Ints
from maps.compiler import kernel, spliced
from planner.model.attempt import PROGRESS, Attempt, fly_with, go_to, start_tour
from planner.model.options import OPTION, OPTIONS, REST, list_options
from planner.model.scene import Cluster, Layout
from planner.model.view import View, look
from planner.search.problem import NOBODY, Problem, Records, Stops
from planner.search.routes import Routes, empty_routes

MOST_STOPS_PER_ORDER = 4  # out to a hub, the drop, back to the hub, home
BEGIN = 0  # as a choice: the option that stands for where the drone is

Tour = tuple[int, list[int]]  # a drone, and its stops from home to home


class Rollouts(NamedTuple):
    """From `teams` on, each has a row for each attempt, as `Attempt` describes."""

    problem: Problem
    scratch: Routes
    keys: Floats  # scratch too
    layout: Layout
    teams: Records
    progress: Records
    stops: Stops
    flown_by: Stops
    pending: Bools
    turns: Floats
    busy: NDArray[np.int16]
    sheets: Ints  # the row of the memory that holds its home
    options: Records  # OPTION


def new_rollouts(cluster: Cluster, layout: Layout, turns: Floats, sheets: Ints) -> Rollouts:
    """An attempt for each of the `turns`. Each must first be advanced by the choice BEGIN."""
    team, rows, slots = (
        cluster.problem.drones[list(cluster.drones)],
        len(turns),
        len(layout.members),
    )
    alone = cluster.problem._replace(drones=team[:1].copy())
    scratch = empty_routes(alone)
    stops = np.zeros((rows, MOST_STOPS_PER_ORDER * slots), np.int32)
    busy = scratch.busy if cluster.busy is None else cluster.busy
    return Rollouts(
        alone,
        scratch,
        np.zeros((REST + 1, slots)),
        layout,
        np.tile(team, (rows, 1)),
        np.zeros(rows, PROGRESS),
        stops,
        stops.copy(),
        np.tile(layout.members >= cluster.problem.sites, (rows, 1)),
        np.ascontiguousarray(turns),
        np.tile(busy, (rows, 1, 1)),
        sheets,
        np.zeros((rows, OPTIONS), OPTION),
    )


def costs(rollouts: Rollouts) -> Floats:
    """The search's objective for each finished attempt: its tours, and the prizes it missed."""
    prizes = rollouts.problem.nodes["prize"][rollouts.layout.members]
    return np.asarray(rollouts.progress["cost"] + rollouts.pending @ prizes)


def tours(cluster: Cluster, rollouts: Rollouts, row: int) -> list[Tour]:
    """A finished attempt's tours, in the order in which they were built."""
    stops, home = rollouts.stops[row, : rollouts.progress[row]["stops"]], rollouts.layout.members[0]
    ends = np.flatnonzero(stops == home)
    return [
        (cluster.drones[rollouts.flown_by[row, end]], [int(home), *tour.tolist()])
        for end, tour in zip(ends, np.split(stops, ends + 1), strict=False)
    ]


@kernel
def advance(rollouts: Rollouts, choices: Ints, view: View, first_row: int) -> int:
    """Take each attempt's chosen option, and go on until it has a real choice or is over.

    `choices` and `view` hold these attempts from `first_row` on. Return how many are going.
    """
    going = 0
    for row in range(len(rollouts.progress)):
        attempt, options = _attempt(rollouts, row), rollouts.options[row]
        progress, choice, legal = attempt.progress, choices[first_row + row], 1
        if progress["drone"] == NOBODY:
            continue
        attempt.problem.drones[0] = attempt.team[progress["drone"]]
        while legal < 2:
            _take(attempt, options[choice], choice == BEGIN)
            if progress["drone"] == NOBODY:
                break
            legal, choice = list_options(attempt, options, rollouts.keys), BEGIN
            for number in range(OPTIONS):
                choice = number if options[number]["legal"] else choice
            if legal == 0:  # nothing is left that this drone can fly
                attempt.team[progress["drone"]]["landed_s"] = math.inf
        if progress["drone"] != NOBODY:
            look(attempt, options, rollouts.sheets[row], view, first_row + row)
            going += 1
        for number in range(OPTIONS if progress["drone"] == NOBODY else 0):
            view.legal[first_row + row, number] = False
    return going


@spliced
def _attempt(rollouts: Rollouts, row: int) -> Attempt:
    own = rollouts.scratch
    routes = Routes(
        own.stops,
        own.marks,
        own.days,
        own.sorties,
        own.flights,
        own.drone_of,
        rollouts.busy[row],
        own.labels,
        own.trails,
        own.detours,
    )
    return Attempt(
        rollouts.problem,
        routes,
        rollouts.layout,
        rollouts.teams[row],
        rollouts.progress[row],
        rollouts.stops[row],
        rollouts.flown_by[row],
        rollouts.pending[row],
        rollouts.turns[row],
    )


@spliced
def _take(attempt: Attempt, option: np.void, begin: bool) -> None:
    slot = option["slot"]
    node = attempt.layout.members[slot]
    if begin:
        start_tour(attempt)
    elif slot and node < attempt.problem.sites and not attempt.problem.nodes[node]["loads"]:
        attempt.progress["charger"] = slot
    elif fly_with(attempt, NOBODY, slot) < math.inf:
        go_to(attempt, slot)
    else:
        attempt.progress["drone"] = NOBODY
