"""The routing problems of the literature, stated as the search's problem.

Distance stands for energy. The models learn from made-up problems of these kinds as well as
from drone days, and the benchmarks read the published ones into the same form.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from maps.arrays import Floats, Ints
from planner.search.leg_index import LegIndex
from planner.search.problem import DRONE, LEG, NOBODY, NODE, PLENTY, Problem, Records, Terms

NEIGHBOURS = 64
BOUNDLESS = 1e8  # a battery or a day that is no limit, yet less than a closed leg


@dataclass
class Instance:
    """Node 0 is the depot. A number given for a column holds for every node."""

    name: str
    xy: Floats
    rounding: str = "none"  # "nearest" integer, or "tenths" rounded down
    demand: Any = 0.0
    capacity: float = math.inf
    vehicles: int | None = None  # None for as many as it takes
    reloads: bool = False
    opens: Any = 0.0
    closes: Any = math.inf  # the depot's is the horizon
    service: Any = 0.0
    release: Any = 0.0
    speed: float = 1.0
    chargers: list[int] = field(default_factory=list)
    battery: float = math.inf  # as a distance
    charge_time: float = 0.0  # for each unit of that distance
    full_recharge: bool = False
    drain_per_load: float = 0.0  # extra battery used per unit of load, as a share of the distance

    def __post_init__(self) -> None:
        for name in ("demand", "opens", "closes", "service", "release"):
            setattr(self, name, np.broadcast_to(getattr(self, name), len(self.xy)).astype(float))
        self.service[[0, *self.chargers]] = 0

    @cached_property
    def customers(self) -> Ints:
        return np.setdiff1d(np.arange(1, len(self.xy)), self.chargers)

    @property
    def timed(self) -> bool:
        return bool(np.isfinite(self.closes).any())

    def rounded(self, distance: Floats) -> Floats:
        if self.rounding == "nearest":
            return np.floor(distance + 0.5)
        return np.floor(10 * distance + 1e-9) / 10 if self.rounding == "tenths" else distance

    def distances(self, nodes: Ints | slice = slice(None)) -> Floats:
        distances = cdist(self.xy[nodes], self.xy[nodes])
        if self.rounding == "nearest":  # in place, as fresh megabytes take milliseconds to map
            return np.floor(np.add(distances, 0.5, out=distances), out=distances)
        return self.rounded(distances)


def formulate(instance: Instance, nodes: Ints) -> Problem:
    """`nodes` lists the instance's in the problem's order: depot, chargers, customers."""
    sites, count = 1 + len(instance.chargers), len(nodes)
    unit = 10 if instance.rounding == "tenths" else 1  # so that times add up exactly
    distances = instance.distances(nodes)
    distances = np.round(distances * unit) if unit > 1 else distances

    records = np.zeros(count, NODE)
    records["weight_kg"], records["hub"] = instance.demand[nodes], NOBODY
    records["ready_s"] = unit * instance.release[nodes]
    records["due_s"] = unit * instance.closes[nodes]
    records["not_before_s"] = np.maximum(unit * instance.opens[nodes], records["ready_s"])
    records["prize"][sites:] = 1000 * (distances.max() + 1)
    records["spare_pads"], records["loads"][0] = PLENTY, True
    records["swaps"][: 1 if instance.charge_time else sites] = True
    records["charge_wh_per_s"][1:sites] = 1 / instance.charge_time if instance.charge_time else 0

    terms = Terms(
        most_sorties=PLENTY if instance.reloads else 1,
        home_by_s=float(unit * instance.closes[0]),
        comfortable_slack_s=0.0,
        waits_at_stops=True,
        always_fills=instance.full_recharge,
        timed=instance.timed,
        reversible=not instance.timed,
        coupled=instance.timed and instance.battery < math.inf,
        plain=not instance.drain_per_load,
    )
    return Problem(
        sites,
        records,
        _fleet(instance),
        LegIndex.complete(count),
        _legs(instance, distances, unit * instance.service[nodes]),
        np.array([0.0, BOUNDLESS]),
        _neighbours(instance.xy[nodes], sites),
        terms,
    )


def _legs(instance: Instance, distances: Floats, service: Floats) -> Records:
    """Service at a node counts as part of the leg that leaves it."""
    legs = np.zeros((1, 1, distances.size), LEG)
    legs["wh"] = (_at_least(distances) if instance.rounding == "none" else distances).ravel()
    if instance.drain_per_load:
        legs["wh_per_kg"] = _at_least(distances * instance.drain_per_load).ravel()
    if instance.timed:
        legs["seconds"] = _at_least(distances / instance.speed + service[:, None]).ravel()
    return legs


def _neighbours(xy: Floats, sites: int) -> NDArray[np.int32]:
    ranks = range(1, min(NEIGHBOURS, len(xy) - sites) + 1)
    nearest = KDTree(xy[sites:]).query(xy, ranks)[1] if ranks else np.zeros(0, int)
    return (sites + np.reshape(nearest, (len(xy), len(ranks)))).astype(np.int32)


def _fleet(instance: Instance) -> Records:
    demand = np.sort(instance.demand[instance.customers])
    # Two routes that are under half full could be one, unless time or charge keeps them apart.
    enough = len(demand) if instance.timed else 2 * math.ceil(demand.sum() / instance.capacity) + 5
    drones = np.zeros(max(1, min(instance.vehicles or enough, len(demand))), DRONE)
    drones["payload_kg"] = instance.capacity + 1e-9
    drones["parcels"] = np.searchsorted(demand.cumsum(), instance.capacity + 1e-9, side="right")
    drones["battery_wh"] = drones["landed_wh"] = min(instance.battery, BOUNDLESS)
    return drones


def _at_least(values: Floats) -> NDArray[np.float32]:
    """In single precision, rounded up, so that what the search finds feasible is."""
    single = values.astype(np.float32)
    np.nextafter(single, np.float32(np.inf), out=single, where=single < values)
    return single
