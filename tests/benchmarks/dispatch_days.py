"""The cities and days on which dispatch is measured.

Each city has four hubs of six pads and eight couriers, on flat ground with no zones. An order
loads at one hub. Neither source has weights or values, so they are drawn: weights log-normal
about 0.8 kg, values log-normal with a mean of 1, and one order in thirty is urgent.
"""

import csv
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from scipy.cluster.vq import kmeans2

from maps.projection import Projection
from maps.terrain import Terrain
from maps.wind import ConstantWind
from maps.world import World
from maps.zones import Zones
from planner.dispatch.practice import Day, Ground
from planner.dispatch.resampling import addresses, resampled, usual_winds
from planner.operation import Aircraft, Drone, Operation, Pad, Site, SiteKind
from planner.order import Order

ZONE = ZoneInfo("Europe/Zurich")
MIDNIGHT_S = datetime(2027, 3, 1, tzinfo=ZONE).timestamp()
PROJECTION = Projection(47.3575, 8.534)
COURIER = Aircraft("courier", 9.5, 3.0, 700.0, 1050.0, 4, 0.56, 16.0, 3.0, 2.0, 10.0, parcels=4)
HUBS, PADS, DRONES_EACH, CHARGER_W = 4, 6, 2, 1500.0
# Matched is about the most that plain matching serves nearly in full in Zurich.
ORDERS_A_DAY = {"light": 200, "matched": 450, "overloaded": 900}
WEIGHT_SPREAD, VALUE_SPREAD, URGENT_SHARE = 0.5, 0.6, 1 / 30

# Each hub's place, and the hour of its peak on weekdays and at weekends.
ZURICH = {
    "oerlikon": (47.4110, 8.5440, 9.0, 16.0),
    "enge": (47.3575, 8.5340, 12.0, 13.5),
    "altstetten": (47.3930, 8.4800, 15.5, 11.0),
    "witikon": (47.3590, 8.5890, 18.5, 18.5),
}
OPEN_H, PEAK_SHARE, PEAK_SPREAD_H, PEAK_DRIFT_H = (7.0, 21.0), 0.65, 0.9, 0.3
CATCHMENT_M, PACKING_S, PROMISE_S = 1700.0, 300.0, 2700.0
MEAL_KEEPS_S = 1800.0  # from ready to due, which makes the median promise 45 minutes too


class City(NamedTuple):
    ground: Ground
    draw: Callable[[np.random.Generator], Day]


def zurich(load):
    """Two thirds of the orders come in a peak that moves from hub to hub through the day."""
    lat, lon, *peaks_h = np.array([*ZURICH.values()]).T
    hubs_xy = PROJECTION.to_xy(lat, lon)
    operation = _operation(dict(zip(ZURICH, hubs_xy, strict=True)))

    def draw(dice):
        count, weekday = dice.poisson(ORDERS_A_DAY[load]), int(dice.integers(7))
        hubs, peak_h = (
            dice.integers(HUBS, size=count),
            dice.normal(peaks_h[weekday > 4], PEAK_DRIFT_H),
        )
        in_peak, any_h = dice.random(count) < PEAK_SHARE, dice.uniform(*OPEN_H, count)
        hours = np.where(in_peak, dice.normal(peak_h[hubs], PEAK_SPREAD_H), any_h)
        xy, placed_s = dice.normal(hubs_xy[hubs], CATCHMENT_M), MIDNIGHT_S + 3600 * hours
        orders = _orders(operation, xy, hubs, placed_s + PACKING_S, placed_s + PROMISE_S, dice)
        return Day(orders, placed_s, weekday, _wind(operation, dice))

    dice = np.random.default_rng(0)
    return City(
        Ground(operation, addresses([draw(dice) for _ in range(9)], dice), MIDNIGHT_S), draw
    )


def grubhub(folder, load):
    """One real day's times and places, drawn again and again. Restaurants are grouped into hubs."""
    restaurants = {row["restaurant"]: row for row in _rows(folder / "restaurants.txt")}
    rows, dice = _rows(folder / "orders.txt"), np.random.default_rng(0)
    kitchens = _numbers([restaurants[row["restaurant"]] for row in rows], "x", "y")
    centre = kitchens.mean(axis=0)
    hubs_xy, hubs = kmeans2(kitchens - centre, HUBS, iter=50, minit="++", seed=dice)
    operation = _operation({f"hub{number}": xy for number, xy in enumerate(hubs_xy)})
    xy, minutes = _numbers(rows, "x", "y") - centre, _numbers(rows, "placement_time", "ready_time")
    placed_s, ready_s = (MIDNIGHT_S + 4 * 3600 + 60 * minutes).T  # the files' clocks have no zero

    def real(dice):
        orders = _orders(operation, xy, hubs, ready_s, ready_s + MEAL_KEEPS_S, dice)
        return Day(orders, placed_s, int(dice.integers(7)), ConstantWind(0, 0))

    def draw(dice):
        return resampled(real(dice), _wind(operation, dice), dice, ORDERS_A_DAY[load] / len(rows))

    return City(Ground(operation, addresses([real(dice)], dice), MIDNIGHT_S), draw)


def _operation(hubs_xy):
    sites, drones = {}, {}
    for name, (x, y) in hubs_xy.items():
        pads = tuple((float(x) + 45 * (n % 3), float(y) + 45 * (n // 3)) for n in range(PADS))
        sites[name] = Site(name, SiteKind.HUB, pads, CHARGER_W)
        for pad in range(DRONES_EACH):
            sysid = len(drones) + 1
            drones[f"d{sysid}"] = Drone(f"d{sysid}", COURIER, sysid, Pad(name, pad))
    world = World(PROJECTION, Terrain.flat(420.0), Zones([]), ConstantWind(0, 0))
    return Operation("Benchmark", ZONE, world, sites, drones)


def _orders(operation, xy, hubs, ready_s, due_s, dice):
    count, names = len(xy), list(operation.sites)
    weights_kg = (0.8 * dice.lognormal(0, WEIGHT_SPREAD, count)).clip(max=COURIER.payload_kg)
    values = dice.lognormal(-(VALUE_SPREAD**2) / 2, VALUE_SPREAD, count)
    columns = (
        *PROJECTION.to_lat_lon(xy),
        weights_kg,
        ready_s,
        due_s,
        values,
        hubs,
        dice.random(count),
    )
    return [
        Order(
            f"o{n}",
            lat,
            lon,
            kg,
            ready,
            due_s=due,
            urgent=luck < URGENT_SHARE,
            value=value,
            hub=names[hub],
        )
        for n, (lat, lon, kg, ready, due, value, hub, luck) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True)
        )
    ]


def _wind(operation, dice):
    winds = usual_winds(operation)
    return winds[dice.integers(len(winds))]


def _rows(path: Path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def _numbers(rows, *columns):
    return np.array([[float(row[column]) for column in columns] for row in rows])
