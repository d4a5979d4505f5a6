"""Score a run from what the simulated aircraft really did, never from the station's belief."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from firmware_bridge.sim.faults import Fault
from firmware_bridge.sim.fleet import SimulatedCopter
from fleet.arrivals import ON_PAD_M
from fleet.ledger import AT_HUB, Entry, Ledger
from fleet.sim.crew import SimulatedCrew
from fleet.view import OrderState
from maps.arrays import Ints
from planner.operation import Operation

AT_ADDRESS_M = 5.0
EXCUSES = {Fault.MOTOR, Fault.GPS}


@dataclass(frozen=True)
class Verdict:
    counts: Counter[str]
    min_landing_charge: float


class Referee:
    """Call `look` once a second."""

    def __init__(self, operation: Operation, copters: Mapping[str, SimulatedCopter]) -> None:
        self._operation, self._copters = operation, list(copters.values())
        self._samples: list[tuple[float, ...]] = []  # time, copter, excused, lat, lon, altitude
        self._landing_charge: dict[int, float] = {}  # of the copters in the air, as last seen
        self._counts: Counter[str] = Counter()
        self._least_charge = 1.0

    def look(self, now_s: float) -> None:
        for number, copter in enumerate(self._copters):
            if copter.airborne:
                excused = bool(copter.faults & EXCUSES)
                self._landing_charge[number] = copter.charge
                self._samples.append(
                    (now_s, number, excused, copter.lat, copter.lon, copter.alt_amsl_m)
                )
            elif number in self._landing_charge:
                self._judge_landing(copter, self._landing_charge.pop(number))

    def verdict(self, ledger: Ledger, crew: SimulatedCrew) -> Verdict:
        counts = self._counts + self._judge_orders(ledger, crew) + self._judge_tracks()
        return Verdict(counts, self._least_charge)

    def _judge_landing(self, copter: SimulatedCopter, charge: float) -> None:
        to_xy = self._operation.world.projection.to_xy
        xy = to_xy(copter.lat, copter.lon)
        off_pad = self._operation.pad_near(xy, ON_PAD_M) is None
        self._counts["flights"] += 1
        if copter.faults & EXCUSES:
            self._counts["excused"] += copter.crashed or off_pad
            return
        self._counts["aircraft_lost"] += copter.crashed
        self._counts["off_pad_landings"] += off_pad and not copter.crashed
        parked = [each for each in self._copters if each is not copter and not each.airborne]
        self._counts["separation_losses"] += any(
            math.dist(xy, to_xy(each.lat, each.lon)) <= ON_PAD_M for each in parked
        )
        self._least_charge = min(self._least_charge, charge)

    def _judge_tracks(self) -> Counter[str]:
        world, rules = self._operation.world, self._operation.rules
        time_s, copter, excused, lat, lon, alt_m = np.reshape(self._samples, (-1, 6)).T
        xy, counts = world.projection.to_xy(lat, lon), Counter[str]()
        ground_m = world.terrain.ground_m(xy)

        def count(name: str, samples: Ints, who: Ints, pardoned: Ints) -> None:
            """An incident lasts for as long as the same aircraft are in it, second after second."""
            seconds = np.round(time_s[samples]).tolist()
            moments = dict(zip(zip(who.tolist(), seconds, strict=True), pardoned, strict=True))
            for (party, second), pardon in moments.items():
                counts["excused" if pardon else name] += (party, second - 1) not in moments

        for zone in world.zones:
            over = np.flatnonzero(shapely.contains_xy(zone.shape, xy[:, 0], xy[:, 1]))
            over = over[alt_m[over] >= zone.floor.amsl_m(ground_m[over])]
            over = over[alt_m[over] <= zone.ceiling.amsl_m(ground_m[over])]
            inside = over[[zone.active(each, each) for each in time_s[over]]] if len(over) else over
            count("zone_incursions", inside, copter[inside], excused[inside])

        # A second apart counts as far apart, so only simultaneous samples pair up.
        places = np.column_stack([xy, (time_s - time_s[:1]) * 10 * rules.separation_m])
        pairs = KDTree(places).query_pairs(rules.separation_m, output_type="ndarray")
        one, other = pairs[abs(np.diff(alt_m[pairs])[:, 0]) < rules.vertical_separation_m].T
        parties = copter[one] * len(self._copters) + copter[other]
        count("separation_losses", one, parties, excused[one] + excused[other])
        return counts

    def _judge_orders(self, ledger: Ledger, crew: SimulatedCrew) -> Counter[str]:
        to_xy, counts = self._operation.world.projection.to_xy, Counter[str]()
        places: dict[str, list[str]] = {entry.order.id: [] for entry in ledger}
        for drone, copter in zip(self._operation.drones.values(), self._copters, strict=True):
            for order, (at_s, lat, lon) in zip(crew.released(drone), copter.releases, strict=True):
                arrived = math.dist(to_xy(lat, lon), to_xy(order.lat, order.lon)) <= AT_ADDRESS_M
                places[order.id].append("address" if arrived else "astray")
                counts["late"] += arrived and at_s > order.due_s
            for order in crew.find_aboard(drone):
                places[order.id].append(f"aboard {drone.id}")
        for entry in ledger:
            counts["delivered" if "address" in places[entry.order.id] else "undelivered"] += 1
            counts["orders_unaccounted"] += places[entry.order.id] not in _claims(entry)
        return counts


def _claims(entry: Entry) -> list[list[str]]:
    """The true whereabouts of a parcel that would bear out the station's record of it."""
    if entry.state in AT_HUB:
        return [[]]
    delivered, aboard = ["address"], [f"aboard {entry.drone}"]
    if entry.state is OrderState.DOUBTFUL:
        return [delivered, aboard]
    return [delivered if entry.state is OrderState.DELIVERED else aboard]
