"""Where aircraft may be that are on no track we can vouch for, so that the rest keep clear.

A shadow covers one aircraft's possible positions and pads for the next minute or two, and is
cast afresh every second. Only the flights that would enter it are touched.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from firmware_bridge import adsb
from firmware_bridge.autopilots.arducopter import LINK_TIMEOUT_S
from firmware_bridge.telemetry import Telemetry
from fleet.supervision.health import BLIND
from fleet.supervision.watch import Watch
from fleet.unit import Shadow
from planner.diversion import SOON_S
from planner.flight import Flight, KeepOut, Track
from planner.operation import Operation, Pad

SPAN_S = SOON_S + 30.0
SILENT_SLIP_S = 7.0  # on top of the validator's own allowance for timing
LOOSE_M, LOOSE_REACH_M = 100.0, 40.0  # round an aircraft that a pilot or a failsafe steers
STEADY_S = 45.0  # how long its present velocity is taken to hold
PAD_M = 10.0
PAD_SPAN_S = 3600.0

# "Well clear" for small unmanned aircraft is 2,000 ft beside, or 250 ft above or below.
TRAFFIC_M, TRAFFIC_REACH_M, TRAFFIC_S = 600.0, 75.0, 60.0
HILLS_M = 300.0  # how much higher the ground may be where an aircraft is heading

_STILL = np.zeros(3)


def shadow(watch: Watch) -> Shadow | None:
    """None for a drone that is heard, and flying its track."""
    unit, flight, telemetry = watch.unit, watch.flight, watch.unit.vehicle.telemetry
    if telemetry is None:
        return None
    off_mission = unit.failsafe and not watch.returning
    if off_mission or watch.stray or watch.health.fallen or not BLIND.isdisjoint(telemetry.faults):
        return _loose(watch, telemetry)
    if unit.vehicle.held or watch.standby:
        # Were the link lost, it would take its return path, which follows its route: on PX4
        # within seconds, and on ArduCopter after a wait.
        waited = replace(flight, start_s=flight.start_s + LINK_TIMEOUT_S)
        returns = [] if watch.seen else [*_early_and_late(flight), *_early_and_late(waited)]
        return Shadow([_hover(watch), *returns])
    if watch.seen and unit.diversion:  # an upload slows it, on a poor link almost to a hover
        return Shadow([watch.rest(), _hover(watch)])
    if watch.seen:
        return Shadow([watch.rest()]) if watch.progress.is_beside else None
    ways = [each for way in (flight, unit.diversion) if way for each in _early_and_late(way)]
    return Shadow(ways, _on_pads(watch, [flight.destination] if unit.diversion else []))


def traffic(operation: Operation, aircraft: Sequence[adsb.Aircraft], now_s: float) -> list[KeepOut]:
    """Round those that are, or will soon be, as low as drones fly."""
    if not aircraft:
        return []
    world = operation.world
    places = world.projection.to_xy(*np.array([(each.lat, each.lon) for each in aircraft]).T)
    keep_outs = []
    for each, xy, ground_m in zip(aircraft, places, world.terrain.ground_m(places), strict=True):
        alt_m, reach_m = each.alt_amsl_m or 0.0, TRAFFIC_REACH_M
        if each.alt_amsl_m is None:
            reach_m = np.inf
        lowest_m = alt_m + min(each.up_ms, 0) * TRAFFIC_S - reach_m
        if lowest_m > ground_m + operation.rules.ceiling_m + HILLS_M:
            continue
        velocity_ms = np.array([each.east_ms, each.north_ms, each.up_ms])
        centre = np.append(xy, alt_m) + velocity_ms * (now_s - each.heard_s)
        name = f"aircraft {each.callsign or f'{each.icao:06X}'}"
        keep_outs.append(
            KeepOut(name, centre, velocity_ms, TRAFFIC_M, reach_m, now_s, now_s + TRAFFIC_S)
        )
    return keep_outs


def _early_and_late(flight: Flight) -> list[Flight]:
    slips_s = (-SILENT_SLIP_S, 0.0, SILENT_SLIP_S)
    return [replace(flight, start_s=flight.start_s + slip_s) for slip_s in slips_s]


def _hover(watch: Watch) -> Flight:
    if (standby := watch.standby) and watch.desk.now_s < standby.place.reached_s:
        return standby.place.flight
    points, zeros = np.tile(watch.progress.position, (2, 1)), np.zeros(2)
    track = Track(points, np.array([0.0, SPAN_S]), zeros, zeros, ())
    return replace(watch.flight, origin=None, track=track, start_s=watch.desk.now_s)


def _loose(watch: Watch, telemetry: Telemetry) -> Shadow:
    """All the air under it, the way that it is going, and the pads that it may make for."""
    unit, now_s, world = watch.unit, watch.desk.now_s, watch.desk.operation.world
    if telemetry.on_ground:
        return Shadow([])
    position = np.append(world.projection.to_xy(telemetry.lat, telemetry.lon), telemetry.alt_amsl_m)
    depth_m = watch.desk.operation.rules.ceiling_m
    middle, reach_m = position - [0, 0, depth_m / 2], depth_m / 2 + LOOSE_REACH_M
    velocity_ms = np.array([telemetry.east_ms, telemetry.north_ms, 0.0])
    at_s = telemetry.position_s
    keep_outs = [
        KeepOut(unit.id, middle, _STILL, LOOSE_M, reach_m, now_s, now_s + SPAN_S),
        KeepOut(unit.id, middle, velocity_ms, LOOSE_M, reach_m, at_s, now_s + STEADY_S),
    ]
    pads = [watch.origin] if watch.origin and BLIND.isdisjoint(telemetry.faults) else []
    return Shadow([_hover(watch)], [*keep_outs, *_on_pads(watch, pads)], pads)


def _on_pads(watch: Watch, pads: Sequence[Pad | None]) -> list[KeepOut]:
    operation, now_s = watch.desk.operation, watch.desk.now_s
    places = [np.array(operation.pad_xy(pad)) for pad in pads if pad]
    return [
        KeepOut(
            watch.unit.id,
            np.append(xy, operation.world.terrain.ground_m(xy)),
            _STILL,
            PAD_M,
            PAD_M,
            now_s,
            now_s + PAD_SPAN_S,
        )
        for xy in places
    ]
