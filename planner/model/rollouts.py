"""Days under construction, and what each may do next.

An action is an order, which joins the open sortie, or a hub or home, which ends it. It is
legal only if `fly_day` can fly the tour with it and then get home, so a rollout can always
be finished and is flyable when it is. Charging stops follow from `fly_day` too. A flight
to another hub with nothing aboard must pick something up, so every rollout ends.

Tours are flown one after another, so only the open one is flown again: finished tours are
folded into the time and charge with which the rollout's drone starts. Each drone is flown
alone, and `adopt` later makes it wait for pads that others hold.
"""

import math
from typing import NamedTuple

import numpy as np

from maps.arrays import Bools, Floats, Ints
from maps.compiler import inner, kernel, spliced
from planner.model.scene import HOME, UNIT_S, Features, squash, start_s, unit_wh
from planner.search.charging import may_land
from planner.search.day import fly_within
from planner.search.problem import NOBODY, Problem, Records, Stops
from planner.search.routes import Routes, empty_routes
from planner.search.step import band_at, step

STATE_FEATURES, CHOICE_FEATURES = 7, 14
LEG_WH, DELAY = 0, 4  # where a choice holds the leg to it, and the wait until its take-off
MOST_STOPS_PER_ORDER = 4  # out to a hub, the drop, back to the hub, home

PROGRESS = np.dtype(
    [
        ("stops", "i4"),
        ("tour", "i4"),  # positions where the open tour and the open sortie start
        ("sortie", "i4"),
        ("sorties", "i4"),  # finished, in the open tour
        ("charges", "i4"),  # charging stops in the open tour
        ("load_kg", "f8"),
        ("clock_s", "f8"),  # the open sortie's take-off, or the last landing if it is empty
        ("battery_wh", "f8"),  # at the open sortie's end, or at the last landing
        ("tour_cost", "f8"),  # of the open tour, if it went home now
        ("cost", "f8"),  # of the finished tours
    ],
    align=True,
)


class View(NamedTuple):
    """The step graph's inputs, by name. Each starts with [cluster, rollout]."""

    here: Ints  # a slot
    state: Features  # [STATE_FEATURES]
    choices: Features  # [slot, CHOICE_FEATURES]
    pending: Bools  # [slot]: the sites, and the orders not yet served
    legal: Bools  # [slot]: none once the rollout is over


class _Days(NamedTuple):
    """Each starts with [cluster, rollout]."""

    drones: Records  # DRONE, as it starts the open tour
    progress: Records  # PROGRESS
    stops: Stops  # [position] -> node


class Rollouts:
    """Several attempts at each cluster, advanced together. Drones start at their homes."""

    def __init__(self, problem: Problem, drones: Stops, members: Stops, count: int) -> None:
        shape, slots = (len(drones), count), members.shape[1]
        self._members = members
        self._alone = problem._replace(drones=problem.drones[drones[:1]])
        self._alone.drones["parcels"] = problem.drones["parcels"].max()  # sizes the scratch
        self._scratch = empty_routes(self._alone)
        self._days = _Days(
            np.repeat(problem.drones[drones, None], count, axis=1),
            np.zeros(shape, PROGRESS),
            np.zeros((*shape, MOST_STOPS_PER_ORDER * slots), np.int32),
        )
        self.view = View(
            np.full(shape, HOME, np.int64),
            np.zeros((*shape, STATE_FEATURES), np.float32),
            np.zeros((*shape, slots, CHOICE_FEATURES), np.float32),
            np.repeat(members[:, None] != NOBODY, count, axis=1),
            np.ones((*shape, slots), np.bool_),
        )
        self.take(np.full(shape, HOME, np.int64))

    def take(self, slots: Ints) -> None:
        """Take a legal action in each rollout that is not over, and update the view in place."""
        _advance(self._alone, self._scratch, self._members, self._days, self.view, slots)

    def costs(self) -> Floats:
        """The search's objective for each finished rollout: its day, and the prizes it missed."""
        prizes = self._alone.nodes["prize"][self._members[:, None]]
        return np.asarray(self._days.progress["cost"] + (prizes * self.view.pending).sum(axis=2))

    def result(self, cluster: int, rollout: int) -> tuple[list[int], np.void]:
        """A finished itinerary, and the drone as it ends it."""
        index = cluster, rollout
        stops = self._days.stops[index][: self._days.progress[index]["stops"]]
        return stops.tolist(), self._days.drones[index]


@kernel
def _advance(
    alone: Problem, scratch: Routes, members: Stops, days: _Days, view: View, slots: Ints
) -> None:
    for c in range(slots.shape[0]):
        for r in range(slots.shape[1]):
            slot, progress, stops = slots[c, r], days.progress[c, r], days.stops[c, r]
            if not view.legal[c, r, slot]:
                continue
            alone.drones[0] = days.drones[c, r]
            _take(alone, scratch, progress, stops, members[c, slot])
            days.drones[c, r] = alone.drones[0]
            view.here[c, r], view.pending[c, r, slot] = slot, members[c, slot] < alone.sites
            pending, legal = view.pending[c, r], view.legal[c, r]
            _survey(alone, scratch, progress, stops, members[c], pending, legal, view.choices[c, r])
            _describe_state(alone, progress, stops, view.state[c, r])


@spliced
def _take(alone: Problem, scratch: Routes, progress: np.void, stops: Stops, node: int) -> None:
    drone, day = alone.drones[0], scratch.days[0]
    progress["tour_cost"] = _fly_with(alone, scratch, progress, stops, NOBODY, node)
    progress["charges"] = day["flights"] - day["sorties"]
    sortie, position = scratch.sorties[0, progress["sorties"]], progress["stops"]
    stops[position], progress["stops"] = node, position + 1
    progress["battery_wh"] = sortie["landed_wh"]
    if node >= alone.sites:
        progress["clock_s"], progress["load_kg"] = sortie["takeoff_s"], sortie["load_kg"]
        return
    progress["clock_s"], progress["load_kg"] = sortie["landed_s"], 0.0
    progress["sortie"], progress["sorties"] = position, progress["sorties"] + 1
    if node == drone["home"]:
        drone["landed_s"], drone["landed_wh"] = day["landed_s"], day["battery_wh"]
        progress["clock_s"], progress["battery_wh"] = start_s(drone), day["battery_wh"]
        progress["cost"] += progress["tour_cost"]
        progress["tour"], progress["sorties"] = position, 0
        progress["tour_cost"], progress["charges"] = 0.0, 0


@spliced
def _fly_with(
    alone: Problem, scratch: Routes, progress: np.void, stops: Stops, hub: int, node: int
) -> float:
    """Fly the open tour, on to `hub` unless it is NOBODY, to `node`, and home; return the cost."""
    home, trial, length = alone.drones[0]["home"], scratch.stops[0], 0
    for position in range(progress["tour"], progress["stops"]):
        trial[length] = stops[position]
        length += 1
    if hub != NOBODY:
        trial[length] = hub
        length += 1
    trial[length], trial[length + 1] = node, home
    scratch.days[0]["stops"] = length + 1 + (node != home)
    cost = fly_within(alone, scratch, 0, 0, math.inf)
    loaded_at = stops[progress["sortie"]] if hub == NOBODY else hub
    if cost == math.inf and node >= alone.sites and loaded_at != home:
        # Home may be out of reach except by way of the hub that the sortie left.
        trial[length + 1], trial[length + 2] = loaded_at, home
        scratch.days[0]["stops"] = length + 3
        cost = fly_within(alone, scratch, 0, 0, math.inf)
    return cost


@spliced
def _survey(
    alone: Problem,
    scratch: Routes,
    progress: np.void,
    stops: Stops,
    members: Stops,
    pending: Bools,
    legal: Bools,
    choices: Features,
) -> None:
    """Fly every action on paper; write which are legal and what each would lead to."""
    for slot, node in enumerate(members):
        for feature in range(CHOICE_FEATURES):
            choices[slot, feature] = 0.0
        legal[slot] = (
            pending[slot]
            and _is_action(alone, scratch, progress, stops, members, pending, node)
            and _fly_with(alone, scratch, progress, stops, NOBODY, node) < math.inf
        )
        if pending[slot]:
            _describe_approach(alone, progress, stops[progress["stops"] - 1], node, choices[slot])
        if legal[slot]:
            _describe_outcome(alone, scratch, progress, choices[slot])


@spliced
def _is_action(
    alone: Problem,
    scratch: Routes,
    progress: np.void,
    stops: Stops,
    members: Stops,
    pending: Bools,
    node: int,
) -> bool:
    """Whether going to a node makes sense now, be it flyable or not."""
    home, last = alone.drones[0]["home"], progress["stops"] - 1
    if node >= alone.sites:
        return bool(alone.nodes[stops[progress["sortie"]]]["loads"])
    if node != home and not (alone.nodes[node]["loads"] and may_land(alone, 0, node)):
        return False
    if stops[last] >= alone.sites:
        return True
    if stops[last] != home:
        return bool(node == home and stops[last - 1] >= alone.sites)
    if node != home:
        for slot, order in enumerate(members):
            if (
                pending[slot]
                and order >= alone.sites
                and _fly_with(alone, scratch, progress, stops, node, order) < math.inf
            ):
                return True
    return False


@inner
def _describe_approach(
    alone: Problem, progress: np.void, here: int, there: int, out: Features
) -> None:
    drone, node, clock_s = alone.drones[0], alone.nodes[there], progress["clock_s"]
    seconds, wh = step(alone, drone["aircraft"], band_at(alone, clock_s), here, there, 0.0)
    out[LEG_WH], out[1] = squash(wh / unit_wh(drone)), squash(4 * seconds / UNIT_S)
    if there >= alone.sites:
        out[2] = squash((node["not_before_s"] - clock_s) / UNIT_S)
        out[3] = squash((node["due_s"] - clock_s) / UNIT_S)


@inner
def _describe_outcome(alone: Problem, scratch: Routes, progress: np.void, out: Features) -> None:
    """Read the log of the action just flown."""
    drone, day, sortie = alone.drones[0], scratch.days[0], scratch.sorties[0, progress["sorties"]]
    parcels, unit = sortie["end"] - sortie["start"] - 1, unit_wh(drone)
    out[DELAY] = squash(2 * (sortie["takeoff_s"] - progress["clock_s"]) / UNIT_S)
    out[5] = 1.0
    out[6] = squash((day["cost"] - progress["tour_cost"]) / unit)
    out[7] = squash(sortie["wh"] / max(1, parcels) / unit)
    out[8] = squash(sortie["slack_s"] / UNIT_S) / 2
    out[9] = squash((sortie["landed_s"] - sortie["takeoff_s"]) / UNIT_S)
    out[10] = sortie["landed_wh"] / drone["battery_wh"]
    out[11], out[12] = sortie["load_kg"] / drone["payload_kg"], parcels / drone["parcels"]
    out[13] = squash(day["flights"] - day["sorties"] - progress["charges"])


@inner
def _describe_state(alone: Problem, progress: np.void, stops: Stops, out: Features) -> None:
    drone, parcels = alone.drones[0], progress["stops"] - 1 - progress["sortie"]
    out[0] = progress["battery_wh"] / drone["battery_wh"]
    out[1], out[2] = progress["load_kg"] / drone["payload_kg"], parcels / drone["parcels"]
    out[3], out[4] = parcels == 0, stops[progress["sortie"]] == drone["home"]
    out[5] = squash((progress["clock_s"] - drone["earliest_s"]) / UNIT_S) / 2
    out[6] = squash(progress["sorties"])
