"""A day's faults and upsets: drawn from a seed or set by hand, and set off when they are due."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from firmware_bridge.sim.faults import DRAINS, Fault
from fleet.sim import upsets
from fleet.sim.record import can_be_told
from fleet.sim.simulation import Simulation
from fleet.sim.upsets import Upset

OFF_FORECAST = 0.15
MOST_LOSS = 0.2
MOST_DELAY_S = 0.2
BURST_EVERY_S = 7200.0  # for each drone, with at least one on any day
BURST_SIZES = (0, 1, 1, 1, 2, 2, 3)
OVERLAP_S = 60.0

ODDS: dict[Fault | Upset, int] = {
    Fault.BATTERY: 6,
    Fault.LINK: 6,
    Fault.WIND: 4,
    Fault.GPS: 1,
    Fault.MOTOR: 1,
    Fault.RELEASE: 2,
    Fault.PILOT: 2,
    Fault.REBOOT: 2,
    Fault.SAG: 1,
    Fault.GAUGE: 1,
    Fault.SENSOR: 1,
    Upset.ZONE: 4,
    Upset.SITE: 2,
    Upset.PAD: 2,
    Upset.CHARGER: 2,
    Upset.TRAFFIC: 2,
    Upset.CANCEL: 2,
}

# Nobody can turn an aircraft that cannot be told. So those that call for a turn wait until all
# can be, and for this long afterwards none falls silent or is taken over.
DEAFENING = (Fault.LINK, Fault.PILOT)
TURNING_S = {Upset.ZONE: 20.0, Upset.SITE: 20.0, Upset.PAD: 20.0, Upset.TRAFFIC: 70.0}


@dataclass(frozen=True)
class TimedFault:
    fault: Fault | Upset
    drone: str
    after_s: float  # from the drone's first take-off


class Mishaps:
    """Call `tick` once a second."""

    def __init__(self, simulation: Simulation, seed: int, faults: Sequence[TimedFault]) -> None:
        self._simulation, self._dice = simulation, Random(f"mishaps {seed}")
        self._first_take_off_s: dict[str, float] = {}
        self._turning_until_s = -math.inf
        self._scripts = [self._happen(timed, fair=False) for timed in faults]

    @property
    def passing(self) -> bool:
        """Whether something is closed that will open again, or a wind will be forgotten."""
        simulation, desk = self._simulation, self._simulation.station.desk
        ends_s = (zone.periods[0].end_s for zone in simulation.record.sudden_zones)
        return bool(desk.closures) or desk.windage > 1 or any(s > simulation.now_s for s in ends_s)

    def spoil_day(self, span_s: float) -> None:
        """Put the wind, the aircraft and the radio off their figures, and draw faults."""
        simulation, dice, air = self._simulation, self._dice, self._simulation.fleet.link
        simulation.wind_factor = 1 + dice.choice((-OFF_FORECAST, OFF_FORECAST))
        air.loss, air.duplication = dice.uniform(0.02, MOST_LOSS), dice.uniform(0, MOST_LOSS / 4)
        air.delay_s, air.jitter_s = dice.uniform(0, MOST_DELAY_S), dice.uniform(0, MOST_DELAY_S)
        for drone, copter in simulation.copters.items():
            copter.appetite = 1 + dice.choice((-OFF_FORECAST, OFF_FORECAST))
            for timed in self._drawn(drone, span_s):
                self._scripts.append(self._happen(timed, fair=True))

    def tick(self) -> None:
        simulation = self._simulation
        for drone, copter in simulation.copters.items():
            if copter.airborne:
                self._first_take_off_s.setdefault(drone, simulation.now_s)
        self._scripts = [script for script in self._scripts if next(script, False)]

    def _drawn(self, drone: str, span_s: float) -> Iterator[TimedFault]:
        dice = self._dice
        for _ in range(max(1, round(span_s / BURST_EVERY_S))):
            after_s, odds = dice.uniform(0, 0.8 * span_s), dict(ODDS)
            for _ in range(dice.choice(BURST_SIZES)):
                (fault,) = dice.choices(list(odds), list(odds.values()))
                yield TimedFault(fault, drone, after_s + dice.uniform(0, OVERLAP_S))
                for spent in DRAINS if fault in DRAINS else [fault]:
                    del odds[spent]

    def _happen(self, timed: TimedFault, fair: bool) -> Iterator[bool]:
        """Yields True for as long as there is more to come."""
        simulation, fault, drone = self._simulation, timed.fault, timed.drone
        while simulation.now_s - self._first_take_off_s.get(drone, math.inf) < timed.after_s:
            yield True
        if isinstance(fault, Fault):
            while fair and not self._is_fair(timed):
                yield True
            simulation.inject(fault, drone)
            return
        script = upsets.script(fault, simulation, drone, self._dice)
        while (fair and not self._is_fair(timed)) or not next(script):
            yield True
        turned_s = simulation.now_s + TURNING_S.get(fault, 0.0)
        self._turning_until_s = max(self._turning_until_s, turned_s)
        yield True
        yield from script

    def _is_fair(self, timed: TimedFault) -> bool:
        copters = self._simulation.copters
        if not copters[timed.drone].airborne:
            return False
        if timed.fault in TURNING_S:
            return all(can_be_told(each) for each in copters.values() if each.airborne)
        return timed.fault not in DEAFENING or self._simulation.now_s >= self._turning_until_s
