"""Scales with round ticks, for the report's charts."""

import math
from collections.abc import Collection
from datetime import datetime, tzinfo
from typing import NamedTuple

_CLOCK_STEPS_S = (60, 120, 300, 600, 900, 1800, 3600, 7200, 10800)
_MOST_CLOCK_TICKS = 12


class Axis(NamedTuple):
    low: float
    high: float
    step: float
    start_px: float
    end_px: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self.start_px + share * (self.end_px - self.start_px), 1)

    @property
    def ticks(self) -> list[float]:
        count = round((self.high - self.low) / self.step)
        return [self.low + number * self.step for number in range(count + 1)]


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20... that is large enough."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


def from_zero(most: float, start_px: float, end_px: float) -> Axis:
    most = max(most, 1)
    step = round_step(max(most / 6, 1))
    return Axis(0, step * math.ceil(most / step), step, start_px, end_px)


def clock_axis(times_s: Collection[float], zone: tzinfo, start_px: float, end_px: float) -> Axis:
    """Ticks are round on the site's clock, which may be half an hour off UTC's."""
    first_s, last_s = min(times_s), max(times_s)
    least_s = (last_s - first_s) / _MOST_CLOCK_TICKS
    step_s = next((step for step in _CLOCK_STEPS_S if step >= least_s), _CLOCK_STEPS_S[-1])
    midnight = datetime.fromtimestamp(first_s, zone).replace(
        hour=0, minute=0, second=0, microsecond=0
    )
    low_s = first_s - (first_s - midnight.timestamp()) % step_s
    return Axis(low_s, last_s + step_s - (last_s - low_s) % step_s, step_s, start_px, end_px)
