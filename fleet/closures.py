"""The operation as it stands while sites, pads or chargers are closed.

A drone whose home pad is closed is lent the nearest spare one at a hub. When its own reopens it
moves back, unless both are at one site. With none to lend, it stays wherever it next lands.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

from fleet.decisions import Closure
from fleet.errors import FleetError, suggest
from planner.operation import Drone, Operation, Pad, Site, SiteKind


def check(surveyed: Operation, closure: Closure) -> None:
    if (site := surveyed.sites.get(closure.site)) is None:
        remedy = suggest(closure.site, surveyed.sites)
        raise FleetError(f"There is no site {closure.site!r}; {remedy}")
    if closure.charger and closure.pad is not None:
        raise FleetError("A charger is closed for a whole site; name the pad or the charger.")
    if closure.charger and not site.replenishes:
        raise FleetError(f"{site.id} has no charger.")
    if closure.pad is not None and not 0 <= closure.pad < len(site.pads):
        raise FleetError(f"{site.id} has no pad {closure.pad}; use 0 to {len(site.pads) - 1}.")


def under(surveyed: Operation, closures: Collection[Closure], present: Operation) -> Operation:
    """`present` gives the world, the drones that have moved, and the pads already lent."""
    sites = {name: _site_under(site, closures) for name, site in surveyed.sites.items()}
    operation = replace(present, sites=sites)
    moved = {name: drone for name, drone in present.drones.items() if drone.moved_from}
    return replace(operation, drones=_rehomed({**surveyed.drones, **moved}, operation))


def _site_under(site: Site, closures: Collection[Closure]) -> Site:
    if Closure(site.id, charger=True) in closures:
        site = replace(site, charger_w=0.0, swap_s=None)
    whole = Closure(site.id) in closures
    pads = (n for n in range(len(site.pads)) if whole or Closure(site.id, n) in closures)
    return replace(site, closed=frozenset(pads))


def _rehomed(drones: Mapping[str, Drone], operation: Operation) -> dict[str, Drone]:
    homes = {pad for drone in drones.values() for pad in (drone.home, drone.own_pad)}
    hubs = [site for site in operation.sites.values() if site.kind is SiteKind.HUB]
    pads = [Pad(site.id, n) for site in hubs for n in range(len(site.pads))]
    spare = [pad for pad in pads if pad not in homes and operation.is_open(pad)]
    result, homeless = dict(drones), []
    for drone in drones.values():
        lent, own_is_open = operation.drones[drone.id].home, operation.is_open(drone.home)
        if lent in spare and (lent.site == drone.home.site or not own_is_open):
            spare.remove(lent)
            result[drone.id] = operation.drones[drone.id]
        elif not own_is_open:
            homeless.append(drone)
    for drone in homeless[: len(spare)]:
        gaps_m = [math.dist(operation.pad_xy(drone.home), operation.pad_xy(pad)) for pad in spare]
        result[drone.id] = replace(drone, home=spare.pop(gaps_m.index(min(gaps_m))))
    return result
