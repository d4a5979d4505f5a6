"""How much charge a drone really has, and how fast it really uses it.

Every charge here is a share of the battery. No single reading is believed: an autopilot
reports whole percents, and a spike must not turn an aircraft round.
"""

import math
from collections import deque
from statistics import median

from firmware_bridge.telemetry import Telemetry
from fleet.decisions import Trigger
from fleet.supervision.concern import Concern, Debounce
from planner.diversion import Aim

SUDDEN_LOSS = 0.05  # within a few readings: no flying explains that
PREDICTION_DOUBT = 0.3  # of what was predicted for a gap between readings
SMOOTHING = 0.15  # the weight of each reading
FIRST_GUESS = 0.04  # how much flying the belief that there is no bias is worth
ROUNDING = 0.008  # of a reading, which is no evidence of one
MEMORY = 1.0  # of flying, after which the past has lost most of its weight
HEARSAY = 0.2  # how much flying a bias that was learned before is worth
BIASES = (0.6, 2.0)

# A lithium cell at rest is near or above this line until it is almost empty.
EMPTY_V, FULL_V = 3.3, 4.2
SAG_FROM_S, SAG_READINGS = 8.0, 7  # into a flight, when the pack's own sag is measured
MOST_SAG = 0.15  # of the voltage at rest
MORE_SAG = 0.05  # than on its last flight
DISAGREEMENT = 0.12  # of the battery, between the percentage and the voltage
FURTHER_DISAGREEMENT = 0.06
DISAGREEING_S = 4.0
NEARLY_EMPTY = 0.05


class Gauge:
    """The autopilot's percentage, against the energy that was predicted."""

    def __init__(self) -> None:
        self.charge = math.nan
        self._predicted = self._used = 0.0
        self._spent = 0.0  # in all, by prediction. Levels have it added, so they should be steady.
        self._readings: deque[float] = deque(maxlen=3)
        self._levels: deque[tuple[float, float]] = deque(maxlen=6)  # each with `_spent` then

    @property
    def bias(self) -> float:
        """Energy used over energy predicted."""
        excess = self._used - self._predicted
        excess = math.copysign(max(abs(excess) - ROUNDING, 0.0), excess)
        return min(max(1 + excess / (self._predicted + FIRST_GUESS), BIASES[0]), BIASES[1])

    def recall(self, bias: float) -> None:
        """Start from what was learned before a restart or a repair."""
        if bias > 1 and not self._predicted:
            self._predicted = HEARSAY
            self._used = HEARSAY + (bias - 1) * (HEARSAY + FIRST_GUESS) + ROUNDING

    def recall_charge(self, charge: float, predicted: float) -> None:
        """Judge the next readings against one from before a restart, and the use since."""
        self.forget_charge()
        self._levels.append((charge + self._spent, self._spent))
        self._spent += predicted * self.bias

    def forget_charge(self) -> None:
        """The pack may be another."""
        self._readings.clear()
        self._levels.clear()

    def read(self, reading: float, predicted: float | None) -> Concern | None:
        """Take a reading, with the use that was predicted since the last; None on the ground."""
        spent = (predicted or 0.0) * self.bias
        self._spent += spent
        self._readings.append(reading + self._spent)
        if len(self._readings) < 3:
            self.charge = reading
            return None
        level, before = median(self._readings), self.charge
        then, spent_then = self._levels[0] if self._levels else (level, self._spent)
        jumped = abs(then - level) > SUDDEN_LOSS + PREDICTION_DOUBT * (self._spent - spent_then)
        if jumped:
            self._levels.clear()
        if jumped or predicted is None:
            self.charge = level - self._spent
        else:
            self.charge += SMOOTHING * (level - self._spent - (before - spent)) - spent
            self._learn(predicted, before - self.charge)
        self._levels.append((self.charge + self._spent, self._spent))
        if not jumped or level > then:
            return None
        cause = f"its battery suddenly lost {then - level:.0%}"
        return Concern(Trigger.BATTERY, cause, {"lost_charge": then - level}, Aim.NURSE, True)

    def _learn(self, predicted: float, used: float) -> None:
        kept = math.exp(-predicted / MEMORY)
        self._predicted = self._predicted * kept + predicted
        self._used = self._used * kept + used


class Voltmeter:
    """The pack's voltage, against its percentage.

    It is calibrated afresh at each take-off, so it needs no count of cells. A pack that sags
    and one that holds less than is counted look alike, so what the voltage puts in `doubt` is
    not counted on, but nor is an aircraft put down in a field for it, until it grows again.
    """

    def __init__(self) -> None:
        self.doubt = 0.0
        self._cells = 0.0  # as many as would give its voltage at rest, on the line
        self._sag_v_per_a: list[float] = []
        self._usual_sag = math.inf
        self._disagreeing = Debounce(DISAGREEING_S)

    def rest(self, telemetry: Telemetry) -> None:
        self.doubt, self._sag_v_per_a = 0.0, []
        self._cells = telemetry.voltage_v / _cell_v(telemetry.charge)

    def read(self, telemetry: Telemetry, charge: float, aloft_s: float) -> Concern | None:
        if not (self._cells and telemetry.voltage_v):
            return None
        current_a, resting_v = telemetry.current_a or 1.0, self._cells * _cell_v(charge)
        sag_v, samples = resting_v - telemetry.voltage_v, self._sag_v_per_a
        if aloft_s < SAG_FROM_S:
            return None
        if len(samples) < SAG_READINGS:
            samples.append(sag_v / current_a)
            measured = len(samples) == SAG_READINGS
            return self._judge_sag(median(samples) * current_a / resting_v) if measured else None
        short = (sag_v - median(samples) * current_a) / self._cells / (FULL_V - EMPTY_V)
        limit = FURTHER_DISAGREEMENT if self.doubt else DISAGREEMENT
        if not self._disagreeing.holds(short > limit, telemetry.battery_s):
            return None
        again, self.doubt = bool(self.doubt), self.doubt + short
        self._sag_v_per_a = [sag_v / current_a] * len(samples)
        by_voltage = max(charge - self.doubt, 0.0)
        figures = {"voltage_v": telemetry.voltage_v, "charge_by_voltage": by_voltage}
        cause = (
            f"its battery reads {charge:.0%}, but has sagged to {telemetry.voltage_v:.1f} V, "
            f"as if at {by_voltage:.0%}"
        )
        aim = Aim.DOWN if again and by_voltage < NEARLY_EMPTY else Aim.NURSE
        return Concern(Trigger.BATTERY, cause, figures, aim, True)

    def _judge_sag(self, sag: float) -> Concern | None:
        if sag <= min(MOST_SAG, self._usual_sag + MORE_SAG):
            self._usual_sag = sag
            return None
        cause = f"its voltage sags by {sag:.0%} under load"
        return Concern(Trigger.BATTERY, cause, {"sag": sag}, Aim.NURSE, True)


def _cell_v(charge: float) -> float:
    return EMPTY_V + (FULL_V - EMPTY_V) * charge
