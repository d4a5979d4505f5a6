"""The stops that an attempt may go to next, which is where the masks come from.

An option is an order, which joins the open sortie; a hub or home, which ends it; or a charger.
A stop is flyable only if `fly_day` can fly the tour with it and then get home, so an attempt can
always be finished, and is flyable when it is. A stop whose way lies through a charger becomes
legal once that charger has been chosen, and a charger is legal only on the way to such a stop.
A flight to another hub with nothing aboard must pick something up, so every attempt ends.

The decoder sees the nearest and most pressing options, so a step costs the same on any day.
"""

import math

import numpy as np

from maps.arrays import Floats
from maps.compiler import inner
from planner.model.attempt import Attempt, arrival_s, charger_before, fly_with
from planner.model.scene import HOME, LARGEST
from planner.search.problem import NOBODY, Records

OPTIONS = 16  # the first is where the drone is, and never legal
MOST_HUBS, MOST_PRESSING = 4, 3
HOPS_PER_TRIP_WAITED = 4.0  # how much further off an order seems for not being ready
HUBS, PRESSING, NEAREST, REST = range(4)

OPTION = np.dtype(
    [
        ("slot", "i4"),
        ("charger", "i4"),  # the slot that it is reached from, or NOBODY
        ("legal", "?"),
        ("charges", "i4"),  # the rest are as in PROGRESS, were it taken
        ("clock_s", "f8"),
        ("takeoff_s", "f8"),
        ("slack_s", "f8"),
        ("landed_s", "f8"),
        ("landed_wh", "f8"),
        ("tour_cost", "f8"),  # infinite if it cannot be flown
    ],
    align=True,
)


@inner
def list_options(attempt: Attempt, options: Records, keys: Floats) -> int:
    """Fill `options` and return how many are legal. `keys` is scratch, as [queue, slot]."""
    progress, count = attempt.progress, 1
    _queue_up(attempt, keys)
    for queue in (HUBS, PRESSING, NEAREST):
        room = OPTIONS - 1 if queue == NEAREST else count + (MOST_HUBS, MOST_PRESSING)[queue]
        while count < room:
            slot = _next_in(keys[queue])
            if slot == NOBODY:
                break
            keys[NEAREST, slot] = math.inf
            if queue == HUBS and not _is_worth_landing(attempt, slot):
                continue
            if fly_with(attempt, NOBODY, slot) < math.inf:
                keys[REST, slot] = math.inf
                _read_outcome(attempt, slot, options[count])
                count = _add_charger(options, count)

    # What cannot be taken now still bears on where to go.
    legal, here = 0, progress["here"] if progress["charger"] == NOBODY else progress["charger"]
    for number in range(OPTIONS):
        option = options[number]
        if number == 0 or number >= count:
            slot = _next_in(keys[REST]) if number else here
            option["slot"], option["charger"], option["tour_cost"] = slot, NOBODY, math.inf
        option["legal"] = (
            option["tour_cost"] < math.inf and option["charger"] == progress["charger"]
        )
        legal += option["legal"]
    return legal


@inner
def _queue_up(attempt: Attempt, keys: Floats) -> None:
    """Rank the slots without flying anything. An infinite key leaves a slot out of a queue."""
    problem, layout, progress = attempt.problem, attempt.layout, attempt.progress
    drone, here, hub = problem.drones[0], progress["here"], layout.members[progress["hub"]]
    has_room = problem.nodes[hub]["loads"] and (
        progress["stops"] - progress["sortie"] < drone["parcels"]
    )
    for slot, index in enumerate(layout.members):
        node, hops = problem.nodes[index], layout.hops[here, slot]
        for queue in range(len(keys)):
            keys[queue, slot] = math.inf
        if slot == HOME or (slot == progress["hub"] and index < problem.sites):
            keys[HUBS, slot] = -LARGEST  # one of these two is the way back
        elif index < problem.sites and node["loads"]:
            keys[HUBS, slot] = hops
        if not attempt.pending[slot]:
            continue
        trips = max(0.0, node["not_before_s"] - progress["clock_s"]) / layout.trip_s
        keys[REST, slot] = hops + HOPS_PER_TRIP_WAITED * trips
        if (
            has_room
            and progress["load_kg"] + node["weight_kg"] <= drone["payload_kg"]
            and node["due_s"] >= progress["takeoff_s"]
            and (node["hub"] == NOBODY or node["hub"] == hub)
        ):
            impatience = node["wait_wh_per_s"] * layout.trip_s / layout.hop_wh
            keys[NEAREST, slot] = keys[REST, slot] - min(impatience, HOPS_PER_TRIP_WAITED)
            keys[PRESSING, slot] = node["due_s"]


@inner
def _next_in(keys: Floats) -> int:
    """Take the slot with the least key out of its queue."""
    first, least = NOBODY, math.inf
    for slot in range(len(keys)):
        if keys[slot] < least:
            first, least = slot, keys[slot]
    if first != NOBODY:
        keys[first] = math.inf
    return first


@inner
def _is_worth_landing(attempt: Attempt, hub: int) -> bool:
    progress = attempt.progress
    if progress["stops"] > progress["sortie"]:
        return True
    if progress["here"] != HOME:
        unloaded = attempt.stops[max(progress["tour"], progress["stops"] - 2)]
        return bool(hub == HOME and unloaded >= attempt.problem.sites)
    if hub != HOME and attempt.problem.nodes[attempt.layout.members[hub]]["spare_pads"]:
        for slot in range(len(attempt.pending)):
            if attempt.pending[slot] and fly_with(attempt, hub, slot) < math.inf:
                return True
    return False


@inner
def _read_outcome(attempt: Attempt, slot: int, option: np.void) -> None:
    day, sortie = attempt.routes.days[0], attempt.routes.sorties[0, attempt.progress["sorties"]]
    option["slot"], option["charger"] = slot, charger_before(attempt)
    option["tour_cost"], option["charges"] = day["cost"], day["flights"] - day["sorties"]
    option["clock_s"] = arrival_s(attempt) if attempt.problem.terms.timed else 0.0
    option["takeoff_s"], option["slack_s"] = sortie["takeoff_s"], sortie["slack_s"]
    option["landed_s"], option["landed_wh"] = day["landed_s"], day["battery_wh"]


@inner
def _add_charger(options: Records, newest: int) -> int:
    """List the newest option's charger, with the outcome of its cheapest stop; return the count."""
    option, number = options[newest], 1
    if option["charger"] == NOBODY:
        return newest + 1
    while number <= newest and options[number]["slot"] != option["charger"]:
        number += 1
    if number > newest or option["tour_cost"] < options[number]["tour_cost"]:
        options[number] = option
        options[number]["slot"], options[number]["charger"] = option["charger"], NOBODY
    return max(newest, number) + 1
