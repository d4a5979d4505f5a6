"""What one track must keep to: the aircraft's limits, the ground, the ceiling and the zones."""

import math
from collections.abc import Iterator

import numpy as np
import shapely

from maps.arrays import Floats
from planner.flight import Flight
from planner.operation import Aircraft, Operation
from planner.validator.violation import Rule, Violation

SAMPLE_S = 0.4  # ten metres at the most
COLUMN_M = 1.0  # around a flight's own pads and drops, where it may be low
EMPTY = 0.02  # no gauge can be trusted with less
ROUNDING = 1.001
DENSEST_KG_M3 = 1.6  # at sea level and -50 °C


def check_track(operation: Operation, flight: Flight) -> Iterator[Violation]:
    track = flight.track
    elapsed_s = np.union1d(np.arange(0, track.duration_s, SAMPLE_S), track.elapsed_s)
    samples = track.at(elapsed_s)
    ground_m = operation.world.terrain.ground_m(samples[:, :2])
    yield from _check_motion(flight)
    yield from _check_energy(operation, flight)
    yield from _check_stops(operation, flight)
    yield from _check_heights(operation, flight, samples, ground_m)
    yield from _check_zones(operation, flight, samples, ground_m, flight.start_s + elapsed_s)


def _check_motion(flight: Flight) -> Iterator[Violation]:
    aircraft, track = flight.drone.aircraft, flight.track
    rising_ms = np.diff(track.points[:, 2]) / np.diff(track.elapsed_s)
    demands = {
        "climb rate": (rising_ms, aircraft.climb_ms),
        "descent rate": (-rising_ms, aircraft.descent_ms),
    }
    for name, (demand_ms, limit_ms) in demands.items():
        if not demand_ms.max() <= limit_ms * ROUNDING:
            detail = f"meets a {name} of {demand_ms.max():.1f} m/s, over its {limit_ms:g} m/s"
            yield Violation(Rule.FLYABLE, flight, detail)


def _check_energy(operation: Operation, flight: Flight) -> Iterator[Violation]:
    aircraft, rules = flight.drone.aircraft, operation.rules
    carried_s = [at_s - flight.start_s for _, at_s in flight.deliveries]
    least_wh = 0.0
    for dropped, seconds in enumerate(np.diff([0, *carried_s, flight.track.duration_s])):
        payload_kg = sum(order.weight_kg for order in flight.aboard[dropped:])
        least_wh += _least_power_w(aircraft, payload_kg) * seconds / 3600
    if not flight.track.energy_wh * ROUNDING >= least_wh:
        detail = f"is priced at {flight.track.energy_wh:.0f} Wh, but takes at least {least_wh:.0f}"
        yield Violation(Rule.FLYABLE, flight, detail)

    charge = flight.battery_end_wh / aircraft.battery_wh
    reserve = rules.reserve if flight.origin else rules.emergency_reserve
    if charge <= EMPTY:
        yield Violation(Rule.FLYABLE, flight, "runs out of charge")
    if not charge >= reserve:
        yield Violation(Rule.RESERVE, flight, f"lands with {charge:.1%}, under {reserve:.0%}")


def _least_power_w(aircraft: Aircraft, payload_kg: float) -> float:
    """Laden hover power; or once calibrated, the rotors alone at their best speed in dense air."""
    load = 1 + payload_kg / aircraft.mass_kg
    if (fit := aircraft.calibration) is None:
        return float(aircraft.hover_w * load**1.5)
    disc_m2 = aircraft.rotors * np.pi * (aircraft.rotor_diameter_m / 2) ** 2
    downwash_ms = np.sqrt(load * aircraft.mass_kg * 9.8 / (2 * DENSEST_KG_M3 * disc_m2))
    induced_w = fit.induced_w * downwash_ms / np.hypot(downwash_ms, aircraft.airspeed_ms)
    rotors_w = (fit.profile_w + induced_w) * load**1.5 * np.sqrt(1.225 / DENSEST_KG_M3)
    return float(fit.fixed_w + rotors_w)


def _check_stops(operation: Operation, flight: Flight) -> Iterator[Violation]:
    track, world = flight.track, operation.world
    stops = [0, *track.drops, -1]
    ground_m = dict(zip(stops, world.terrain.ground_m(track.points[stops, :2]), strict=True))

    def touches(point: int, xy: Floats | tuple[float, float]) -> bool:
        return math.dist(track.points[point], (*xy, ground_m[point])) <= COLUMN_M

    for point, pad in ((0, flight.origin), (-1, flight.destination)):
        if pad and not touches(point, operation.pad_xy(pad)):
            yield Violation(Rule.PAD, flight, f"misses {pad}")
        if pad and not operation.is_open(pad):
            yield Violation(Rule.PAD, flight, f"needs {pad}, which is closed")
    if flight.destination is None:
        yield Violation(Rule.OFF_PAD, flight, "lands off a pad")
    if len(track.drops) > len(flight.aboard):
        yield Violation(Rule.ORDER, flight, "has more drops than parcels")
    addresses = world.projection.to_xy(
        [o.lat for o in flight.aboard], [o.lon for o in flight.aboard]
    )
    for order, xy, point in zip(flight.aboard, addresses, track.drops, strict=False):
        if not touches(point, xy):
            yield Violation(Rule.ORDER, flight, f"misses the address of {order.id}")


def _check_heights(
    operation: Operation, flight: Flight, samples: Floats, ground_m: Floats
) -> Iterator[Violation]:
    rules, track, agl_m = operation.rules, flight.track, samples[:, 2] - ground_m
    columns = track.points[[0, *track.drops, -1], :2]
    low = ~(agl_m >= rules.clearance_m)  # as is anywhere with no terrain data
    aside_m = np.linalg.norm(samples[low, None, :2] - columns, axis=2).min(axis=1)
    too_low_m = agl_m[low][(aside_m > COLUMN_M) | ~(agl_m[low] > -COLUMN_M)]
    if len(too_low_m):
        yield Violation(Rule.TERRAIN, flight, f"clears the ground by {too_low_m.min():.0f} m")
    if (agl_m > rules.ceiling_m).any():
        yield Violation(Rule.CEILING, flight, f"climbs to {np.nanmax(agl_m):.0f} m above ground")


def _check_zones(
    operation: Operation, flight: Flight, samples: Floats, ground_m: Floats, times_s: Floats
) -> Iterator[Violation]:
    rules, line = operation.rules, shapely.LineString(flight.track.points[:, :2])
    for zone in operation.world.zones.near(line, rules.zone_margin_m):
        under = samples[:, 2] <= zone.floor.amsl_m(ground_m) - rules.zone_vertical_margin_m
        over = samples[:, 2] >= zone.ceiling.amsl_m(ground_m) + rules.zone_vertical_margin_m
        level = np.flatnonzero(~(under | over))
        beside = shapely.points(samples[level, :2])
        near = level[shapely.dwithin(zone.shape, beside, rules.zone_margin_m)]
        if len(near) and zone.active(*(span_s := times_s[near[[0, -1]]].tolist())):
            detail = f"comes within {rules.zone_margin_m:g} m of zone {zone.id}"
            clear_m = zone.shape.distance(shapely.MultiPoint(samples[near, :2]))
            gap = clear_m and clear_m / rules.zone_margin_m
            yield Violation(Rule.ZONE, flight, detail, span_s[0], span_s[1], gap, zone.id)
