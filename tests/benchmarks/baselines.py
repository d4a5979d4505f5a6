"""Two other ways to plan a drone day on the planner's own legs. Only what `adopt` flies counts."""

import math
import time
from collections import defaultdict
from itertools import pairwise

import numpy as np

from planner.search.kinds import rested_kinds
from planner.search.problem import CLOSED
from planner.search.starts import adopt, homeward_routes, solo_costs
from planner.search.step import band_at, seconds_to_charge
from tests.benchmarks.peers import pyvrp_stops, run_pyvrp

UNITS_PER_WH = 10
GRAMS = 1000  # in a kilogram, and in a parcel slot, so that PyVRP's penalties weigh both alike
TRIPS_ALLOWED_FOR = 2  # turnarounds in one shift


def nearest_free_drone(problem):
    """Each order as it is released goes alone with the nearest free drone, or else the next free.

    Nearness is the energy of the sortie, charging stops included, and a drone that would be
    late is passed over.
    """
    routes, drones = _idle(problem), problem.drones
    solo_wh = solo_costs(problem)[rested_kinds(drones)[1]]
    orders = np.arange(problem.sites, len(problem.nodes))
    for order in orders[np.argsort(problem.nodes[orders], order=["not_before_s", "due_s"])]:
        free_s = routes.days["landed_s"][:-1] + drones["turnaround_s"]
        leaves_s = np.maximum(free_s, problem.nodes[order]["not_before_s"])
        least_wh = solo_wh[:, :, order].min(axis=1)
        for d in np.lexsort([least_wh, leaves_s]):
            home, hub = drones[d]["home"], solo_wh[d, :, order].argmin()
            tour = [home, order, home] if hub == home else [home, hub, order, home]
            if least_wh[d] < CLOSED:
                adopt(problem, [[]] * d + [tour], routes)
                if routes.drone_of[order] == d:
                    break
    return routes


def range_limited_pyvrp(problem, seconds):
    """PyVRP limits the length of a vehicle's whole route, and not that of each trip.

    So a vehicle here is one shift of one drone: as many trips from its home as fit one battery
    at full payload, after which the drone has time to charge from its reserve to full.
    """
    import pyvrp

    deadline_s, zero_s = time.perf_counter() + seconds, problem.band_edges_s[0]
    crews, profiles, fleet, crew_of = defaultdict(list), {}, [], []
    for d, kind in enumerate(problem.drones[["aircraft", "home"]].tolist()):
        crews[kind].append(d)
    for (aircraft, home), crew in crews.items():
        drone = problem.drones[crew[0]]
        for start_s, end_s in _shifts(problem, drone):
            profile = aircraft, band_at(problem, start_s), drone["payload_kg"]
            shift = pyvrp.VehicleType(
                len(crew),
                capacity=[int(GRAMS * drone["payload_kg"]), GRAMS * int(drone["parcels"])],
                start_depot=home,
                end_depot=home,
                reload_depots=[home],
                tw_early=math.ceil(start_s - zero_s),
                tw_late=int(end_s - zero_s),
                max_distance=int(UNITS_PER_WH * (drone["battery_wh"] - drone["reserve_wh"])),
                profile=profiles.setdefault(profile, len(profiles)),
            )
            fleet.append(shift)
            crew_of.append(iter(crew))
    places = [pyvrp.Location(0, 0)] * len(problem.nodes)  # only the matrices matter
    depots = [pyvrp.Depot(site) for site in range(problem.sites)]
    matrices = zip(*(_matrices(problem, *profile) for profile in profiles), strict=True)
    data = pyvrp.ProblemData(places, _clients(problem), depots, fleet, *map(list, matrices))

    days = [[home] for home in problem.drones["home"].tolist()]
    for route in sorted(run_pyvrp(data, deadline_s), key=lambda route: route.vehicle_type()):
        stops = pyvrp_stops(route, problem.sites)
        days[next(crew_of[route.vehicle_type()])] += [b for a, b in pairwise(stops) if a != b]
    return adopt(problem, days, _idle(problem))


def _idle(problem):
    return homeward_routes(problem, [[]] * len(problem.drones))


def _shifts(problem, drone):
    """When each begins and ends, with a full charge between one and the next."""
    legs = problem.legs[drone["aircraft"]]
    legs = legs[legs["wh"] < CLOSED]
    if not len(legs):
        return []
    wh_per_s = (legs["wh"] + legs["wh_per_kg"] * drone["payload_kg"]).sum() / legs["seconds"].sum()
    shift_s = (drone["battery_wh"] - drone["reserve_wh"]) / float(wh_per_s)
    shift_s += TRIPS_ALLOWED_FOR * drone["turnaround_s"]
    home = problem.nodes[drone["home"]]
    charge_s = seconds_to_charge(home, drone, drone["reserve_wh"], drone["battery_wh"])
    last_s = min(problem.nodes["due_s"].max(), problem.band_edges_s[-1])
    starts_s = np.arange(drone["earliest_s"], last_s, shift_s + min(charge_s, CLOSED))
    return [(start_s, start_s + shift_s) for start_s in starts_s]


def _clients(problem):
    """All optional, and each worth more than any sortie, so that it serves as many as it can."""
    import pyvrp

    zero_s, clients = problem.band_edges_s[0], []
    for node, order in enumerate(problem.nodes[problem.sites :], problem.sites):
        opens_s = math.ceil(order["not_before_s"] - zero_s)
        client = pyvrp.Client(
            node,
            delivery=[round(GRAMS * order["weight_kg"]), GRAMS],
            release_time=math.ceil(max(0, order["ready_s"] - zero_s)),
            tw_early=opens_s,
            tw_late=max(opens_s, int(min(order["due_s"] - zero_s, CLOSED))),
            prize=int(2 * UNITS_PER_WH * problem.drones["battery_wh"].max()),
            required=False,
        )
        clients.append(client)
    return clients


def _matrices(problem, aircraft, band, payload_kg):
    """Energy at full payload as the distance, and time with the turnaround after a landing."""
    legs = problem.legs[aircraft, band]
    laden_wh = legs["wh"] + legs["wh_per_kg"] * payload_kg
    closed_wh, closed_s = 10 * problem.drones["battery_wh"].max(), 24 * 3600
    energy, seconds = (
        np.ceil(values).astype(np.int64)[problem.leg_index.table(range(len(problem.nodes)))]
        for values in (
            UNITS_PER_WH * np.minimum(laden_wh, closed_wh),
            np.minimum(legs["seconds"], closed_s),
        )
    )
    seconds[:, : problem.sites] += math.ceil(problem.drones["turnaround_s"].max())
    np.fill_diagonal(energy, 0)
    np.fill_diagonal(seconds, 0)
    return energy, seconds
