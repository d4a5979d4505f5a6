"""What the decoder sees at one step: each option, what it would lead to, and the legs between."""

import math
from typing import NamedTuple

import numpy as np

from maps.arrays import Bools, Ints
from maps.compiler import inline, inner
from planner.model.attempt import Attempt
from planner.model.options import OPTIONS
from planner.model.scene import HOME, LARGEST, Features
from planner.search.problem import NOBODY, Records

OPTION_FEATURES, STATE_FEATURES = 29, 11
FEATURES = OPTION_FEATURES + STATE_FEATURES
HOPS, WAIT = 7, 15  # where an option's features hold the leg to it, and the wait for its window
NEAR = 6  # options whose legs set the local scale


class View(NamedTuple):
    """The step graph's inputs beside the memory, by name. A row is one step of one attempt."""

    options: Ints  # [row, option] -> row of the memory
    features: Features  # [row, option, FEATURES]
    between: Features  # [row, from option, to option]
    legal: Bools  # [row, option]: none once the attempt is over


def empty_view(rows: int) -> View:
    return View(
        np.zeros((rows, OPTIONS), np.int64),
        np.zeros((rows, OPTIONS, FEATURES), np.float32),
        np.zeros((rows, OPTIONS, OPTIONS), np.float32),
        np.zeros((rows, OPTIONS), np.bool_),
    )


@inline
def squash(value: float) -> float:
    """Linear near 0 and never over 4. It is called too often to afford a logarithm."""
    bounded = max(-LARGEST, min(value, LARGEST))
    return 4 * bounded / (abs(bounded) + 3)


@inner
def look(attempt: Attempt, options: Records, sheet: int, view: View, row: int) -> None:
    """Write a row of the view. `sheet` is the row of the memory that holds the attempt's home."""
    hops, here, features = attempt.layout.hops, options[0]["slot"], view.features[row]
    scale = _local_scale(attempt, here)
    _describe_state(attempt, here, scale, features[0, OPTION_FEATURES:])
    for number in range(OPTIONS):
        option, out = options[number], features[number]
        slot = option["slot"]
        view.options[row, number], view.legal[row, number] = sheet + max(slot, 0), option["legal"]
        for feature in range(FEATURES):
            out[feature] = features[0, feature] if feature >= OPTION_FEATURES else 0.0
        for other in range(OPTIONS):
            onward = options[other]["slot"]
            absent = slot == NOBODY or onward == NOBODY
            view.between[row, number, other] = squash(
                LARGEST if absent else hops[slot, onward] / scale
            )
        if slot != NOBODY:
            out[0], out[1], out[2] = number == 0, option["legal"], option["charger"] != NOBODY
            _describe_stop(attempt, here, slot, scale, out)
        if option["tour_cost"] < math.inf:
            _describe_outcome(attempt, option, out)


@inner
def _local_scale(attempt: Attempt, here: int) -> float:
    """Grows as the orders nearby are used up, so that late steps look like early ones."""
    hops, total, count, below = attempt.layout.hops[here], 0.0, 0, -math.inf
    for _ in range(NEAR):
        least = LARGEST
        for slot in range(len(hops)):
            if attempt.pending[slot] and below < hops[slot] < least:
                least = hops[slot]
        if least < LARGEST:
            total, count, below = total + least, count + 1, least
    return max(0.25, total / count) if count else 1.0


@inner
def _describe_stop(attempt: Attempt, here: int, slot: int, scale: float, out: Features) -> None:
    problem, layout, clock_s = attempt.problem, attempt.layout, attempt.progress["clock_s"]
    hops, node = layout.hops, problem.nodes[layout.members[slot]]
    nearest, second = LARGEST, LARGEST
    for other in range(len(hops)):
        if attempt.pending[other] and other != slot and hops[slot, other] < second:
            nearest, second = min(nearest, hops[slot, other]), max(nearest, hops[slot, other])
    out[3], out[4], out[5] = attempt.pending[slot], slot == HOME, node["loads"]
    out[6] = layout.members[slot] < problem.sites and not node["loads"]
    out[HOPS], out[8] = squash(hops[here, slot]), squash(hops[here, slot] / scale)
    out[9] = squash((hops[slot, HOME] - hops[here, HOME]) / scale)
    out[10] = squash(hops[slot, HOME]) / 2
    out[11], out[12] = squash(nearest / scale), squash(second / scale)
    east = layout.places[slot, 0] - layout.places[here, 0]
    north = layout.places[slot, 1] - layout.places[here, 1]
    _point(attempt, east / scale, north / scale, out[13:15])
    if attempt.pending[slot]:
        if problem.terms.timed:
            out[WAIT] = squash((node["not_before_s"] - clock_s) / layout.trip_s)
            out[16] = squash((node["due_s"] - clock_s) / layout.trip_s) / 2
        out[17] = 2 * node["weight_kg"] / problem.drones[0]["payload_kg"]
        out[18] = squash(node["wait_wh_per_s"] * layout.trip_s / layout.hop_wh)


@inline
def _point(attempt: Attempt, east: float, north: float, out: Features) -> None:
    """An offset on the map, turned to the attempt's symmetry."""
    length = math.sqrt(east * east + north * north) + 1e-9
    for axis in range(2):
        turned = east * attempt.turn[0, axis] + north * attempt.turn[1, axis]
        out[axis] = turned * squash(length) / length


@inner
def _describe_outcome(attempt: Attempt, option: np.void, out: Features) -> None:
    progress, layout, drone = attempt.progress, attempt.layout, attempt.problem.drones[0]
    served = progress["stops"] - progress["tour"] + attempt.pending[option["slot"]]
    out[19] = 1.0
    out[20] = squash((option["tour_cost"] - progress["tour_cost"]) / layout.hop_wh)
    out[21] = squash(option["tour_cost"] / max(1, served) / layout.hop_wh) / 2
    out[22] = 2 * (1 - option["landed_wh"] / drone["battery_wh"])
    out[23] = squash(option["charges"] - progress["charges"])
    if attempt.problem.terms.timed:
        due_s = attempt.problem.nodes[layout.members[option["slot"]]]["due_s"]
        out[24] = squash(2 * (option["takeoff_s"] - progress["takeoff_s"]) / layout.trip_s)
        out[25] = squash(2 * (option["clock_s"] - progress["clock_s"]) / layout.trip_s)
        out[26] = squash(2 * (option["landed_s"] - progress["landed_s"]) / layout.trip_s)
        out[27] = squash(option["slack_s"] / layout.trip_s) / 2
        if attempt.pending[option["slot"]]:
            out[28] = 1 / (1 + max(0.0, due_s - option["clock_s"]) / layout.trip_s)


@inner
def _describe_state(attempt: Attempt, here: int, scale: float, out: Features) -> None:
    problem, layout, progress = attempt.problem, attempt.layout, attempt.progress
    drone, parcels = problem.drones[0], progress["stops"] - progress["sortie"]
    left, ready, east, north = 0, 0, 0.0, 0.0
    for slot in range(len(attempt.pending)):
        if attempt.pending[slot]:
            opens_s = problem.nodes[layout.members[slot]]["not_before_s"]
            left, ready = left + 1, ready + (opens_s <= progress["clock_s"])
            east += layout.places[slot, 0] - layout.places[here, 0]
            north += layout.places[slot, 1] - layout.places[here, 1]
    working, relief_s = 0, math.inf
    for d in range(len(attempt.team)):
        working += attempt.team[d]["landed_s"] < math.inf
        if d != progress["drone"]:
            relief_s = min(relief_s, attempt.team[d]["landed_s"])
    out[0] = 2 * (1 - progress["landed_wh"] / drone["battery_wh"])
    out[1], out[2] = 2 * progress["load_kg"] / drone["payload_kg"], parcels / drone["parcels"]
    out[3], out[4] = parcels == 0, progress["hub"] != HOME
    out[5], out[6] = 2 / math.sqrt(1 + left), math.log(scale) / 2
    out[7] = problem.terms.timed * squash(ready / working) / 2
    out[8] = problem.terms.timed * squash((relief_s - progress["takeoff_s"]) / layout.trip_s) / 3
    _point(attempt, east / max(1, left) / 4, north / max(1, left) / 4, out[9:11])
