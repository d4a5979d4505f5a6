"""The weather at one place as its source gives it, and how the holes in it are filled.

A missing value is NaN. It is filled only from values close by in time, and never with zero.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Floats
from maps.wind import Conditions, Vectors

LONGEST_GAP_S = 3 * 3600.0
# An observation stands until the second hourly report after it is due.
TRUSTED_S = 2 * 3600.0
TRUSTED_BEFORE_S = 600.0  # it is a mean over as long as this
# The textbook 1/7 holds by day over open country, and is far too small at night and in towns.
SHEAR_EXPONENT = 0.35
SHEAR_TOP_M = 200.0


@dataclass(frozen=True, eq=False)
class Series:
    lat: float
    lon: float
    times_s: Floats  # increasing
    agl_m: Floats  # [time, level], in any order
    air_ms: Vectors  # [time, level]
    conditions: Conditions  # [time]; gusts and rain are for the period that ends then

    @property
    def known_s(self) -> Floats:
        """The times that have a wind."""
        return np.asarray(self.times_s[np.isfinite(self.air_ms * self.agl_m).any(axis=1)])

    def at_heights(self, heights_m: Floats) -> Vectors:
        """[time, height]: linear in log height between levels, and a power law above them."""
        known = np.isfinite(self.air_ms * self.agl_m)
        rows, columns = np.arange(len(self.times_s)), []
        for height_m in heights_m:
            under = np.where(known & (self.agl_m <= height_m), self.agl_m, -np.inf)
            over = np.where(known & (self.agl_m > height_m), self.agl_m, np.inf)
            low_m, low_ms = under.max(axis=1), self.air_ms[rows, under.argmax(axis=1)]
            high_m, high_ms = over.min(axis=1), self.air_ms[rows, over.argmin(axis=1)]
            with np.errstate(invalid="ignore", divide="ignore"):
                share = np.log(height_m / low_m) / np.log(high_m / low_m)
                shear = np.maximum(min(height_m, SHEAR_TOP_M) / low_m, 1) ** SHEAR_EXPONENT
            cases = [~known.any(axis=1), np.isinf(low_m), np.isinf(high_m)]
            between_ms = low_ms + share * (high_ms - low_ms)
            columns.append(np.select(cases, [np.nan, high_ms, low_ms * shear], between_ms))
        return np.stack(columns, axis=1)

    def observed(self) -> "Series":
        """Take the rows as observations, each standing until the next or for `TRUSTED_S`."""
        last = np.flatnonzero(np.diff(self.times_s, append=np.inf) > TRUSTED_S)
        rows = np.concatenate([[0], np.arange(len(self.times_s)), last])
        first_s = self.times_s[0] - TRUSTED_BEFORE_S
        times_s = np.concatenate([[first_s], self.times_s, self.times_s[last] + TRUSTED_S])
        rows, times_s = rows[times_s.argsort()], np.sort(times_s)
        conditions = Conditions(*(values[rows] for values in self.conditions))
        return Series(self.lat, self.lon, times_s, self.agl_m[rows], self.air_ms[rows], conditions)


def resampled(
    values: NDArray[Any], times_s: Floats, wanted_s: Floats, stepwise: bool = False
) -> NDArray[Any]:
    """Values at other times; NaN beyond the ends and in gaps longer than `LONGEST_GAP_S`.

    They are linear in time, or if `stepwise`, each holds for the period that it ends.
    """
    known = np.isfinite(values)
    if not known.any():
        return np.full(len(wanted_s), np.nan, values.dtype)
    values, times_s = values[known], times_s[known]
    after = np.searchsorted(times_s, wanted_s)
    padded_s = np.concatenate([[-np.inf], times_s, [np.inf]])
    covered = (padded_s[after + 1] == wanted_s) | (np.diff(padded_s)[after] <= LONGEST_GAP_S)
    filled = values.take(after, mode="clip") if stepwise else np.interp(wanted_s, times_s, values)
    return np.where(covered, filled, np.nan)
