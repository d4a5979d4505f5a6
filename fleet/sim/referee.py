"""Score a run from what the simulated aircraft really did, never from the station's belief.

Only an aircraft's own motor or GPS fault excuses anything. One that a zone closes on without
warning is `caught`, and commits an incursion if it takes longer to leave than it needs.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from fleet.entry import AT_HUB, Entry
from fleet.ledger import Ledger
from fleet.sim.crew import SimulatedCrew
from fleet.sim.reach import pad_was_reachable
from fleet.sim.record import Record, Samples
from fleet.view import OrderState
from maps.arrays import Ints
from maps.zones import Zone

AT_ADDRESS_M = 5.0
UNSTOPPABLE_S = 10.0  # a zone that appears this close ahead has appeared over the aircraft
TURN_S = 20.0  # to be told, to stop, and to gather speed another way
COLUMN_S = 45.0  # more for one that is low over a drop or a pad, and must climb first
DETOUR = 1.5  # the quickest safe way out, over a straight line to the nearest edge
WAVE_OFF_S = 60.0  # a pad that closes with less notice than this may be landed on

FAILURES = (
    "aircraft_lost",
    "avoidable_off_pad_landings",
    "zone_incursions",
    "separation_losses",
    "orders_unaccounted",
    "closed_pad_landings",
    "near_misses",
    "breakdowns",
)


class Incident(NamedTuple):
    kind: str  # the count that it adds to
    time_s: float
    who: str


@dataclass(frozen=True)
class Verdict:
    counts: Counter[str]
    min_landing_charge: float
    failures: list[Incident]


def judge(record: Record, ledger: Ledger, crew: SimulatedCrew, now_s: float) -> Verdict:
    samples = record.samples()
    incidents = [
        *_landings(record, samples),
        *_trespasses(record, samples),
        *_encounters(record, samples),
        *_near_misses(record, samples),
        *_orders(record, ledger, crew, now_s),
    ]
    if record.breakdown:
        incidents.append(Incident("breakdowns", *record.breakdown))
    return Verdict(
        Counter(each.kind for each in incidents),
        min((each.charge for each in record.landings if not each.excused), default=1.0),
        sorted((each for each in incidents if each.kind in FAILURES), key=lambda e: e.time_s),
    )


def _landings(record: Record, samples: Samples) -> Iterator[Incident]:
    for landing in record.landings:
        pad, time_s, kinds = landing.pad, landing.time_s, ["flights"]
        if landing.excused:
            kinds += ["excused"] * (landing.crashed or pad is None)
        elif landing.crashed:
            kinds += ["aircraft_lost"]
        elif pad is None:
            kinds += ["off_pad_landings"]
            kinds += ["avoidable_off_pad_landings"] * pad_was_reachable(record, samples, landing)
        elif any(c.holds(pad, time_s) and c.from_s < time_s - WAVE_OFF_S for c in record.closures):
            kinds += ["closed_pad_landings"]
        kinds += ["separation_losses"] * (landing.on_another and not landing.excused)
        yield from (Incident(kind, time_s, list(record.copters)[landing.copter]) for kind in kinds)


def _episodes(samples: Samples, rows: Ints, parties: Ints) -> Iterator[Ints]:
    """An incident lasts for as long as the same aircraft are in it, second after second."""
    for party in np.unique(parties):
        own = np.sort(rows[parties == party])
        yield from np.split(own, 1 + np.flatnonzero(np.diff(samples.time_s[own]) > 1.5))


def _trespasses(record: Record, samples: Samples) -> Iterator[Incident]:
    for zone in record.zones:
        over = np.flatnonzero(shapely.contains_xy(zone.shape, *samples.xy.T))
        over = over[samples.alt_amsl_m[over] >= zone.floor.amsl_m(samples.ground_m[over])]
        over = over[samples.alt_amsl_m[over] <= zone.ceiling.amsl_m(samples.ground_m[over])]
        inside = over[np.array([zone.active(each, each) for each in samples.time_s[over]], bool)]
        for stay in _episodes(samples, inside, samples.copter[inside]):
            answerable = stay[~samples.excused[stay]]
            if not len(answerable):
                kind = "excused"
            elif zone in record.sudden_zones and _left_at_once(record, samples, zone, answerable):
                kind = "caught_by_zones"
            else:
                kind = "zone_incursions"
            name = list(record.copters)[samples.copter[stay[0]]]
            yield Incident(kind, float(samples.time_s[stay[0]]), f"{name} in {zone.id}")


def _left_at_once(record: Record, samples: Samples, zone: Zone, stay: Ints) -> bool:
    appeared_s, time_s = zone.periods[0].start_s, samples.time_s[stay]
    if time_s[0] > appeared_s + UNSTOPPABLE_S:
        return False
    rules, turn = record.operation.rules, stay[time_s <= appeared_s + UNSTOPPABLE_S][-1]
    others = [z.shape for z in record.zones if z is not zone and z.active(appeared_s, appeared_s)]
    edge, place = zone.shape.boundary, shapely.Point(samples.xy[turn])
    near = [each for each in others if shapely.dwithin(each, edge, rules.zone_margin_m)]
    open_edge = edge.difference(shapely.union_all(near).buffer(rules.zone_margin_m))
    way_m = place.distance(edge if open_edge.is_empty else open_edge)
    airframe = list(record.copters.values())[samples.copter[turn]].airframe
    headway_ms = max(airframe.airspeed_ms - math.hypot(*samples.wind_ms[turn]), 1.0)
    low = samples.alt_amsl_m[turn] - samples.ground_m[turn] < rules.clearance_m
    return bool(time_s[-1] - appeared_s <= TURN_S + COLUMN_S * low + DETOUR * way_m / headway_ms)


def _encounters(record: Record, samples: Samples) -> Iterator[Incident]:
    rules, names, time_s = record.operation.rules, list(record.copters), samples.time_s
    # A second apart counts as far apart, so only simultaneous samples pair up.
    places = np.column_stack([samples.xy, (time_s - time_s[:1]) * 10 * rules.separation_m])
    pairs = KDTree(places).query_pairs(rules.separation_m, output_type="ndarray")
    pairs = pairs[abs(np.diff(samples.alt_amsl_m[pairs])[:, 0]) < rules.vertical_separation_m]
    excused = samples.excused[pairs].any(axis=1)
    for kind, (one, other) in (
        ("excused", pairs[excused].T),
        ("separation_losses", pairs[~excused].T),
    ):
        for rows in _episodes(
            samples, one, samples.copter[one] * len(names) + samples.copter[other]
        ):
            both = samples.copter[[rows[0], other[one == rows[0]][0]]]
            yield Incident(kind, float(time_s[rows[0]]), " and ".join(names[n] for n in both))


def _near_misses(record: Record, samples: Samples) -> Iterator[Incident]:
    """Other traffic is fast, so the gap is measured between the samples too."""
    rules, shares = record.operation.rules, np.linspace(0, 1, 11)[:, None, None]
    for path in record.intruders:
        during = (samples.time_s >= path[0, 0]) & (samples.time_s <= path[-1, 0]) & ~samples.excused
        for number, name in enumerate(record.copters):
            rows = np.flatnonzero(during & (samples.copter == number))
            theirs = [np.interp(samples.time_s[rows], path[:, 0], axis) for axis in path[:, 1:].T]
            gaps = np.column_stack([samples.xy[rows], samples.alt_amsl_m[rows]]) - np.transpose(
                theirs
            )
            gaps = gaps[:-1] + shares * np.diff(gaps, axis=0)
            close = np.hypot(gaps[..., 0], gaps[..., 1]) < rules.separation_m
            close &= abs(gaps[..., 2]) < rules.vertical_separation_m
            if close.any():
                yield Incident(
                    "near_misses", samples.time_s[rows[close.any(axis=0).argmax()]], name
                )


def _orders(
    record: Record, ledger: Ledger, crew: SimulatedCrew, now_s: float
) -> Iterator[Incident]:
    to_xy = record.operation.world.projection.to_xy
    places: dict[str, list[str]] = {entry.order.id: [] for entry in ledger}
    for drone in record.operation.drones.values():
        releases = record.copters[drone.id].releases
        for order, (at_s, lat, lon) in zip(crew.released(drone), releases, strict=True):
            arrived = math.dist(to_xy(lat, lon), to_xy(order.lat, order.lon)) <= AT_ADDRESS_M
            places[order.id].append("address" if arrived else "astray")
            if arrived and at_s > order.due_s:
                yield Incident("late", at_s, order.id)
        for order in crew.find_aboard(drone):
            places[order.id].append(f"aboard {drone.id}")
    for entry in ledger:
        name, found = entry.order.id, places[entry.order.id]
        yield Incident("delivered" if "address" in found else "undelivered", now_s, name)
        if entry.state is OrderState.CANCELLED:
            yield Incident("cancelled", now_s, name)
        if found not in _claims(entry):
            truth = " and ".join(found) or "hub"
            yield Incident(
                "orders_unaccounted", now_s, f"{name} ({entry.state.value}, but {truth})"
            )


def _claims(entry: Entry) -> list[list[str]]:
    """The true whereabouts of a parcel that would bear out the station's record of it."""
    if entry.state in AT_HUB or entry.state is OrderState.CANCELLED:
        return [[]]
    delivered, aboard = ["address"], [f"aboard {entry.drone}"]
    if entry.state is OrderState.DOUBTFUL:
        return [delivered, aboard]
    return [delivered if entry.state is OrderState.DELIVERED else aboard]
