"""Made-up days for a few drones of one type that share a home."""

import numpy as np
from numpy.random import Generator

from maps.arrays import Floats
from planner.energy import Segments, energy_wh
from planner.formulation import LEAST_PRIZE_WH, URGENT_WAIT_FACTOR
from planner.operation import Aircraft, Rules
from planner.search.leg_index import LegIndex
from planner.search.problem import CLOSED, DRONE, LEG, NOBODY, NODE, Problem, Records

HOUR_S = 3600.0
RULES = Rules()


def drone_day(rng: Generator, count: int) -> tuple[Problem, Floats]:
    """A day of `count` orders, and where its nodes are."""
    aircraft, team = _aircraft(rng), min(rng.choice([1, 1, 2, 2, 3, 4, 6]), 1 + count // 6)
    range_m = aircraft.battery_wh / aircraft.hover_w * HOUR_S * aircraft.airspeed_ms
    sites, site_xy = _sites(rng, range_m)
    nodes = np.concatenate([sites, _orders(rng, count, team, aircraft)])
    xy = np.concatenate([site_xy, _addresses(rng, count, site_xy, range_m)])
    apart_m = np.linalg.norm(xy[:, None] - xy[len(sites) :], axis=2)
    if rng.random() < 0.15:  # each parcel waits at the hub nearest to its address
        nodes["hub"][len(sites) :] = (
            apart_m[: len(sites)] + CLOSED * ~sites["loads"][:, None]
        ).argmin(0)
    problem = Problem(
        sites=len(sites),
        nodes=nodes,
        drones=_drones(rng, team, aircraft),
        leg_index=_leg_index(rng, xy, len(sites)),
        legs=_legs(rng, aircraft, xy),
        band_edges_s=np.array([0.0, nodes["due_s"].max() + 4 * HOUR_S]),
        neighbours=(len(sites) + apart_m.argsort(axis=1)).astype(np.int32),
    )
    return problem, xy


def _aircraft(rng: Generator) -> Aircraft:
    mass_kg = rng.uniform(4, 22)
    hover_w = mass_kg * rng.uniform(90, 130)
    return Aircraft(
        name="made up",
        mass_kg=mass_kg,
        payload_kg=mass_kg * rng.uniform(0.25, 0.45),
        battery_wh=hover_w * rng.uniform(0.5, 0.95),
        hover_w=hover_w,
        rotors=4,
        rotor_diameter_m=0.5,
        airspeed_ms=rng.uniform(12, 20),
        climb_ms=3.0,
        descent_ms=2.0,
        wind_limit_ms=10.0,
        parcels=int(rng.integers(2, 9)),
    )


def _drones(rng: Generator, team: int, aircraft: Aircraft) -> Records:
    drones = np.zeros(team, DRONE)
    drones["parcels"], drones["payload_kg"] = aircraft.parcels, aircraft.payload_kg
    drones["battery_wh"] = drones["landed_wh"] = aircraft.battery_wh
    drones["reserve_wh"] = RULES.reserve * aircraft.battery_wh
    drones["taper_wh"] = (1 - aircraft.taper_from) * aircraft.battery_wh
    drones["turnaround_s"] = rng.uniform(30, 180)
    if rng.random() < 0.25:  # back from earlier work
        drones["landed_s"] = rng.uniform(0, HOUR_S / 2, team)
        drones["landed_wh"] *= rng.uniform(RULES.reserve, 1, team)
    return drones


def _sites(rng: Generator, range_m: float) -> tuple[Records, Floats]:
    """Home, then any other hubs, then chargers. Now and then home only charges."""
    hubs, chargers = rng.choice([1, 1, 2, 2, 3]), rng.choice([0, 1, 2, 2, 3, 3, 4])
    sites = np.zeros(hubs + chargers, NODE)
    sites["loads"][:hubs] = True
    sites["loads"][0] = hubs == 1 or rng.random() > 0.08
    sites["spare_pads"] = rng.choice(3, len(sites), p=[0.1, 0.4, 0.5])
    sites["swaps"], sites["swap_s"] = sites["loads"] & (rng.random() < 0.15), rng.uniform(60, 300)
    sites["charge_wh_per_s"] = rng.uniform(800, 3000) / HOUR_S
    away_m = range_m * rng.uniform(0.08, 0.2, len(sites)) * np.where(sites["loads"], 1, 2)
    away_m[0] = 0
    return sites, away_m[:, None] * _directions(rng, len(sites))


def _orders(rng: Generator, count: int, team: int, aircraft: Aircraft) -> Records:
    orders = np.zeros(count, NODE)
    heaviest_kg = aircraft.payload_kg * rng.uniform(0.2, 0.8)
    orders["weight_kg"] = heaviest_kg * rng.uniform(0.05, 1, count)
    day_s = count / team * rng.uniform(500, 2400)
    known_at_dawn = rng.random(count) < rng.choice([0.1, 0.2, 0.4, 1.0], p=[0.4, 0.3, 0.2, 0.1])
    orders["ready_s"] = np.where(known_at_dawn, 0, rng.uniform(0, day_s, count))
    booked = rng.random(count) < rng.choice([0, 0, 0.3])
    orders["not_before_s"] = orders["ready_s"] + booked * rng.uniform(0, HOUR_S, count)
    window_s = rng.uniform(1, 3) * HOUR_S + known_at_dawn.mean() * day_s / 2
    orders["due_s"] = orders["not_before_s"] + window_s * rng.uniform(0.8, 2, count)
    urgent = rng.random(count) < rng.uniform(0, 0.25)
    orders["prize"] = LEAST_PRIZE_WH * np.where(urgent, 10, 1)
    wait_wh_per_s = RULES.wait_wh_per_min / 60 * rng.lognormal(0, 0.6)
    orders["wait_wh_per_s"] = wait_wh_per_s * np.where(urgent, URGENT_WAIT_FACTOR, 1)
    orders["hub"] = NOBODY
    return orders


def _addresses(rng: Generator, count: int, site_xy: Floats, range_m: float) -> Floats:
    """Spread evenly round home or gathered in villages, with a few out by the other sites."""
    radius_m = range_m * rng.uniform(0.04, 0.2)
    xy = radius_m * np.sqrt(rng.random((count, 1))) * _directions(rng, count)
    if rng.random() < 0.5:
        villages = rng.integers(rng.integers(1, 5), size=count)
        xy = xy[villages] + rng.normal(0, radius_m * rng.uniform(0.1, 0.4), (count, 2))
    outlying = rng.random((count, 1)) < rng.choice([0, 0.15, 0.3, 0.5])
    return np.asarray(xy + outlying * rng.choice(site_xy, count))


def _directions(rng: Generator, count: int) -> Floats:
    angles = rng.uniform(0, 2 * np.pi, count)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _leg_index(rng: Generator, xy: Floats, sites: int) -> LegIndex:
    """As on a large day, orders far from each other may have no leg between them."""
    legs = 1 + np.arange(len(xy) ** 2, dtype=np.int32).reshape(len(xy), len(xy))
    apart_m = np.linalg.norm(xy[sites:, None] - xy[sites:], axis=2)
    legs[sites:, sites:] *= apart_m <= np.quantile(apart_m, rng.choice([0.3, 0.6, 1, 1]))
    np.fill_diagonal(legs, 0)
    return LegIndex.of_table(legs)


def _legs(rng: Generator, aircraft: Aircraft, xy: Floats) -> Records:
    """Legs in a steady wind, over a slope, some with a detour as if round a zone."""
    offset_m = xy - xy[:, None]
    straight_m = np.linalg.norm(offset_m, axis=2)
    wind_ms = rng.uniform(0, 0.45) * aircraft.airspeed_ms * _directions(rng, 1)[0]
    tail_ms = offset_m @ wind_ms / np.maximum(straight_m, 1)
    ground_ms = tail_ms + np.sqrt(aircraft.airspeed_ms**2 - wind_ms @ wind_ms + tail_ms**2)
    detour = np.triu(rng.exponential(0.2, straight_m.shape) * (rng.random(straight_m.shape) < 0.2))
    climb_m = rng.uniform(40, 90) + np.maximum(0, offset_m @ rng.normal(0, 0.015, 2))
    seconds = straight_m * (1 + detour + detour.T) / ground_ms + rng.uniform(60, 110)

    legs = np.zeros(1 + seconds.size, LEG)
    legs[0] = CLOSED, CLOSED, 0
    segments = Segments(seconds.ravel(), climb_m.ravel(), aircraft.airspeed_ms)
    empty_wh, laden_wh = (
        energy_wh(aircraft, RULES, segments, payload_kg)
        for payload_kg in (0.0, aircraft.payload_kg)
    )
    legs["seconds"][1:], legs["wh"][1:] = seconds.ravel(), empty_wh
    legs["wh_per_kg"][1:] = (laden_wh - empty_wh) / aircraft.payload_kg
    return legs[None, None]
