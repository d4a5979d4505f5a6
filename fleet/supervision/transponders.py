"""Tell our own drones' ADS-B reports from those of other aircraft.

A report is taken for a drone's own only if it has kept with that drone, in place and velocity,
since it was first heard or for half a minute. One that was seen to fly where no drone was is never
taken for one, however long it hovers overhead. Height is no help, as a transponder's is often a
pressure altitude.
"""

import math
from collections.abc import Sequence

import numpy as np

from firmware_bridge.adsb import Aircraft
from firmware_bridge.telemetry import Telemetry
from fleet.desk import Desk
from maps.arrays import Floats

TOGETHER_M, TOGETHER_MS, TOGETHER_S = 40.0, 8.0, 30.0
PARTED_M = 150.0


class Transponders:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._owners: dict[int, str] = {}  # by ICAO address
        self._apart_s: dict[int, float] = {}  # when each of the rest was last with no drone
        self._strangers: set[int] = set()

    def others(self, aircraft: Sequence[Aircraft]) -> list[Aircraft]:
        heard = {each.icao for each in aircraft}
        self._owners = {icao: name for icao, name in self._owners.items() if icao in heard}
        self._apart_s = {icao: at_s for icao, at_s in self._apart_s.items() if icao in heard}
        self._strangers &= heard
        if not aircraft:
            return []
        desk = self._desk
        reporting = {
            name: telemetry
            for name, unit in desk.units.items()
            if (telemetry := unit.vehicle.telemetry) and unit.heard(desk.now_s)
        }
        drones = self._motions(list(reporting.values()), [t.position_s for t in reporting.values()])
        motions = self._motions(aircraft, [each.heard_s for each in aircraft])
        flying = {name for name, unit in desk.units.items() if unit.flight or unit.lost}
        for each, motion in zip(aircraft, motions, strict=True):
            gaps, owner = np.linalg.norm(drones - motion, axis=2), self._owners.get(each.icao)
            afar = math.hypot(*motion[1]) > TOGETHER_MS and (gaps[:, 0] > PARTED_M).all()
            if afar and owner and owner not in flying:  # whether or not that drone is heard
                del self._owners[each.icao]
            elif afar and not owner and flying <= reporting.keys():
                self._strangers.add(each.icao)
            if each.icao not in self._strangers:
                self._match(each.icao, list(reporting), gaps)
        return [each for each in aircraft if each.icao not in self._owners]

    def _match(self, icao: int, names: list[str], gaps: Floats) -> None:
        """`gaps` has a row for each drone: in metres, and in metres a second."""
        owner, now_s = self._owners.get(icao), self._desk.now_s
        if owner and (owner not in names or gaps[names.index(owner), 0] < PARTED_M):
            return
        self._owners.pop(icao, None)
        together = np.flatnonzero((gaps < (TOGETHER_M, TOGETHER_MS)).all(axis=1))
        if not len(together):
            self._apart_s[icao] = now_s
        elif now_s - self._apart_s.get(icao, -math.inf) >= TOGETHER_S:
            self._owners[icao] = names[together[gaps[together, 0].argmin()]]

    def _motions(self, reports: Sequence[Aircraft | Telemetry], times_s: list[float]) -> Floats:
        """For each, its place on the map by now, and its velocity."""
        rows = np.reshape([(r.lat, r.lon, r.east_ms, r.north_ms) for r in reports], (-1, 4))
        xy = self._desk.operation.world.projection.to_xy(rows[:, 0], rows[:, 1])
        ages_s = self._desk.now_s - np.array(times_s)
        return np.stack([xy + rows[:, 2:] * ages_s[:, None], rows[:, 2:]], axis=1)
