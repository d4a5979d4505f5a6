"""What the world can do to a drone in the air, each as a script that is resumed once a second.

Each is aimed at one drone, and waits for a moment at which there is an answer to it: a zone
spares the pads, and a site closes only if another can take the aircraft bound for it.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from random import Random

import numpy as np
import shapely

from firmware_bridge.adsb import Aircraft
from fleet.decisions import Closure
from fleet.errors import FleetError
from fleet.sim.record import Block
from fleet.sim.simulation import Simulation
from maps.arrays import Floats
from maps.schedule import Period
from maps.zones import Zone, Zones
from planner.operation import Pad

Script = Iterator[bool]  # says each second whether it has struck yet

LASTS_S = (300.0, 1200.0)
ZONE_RADIUS_M = (100.0, 500.0)
ZONE_AHEAD_S = (-20.0, 60.0)  # of flight to its middle; any less than none is overhead
PAD_BERTH_M = 200.0
TRAFFIC_MS = 45.0
TRAFFIC_NOTICE_S = 60
SPARE_CHARGE = 0.15  # that an aircraft can still have on reaching another site


class Upset(str, Enum):
    ZONE = "zone"  # One appears over the drone, or just ahead of it.
    SITE = "site"  # The site that it is bound for closes.
    PAD = "pad"  # The pad that it is bound for is blocked.
    CHARGER = "charger"  # The charger where it is bound for dies.
    TRAFFIC = "traffic"  # A helicopter crosses its path at its height.
    CANCEL = "cancel"  # One of its orders is cancelled.


def script(upset: Upset, simulation: Simulation, drone: str, dice: Random) -> Script:
    return _SCRIPTS[upset](simulation, drone, dice)


def _zone(simulation: Simulation, drone: str, dice: Random) -> Script:
    record = simulation.record
    ahead_s, radius_m = max(0.0, dice.uniform(*ZONE_AHEAD_S)), dice.uniform(*ZONE_RADIUS_M)
    pads = shapely.MultiPoint([xy for site in record.operation.sites.values() for xy in site.pads])
    while True:
        middle = shapely.Point(_ahead(simulation, drone, ahead_s))
        if middle.distance(pads) > radius_m + PAD_BERTH_M:
            break
        yield False
    name, now_s = f"incident-{len(record.sudden_zones) + 1}", simulation.now_s
    period = Period(now_s, now_s + dice.uniform(*LASTS_S))
    zone = Zone(name, "Emergency services", middle.buffer(radius_m, quad_segs=4), periods=(period,))
    record.sudden_zones.append(zone)
    record.troubles_s.append((now_s, None))
    simulation.tell(f"Zone {name} appeared, {2 * radius_m:.0f} m across, near {drone}")
    airways = simulation.station.desk.airways
    world = airways.operation.world
    world = replace(world, zones=Zones([*world.zones, zone]))
    simulation.station.change_world(airways.changed(world, now_s))
    yield True


def _site(simulation: Simulation, drone: str, dice: Random) -> Script:
    return _close(simulation, drone, dice, lambda pad: Closure(pad.site))


def _pad(simulation: Simulation, drone: str, dice: Random) -> Script:
    return _close(simulation, drone, dice, lambda pad: Closure(*pad))


def _close(
    simulation: Simulation, drone: str, dice: Random, closing: Callable[[Pad], Closure]
) -> Script:
    while not (
        (pad := _bound_for(simulation, drone))
        and _room_elsewhere(simulation, pads := _pads(simulation, closure := closing(pad)))
    ):
        yield False
    now_s, lasts_s = simulation.now_s, dice.uniform(*LASTS_S)
    simulation.record.closures += [Block(each, now_s, now_s + lasts_s) for each in pads]
    yield from _closed(simulation, closure, lasts_s)


def _charger(simulation: Simulation, drone: str, dice: Random) -> Script:
    sites, dead = simulation.record.operation.sites, simulation.crew.dead_chargers
    while not ((pad := _bound_for(simulation, drone)) and sites[pad.site].replenishes) or (
        pad.site in dead
    ):
        yield False
    dead.add(pad.site)
    yield from _closed(simulation, Closure(pad.site, charger=True), dice.uniform(*LASTS_S))
    dead.remove(pad.site)


def _closed(simulation: Simulation, closure: Closure, lasts_s: float) -> Script:
    simulation.record.troubles_s.append((simulation.now_s, None))
    simulation.tell(f"Closed {closure} for {lasts_s / 60:.0f} min")
    simulation.station.close_place(closure)
    yield from [True] * math.ceil(lasts_s)
    simulation.station.reopen_place(closure)


def _traffic(simulation: Simulation, drone: str, dice: Random) -> Script:
    copter, record = simulation.copters[drone], simulation.record
    while math.hypot(*copter.velocity[:2]) < copter.airframe.airspeed_ms / 2:
        yield False
    bearing, icao = dice.uniform(0, 2 * math.pi), 0x4B0000 + len(record.intruders)
    east_ms, north_ms = TRAFFIC_MS * math.sin(bearing), TRAFFIC_MS * math.cos(bearing)
    meeting_xy, alt_m = _ahead(simulation, drone, TRAFFIC_NOTICE_S), copter.alt_amsl_m
    since_s = np.arange(-TRAFFIC_NOTICE_S, TRAFFIC_NOTICE_S + 1)
    xy = meeting_xy + since_s[:, None] * (east_ms, north_ms)
    times_s = simulation.now_s + TRAFFIC_NOTICE_S + since_s
    record.intruders.append(np.column_stack([times_s, xy, np.full(len(xy), alt_m)]))
    simulation.tell(f"A helicopter is heading for {drone}")
    for lat, lon in zip(*record.operation.world.projection.to_lat_lon(xy), strict=True):
        motion = north_ms, east_ms, 0.0, simulation.now_s
        simulation.fleet.report_traffic(Aircraft(icao, "HELI", lat, lon, alt_m, *motion))
        yield True


def _cancel(simulation: Simulation, drone: str, dice: Random) -> Script:
    unit = simulation.station.desk.units[drone]
    while not (orders := [*unit.aboard, *(unit.queue[0].aboard if unit.queue else ())]):
        yield False
    order = dice.choice(orders)
    simulation.tell(f"The customer cancelled {order.id}")
    with suppress(FleetError):  # it was too late
        simulation.station.intake.cancel(order.id)
    yield True


def _ahead(simulation: Simulation, drone: str, seconds: float) -> Floats:
    copter = simulation.copters[drone]
    xy = simulation.record.operation.world.projection.to_xy(copter.lat, copter.lon)
    return np.asarray(xy + seconds * np.array(copter.velocity[:2]))


def _bound_for(simulation: Simulation, drone: str) -> Pad | None:
    flight = simulation.station.desk.units[drone].flight
    return flight.destination if flight else None


def _pads(simulation: Simulation, closure: Closure) -> list[Pad]:
    numbers = range(len(simulation.record.operation.sites[closure.site].pads))
    return [Pad(closure.site, n) for n in numbers if closure.pad in (None, n)]


def _room_elsewhere(simulation: Simulation, pads: list[Pad]) -> bool:
    """Whether each aircraft bound for these has the range for a spare pad, one each."""
    desk = simulation.station.desk
    operation, bound = desk.operation, {name: _bound_for(simulation, name) for name in desk.units}
    if not all(map(operation.is_open, pads)):
        return False
    taken = {
        *pads,
        *bound.values(),
        *(p for u in desk.units.values() for p in (u.pad, u.drone.home)),
    }
    spare = [p for p in operation.pads if p not in taken and operation.is_open(p)]
    for name in (name for name, pad in bound.items() if pad in pads):
        copter, xy = simulation.copters[name], _ahead(simulation, name, 0.0)
        airframe = copter.airframe
        power_w = copter.appetite * airframe.power_w(sum(copter.parcels), airframe.airspeed_ms, 0)
        aloft_s = 3600 * (copter.charge - SPARE_CHARGE) * airframe.battery_wh / power_w
        headway_ms = airframe.airspeed_ms - math.hypot(*copter.wind_ms(simulation.now_s))
        gaps_m = [math.dist(xy, operation.pad_xy(pad)) for pad in spare]
        if not spare or min(gaps_m) > aloft_s * headway_ms:
            return False
        del spare[gaps_m.index(min(gaps_m))]
    return True


_SCRIPTS: dict[Upset, Callable[[Simulation, str, Random], Script]] = {
    Upset.ZONE: _zone,
    Upset.SITE: _site,
    Upset.PAD: _pad,
    Upset.CHARGER: _charger,
    Upset.TRAFFIC: _traffic,
    Upset.CANCEL: _cancel,
}
