"""Weather that is known at some places, heights and times, and interpolated between them.

Wind is interpolated as a vector, and equals the source's own value wherever it has one. A time
is covered only if some place near the site has a wind for it.
"""

import math
from collections.abc import Sequence
from datetime import datetime, timezone
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from maps.arrays import Floats, Ints
from maps.errors import MapError
from maps.projection import Projection
from maps.weather_series import LONGEST_GAP_S, SHEAR_TOP_M, Series, resampled
from maps.wind import Conditions

NEAR_M = 50_000.0  # weather from further off than this says too little about a site
USEFUL_M = 150_000.0
MOST_PLACES = 100
MOST_HEIGHTS = 200
MOST_VALUES = 10_000_000
NEIGHBOURS = 4
PERIOD_FIELDS = ("gust_ms", "rain_mm_h")  # given for the period that ends at each time


class Forecast:
    error_ms = 1.0

    def __init__(
        self, name: str, places: Sequence[Series], projection: Projection, remarks: Sequence[str]
    ) -> None:
        self._name = name
        places, xy = self._around_site(places, projection)
        near = np.linalg.norm(xy, axis=1) <= NEAR_M
        known_s = [place.known_s for place, close in zip(places, near, strict=True) if close]
        self.times_s: Floats = np.unique(np.concatenate(known_s))
        self.span_s = float(self.times_s[0]), float(self.times_s[-1])
        self._ends_s = self.times_s[np.diff(self.times_s, append=np.inf) > LONGEST_GAP_S]
        self._heights_m = _heights_m(places)
        if len(places) * len(self.times_s) * len(self._heights_m) > MOST_VALUES:
            raise MapError(f"{name}: holds too much weather; save fewer days or places")

        self._places = KDTree(xy)
        self.spacing_m = float(np.min(self._places.query(xy, [2])[0]))
        profiles = [place.at_heights(self._heights_m).T for place in places]
        by_height = [self._table(places, list(level)) for level in zip(*profiles, strict=True)]
        self._air_ms = np.stack(by_height, axis=-1)  # [place, time, height]
        self._conditions = {
            field: self._table(
                places, [getattr(each.conditions, field) for each in places], field in PERIOD_FIELDS
            )
            for field in Conditions._fields
        }
        self.remarks = (*remarks, *self._assumptions(places))

    def covered_until_s(self, time_s: float) -> float:
        self._bracket(time_s)
        return float(self._ends_s[np.searchsorted(self._ends_s, time_s)])

    def velocity_ms(self, xy: ArrayLike, agl_m: ArrayLike, time_s: ArrayLike) -> Floats:
        before, after, late = self._bracket(time_s)
        # Where the ground is unknown so is the height, and the wind aloft is the safer guess.
        low, high, up = _between(self._heights_m, np.nan_to_num(agl_m, nan=SHEAR_TOP_M))
        air_ms = sum(
            weight * share * ((1 - up) * self._air_ms[place, time, low])
            + weight * share * (up * self._air_ms[place, time, high])
            for place, weight in self._weights(xy)
            for time, share in ((before, 1 - late), (after, late))
        )
        return np.stack([np.real(air_ms), np.imag(air_ms)], axis=-1)

    def conditions(self, xy: ArrayLike, time_s: ArrayLike) -> Conditions:
        before, after, late = self._bracket(time_s)
        weights = self._weights(xy)

        def blended(field: str) -> Floats:
            table, start = self._conditions[field], after if field in PERIOD_FIELDS else before
            at_places = (
                w * ((1 - late) * table[p, start] + late * table[p, after]) for p, w in weights
            )
            return np.asarray(sum(at_places))

        return Conditions(*map(blended, Conditions._fields))

    def _around_site(
        self, places: Sequence[Series], projection: Projection
    ) -> tuple[list[Series], Floats]:
        """The places that have a wind and bear on the site, nearest first and each once."""
        places = [place for place in places if len(place.known_s)]
        if not places:
            raise MapError(f"{self._name}: has no wind speed with a direction; fetch it again")
        xy = projection.to_xy([place.lat for place in places], [place.lon for place in places])
        away_m = np.linalg.norm(xy, axis=1)
        if away_m.min() > NEAR_M:
            nearest = places[away_m.argmin()]
            raise MapError(
                f"{self._name}: is for somewhere else: its nearest place, {nearest.lat:.3f}, "
                f"{nearest.lon:.3f}, is {away_m.min() / 1000:.0f} km from {projection.lat:.3f}, "
                f"{projection.lon:.3f}; use weather from within {NEAR_M / 1000:.0f} km"
            )
        # Requests that fall in one cell of a model come back with the same coordinates.
        distinct = np.unique(xy.round(), axis=0, return_index=True)[1]
        kept = distinct[away_m[distinct].argsort()][:MOST_PLACES]
        kept = kept[away_m[kept] <= USEFUL_M]
        return [places[i] for i in kept], xy[kept]

    def _table(
        self, places: Sequence[Series], values: Sequence[NDArray[Any]], stepwise: bool = False
    ) -> NDArray[Any]:
        """[place, time]. A place with no value for a time takes that of the nearest with one."""
        own = np.array(
            [
                resampled(each, place.times_s, self.times_s, stepwise)
                for place, each in zip(places, values, strict=True)
            ]
        )
        table = own.copy()
        for rank in range(2, len(places) + 1):
            if (missing := np.isnan(table) & np.isfinite(own).any(axis=0)).any():
                donors = self._places.query(self._places.data, [rank])[1]
                table[missing] = own[np.ravel(donors)][missing]
        return table

    def _assumptions(self, places: Sequence[Series]) -> list[str]:
        remarks = [f"has a gap after {_utc(end_s)}" for end_s in self._ends_s[:-1]]
        top_m = max(place.agl_m[np.isfinite(place.air_ms * place.agl_m)].max() for place in places)
        if top_m < 120:
            remarks.append(f"has no wind above {top_m:g} m, so that is scaled up with height")
        for field, what in ("gust_ms", "gusts"), ("rain_mm_h", "rain"), ("temperature_c", "cold"):
            if (silent := np.isnan(self._conditions[field])).any():
                when = "" if silent.all() else " at some times"
                remarks.append(f"says nothing of {what}{when}, so that limit goes unchecked")
        return remarks

    def _bracket(self, time_s: ArrayLike) -> tuple[Ints, Ints, Floats]:
        time_s = np.asarray(time_s, float)
        before, after, late = _between(self.times_s, time_s)
        inside = (time_s >= self.span_s[0]) & (time_s <= self.span_s[1])
        covered = inside & (self.times_s[after] - self.times_s[before] <= LONGEST_GAP_S)
        if not covered.all():
            gaps = " with gaps" if len(self._ends_s) > 1 else ""
            raise MapError(
                f"{self._name}: has no wind for {_utc(time_s[~covered][0])}; it covers "
                f"{_utc(self.span_s[0])} to {_utc(self.span_s[1])}{gaps}. "
                "Use newer weather, or a time that it covers"
            )
        return before, after, late

    def _weights(self, xy: ArrayLike) -> list[tuple[Ints, Floats]]:
        """Franke and Little's inverse distances, which fade out before the next place counts."""
        count = min(NEIGHBOURS, self._places.n)
        found = self._places.query(np.asarray(xy, float), range(1, count + 2))
        away_m, places = np.maximum(found[0], 1e-3), np.asarray(found[1])
        weights = (1 / away_m[..., :-1] - 1 / (away_m[..., -1:] + 1)) ** 2
        weights /= weights.sum(axis=-1, keepdims=True)
        return [(places[..., rank], weights[..., rank]) for rank in range(count)]


def _heights_m(places: Sequence[Series]) -> Floats:
    """The source's own heights, lowest first, and enough others to follow a curved profile."""
    own_m = np.unique(np.concatenate([place.agl_m.ravel() for place in places]).round())
    own_m = own_m[np.isfinite(own_m)]
    own_m = own_m[:: math.ceil(len(own_m) / MOST_HEIGHTS)]  # pressure levels rise and fall
    return np.union1d(own_m, np.arange(10, SHEAR_TOP_M + 1, 10))


def _between(knots: Floats, values: ArrayLike) -> tuple[Ints, Ints, Floats]:
    """The knots at or either side of each value, and how far it is from the first to the second."""
    position = np.interp(np.asarray(values), knots, np.arange(len(knots)))
    below, above = np.floor(position).astype(np.int64), np.ceil(position).astype(np.int64)
    return below, above, position - below


def _utc(time_s: float) -> str:
    return datetime.fromtimestamp(time_s, timezone.utc).strftime("%Y-%m-%d %H:%M UTC")
