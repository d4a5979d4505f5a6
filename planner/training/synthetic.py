"""Made-up problems to learn from. A kind and a seed fix everything about one."""

import math
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from maps.arrays import Floats
from planner.search.problem import Problem
from planner.training.drone_days import drone_day
from planner.training.textbook import Instance, formulate


class Kind(str, Enum):
    DAY = "day"  # of drone deliveries
    TOUR = "tour"  # one round of every stop
    FLEET = "fleet"  # vehicles with any of capacity, windows, reloading and charging


ORDERS = {Kind.DAY: (6, 60), Kind.TOUR: (12, 100), Kind.FLEET: (10, 60)}  # least and most
TRIAL_SEED, PRACTICE_SEED = 10**8, 2 * 10**8  # labelled problems count from 0


class Case(NamedTuple):
    problem: Problem
    xy: Floats


def made_up(kind: Kind, seed: int, orders: int | None = None) -> Case:
    rng = np.random.default_rng([list(Kind).index(kind), seed])
    count = orders or int(rng.integers(*ORDERS[kind], endpoint=True))
    if kind is Kind.DAY:
        return Case(*drone_day(rng, count))
    return case_of(_tour(rng, count) if kind is Kind.TOUR else _fleet(rng, count))


def case_of(instance: Instance) -> Case:
    """Of an instance whose chargers come straight after its depot."""
    return Case(formulate(instance, np.arange(len(instance.xy))), instance.xy)


def _layout(rng: Generator, count: int, clustered: bool) -> Floats:
    xy = rng.random((count, 2))
    if clustered:
        towns = rng.integers(rng.integers(2, 9), size=count)
        near = rng.random((count, 1)) < rng.choice([0.5, 1])
        xy = np.where(near, xy[towns] + rng.normal(0, rng.uniform(0.03, 0.12), (count, 2)), xy)
    return xy


def _tour(rng: Generator, count: int) -> Instance:
    return Instance("tour", _layout(rng, count + 1, rng.random() < 0.2), vehicles=1)


def _fleet(rng: Generator, count: int) -> Instance:
    """Every customer can be served by a vehicle of its own, but for the odd one out of range."""
    reloads, timed = rng.random() < 0.45, rng.random() < 0.65
    chargers = int(rng.integers(2, 9)) * (not reloads and rng.random() < 0.6)
    xy = _layout(rng, 1 + chargers + count, rng.random() < 0.4)
    xy[1 : 1 + chargers] = rng.uniform(0.1, 0.9, (chargers, 2))
    xy[0] = rng.choice([xy[0], [0.5, 0.5], [0.0, 0.0]], p=[0.3, 0.7 - 0.2 * reloads, 0.2 * reloads])
    out = np.linalg.norm(xy - xy[0], axis=1)
    parcels = rng.uniform(1.8, 6) if reloads else rng.uniform(4, 16)
    demand = rng.uniform(0.1, 1.9, len(xy)) / max(parcels, 1.9) * (np.arange(len(xy)) > chargers)
    instance = Instance("fleet", xy, demand=demand, capacity=1.0, reloads=reloads)
    if chargers:
        instance.chargers, instance.battery = list(range(1, 1 + chargers)), rng.uniform(0.8, 1.5)
        instance.charge_time = rng.uniform(0.1, 1) * timed
    elif reloads and rng.random() < 0.7:
        instance.battery = rng.uniform(3, 4) * out.max()
        instance.drain_per_load = rng.uniform(0.4, 0.9)
    if timed or reloads:
        _add_windows(rng, instance, out, parcels)
    return instance


def _add_windows(rng: Generator, instance: Instance, out: Floats, parcels: float) -> None:
    count, customers = len(instance.customers), instance.customers
    instance.service[customers] = rng.choice([0, rng.uniform(0.02, 0.3)])
    trip = 2.6 * out.mean() + parcels * (instance.service.max() + 0.05)
    horizon = 3 * out.max() + trip * rng.uniform(0.3, 1.5)
    if instance.reloads:
        instance.vehicles = math.ceil(count / rng.uniform(4, 12))
        horizon += trip * count / parcels / instance.vehicles * rng.uniform(0.8, 1.5)
    first, last = 1.5 * out[customers], horizon - 1.5 * out[customers] - instance.service.max()
    middle = first + rng.random(count) * np.maximum(0, last - first)
    half = horizon * rng.uniform(0.03, 0.35) * rng.uniform(0.3, 1.7, count)
    instance.closes[:] = horizon
    instance.opens[customers] = np.maximum(0, middle - half)
    instance.closes[customers] = np.minimum(horizon, middle + half)
