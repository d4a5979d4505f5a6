import math
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from planner import clusters
from planner.errors import PlannerError
from planner.model.backend import OnnxRuntime
from planner.model.decoding import Batch, Exported, decode
from planner.model.proposal import GREEDY, PLANNING, propose
from planner.model.rollouts import costs, tours
from planner.model.scene import SYMMETRIES, Cluster
from planner.model.view import HOPS, WAIT
from planner.search.anneal import total_cost
from planner.search.leg_index import LegIndex
from planner.search.problem import CLOSED, NOBODY, PLENTY
from planner.search.starts import adopt, homeward_routes, solo_costs
from planner.training.labels import search
from planner.training.synthetic import Case, Kind, case_of, made_up
from planner.training.textbook import Instance

UNSEEN = 10**9
RNG = np.random.default_rng


class Fixed:
    """A policy with one logit for everything."""

    def __init__(self, logit=0.0):
        self.logit = logit

    def encode(self, scene):
        return None

    def step(self, memory, view):
        return np.full(view.legal.shape, self.logit, np.float32)


class Nearest(Fixed):
    def step(self, memory, view):
        is_order = view.features[..., 3]
        return 2 * is_order - view.features[..., HOPS] - view.features[..., WAIT]


@pytest.fixture(scope="module")
def shipped():
    return Exported(OnnxRuntime())


def day_where(wanted, orders=20):
    """The first made-up day whose problem is as wanted."""
    cases = (made_up(Kind.DAY, seed, orders) for seed in range(500))
    return next(case for case in cases if wanted(case.problem))


def simple_day(hubs=1):
    problem, xy = day_where(
        lambda p: (
            p.nodes["loads"][0]
            and p.nodes["loads"].sum() == hubs
            and p.nodes["spare_pads"][:hubs].all()
            and (p.nodes["hub"][p.sites :] == NOBODY).all()
            and (solo_costs(p)[0, 0, p.sites :] < CLOSED).all()
        )
    )
    problem.nodes["due_s"], problem.band_edges_s[-1] = 80_000, 86_400
    return Case(problem._replace(drones=problem.drones[:1]), xy)


def planned(policy, case, aboard=None, effort=PLANNING, seed=0):
    problem, xy = case
    start = homeward_routes(problem, aboard or [[]] * len(problem.drones))
    return propose(policy, problem, xy, solo_costs(problem), start, effort, seed)


def served(problem, routes):
    days = map(routes.itinerary, range(len(problem.drones)))
    return [node for day in days for node in day if node >= problem.sites]


@pytest.mark.parametrize("kind", Kind)
def test_any_legal_actions_give_flyable_tours_at_the_cost_reported(kind):
    def check(rows, view, logits, choices):
        assert view.legal[np.arange(len(rows)), choices].all()
        assert max(np.abs(view.features).max(), np.abs(view.between).max()) < 8

    for seed in range(25):
        cluster = Cluster.whole(*made_up(kind, seed, 14))
        problem = cluster.problem
        # A day flown again whole may take a shared pad sooner than its tours did one by one.
        problem.nodes["spare_pads"] = np.minimum(
            problem.nodes["spare_pads"] * len(problem.drones), PLENTY
        )
        batch = Batch([cluster], SYMMETRIES[:2], 2)
        assert max(np.abs(batch.scene.nodes).max(), np.abs(batch.scene.legs).max()) < 20
        decode(Fixed(), batch, np.ones(batch.rows), RNG(seed), check)
        for row, cost in enumerate(costs(batch.rollouts[0])):
            routes, built = homeward_routes(problem, [[]] * len(problem.drones)), []
            for d, tour in tours(cluster, batch.rollouts[0], row):
                adopt(problem, [*[()] * d, tour], routes)
                built += [node for node in tour if node >= problem.sites]
            assert sorted(served(problem, routes)) == sorted(built) == sorted(set(built))
            missed = problem.nodes["prize"].sum() - problem.nodes["prize"][built].sum()
            assert routes.days["cost"][:-1].sum() + missed == pytest.approx(cost, rel=1e-3)


def test_an_order_out_of_range_is_masked_until_its_charger_is_chosen():
    # Home, a charger 6 east, and orders 8 east and 1 north. The battery goes 7.
    xy = np.array([[0.0, 0], [6, 0], [8, 0], [0, 1]])
    cluster = Cluster.whole(*case_of(Instance("", xy, chargers=[1], battery=7, vehicles=1)))
    seen = []

    class ChargerFirst(Fixed):
        def step(self, memory, view):
            seen.append((view.options[0, 0], sorted(view.options[view.legal])))
            return -np.abs(view.options - 1.0)

    batch = Batch([cluster], SYMMETRIES[:1], 1)
    decode(ChargerFirst(), batch, np.zeros(1), RNG(0))
    assert seen[0] == (0, [1, 3])
    assert tours(cluster, batch.rollouts[0], 0)[0][1][:2] == [0, 2]


@pytest.mark.parametrize(
    "flaw", [{"demand": [0, 1, 9]}, {"closes": [99, 99, 4.9]}, {"battery": 9.9}], ids=str
)
def test_an_order_that_is_too_heavy_too_late_or_has_no_way_back_is_never_legal(flaw):
    case = case_of(Instance("", np.array([[0.0, 0], [1, 0], [5, 0]]), capacity=5, **flaw))
    cluster = Cluster.whole(*case)
    batch = Batch([cluster], SYMMETRIES[:1], 8)
    decode(Fixed(), batch, np.ones(8), RNG(0))
    assert all(tours(cluster, batch.rollouts[0], row) == [(0, [0, 1, 0])] for row in range(8))


def test_other_clusters_in_the_batch_do_not_change_a_greedy_day(shipped):
    few, many = (Cluster.whole(*made_up(Kind.DAY, 1, orders)) for orders in (9, 30))
    found = []
    for batch in (Batch([few], SYMMETRIES[:1], 1), Batch([many, few], SYMMETRIES[:1], 1)):
        decode(shipped, batch, np.zeros(batch.rows), RNG(0))
        found.append(tours(few, batch.rollouts[-1], 0))
    assert found[0] == found[1] != []


@pytest.mark.parametrize("logit", [np.nan, -np.inf, np.inf])
def test_a_broken_model_still_gives_a_flyable_day(logit):
    case = simple_day()
    routes = planned(Fixed(logit), case)
    assert served(case.problem, routes)
    assert total_cost(case.problem, routes) < math.inf


def test_two_teams_serve_each_order_once_and_a_seed_replays(shipped):
    problem, xy = simple_day(hubs=2)
    problem = problem._replace(drones=problem.drones.repeat(3))
    problem.drones["origin"][2] = problem.drones["home"][2] = 1
    once, again = (served(problem, planned(shipped, (problem, xy), seed=7)) for _ in range(2))
    assert sorted(once) == list(range(problem.sites, len(xy)))
    assert once == again


def test_a_day_too_large_for_the_model_is_routed_in_slices(shipped, monkeypatch):
    monkeypatch.setattr(clusters, "MOST_ORDERS", 8)
    case = simple_day()
    assert len(served(case.problem, planned(shipped, case))) == 20


def test_one_order_and_then_none_and_then_no_drones(shipped):
    problem, xy = case = simple_day()
    problem.nodes["prize"][:-1] = 0
    assert planned(shipped, case).itinerary(0) == [0, len(xy) - 1, 0]
    problem.nodes["prize"] = 0
    assert planned(shipped, case).itinerary(0) == [0]
    assert len(planned(shipped, (problem._replace(drones=problem.drones[:0]), xy)).days) == 1


def test_orders_at_one_address_and_at_the_hub_itself(shipped):
    case = case_of(Instance("", np.zeros((6, 2)), vehicles=1))
    assert sorted(served(case.problem, planned(shipped, case))) == [1, 2, 3, 4, 5]


def test_a_drone_whose_home_is_no_hub_loads_elsewhere(shipped):
    problem, _ = case = simple_day(hubs=2)
    problem.nodes["loads"][0] = False
    itinerary = planned(shipped, case).itinerary(0)
    assert max(itinerary) >= problem.sites
    assert all(there < problem.sites for here, there in pairwise(itinerary) if here == 0)


def test_a_drone_in_the_air_delivers_what_is_aboard_and_then_what_is_not_yet_done(shipped):
    problem, xy = case = simple_day(hubs=2)
    done, aboard, *waiting = range(problem.sites, len(xy))
    problem.nodes["prize"][[done, aboard]] = 0
    problem.drones["origin"], problem.drones["landed_s"] = 1, 3600
    problem.drones["landed_wh"] = problem.drones["reserve_wh"]
    routes = planned(shipped, case, [[aboard]])
    assert routes.itinerary(0)[:3] == [1, aboard, 0]
    assert sorted(served(problem, routes)) == [aboard, *waiting]


def test_a_drone_that_cannot_get_home_is_given_nothing(shipped):
    problem, xy = simple_day(hubs=2)
    legs = problem.leg_index.table(range(len(xy)))
    problem.drones["origin"], legs[1] = 1, 0
    problem = problem._replace(leg_index=LegIndex.of_table(legs))
    assert served(problem, planned(shipped, (problem, xy))) == []


@pytest.mark.parametrize(("kind", "most_gap"), [(Kind.DAY, 0.07), (Kind.TOUR, 0.03)])
def test_a_greedy_rollout_is_near_the_search_and_far_better_than_the_nearest_stop(
    shipped, kind, most_gap
):
    def each_wh(case, routes):
        return routes.days["cost"][:-1].sum() / len(served(case.problem, routes))

    cases = [made_up(kind, UNSEEN + seed, 25) for seed in range(16)]
    best = np.array([each_wh(case, search(case.problem, 20)) for case in cases])
    model, nearest = (
        np.mean([each_wh(case, planned(policy, case, effort=GREEDY)) for case in cases] / best) - 1
        for policy in (shipped, Nearest())
    )
    assert model < most_gap < nearest / 2


def test_missing_weights_are_named(tmp_path):
    with pytest.raises(PlannerError, match=r"encoder\.onnx"):
        Exported(OnnxRuntime(), tmp_path)


def test_planning_does_not_import_torch():
    check = "import sys, planner.planning; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
