"""Simulated people at the pads, who load, plug in, swap and repair. They see the true state."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from firmware_bridge.sim.fleet import SimulatedCopter
from fleet.arrivals import pad_at
from fleet.station import Station
from planner.operation import Drone, Operation, Site
from planner.order import Order

REPAIR_S = 20 * 60.0  # to reach a grounded drone, check it and fit a full pack


class SimulatedCrew:
    """In a rehearsal they do only what the operator confirms, and mend what is broken."""

    def __init__(self, operation: Operation, copters: Mapping[str, SimulatedCopter]) -> None:
        self._operation, self._copters = operation, copters
        self._swapped_s: dict[str, float] = {}  # when each copter on the ground gets a full pack
        self._repaired_s: dict[str, float] = {}
        self._loaded: dict[str, list[Order]] = defaultdict(list)  # released, or still aboard
        self.dead_chargers: set[str] = set()  # by site
        self._sites: dict[str, Site | None] = {}  # where each copter on the ground stands
        self._unplugged: set[str] = set()

    @property
    def busy(self) -> bool:
        return bool(self._repaired_s)

    def load(self, drone: Drone, parcels: Sequence[Order]) -> None:
        self._loaded[drone.id] = [*self.released(drone), *parcels]
        self._copters[drone.id].parcels = [order.weight_kg for order in parcels]

    def unload(self, drone: Drone, parcel: Order) -> None:
        self.load(drone, [order for order in self.find_aboard(drone) if order.id != parcel.id])

    def power(self, drone: Drone) -> None:
        self._unplugged.discard(drone.id)
        if (site := self._sites.get(drone.id)) and site.swap_s:
            self._copters[drone.id].fit_full_pack()

    def unplug(self, drone: Drone) -> None:
        self._unplugged.add(drone.id)

    def find_aboard(self, drone: Drone) -> Sequence[Order]:
        return self._loaded[drone.id][len(self._copters[drone.id].releases) :]

    def released(self, drone: Drone) -> Sequence[Order]:
        """The parcel that went in each of the copter's releases."""
        return self._loaded[drone.id][: len(self._copters[drone.id].releases)]

    def tick(self, station: Station) -> None:
        manual = station.desk.terms.manual
        for name, copter in self._copters.items():
            if copter.airborne:
                if manual:
                    self._unplugged.add(name)
                self._swapped_s.pop(name, None)
                continue
            unit, now_s = station.desk.units[name], station.desk.now_s
            if name not in self._swapped_s:
                self._meet(name, copter, now_s)
            site = self._sites[name]
            powered = site is not None and site.id not in self.dead_chargers
            powered &= name not in self._unplugged
            copter.charger_w = site.charger_w if site and powered else 0.0
            if powered and now_s >= self._swapped_s[name] and not (unit.flight or manual):
                copter.fit_full_pack()
                self._swapped_s[name] = math.inf
            repairable = unit.defect and unit.pad and not copter.crashed
            if repairable and manual:
                copter.repair()
            elif repairable and now_s >= self._repaired_s.setdefault(name, now_s + REPAIR_S):
                self._repair(station, name, copter)

    def _meet(self, name: str, copter: SimulatedCopter, now_s: float) -> None:
        pad = pad_at(self._operation, copter.lat, copter.lon)
        site = self._sites[name] = self._operation.sites[pad.site] if pad else None
        self._swapped_s[name] = now_s + (site.swap_s if site and site.swap_s else math.inf)

    def _repair(self, station: Station, name: str, copter: SimulatedCopter) -> None:
        """Sign off only once the station has heard that all is well."""
        copter.repair()
        copter.fit_full_pack()
        telemetry = station.desk.units[name].vehicle.telemetry
        if telemetry and not telemetry.faults and telemetry.charge == 1:
            del self._repaired_s[name]
            station.sign_off(name)
