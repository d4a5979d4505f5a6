"""Drones that are alike, and can share work done for one of them."""

import math

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Ints
from planner.search.problem import CLOSED, Records


def twins(drones: Records) -> Ints:
    """For each, the first drone that is just like it."""
    first: dict[object, int] = {}
    return np.array([first.setdefault(each, d) for d, each in enumerate(drones.tolist())], np.int64)


def rested_kinds(drones: Records) -> tuple[Records, Ints]:
    """The drones that would still differ once at home, full and empty, and which each is like."""
    rested = drones.copy()
    rested["origin"], rested["landed_wh"] = rested["home"], rested["battery_wh"]
    rested["returned_kg"] = 0
    rested["earliest_s"] = rested["earliest_s"].min(initial=math.inf)
    rested["landed_s"] = rested["earliest_s"] - rested["turnaround_s"]
    distinct, kinds = np.unique(twins(rested), return_inverse=True)
    return rested[distinct], kinds


def solo_rows(drones: Records, solo_wh: NDArray[np.float32]) -> Ints:
    """Each drone's row of `solo_wh`, which has one for each kind or else one for each drone."""
    if len(solo_wh) == len(drones):
        return np.arange(len(drones))
    distinct, kinds = rested_kinds(drones)
    if len(distinct) != len(solo_wh):  # compiled code would read past its end
        raise ValueError("the solo costs are those of other drones")
    return kinds


def trips_wh(drones: Records, solo_wh: NDArray[np.float32]) -> NDArray[np.float32]:
    """The cheapest sortie for one order alone, as [drone, order]."""
    return np.asarray(solo_wh.min(axis=1, initial=CLOSED)[solo_rows(drones, solo_wh)])
