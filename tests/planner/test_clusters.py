import numpy as np
import pytest

from planner.clusters import MOST_ORDERS, deal_orders, form_teams
from planner.search.kinds import rested_kinds
from planner.search.problem import CLOSED
from planner.search.starts import solo_costs
from planner.training.synthetic import Kind, made_up


def fleet_day(seed, drones, orders=30):
    problem, xy = made_up(Kind.DAY, seed, orders)
    return problem._replace(drones=problem.drones[:1].repeat(drones)), xy


@pytest.mark.parametrize("seed", range(10))
def test_each_order_in_reach_goes_to_one_drone_that_reaches_it(seed):
    problem, xy = fleet_day(seed, 3)
    solo_wh = solo_costs(problem)[rested_kinds(problem.drones)[1]]
    solo_wh[0, :, ::2] = solo_wh[:, :, -1] = CLOSED
    reaches = solo_wh.min(axis=1) < CLOSED

    clusters = deal_orders(problem, xy, solo_wh)

    assert sorted(order for own in clusters for order in own) == [*np.flatnonzero(reaches.any(0))]
    for d, orders in enumerate(clusters):
        assert reaches[d, orders].all()
        assert (np.diff(problem.nodes["not_before_s"][orders]) >= 0).all()


def test_a_rush_is_shared_evenly():
    problem, xy = fleet_day(1, 3)
    problem.nodes["ready_s"] = problem.nodes["not_before_s"] = 0
    sizes = list(map(len, deal_orders(problem, xy, solo_costs(problem))))
    assert sum(sizes) > 20
    assert max(sizes) - min(sizes) <= problem.drones["parcels"][0]


def test_neighbours_go_together():
    problem, xy = fleet_day(1, 2)
    east, west = [problem.sites, problem.sites + 2], [problem.sites + 1, problem.sites + 3]
    xy[east], xy[west] = [[2000, 0], [2100, 0]], [[-2000, 0], [-2100, 0]]
    problem.nodes["not_before_s"], problem.nodes["weight_kg"] = 0, 0.1
    solo_wh = np.full((2, problem.sites, len(xy)), CLOSED, np.float32)
    solo_wh[:, 0, east + west] = 100
    assert sorted(map(sorted, deal_orders(problem, xy, solo_wh))) == [east, west]


def test_a_drone_that_is_busy_until_late_is_passed_over():
    problem, xy = fleet_day(1, 2)
    solo_wh = solo_costs(problem)
    problem.drones["landed_s"][0] = problem.band_edges_s[-1]
    busy, free = deal_orders(problem, xy, solo_wh)
    assert free
    assert not busy


def test_like_drones_with_one_home_are_a_team_whose_day_is_sliced_by_time():
    problem, xy = fleet_day(1, 3, 2 * MOST_ORDERS + 10)
    solo_wh = np.full((3, problem.sites, len(xy)), CLOSED, np.float32)
    solo_wh[:, 0, problem.sites :] = 100
    (team,) = form_teams(problem, xy, solo_wh)
    assert (team.drones, len(team.slices)) == ([0, 1, 2], 3)
    assert (np.diff(problem.nodes["not_before_s"][np.concatenate(team.slices)]) >= 0).all()

    problem.drones["home"][1] = 1
    teams = form_teams(problem, xy, solo_wh)
    assert [team.drones for team in teams] == [[0, 2], [1]]
    orders = [order for team in teams for part in team.slices for order in part]
    assert sorted(orders) == list(range(problem.sites, len(xy)))
