import math

import numpy as np
import pytest
import shapely

from planner.model.backend import OnnxRuntime
from planner.model.scene import SYMMETRIES, Cluster, lay_out
from planner.search.anneal import total_cost
from planner.search.day import fly_day
from planner.search.problem import NOBODY
from planner.search.starts import adopt, homeward_routes
from planner.training.labels import search
from planner.training.synthetic import Kind, case_of, made_up
from planner.training.textbook import Instance
from planner.two_opt.sorties import improve
from planner.two_opt.walking import Exported, Party, annealed, random_lines

RNG = np.random.default_rng
UNSEEN = 10**9


@pytest.fixture(scope="module")
def policy():
    return Exported(OnnxRuntime())


def party_for(policy, case, restarts=2):
    lines = random_lines(len(case.xy), restarts, RNG(0))
    return Party(policy, [lay_out(Cluster.whole(*case))], [lines], SYMMETRIES[:1], 0)


def lengths(xy, lines):
    return np.linalg.norm(np.diff(xy[lines], axis=1), axis=2).sum(axis=1)


def started(case, itineraries, aboard=None):
    nothing = [[]] * len(case.problem.drones)
    return adopt(case.problem, itineraries, homeward_routes(case.problem, aboard or nothing))


def test_a_walk_keeps_whole_tours_and_the_best_that_it_has_seen(policy):
    case = made_up(Kind.TOUR, 0, 30)
    party, seen = party_for(policy, case), []
    (walks,) = party.walks
    party.walk([3.0] * 150, lambda *_: seen.append(lengths(case.xy, walks.lines)))
    for lines in (walks.lines, walks.best_lines):
        assert (np.sort(lines[:, 1:]) == np.arange(31)).all()
    assert lengths(case.xy, walks.best_lines) == pytest.approx(np.min(seen, axis=0))
    assert (np.diff(seen, axis=0) > 0).any()


def test_crossing_edges_come_first_and_every_move_joins_near_neighbours(policy):
    case = made_up(Kind.TOUR, 1, 25)
    party = party_for(policy, case, restarts=1)
    party.walk([1.0] * 12)
    party.weigh()
    (walks,), crossings = party.walks, []
    line, near = walks.lines[0], walks.neighbourhood.neighbours
    for p, q in walks.cuts[0]:
        one, other = (shapely.LineString(case.xy[line[cut : cut + 2]]) for cut in (p, q))
        crossings.append(one.crosses(other))
        joined = [line[[p, q]], line[[p + 1, q + 1]]]
        assert any(a in near[b] or b in near[a] for a, b in joined)
    assert crossings == sorted(crossings, reverse=True)
    assert len(set(crossings)) == 2
    assert len({*map(tuple, walks.cuts[0])}) == len(crossings)


@pytest.mark.parametrize("stops", [2, 3, 4])
def test_a_tour_with_few_moves_or_none(policy, stops):
    xy = np.array([[0.0, 0], [1, 1], [1, 0], [0, 1]])[:stops]
    party = party_for(policy, case_of(Instance("", xy, vehicles=1)))
    party.walk([1.0] * 5)
    shortest = {2: 2 * math.sqrt(2), 3: 2 + math.sqrt(2), 4: 4}[stops]
    assert lengths(xy, party.walks[0].best_lines) == pytest.approx(shortest)


def test_the_shipped_policy_comes_near_the_search_from_random_tours(policy):
    gaps = []
    for case in (made_up(Kind.TOUR, UNSEEN + seed, 40) for seed in range(6)):
        party = party_for(policy, case)
        party.walk(map(annealed, np.linspace(0, 1, 300)))
        best = search(case.problem, 20).days[0]["cost"]
        gaps.append(lengths(case.xy, party.walks[0].best_lines).min() / best - 1)
    assert np.mean(gaps) < 0.01


def test_orders_are_exchanged_between_two_drones_sorties_if_their_loads_allow(policy):
    xy = np.array([[0.0, 0], [9, 1], [-9, 1], [9, -1], [-9, -1]])
    for demand, expected in [(1, [{1, 3}, {2, 4}]), ([0, 1.5, 0.5, 1.5, 0.5], [{1, 2}, {3, 4}])]:
        case = case_of(Instance("", xy, demand=demand, capacity=2, vehicles=2))
        routes = improve(policy, *case, started(case, [[0, 1, 2, 0], [0, 4, 3, 0]]), 30, 0)
        sorties = sorted(({*routes.itinerary(d)} - {0} for d in range(2)), key=min)
        assert sorties == expected or (demand != 1 and sorties == [{1, 4}, {2, 3}])


def test_a_shorter_way_round_is_not_kept_if_it_misses_a_window(policy):
    xy, crossed = np.array([[0.0, 0], [1, 1], [1, 0], [0, 1]]), [0, 1, 2, 3, 0]
    for due, changes in [(99, True), (1.5, False)]:
        case = case_of(Instance("", xy, closes=[99, due, 99, 99], vehicles=1))
        routes = improve(policy, *case, started(case, [crossed]), 20, 0)
        assert (total_cost(case.problem, routes) == pytest.approx(4)) == changes
        assert changes or routes.itinerary(0)[1] == 1


def test_drone_days_stay_flyable_serve_the_same_orders_and_cost_what_is_said(policy):
    saved = []
    for problem, xy in (made_up(Kind.DAY, seed, 20) for seed in range(10)):
        first = search(problem, 0)
        routes = improve(policy, problem, xy, first, 25, 0)
        served = (each.drone_of[problem.sites :] != NOBODY for each in (first, routes))
        assert np.array_equal(*served)
        saved.append(total_cost(problem, first) - total_cost(problem, routes))
        for d, cost in enumerate(routes.days["cost"][:-1]):
            routes.write(len(problem.drones), routes.itinerary(d))
            assert fly_day(problem, routes, d, len(problem.drones)) <= cost * 1.001
    assert min(saved) >= 0 < max(saved)


def test_parcels_aboard_keep_their_drone_and_their_order(policy):
    xy = np.array([[0.0, 0], [1, 1], [1, 0], [0, 1], [-1, -1], [-1, 0], [0, -1]])
    case = case_of(Instance("", xy, vehicles=1, reloads=True))
    case.problem.nodes["prize"][1:4] = 0
    routes = improve(policy, *case, started(case, [[0, 4, 5, 6, 0]], [[1, 2, 3]]), 20, 0)
    assert routes.itinerary(0)[:5] == [0, 1, 2, 3, 0]
    assert routes.itinerary(0)[6] == 4
