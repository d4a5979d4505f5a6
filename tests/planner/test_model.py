import math
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from planner.errors import PlannerError
from planner.model import proposal
from planner.model.backend import OnnxRuntime
from planner.model.decoding import Exported, decode
from planner.model.proposal import propose
from planner.model.rollouts import Rollouts
from planner.model.scene import LARGEST, Cluster, describe, seat
from planner.search.day import fly_day
from planner.search.problem import CLOSED
from planner.search.routes import empty_routes
from planner.search.starts import adopt, homeward_routes, solo_costs
from planner.training.synthetic import instance

FIRST_DRONE = np.zeros(1, np.int32)
TWO_HUBS = 2  # the seed of a day on which site 1 is a hub too


def flown(problem, itinerary):
    routes = empty_routes(problem)
    routes.write(0, itinerary)
    fly_day(problem, routes, 0, 0)
    return routes.days[0]


def orders_in(problem, itinerary):
    return [node for node in itinerary if node >= problem.sites]


def adopted(problem, xy, seed=0):
    """Propose, and check that the search takes every tour as it is."""
    itineraries, backend, _ = propose(problem, xy, solo_costs(problem), seed)
    assert backend == "onnxruntime"
    routes = adopt(problem, itineraries, homeward_routes(problem, [[]] * len(itineraries)))
    for d, itinerary in enumerate(itineraries):
        if itinerary:
            assert itinerary[0] == itinerary[-1] == problem.drones["home"][d]
            assert routes.itinerary(d)[-len(itinerary) :] == itinerary
    return itineraries


def test_any_legal_actions_give_a_flyable_day_at_the_cost_reported():
    rng, attempts, charged, reloaded_away = np.random.default_rng(0), 6, 0, 0
    for day in map(instance, range(60)):
        problem = day.problem
        rollouts = Rollouts(problem, FIRST_DRONE, seat(problem, [day.cluster]), attempts)
        while (legal := rollouts.view.legal).any():
            assert np.abs(rollouts.view.choices).max() <= LARGEST
            rollouts.take((legal * rng.uniform(1, 2, legal.shape)).argmax(axis=2))
        for attempt in range(attempts):
            itinerary, _ = rollouts.result(0, attempt)
            orders, log = orders_in(problem, itinerary), flown(problem, itinerary)
            missed = problem.nodes["prize"].sum() - problem.nodes["prize"][orders].sum()
            assert itinerary[0] == itinerary[-1] == 0
            assert len(set(orders)) == len(orders)
            assert log["cost"] < math.inf
            assert rollouts.costs()[0, attempt] == pytest.approx(log["cost"] + missed)
            charged += log["flights"] > log["sorties"]
            reloaded_away += any(0 < node < problem.sites for node in itinerary)
    assert charged
    assert reloaded_away


def test_padding_does_not_change_a_greedy_day():
    day, backend, rng = instance(1), Exported(OnnxRuntime()), np.random.default_rng(0)
    few = Cluster(0, day.cluster.orders[:9])
    (alone,) = decode(backend, day.problem, day.xy, [few], 1, rng)
    padded, _ = decode(backend, day.problem, day.xy, [few, day.cluster], 1, rng)
    assert padded.itinerary == alone.itinerary


def test_inputs_are_small_even_for_closed_legs():
    problem, xy = day = instance(1)
    problem.leg_between[0, -1] = 0
    scene = describe(problem, xy, FIRST_DRONE, seat(problem, [day.cluster]))
    assert scene.legs[0, 0, -1, 0] == LARGEST > scene.legs[0, -1, 0, 0]
    assert max(np.abs(scene.nodes).max(), np.abs(scene.legs).max()) <= LARGEST


@pytest.mark.parametrize("logit", [np.nan, -np.inf, np.inf])
def test_a_broken_model_still_gives_a_flyable_day(logit):
    class Broken:
        def encode(self, scene):
            return None

        def step(self, memory, view):
            return np.full(view.legal.shape, logit, np.float32)

    problem, xy = day = instance(0)
    (built,) = decode(Broken(), problem, xy, [day.cluster], 2, np.random.default_rng(0))
    assert orders_in(problem, built.itinerary)
    assert flown(problem, built.itinerary)["cost"] < math.inf


def test_a_fleet_serves_each_order_once_and_a_seed_replays():
    problem, xy = instance(1)
    problem = problem._replace(drones=problem.drones.repeat(3))
    problem.nodes["spare_pads"] = 3
    itineraries = adopted(problem, xy, seed=7)
    served = [order for each in itineraries for order in orders_in(problem, each)]
    assert sorted(served) == list(range(problem.sites, len(xy)))
    assert adopted(problem, xy, seed=7) == itineraries


def test_a_cluster_too_large_for_the_model_is_routed_in_time_slices(monkeypatch):
    monkeypatch.setattr(proposal, "MOST_ORDERS", 10)
    problem, xy = instance(1)
    (itinerary,) = adopted(problem, xy)
    assert len(orders_in(problem, itinerary)) > 2 * 10


def test_one_order_and_then_none():
    problem, xy = instance(1)
    problem.nodes["prize"][:-1] = 0
    assert adopted(problem, xy) == [[0, len(xy) - 1, 0]]
    problem.nodes["prize"] = 0
    assert adopted(problem, xy) == [[]]


def test_no_drones():
    problem, xy = instance(1)
    assert adopted(problem._replace(drones=problem.drones[:0]), xy) == []


def test_a_drone_whose_home_is_no_hub_loads_elsewhere():
    problem, xy = instance(TWO_HUBS)
    problem.nodes["loads"][0] = False
    (itinerary,) = adopted(problem, xy)
    assert orders_in(problem, itinerary)
    assert all(there < problem.sites for here, there in pairwise(itinerary) if here == 0)


def test_a_drone_that_starts_away_and_late_plans_from_its_homecoming():
    problem, xy = instance(TWO_HUBS)
    problem.drones["origin"], problem.drones["landed_s"] = 1, 3600
    problem.drones["landed_wh"] = problem.drones["reserve_wh"]
    assert orders_in(problem, adopted(problem, xy)[0])


def test_a_drone_that_cannot_get_home_is_given_nothing():
    problem, xy = instance(1)
    problem.drones["origin"], problem.leg_between[1] = 1, 0
    assert solo_costs(problem).min() < CLOSED
    assert adopted(problem, xy) == [[]]


def test_missing_weights_are_named(tmp_path):
    with pytest.raises(PlannerError, match=r"encoder\.onnx"):
        Exported(OnnxRuntime(), tmp_path)


def test_planning_does_not_import_torch():
    check = "import sys, planner.planning; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
