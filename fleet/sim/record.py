"""What really happened on a simulated day, second by second, for the referee to judge."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from firmware_bridge.sim.faults import Fault
from firmware_bridge.sim.fleet import SimulatedCopter
from fleet.arrivals import ON_PAD_M, pad_at
from maps.arrays import Bools, Floats, Ints
from maps.zones import Zone
from planner.operation import Operation, Pad

EXCUSES = {Fault.MOTOR, Fault.GPS}


def can_be_told(copter: SimulatedCopter) -> bool:
    return copter.silence_s <= 0 and Fault.PILOT not in copter.faults


class Samples(NamedTuple):
    """One row for each second that each copter was in the air, in order of time."""

    time_s: Floats
    copter: Ints
    excused: Bools
    can_be_told: Bools
    xy: Floats
    alt_amsl_m: Floats
    ground_m: Floats
    wind_ms: Floats  # east and north
    energy_wh: Floats
    payload_kg: Floats


@dataclass
class Block:
    """A time in which nothing may land on a pad: it is closed, or a copter stands on it."""

    pad: Pad
    from_s: float
    until_s: float = math.inf

    def holds(self, pad: Pad, time_s: float) -> bool:
        return pad == self.pad and self.from_s <= time_s < self.until_s


class Landing(NamedTuple):
    copter: int
    took_off_s: float
    time_s: float
    pad: Pad | None
    charge: float
    crashed: bool
    excused: bool
    on_another: bool


@dataclass
class Record:
    operation: Operation
    copters: Mapping[str, SimulatedCopter]
    sudden_zones: list[Zone] = field(default_factory=list)  # each begins with no warning
    closures: list[Block] = field(default_factory=list)
    intruders: list[Floats] = field(default_factory=list)  # rows of time, x, y and altitude
    troubles_s: list[tuple[float, str | None]] = field(default_factory=list)  # for a drone, or all
    breakdown: tuple[float, str] | None = None  # when the station failed, and how

    def __post_init__(self) -> None:
        self.landings: list[Landing] = []
        self.stays: list[Block] = []
        self._rows: list[tuple[float, ...]] = []
        self._aloft: dict[int, tuple[float, float]] = {}  # since when, and the charge last seen
        self._parked: dict[int, Block] = {}
        for number, copter in enumerate(self.copters.values()):
            self._park(number, copter, -math.inf)

    @property
    def zones(self) -> list[Zone]:
        return [*self.operation.world.zones, *self.sudden_zones]

    def look(self, now_s: float) -> None:
        """Call once a second."""
        for number, copter in enumerate(self.copters.values()):
            if copter.airborne:
                if stay := self._parked.pop(number, None):
                    stay.until_s = now_s
                self._aloft[number] = self._aloft.get(number, (now_s,))[0], copter.charge
                state = bool(copter.faults & EXCUSES), can_be_told(copter)
                place = copter.lat, copter.lon, copter.alt_amsl_m
                load = copter.energy_wh, sum(copter.parcels)
                self._rows.append((now_s, number, *state, *place, *copter.wind_ms(now_s), *load))
            elif number in self._aloft:
                self._land(number, copter, now_s)

    def samples(self) -> Samples:
        world, columns = self.operation.world, np.reshape(self._rows, (-1, 11)).T
        time_s, copter, excused, told, lat, lon, alt_m = columns[:7]
        xy = world.projection.to_xy(lat, lon)
        place = xy, alt_m, world.terrain.ground_m(xy)
        who = copter.astype(np.int64), excused > 0, told > 0
        return Samples(time_s, *who, *place, columns[7:9].T, columns[9], columns[10])

    def _land(self, number: int, copter: SimulatedCopter, now_s: float) -> None:
        took_off_s, charge = self._aloft.pop(number)
        xy = self._xy(copter)
        parked = [
            each for each in self.copters.values() if each is not copter and not each.airborne
        ]
        on_another = any(math.dist(xy, self._xy(each)) <= ON_PAD_M for each in parked)
        outcome = charge, copter.crashed, bool(copter.faults & EXCUSES), on_another
        pad = self._park(number, copter, now_s)
        self.landings.append(Landing(number, took_off_s, now_s, pad, *outcome))

    def _park(self, number: int, copter: SimulatedCopter, now_s: float) -> Pad | None:
        if pad := pad_at(self.operation, copter.lat, copter.lon):
            self._parked[number] = Block(pad, now_s)
            self.stays.append(self._parked[number])
        return pad

    def _xy(self, copter: SimulatedCopter) -> Floats:
        return self.operation.world.projection.to_xy(copter.lat, copter.lon)
