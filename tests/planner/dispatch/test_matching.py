import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from planner.dispatch.edges import edge_bench, price_edges
from planner.dispatch.matching import PATIENCE_S, STARVING_S, best_pairs, match
from planner.dispatch.values import DISCOUNT_S
from planner.dispatch.window import LONGEST_S, LULL_S, WAITS, Window
from planner.planning import Planner, morning
from planner.search.budget import Budget
from planner.search.starts import homeward_routes, solo_costs
from tests.town import NOON, order, stops, town
from tests.two_hubs import two_hubs, worth

BRIEF = Budget(iterations=96, chains=1)


def brute_force(weights):
    """Every way to give each order a drone of its own, or none."""
    orders, drones = weights.shape
    return max(
        sum(weights[row, d] for row, d in enumerate(choice) if d is not None)
        for choice in product([None, *range(drones)], repeat=orders)
        if len({*choice} - {None}) == orders - choice.count(None)
    )


def unmatched(operation, orders, **stands):
    situation = morning(operation, orders, NOON)
    changed = {name: replace(situation.stands[name], **each) for name, each in stands.items()}
    situation = replace(situation, stands={**situation.stands, **changed})
    problem, _ = Planner(operation, orders, NOON).state(situation)
    routes = homeward_routes(problem, [[]] * len(problem.drones))
    nodes = np.arange(problem.sites, len(problem.nodes), dtype=np.int32)
    return problem, routes, edge_bench(problem, solo_costs(problem)), nodes


def dispatched(operation, orders, values=None, after_s=0.0, **more):
    taken_s = {each.id: NOON for each in orders}
    situation = replace(morning(operation, orders, NOON + after_s), taken_s=taken_s, **more)
    return Planner(operation, orders, NOON).plan(situation, BRIEF, 0, (), False, values)


@pytest.mark.parametrize("seed", range(5))
def test_the_matching_is_as_heavy_as_brute_force_finds(seed):
    dice = np.random.default_rng(seed)
    for _ in range(20):
        weights = dice.normal(0.3, 1, dice.integers(1, 5, 2))
        weights[dice.random(weights.shape) < 0.3] = -math.inf
        assert weights[best_pairs(weights)].sum() == pytest.approx(brute_force(weights))


@pytest.mark.parametrize("seed", range(3))
def test_a_round_gives_real_orders_the_best_drones_that_brute_force_finds(seed):
    dice = np.random.default_rng(seed)
    orders = [
        order(f"o{n}", *dice.uniform(-3000, 3000, 2), due_min=dice.uniform(4, 20), value=n % 3 + 1)
        for n in range(5)
    ]
    busy = {"landed_s": NOON + 400, "battery_wh": 300.0}
    problem, routes, bench, nodes = unmatched(town(3), orders, d2=busy, d3={"battery_wh": 220.0})
    prizes = problem.nodes["prize"][nodes]
    best = brute_force(prizes[:, None] - price_edges(problem, routes, bench, nodes)["added_wh"])
    match(problem, routes, bench, np.zeros(len(problem.nodes)))
    gained = prizes[routes.drone_of[nodes] >= 0].sum() - routes.days["cost"][:-1].sum()
    assert gained == pytest.approx(best, abs=1e-3) and best > 0


def test_only_feasible_pairs_have_an_edge_and_a_busy_drone_has_its_own():
    orders = [order("soon", 1000, due_min=5), order("later", 1000, due_min=60)]
    orders += [order("heavy", 1000, kg=4), order("far", 20_000)]
    edges = price_edges(*unmatched(town(2), orders, d2={"landed_s": NOON + 600}))
    assert np.isfinite(edges["added_wh"]).tolist() == [[1, 0], [1, 1], [0, 0], [0, 0]]
    assert edges["takeoff_s"][1].tolist() == [NOON, NOON + 660]


def test_the_window_closes_after_a_lull_or_a_rush_and_at_once_for_an_urgent_order():
    window = Window()
    window.add(0, urgent=False)
    assert window.closes_s == LULL_S
    for now_s in range(14):
        window.add(now_s, urgent=False)
    assert window.closes_s == LONGEST_S
    window.close()
    window.add(100, urgent=True)
    window.add(100, urgent=False)
    assert window.closes_s == 100


def test_a_cheap_order_waits_where_drones_are_dear_and_a_dear_one_goes():
    orders = [order("cheap", -2000, kg=3, value=0.2), order("dear", 2000, kg=3, value=5)]
    assert not dispatched(two_hubs(), orders).unserved
    plan = dispatched(two_hubs(), orders, worth(20))
    assert plan.unserved == {"cheap": WAITS} and plan.round.waiting == {"cheap"}


@pytest.mark.parametrize(
    ("details", "circumstances"),
    [
        ({"urgent": True}, {}),
        ({"due_min": 7}, {}),
        ({}, {"after_s": PATIENCE_S}),
        ({"hub": "east"}, {"after_s": PATIENCE_S}),
        ({}, {"pins": {"cheap": "d2"}}),
    ],
    ids=["urgent", "last call", "long wait", "at a hub with no drone", "pinned"],
)
def test_nothing_else_is_made_to_wait(details, circumstances):
    cheap = order("cheap", -2000, value=0.2, **details)
    assert not dispatched(two_hubs(), [cheap], worth(20), **circumstances).unserved


def test_the_horizon_lets_two_orders_share_a_sortie_that_neither_is_worth_alone():
    orders = [order("a", -2000, value=1), order("b", -2050, value=1)]
    assert dispatched(two_hubs(), orders[:1], worth(22)).unserved
    assert len(dispatched(two_hubs(), orders, worth(22)).flights) == 1


@pytest.mark.parametrize("point_has_hours", [False, True])
def test_an_order_that_is_never_due_does_not_starve(point_has_hours):
    def first_stop(after_s):
        old = flown = order("old", -4000, kg=3)
        if point_has_hours:
            flown = replace(old, not_before_s=NOON + after_s - 60, due_s=NOON + after_s + 3600)
        ready_min = after_s / 60
        rush = [order(f"r{n}", 500, kg=3, ready_min=ready_min, value=3) for n in range(3)]
        plan = dispatched(town(), [flown, *rush], None, after_s, asked={"old": old})
        return stops(plan).split()[0]

    assert first_stop(STARVING_S - 60) != "old"
    assert first_stop(STARVING_S) == "old"


def test_an_explanation_has_the_terms_that_can_be_worked_by_hand():
    plan = dispatched(two_hubs(), [order("a", -2000, value=5)], worth(20))
    (flight,), (chosen, other) = plan.flights, plan.round.explain("a").edges
    assert (chosen.drone, chosen.chosen, other.chosen) == (flight.drone.id, True, False)
    assert (chosen.value, chosen.leaves) == pytest.approx((5, 20))
    assert chosen.ends == pytest.approx(20 * math.exp(-flight.track.duration_s / DISCOUNT_S), 5e-3)
    assert chosen.cost_wh == pytest.approx(flight.track.energy_wh, 0.15)
    assert chosen.weight == pytest.approx(5 - chosen.cost + chosen.ends - 20)
    assert other.weight == pytest.approx(chosen.weight)


def test_a_drone_moves_to_a_better_hub_if_that_leaves_a_drone_here_and_a_pad_there():
    def hubs(operation, values):
        return {move.hub for move in dispatched(operation, [], values).round.moves}

    assert hubs(two_hubs(), worth(5, 8)) == {"east"}
    assert not hubs(two_hubs(), worth(5, 5.2))  # the flight there costs more
    assert not hubs(two_hubs(drones=1), worth(5, 8))
    assert not hubs(two_hubs(east_pads=1), worth(5, 8))
    assert not hubs(two_hubs(), None)
