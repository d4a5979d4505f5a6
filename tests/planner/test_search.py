import math
from dataclasses import replace
from itertools import permutations, product
from threading import Event

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planner.airways import Airways
from planner.formulation import formulate
from planner.network import Network
from planner.operation import Drone, Pad
from planner.planning import morning
from planner.search.anneal import anneal, total_cost
from planner.search.battery import charged_wh, charging_s
from planner.search.budget import Budget
from planner.search.changes import keep_scratch
from planner.search.day import fly_day
from planner.search.routes import empty_routes
from planner.search.solve import solve
from planner.search.starts import adopt, homeward_routes, solo_costs
from tests.town import COURIER, NOON, order, site, town


def problem_of(operation, orders):
    network = Network(Airways(operation, NOON, NOON + 86_400), orders)
    return formulate(network, morning(operation, orders, NOON), list(operation.drones.values()))


def idle(problem):
    return homeward_routes(problem, [[] for _ in problem.drones])


def searched(problem, iterations, seed=0, chains=2, **budget):
    budget = Budget(iterations=iterations, chains=chains, **budget)
    return solve(problem, solo_costs(problem), idle(problem), budget, seed)


def scattered(seed, count, reach_m=14_000):
    dice = np.random.default_rng(seed)
    return [
        order(f"o{n}", *dice.uniform((0, -4000), (reach_m, 4000)), kg=dice.uniform(0.2, 2))
        for n in range(count)
    ]


def crowded_day(seed, count):
    """Every constraint at once, on two hubs with a drone each, of different types."""
    dice = np.random.default_rng(seed)
    sites = [
        replace(site("annex", "hub", 4000, 3000, pads=1), loading_s=45.0),
        site("mast", "charger", 11_000, pads=1),
        replace(site("kiosk", "charger", 12_000, 5000, pads=1), charger_w=0.0, swap_s=240.0),
    ]
    operation = town(1, sites, most_airborne=int(dice.integers(1, 3)))
    lifter = replace(COURIER, name="lifter", payload_kg=5.0, parcels=2, airspeed_ms=13.0)
    drones = {**operation.drones, "d2": Drone("d2", lifter, 2, Pad("annex", 0))}
    orders = [
        replace(
            each,
            ready_s=(ready_s := NOON + dice.uniform(0, 1800)),
            not_before_s=ready_s + dice.choice([0, 1500]),
            due_s=ready_s + dice.choice([2400, 5400, 10_000]),
            most_aboard_s=dice.choice([900, math.inf, math.inf]),
            urgent=dice.random() < 0.2,
            value=dice.uniform(1, 5),
            hub=dice.choice([None, None, "depot", "annex"]),
        )
        for each in scattered(seed, count, 17_000)
    ]
    return replace(operation, drones=drones), orders


def itineraries(home, orders):
    for sequence in permutations(orders):
        for reloads in product([[], [home]], repeat=max(0, len(orders) - 1)):
            after = [*reloads, [home]]
            yield [home, *(n for i, node in enumerate(sequence) for n in (node, *after[i]))]


def brute_force(problem):
    """Every share of the orders, every day for each drone, and either drone booking first."""
    orders, routes, best = range(problem.sites, len(problem.nodes)), idle(problem), math.inf

    def flown(d, itinerary):
        routes.write(2, itinerary)
        if flyable := fly_day(problem, routes, d, 2) < math.inf:
            keep_scratch(problem, routes, d)
        return flyable

    homes = problem.drones["home"]
    for owners, (first, second) in product(product(range(3), repeat=len(orders)), [(0, 1), (1, 0)]):
        own = [[o for o, owner in zip(orders, owners, strict=True) if owner == d] for d in (0, 1)]
        for days in product(*(itineraries(homes[d], own[d]) for d in (first, second))):
            flown(second, [homes[second]])
            if flown(first, days[0]) and flown(second, days[1]):
                best = min(best, total_cost(problem, routes))
    return best


@pytest.mark.parametrize("seed", range(8))
def test_the_search_finds_what_brute_force_finds_with_every_constraint_on(seed):
    problem = problem_of(*crowded_day(seed, 4))
    found, enumerated = total_cost(problem, searched(problem, 2000)), brute_force(problem)
    if problem.terms.most_airborne == 1:  # the search can also have each wait for the other
        assert enumerated - 60 < found < enumerated + 0.01
    else:
        assert found == pytest.approx(enumerated, abs=0.01)


@given(st.integers(0, 10_000))
@settings(max_examples=15)
def test_bookings_never_exceed_what_there_is_and_go_with_their_flights(seed):
    problem = problem_of(*crowded_day(seed, 12))
    routes, afresh = searched(problem, 300, seed), empty_routes(problem)
    assert routes.busy[-1].max() <= problem.terms.most_airborne
    assert (routes.busy[:-1].max(axis=1) <= problem.nodes["spare_pads"][: problem.sites]).all()
    for d in range(2):
        afresh.write(d, routes.itinerary(d))
        assert fly_day(problem, afresh, d, d) < math.inf
        orders = [node for node in routes.itinerary(d) if node >= problem.sites]
        assert orders == [] or set(routes.drone_of[orders]) == {d}
    for d in range(2):
        routes.write(2, [problem.drones[d]["home"]])
        fly_day(problem, routes, d, 2)
        keep_scratch(problem, routes, d)
    assert not routes.busy.any()


@given(st.integers(0, 10_000), st.sampled_from([1, 2]))
@settings(max_examples=10)
def test_the_costs_reported_along_the_way_equal_those_flown_afresh(seed, chains):
    problem, reports = problem_of(town(3), scattered(seed, 25, 9000)), []
    routes = searched(problem, 300, seed, chains, report=reports.append)
    costs = [fly_day(problem, routes, d, d) for d in range(3)]
    assert sum(costs) == pytest.approx(reports[-1].cost_wh)
    assert [each.cost_wh for each in reports] == sorted((r.cost_wh for r in reports), reverse=True)


def test_the_search_runs_compiled_and_improves_on_insertion():
    problem = problem_of(town(3), scattered(1, 40, 9000))
    assert total_cost(problem, searched(problem, 3000)) < total_cost(problem, searched(problem, 0))
    assert anneal.signatures


def test_a_large_day_is_shared_between_cores_and_still_replays():
    problem = problem_of(town(16, [site("mast", "charger", 9000)]), scattered(4, 320, 11_000))
    first, second, inserted = (searched(problem, count) for count in (800, 800, 0))
    assert (first.drone_of[problem.sites :] >= 0).all()
    assert total_cost(problem, first) == total_cost(problem, second) < total_cost(problem, inserted)


def test_a_cancelled_search_gives_the_best_so_far():
    problem, stop, reports = problem_of(town(3), scattered(1, 20, 9000)), Event(), []

    def report(progress):
        reports.append(progress)
        stop.set()

    budget = Budget(seconds=3600, report=report, stop=stop)
    routes = solve(problem, solo_costs(problem), idle(problem), budget, 0)
    assert (routes.drone_of[problem.sites :] >= 0).all()
    assert reports[-1].iterations == 0


def test_a_suggestion_is_not_trusted():
    orders = [order("a", 1000), order("b", 2000), order("far", 40_000)]
    problem = problem_of(town(2), orders)
    routes = adopt(problem, [[0, 1, 1, 0, 3, 0, 2, 0], [0, 2, 0, 1, 0]], idle(problem))
    assert [routes.itinerary(0), routes.itinerary(1)] == [[0, 2, 0], [0, 1, 0]]


@pytest.mark.parametrize(("have", "need", "seconds"), [(20, 80, 60), (80, 100, 40), (70, 90, 30)])
def test_charging_slows_to_half_above_the_knee(have, need, seconds):
    assert charging_s(1.0, math.inf, 80.0, have, need) == seconds
    assert charged_wh(1.0, math.inf, 80.0, have, seconds, 100.0) == need


def test_a_swap_is_taken_when_it_is_quicker_and_fills_the_battery():
    assert [charging_s(1.0, 30.0, 80.0, 20.0, need) for need in (40.0, 60.0)] == [20, 30]
    assert [charged_wh(1.0, 30.0, 80.0, 20.0, s, 100.0) for s in (20.0, 30.0)] == [40, 100]
