"""Whether an idle drone should stand and charge where it is, or be based at another hub.

A move changes a drone's home pad, and the plan that follows flies it there like any drone that is
away. Its own pad, the one that the site file gives it, becomes nobody else's home meanwhile, so it
can always go back. It does so once the day has no more to offer.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from maps.arrays import Bools, Floats, Ints
from maps.compiler import inline, kernel
from planner.operation import Operation, Pad, SiteKind
from planner.search.horizon import worth_wh
from planner.search.problem import Problem, Records
from planner.search.routes import LABEL, Routes
from planner.search.step import FLOWN, advance, battery_after_wh, land, open_flight

LEAST_GAIN = 0.2  # of an order's value, to allow for the values' own errors
DAY_IS_OVER = 0.1  # of an order's value: the most that a drone is then worth anywhere
SOON_S = 120.0  # a drone that must charge for longer first is asked again later


class Move(NamedTuple):
    drone: str
    hub: str
    gain: float  # in the unit of orders' values


def idle_drones(problem: Problem, routes: Routes) -> Bools:
    landed = problem.drones["landed_s"] <= problem.drones["earliest_s"]
    return np.asarray(landed & (routes.days["sorties"][:-1] == 0))


def worthwhile_moves(
    problem: Problem, routes: Routes, own_sites: Ints, order_wh: float
) -> list[tuple[int, int, float]]:
    """Drones, hubs and the Wh gained, best first. Make one at most, as each changes the rest."""
    drones, sites = problem.drones, problem.nodes[: problem.sites]
    homes, visiting = drones["home"], drones["origin"] != drones["home"]
    idle = idle_drones(problem, routes)
    if not idle.any():
        return []
    worths_wh = worths_by_site_wh(problem, np.flatnonzero(idle))
    here_wh = np.where(idle, worths_wh[np.arange(len(drones)), homes], math.inf)
    gains_wh = worths_wh - here_wh[:, None]

    own = own_sites[:, None] == np.arange(problem.sites)
    free = sites["spare_pads"] - np.bincount(drones["origin"][visiting], minlength=problem.sites)
    if worths_wh.max() < DAY_IS_OVER * order_wh:
        wanted = own & (free > 0) & np.isfinite(gains_wh) & (homes != own_sites)[:, None]
    else:  # every hub keeps a drone, and a pad for visitors
        wanted = (gains_wh > LEAST_GAIN * order_wh) & (free + own > 1)
        wanted &= (np.bincount(homes)[homes] > 1)[:, None]
    moves = [(d, hub, float(gains_wh[d, hub])) for d, hub in np.argwhere(wanted).tolist()]
    return sorted(moves, key=lambda move: -move[2])


def worths_by_site_wh(problem: Problem, idle: Ints) -> Floats:
    """As [drone, site]: if it stays at home, or flies straight to another hub."""
    worths_wh = np.full((len(problem.drones), problem.sites), -math.inf)
    _appraise(problem, idle, np.zeros(1, LABEL), worths_wh)
    return worths_wh


@inline
def standing_charge_wh(problem: Problem, drone: np.void) -> float:
    stood_s = max(0.0, drone["earliest_s"] - drone["landed_s"])
    return battery_after_wh(problem.nodes[drone["origin"]], drone, drone["landed_wh"], stood_s)


@inline
def standing_wh(problem: Problem, drone: np.void) -> float:
    """What a drone is worth where it stands, or once it has landed there."""
    charge = standing_charge_wh(problem, drone) / drone["battery_wh"]
    return worth_wh(problem, drone["origin"], max(drone["earliest_s"], drone["landed_s"]), charge)


@kernel
def _appraise(problem: Problem, idle: Ints, labels: Records, worths_wh: Floats) -> None:
    label = labels[0]
    for d in idle:
        drone = problem.drones[d]
        home, now_s = drone["home"], max(drone["earliest_s"], drone["landed_s"])
        worths_wh[d, home] = standing_wh(problem, drone)
        for hub in range(problem.sites):
            if hub == home or not problem.nodes[hub]["loads"]:
                continue
            label["site"], label["landed_s"] = home, drone["landed_s"]
            label["landed_wh"], label["cost"] = drone["landed_wh"], 0.0
            open_flight(problem, drone, label, now_s)
            flown = advance(problem, drone, label, home, hub, 0.0) == FLOWN
            if flown and label["earliest_s"] < now_s + SOON_S:
                land(problem, drone, label, hub)
                charge = label["landed_wh"] / drone["battery_wh"]
                discount = math.exp((now_s - label["landed_s"]) / problem.terms.discount_s)
                there_wh = discount * worth_wh(problem, hub, label["landed_s"], charge)
                worths_wh[d, hub] = there_wh - label["cost"]


def berth(operation: Operation, name: str, hub: str, taken: Collection[Pad] = ()) -> Pad | None:
    """The pad that a drone would have as its home at a hub: its own, or one that is nobody's."""
    drones, own = operation.drones.values(), operation.drones[name].own_pad
    kept = {*taken, *(drone.home for drone in drones)}
    pads = [own] if own.site == hub else [pad for pad in lendable(operation) if pad.site == hub]
    return next((pad for pad in pads if pad not in kept and operation.is_open(pad)), None)


def lendable(operation: Operation) -> list[Pad]:
    """The pads at hubs that are no drone's own."""
    owned = {drone.own_pad for drone in operation.drones.values()}
    hubs = {site.id for site in operation.sites.values() if site.kind is SiteKind.HUB}
    return [pad for pad in operation.pads if pad.site in hubs and pad not in owned]


def rebased(operation: Operation, homes: Mapping[str, Pad]) -> Operation:
    drones = dict(operation.drones)
    for name, pad in homes.items():
        drones[name] = drones[name].based_on(pad)
    return replace(operation, drones=drones)
