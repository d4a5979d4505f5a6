"""What a drone is worth: the value that the fleet would lose without it, discounted by time."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from maps.arrays import Floats, Ints
from maps.errors import MapError
from planner.airways import SITE_COLUMN_M, Airways
from planner.operation import Operation
from planner.search.horizon import HORIZON_SLOT_S
from planner.search.problem import Problem, Records

DISCOUNT_S = 2 * 3600.0  # over which value falls by a factor of e
LEVELS = 5  # of charge in a horizon, from empty to full
OVERRUN_S = 3600.0  # a flight may land this long after the last take-off
MOST_WORTH_WH = 1e8  # so that no horizon outweighs an urgent order

STATE = np.dtype(
    [
        ("lat", "f8"),
        ("lon", "f8"),
        ("clock_s", "f8"),  # since local midnight
        ("charge", "f8"),  # from 0 to 1
        # Context, which only the network reads.
        ("weekday", "i8"),  # from 0, on Monday
        ("wind_ms", "f8", 2),  # east and north
    ]
)

# From one state of a drone to its next.
TRANSITION = np.dtype([("left", STATE), ("reached", STATE), ("seconds", "f8"), ("value", "f8")])


class Estimator(Protocol):
    def __call__(self, states: Records) -> Floats:
        """For a flat array of STATE, in the unit of orders' values."""


@dataclass(frozen=True)
class Values:
    estimate: Estimator
    order_value: float  # the mean of those that it learned from

    def worth(self, states: Records) -> Floats:
        return np.maximum(self.estimate(states), 0)

    def sheet(self, airways: Airways, now_s: float, weekday: int | None = None) -> Floats:
        """As [site, slot, level], for as long as the airways last. By default, on their dates."""
        operation, edges_s = airways.operation, airways.band_edges_s
        xy = np.array([site.pads[0] for site in operation.sites.values()])
        times_s = np.arange(edges_s[0], max(edges_s[0], edges_s[-1]) + OVERRUN_S, HORIZON_SLOT_S)
        asked = states(operation, xy, times_s, np.linspace(0, 1, LEVELS), now_s)
        if weekday is not None:
            asked["weekday"] = (asked["weekday"] - asked["weekday"].flat[0] + weekday) % 7
        worths = self.worth(asked.ravel()).reshape(asked.shape)
        return np.maximum.accumulate(worths, axis=2)  # charge is never a burden


def states(
    operation: Operation, xy: Floats, times_s: ArrayLike, charges: ArrayLike, now_s: float
) -> Records:
    """Every STATE, as [place, time, charge], in the wind that now blows over the first pad."""
    moments = [datetime.fromtimestamp(each, operation.timezone) for each in np.ravel(times_s)]
    grid = np.zeros((len(xy), len(moments), np.size(charges)), STATE)
    grid["lat"], grid["lon"] = operation.world.projection.to_lat_lon(xy[:, None, None])
    grid["clock_s"] = [[3600 * each.hour + 60 * each.minute + each.second] for each in moments]
    grid["weekday"], grid["charge"] = [[each.weekday()] for each in moments], charges
    first_pad = operation.pad_xy(operation.pads[0])
    with suppress(MapError):  # past the forecast nothing launches, so calm will do
        grid["wind_ms"] = operation.world.wind.velocity_ms(first_pad, SITE_COLUMN_M, now_s)
    return grid


def with_horizon(problem: Problem, sheet: Floats, wh_per_value: float) -> Problem:
    horizon = np.minimum(sheet * wh_per_value, MOST_WORTH_WH)
    return problem._replace(horizon=horizon, terms=problem.terms._replace(discount_s=DISCOUNT_S))


def places_of(states: Records) -> tuple[list[tuple[float, float]], Ints]:
    """The distinct latitudes and longitudes, and which of them each state has."""
    distinct, which = np.unique(states["lat"] + 1j * states["lon"], return_inverse=True)
    return [(each.real, each.imag) for each in distinct.tolist()], which
