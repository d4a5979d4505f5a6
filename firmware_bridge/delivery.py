"""Whether a parcel left, judged from all the evidence that there is.

An autopilot announces a release when it has moved the servo, whether or not anything fell.
So the announcement counts only from low over the address, and where the parcel is heavy
enough, the aircraft is weighed: it climbs on less power once it is lighter.
"""

import math
from collections import deque
from dataclasses import dataclass
from enum import Enum
from statistics import median

from firmware_bridge.codec import Message
from firmware_bridge.route import Waypoint

_AT_ADDRESS_M = 10.0
_TOUCHING_M = 2.0

_LEAST_WEIGHABLE_SHARE = 0.05
_SAMPLES = 3
_STEADY_MS = 0.15  # The most that the rate of climb may change between reports.
_ALIKE_MS = 0.5

# Power goes with mass to the power 1.5. These are its fall, over the parcel's share of the mass.
_SURELY_LIGHTER, _SURELY_NOT = 0.9, 0.5


class Outcome(Enum):
    LIGHTER = "lighter"
    ANNOUNCED = "announced"
    KEPT = "kept"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Climb:
    rate_ms: float
    power_w: float


class Scales:
    """Takes the power of steady vertical climbs, which every take-off and drop provides."""

    def __init__(self) -> None:
        self._samples: deque[Climb] = deque(maxlen=_SAMPLES)
        self._rate_ms = 0.0
        self._steady = False

    def move(self, position: Message) -> None:
        rate_ms, drift_ms = -position.vz / 100, math.hypot(position.vx, position.vy) / 100
        self._steady = drift_ms < 1 < rate_ms and abs(rate_ms - self._rate_ms) < _STEADY_MS
        self._rate_ms = rate_ms

    def draw(self, system: Message) -> None:
        if self._steady and system.current_battery > 0:
            power_w = system.voltage_battery / 1000 * system.current_battery / 100
            self._samples.append(Climb(self._rate_ms, power_w))
        self._steady = False  # Each sample needs a position of its own.

    def reading(self) -> Climb | None:
        if len(self._samples) < _SAMPLES:
            return None
        return Climb(
            median(each.rate_ms for each in self._samples),
            median(each.power_w for each in self._samples),
        )

    def recall(self, climb: Climb) -> None:
        self._samples.extend([climb] * _SAMPLES)

    def tare(self) -> Climb | None:
        """Return the reading so far, and start afresh."""
        reading = self.reading()
        self._samples.clear()
        return reading


class Drop:
    """The evidence about one drop, from the start of its last descent."""

    def __init__(self, index: int, waypoint: Waypoint, scales: Scales) -> None:
        self.index = index
        self.released_s: float | None = None
        self.found_no_ground = False
        self.unseen = False  # It may have been down and up again while nothing was heard.
        self._waypoint, self._scales = waypoint, scales
        self.before, self.share = scales.tare(), waypoint.parcel_share
        self._seen_there = False
        self._lowest_m, self._turned = math.inf, False

    @property
    def attempted(self) -> bool:
        """Whether it has been low enough that a release may have gone unheard."""
        been_down = self.unseen or self._turned or self._lowest_m < _TOUCHING_M
        return self.released_s is not None or been_down

    def move(self, lat: float, lon: float, alt_amsl_m: float) -> None:
        if self._waypoint.metres_from(lat, lon) < _AT_ADDRESS_M:
            height_m = alt_amsl_m - self._waypoint.alt_amsl_m
            self._seen_there = True
            self._turned |= height_m > self._lowest_m + _TOUCHING_M
            self._lowest_m = min(self._lowest_m, height_m)

    def break_off(self) -> None:
        """It is held, so a climb from here is no sign that it has been down, nor a weighing."""
        self._lowest_m = math.inf
        self._scales.tare()

    def outcome(self, final: bool) -> Outcome | None:
        """None while more evidence may come, which it cannot once this is `final`."""
        if self.found_no_ground:
            return Outcome.KEPT
        before = self.before if self.share >= _LEAST_WEIGHABLE_SHARE else None
        after = self._scales.reading()
        if before and after and abs(before.rate_ms - after.rate_ms) < _ALIKE_MS:
            fall = (1 - after.power_w / before.power_w) / self.share
            if fall < _SURELY_NOT:
                return Outcome.KEPT
            if fall > _SURELY_LIGHTER and self._seen_there:
                return Outcome.LIGHTER
        if self.released_s is not None and self._seen_there and (final or not before):
            return Outcome.ANNOUNCED
        return Outcome.UNKNOWN if final else None
