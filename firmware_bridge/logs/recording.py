"""What every log comes down to: power, altitude and speed, each on its own clock ticks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


class LogError(Exception):
    """A log cannot be read; the message is the reason, fit for an operator."""


class Series(NamedTuple):
    """Finite values at rising times."""

    time_s: Floats
    values: Floats

    @classmethod
    def of(cls, time_s: ArrayLike, values: ArrayLike) -> Series:
        rows = np.column_stack([time_s, values]).astype(float)
        rows = rows[np.isfinite(rows).all(axis=1)]
        time_s, first = np.unique(rows[:, 0], return_index=True)
        return cls(time_s, rows[first, 1])

    @classmethod
    def of_rows(cls, rows: list[tuple[float, float]]) -> Series:
        return cls.of(*np.reshape(rows, (-1, 2)).T)

    def at(self, time_s: Floats) -> Floats:
        return np.asarray(np.interp(time_s, self.time_s, self.values))

    def integrals(self, edges_s: Floats) -> Floats:
        """Between each edge and the next, by the trapezoid rule."""
        areas = np.diff(self.time_s) * (self.values[1:] + self.values[:-1]) / 2
        return np.diff(Series(self.time_s, np.append(0.0, np.cumsum(areas))).at(edges_s))


@dataclass(frozen=True)
class Recording:
    """One aircraft's log, which may hold any number of flights. Any series may be empty."""

    power_w: Series
    altitude_m: Series  # above sea level, where the log knows it
    speed_ms: Series  # horizontal: through the air if that was measured, else over the ground
    sysid: int | None = None


def total_power_w(batteries: Iterable[Series]) -> Series:
    """All monitors added up. If one of them is itself a sum, that errs on the safe side."""
    # Autopilots log a current of -1 where there is no sensor.
    measured = [each for each in batteries if (each.values > 0).any()]
    if not measured:
        return Series.of_rows([])
    time_s = max((each.time_s for each in measured), key=len)
    return Series.of(time_s, sum(each.at(time_s) for each in measured))
