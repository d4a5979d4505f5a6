from dataclasses import replace

import numpy as np
import pytest

from planner.dispatch.adopted import values_for
from planner.dispatch.practice import Day, Ground, Policy, practise
from planner.errors import PlannerError
from tests.town import CALM, NOON, order, town
from tests.two_hubs import EAST_M, two_hubs, worth

MIDNIGHT_S = NOON - 12 * 3600


def day_of(orders, placed_min=None):
    placed_s = [each.ready_s for each in orders] if placed_min is None else NOON + 60 * placed_min
    return Day(orders, np.array(placed_s), 1, CALM)


def outcome(operation, day, **policy):
    return practise(Ground(operation, day.orders, MIDNIGHT_S), day, Policy(**policy))


def test_an_order_counts_once_and_only_if_it_is_heard_of_in_time():
    orders = [order("a", 2000, due_min=10, value=3), order("b", -2000, due_min=10, value=4)]
    assert outcome(town(2), day_of(orders, np.array([0, 0]))).value == 7
    assert outcome(town(2), day_of(orders, np.array([0, 9]))).value == 3


def test_a_drone_that_has_left_is_not_called_back_for_a_better_order():
    orders = [order("a", 3000, ready_min=0, due_min=8), order("b", -3000, ready_min=2, due_min=10)]
    orders[1] = replace(orders[1], value=9)
    assert outcome(town(), day_of(orders)).value == 1
    assert outcome(town(), day_of(orders, np.array([-9, -9]))).value == 9


def test_the_log_follows_every_drone_all_day_and_credits_none_while_no_order_is_lost():
    orders = [order(f"o{n}", 300 * n, 900, ready_min=7 * n, hub="east") for n in range(12)]
    result = outcome(two_hubs(), day_of(orders), values=worth(1, 2))
    left = result.transitions["left"]
    at_hubs = result.transitions[left["lat"] < 50.001]
    assert (result.delivered, result.moves) == (12, 1)
    assert not at_hubs["value"].any() and len(left) - len(at_hubs) == 12
    assert at_hubs["seconds"].sum() == pytest.approx(2 * 24 * 3600, abs=2 * 900)
    assert (result.transitions["reached"]["charge"] >= 0.25).all()


def test_where_many_orders_are_lost_a_drone_is_credited_with_half_of_what_it_delivers():
    orders = [order(f"o{n}", 0, 2000 + n, kg=3, ready_min=n, due_min=n + 9) for n in range(30)]
    result = outcome(town(), day_of(orders))
    assert 2 < result.delivered < 10
    assert result.transitions["value"].sum() == pytest.approx(result.value / 2)


@pytest.fixture
def train(monkeypatch, tmp_path):
    """With the table in the network's place, which is slow to fit and has its own test."""
    pytest.importorskip("torch")
    from planner.dispatch.table import learn_table
    from planner.training import values

    monkeypatch.setattr(values, "learn_network", lambda logged, *_: learn_table(logged))
    return lambda operation, days: values.learn_from_history(
        operation, days, MIDNIGHT_S, tmp_path, 10, 0, lambda *_: None
    )


def rush(seed, hub):
    """An hour of orders that leave no time to come from another hub."""
    dice, x = np.random.default_rng(seed), EAST_M * (hub == "east")
    return day_of(
        [
            order(f"o{n}", *dice.normal((x, 0), 300), ready_min=at, due_min=at + 4, hub=hub)
            for n, at in enumerate(dice.uniform(0, 90, 30))
        ]
    )


def both_hubs(name):
    operation = two_hubs(drones=3, east_pads=4, name=name)
    settled = replace(operation.drones["d3"], home=operation.pads[-1])
    return replace(operation, drones={**operation.drones, "d3": settled})


def test_values_that_win_on_the_held_out_days_are_adopted(train):
    verdict = train(both_hubs("Winner"), [rush(seed, "east") for seed in range(9)])
    assert (verdict.learned_days, verdict.held_out_days, verdict.adopted) == (6, 3, True)
    assert verdict.change > 0.2 and values_for("Winner")


def test_values_from_a_rush_that_has_since_moved_are_not(train):
    days = [rush(seed, "east" if seed < 6 else "depot") for seed in range(9)]
    verdict = train(both_hubs("Loser"), days)
    assert verdict.change < 0 and not verdict.adopted and values_for("Loser") is None
    with pytest.raises(PlannerError, match="needs 6"):
        train(both_hubs("Loser"), days[:5])
