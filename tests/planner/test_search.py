import math
from itertools import permutations, product

import numpy as np
import pytest

from planner.airways import Airways
from planner.formulation import formulate
from planner.network import Network
from planner.planning import morning
from planner.search.anneal import anneal
from planner.search.day import fly_day
from planner.search.recreate import solo_costs
from planner.search.routes import empty_routes, total_cost
from planner.search.solve import Budget, adopt, homeward_routes, solve
from tests.town import NOON, order, site, town


def problem_of(operation, orders):
    network = Network(Airways(operation, NOON, NOON + 86_400), orders)
    return formulate(network, morning(operation, orders, NOON), list(operation.drones.values()))


def idle(problem):
    return homeward_routes(problem, [[] for _ in problem.drones])


def scattered(seed, count):
    dice = np.random.default_rng(seed)
    return [
        order(
            f"o{n}", *dice.uniform((0, -4000), (14_000, 4000)), kg=dice.uniform(0.2, 2), due_min=400
        )
        for n in range(count)
    ]


def brute_force(problem):
    routes, best = empty_routes(problem), math.inf
    orders = range(problem.sites, len(problem.nodes))
    for sequence in permutations(orders):
        for reloads in product([[], [0]], repeat=len(orders) - 1):
            stops = [
                [node, *reload] for node, reload in zip(sequence, [*reloads, [0]], strict=True)
            ]
            routes.write(0, [0, *(node for each in stops for node in each)])
            best = min(best, fly_day(problem, routes, 0, 0))
    return best


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_what_brute_force_finds(seed):
    problem = problem_of(town(sites=[site("mast", "charger", 9000)]), scattered(seed, 5))
    routes = solve(problem, solo_costs(problem), idle(problem), Budget(0, 3000, 1), seed)
    assert total_cost(problem, routes) == pytest.approx(brute_force(problem))


def test_the_search_runs_compiled_and_improves_on_insertion():
    problem = problem_of(town(3), scattered(1, 40))
    inserted, searched = (
        solve(problem, solo_costs(problem), idle(problem), Budget(0, iterations, 2), 0)
        for iterations in (0, 3000)
    )
    assert anneal.signatures
    assert total_cost(problem, searched) < total_cost(problem, inserted)


def test_the_costs_kept_along_the_way_equal_those_flown_afresh():
    problem = problem_of(town(3), scattered(2, 30))
    routes = solve(problem, solo_costs(problem), idle(problem), Budget(0, 2000, 2), 0)
    for d in range(3):
        kept = float(routes.days[d]["cost"])
        assert fly_day(problem, routes, d, d) == pytest.approx(kept)
        assert all(routes.drone_of[node] == d for node in routes.itinerary(d) if node)


def test_a_suggestion_is_not_trusted():
    orders = [order("a", 1000), order("b", 2000), order("far", 40_000)]
    problem = problem_of(town(2), orders)
    routes = adopt(problem, [[0, 1, 1, 0, 3, 0, 2, 0], [0, 2, 0, 1, 0]], idle(problem))
    assert [routes.itinerary(0), routes.itinerary(1)] == [[0, 2, 0], [0, 1, 0]]
