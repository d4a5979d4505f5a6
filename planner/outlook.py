"""The worst weather that each segment of a path can meet within a window of time.

Every figure is a maximum over a lattice of places, heights and the forecast's own times. A
wider window therefore never gives milder weather, which is what keeps the legs of a whole
band on the safe side of a track that is timed to the minute.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import correlate1d, maximum_filter1d

from maps.arrays import Floats, Ints
from maps.compiler import compiled
from maps.world import World

Singles = NDArray[np.float32]

LEVEL_M = 10.0
CELLS_BETWEEN_PLACES = 8
MOST_CELLS = 80  # a side


class Survey(NamedTuple):
    """How closely the ground under a segment is looked at."""

    sample_m: float
    doubt_m: float  # how far it may rise or fall between samples


CLOSE = Survey(10.0, 3.0)
ROUGH = Survey(100.0, 12.0)  # for a whole network of legs


class Extremes(NamedTuple):
    """The greatest of each, by segment, so the least are negated. NaN where nothing is known."""

    eastward_ms: Singles
    westward_ms: Singles
    northward_ms: Singles
    southward_ms: Singles
    wind_ms: Singles
    temperature_c: Singles
    minus_temperature_c: Singles
    minus_pressure_hpa: Singles
    gust_ms: Singles
    rain_mm_h: Singles

    def becalmed(self) -> "Extremes":
        still = np.zeros_like(self.wind_ms)
        return Extremes(still, still, still, still, still, *self[5:])


_BY_PERIOD = slice(Extremes._fields.index("gust_ms"), None)  # these hold until each time


class Outlook:
    """The weather over the area of operations, for as long after `start_s` as it is known."""

    def __init__(self, world: World, ceiling_m: float, start_s: float, until_s: float) -> None:
        self._world, wind = world, world.wind
        self.steady = not len(wind.times_s)
        self.until_s = min(until_s, wind.covered_until_s(start_s))
        between_s = wind.times_s[(wind.times_s > start_s) & (wind.times_s < self.until_s)]
        self.times_s = np.array([start_s, *between_s, self.until_s])
        west, south, east, north = world.bounds
        cell_m = wind.spacing_m / CELLS_BETWEEN_PLACES
        self._axes = [
            np.linspace(low, high, 1 + min(math.ceil((high - low) / cell_m), MOST_CELLS))
            for low, high in ((west, east), (south, north))
        ]
        self._axes.append(np.arange(0, 1 if self.steady else ceiling_m + 2 * LEVEL_M, LEVEL_M))
        xy = np.stack(np.meshgrid(*self._axes[:2], indexing="ij"), axis=-1)[:, :, None]
        conditions = wind.conditions(xy, self.times_s[:, None, None, None])
        # A direction that is unknown at one time is in doubt until the next.
        variable = maximum_filter1d(conditions.variable, 3, axis=0)
        self.lattices = [
            self._lattice(xy, time_s, share)
            for time_s, share in zip(self.times_s, variable, strict=True)
        ]

    def along(self, points: Floats, offsets: Ints, survey: Survey = CLOSE) -> "Exposure":
        """For the segment that ends at each point of some chains."""
        if self.steady:
            return Exposure(self, np.zeros((1, 6), np.int64), np.zeros(len(points), np.int64))
        starts = np.roll(points, 1, axis=0)
        starts[offsets[:-1]] = points[offsets[:-1]]
        spans = [np.sort([starts[:, axis], points[:, axis]], axis=0) for axis in (0, 1)]
        spans.append(self._heights_agl_m(starts, points, survey))
        nodes = []
        for axis, (least, most) in zip(self._axes, spans, strict=True):
            nodes.append(np.maximum(np.searchsorted(axis, least, side="right") - 1, 0))
            nodes.append(np.minimum(np.searchsorted(axis, most), len(axis) - 1))
        sizes = np.repeat([len(axis) for axis in self._axes], 2).tolist()
        distinct, box_of = np.unique(np.ravel_multi_index(nodes, sizes), return_inverse=True)
        return Exposure(self, np.column_stack(np.unravel_index(distinct, sizes)), box_of)

    def _heights_agl_m(self, starts: Floats, ends: Floats, survey: Survey) -> Floats:
        """The least and the greatest on each segment."""
        steps = np.ceil(np.hypot(*(ends - starts)[:, :2].T) / survey.sample_m).clip(1)
        counts = steps.astype(np.int64) + 1
        firsts = np.cumsum(counts) - counts
        taken = np.arange(counts.sum()) - np.repeat(firsts, counts)
        samples = np.repeat((ends - starts) / steps[:, None], counts, axis=0)
        samples *= taken[:, None]
        samples += np.repeat(starts, counts, axis=0)
        agl_m = samples[:, 2] - self._world.terrain.ground_m(samples[:, :2])
        least_m, most_m = np.minimum.reduceat(agl_m, firsts), np.maximum.reduceat(agl_m, firsts)
        return np.array([np.nan_to_num(least_m) - survey.doubt_m, most_m + survey.doubt_m])

    def _lattice(self, xy: Floats, time_s: float, variable: Floats) -> Singles:
        """[x, y, height, field of Extremes] at one time."""
        wind = self._world.wind
        east_ms, north_ms = np.moveaxis(wind.velocity_ms(xy, self._axes[2], time_s), -1, 0)
        gust_ms, rain_mm_h, temperature_c, pressure_hpa, _ = wind.conditions(xy, time_s)
        wind_ms = np.hypot(east_ms, north_ms)
        towards_ms = [
            (1 - variable) * part_ms + variable * wind_ms
            for part_ms in (east_ms, -east_ms, north_ms, -north_ms)
        ]
        rest = wind_ms, temperature_c, -temperature_c, -pressure_hpa, gust_ms, rain_mm_h
        nodes = np.stack(np.broadcast_arrays(*towards_ms, *rest), axis=-1).astype(np.float32)
        # A peak between two nodes stands above them by at most half the bend at each.
        bends = (correlate1d(nodes, [-0.5, 1, -0.5], axis, mode="nearest") for axis in range(3))
        return np.asarray(nodes + sum(np.maximum(bend, 0) for bend in bends))


class Exposure:
    """Some segments, as the boxes of an outlook's lattice that hold them."""

    def __init__(self, outlook: Outlook, boxes: Ints, box_of: Ints) -> None:
        self._outlook, self._boxes, self._box_of = outlook, boxes, box_of
        self._by_time: dict[int, Singles] = {}

    def during(self, from_s: float, until_s: float) -> Extremes:
        return Extremes(*self._worst(slice(None), from_s, until_s).take(self._box_of, axis=1))

    def during_each(self, from_s: Floats, until_s: Floats) -> Extremes:
        """With a window for each segment."""
        # Rows laid out as `during` gives them, or compiled code would be compiled again.
        return Extremes(*np.ascontiguousarray(self._worst(self._box_of, from_s, until_s)))

    def _worst(self, boxes: slice | Ints, from_s: ArrayLike, until_s: ArrayLike) -> Singles:
        """[field, box]. Times beyond the outlook get the weather at its ends."""
        times_s = self._outlook.times_s
        periods = len(times_s) - 1
        window = np.interp(np.array([from_s, until_s]), times_s, np.arange(periods + 1))
        first = np.minimum(np.floor(window[0]), periods - 1)
        last = np.maximum(np.ceil(window[1]) - 1, first)
        worst = np.full_like(self._at(int(first.min()))[:, boxes], np.nan)
        for period in range(int(first.min()), int(last.max()) + 1):
            before, after = self._at(period)[:, boxes], self._at(period + 1)[:, boxes]
            change = after - before
            change[_BY_PERIOD] = 0
            for share in np.clip(window - period, 0, 1).astype(np.float32):
                met = after - (1 - share) * change
                np.fmax(worst, met, out=worst, where=(first <= period) & (period <= last))
        return worst

    def _at(self, index: int) -> Singles:
        if index not in self._by_time:
            greatest = _greatest_in(self._outlook.lattices[index], self._boxes)
            self._by_time[index] = np.ascontiguousarray(greatest.T)
        return self._by_time[index]


@compiled
def _greatest_in(lattice: Singles, boxes: Ints) -> Singles:
    greatest = np.empty((len(boxes), lattice.shape[3]), np.float32)
    for i in range(len(boxes)):
        west, east, south, north, low, high = boxes[i]
        for field in range(lattice.shape[3]):
            most = lattice[west, south, low, field]
            for x in range(west, east + 1):
                for y in range(south, north + 1):
                    for z in range(low, high + 1):
                        most = max(most, lattice[x, y, z, field])
            greatest[i, field] = most
    return greatest
