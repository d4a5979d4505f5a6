from dataclasses import replace

from planner.airways import Airways
from planner.capacity import most_orders
from planner.planning import Planner, morning
from tests.town import BUDGET, NOON, order, site, town


def test_the_least_pressing_orders_wait_for_a_later_plan(monkeypatch):
    monkeypatch.setattr("planner.capacity.MOST_ORDERS", 2)
    operation, past = town(), order("past", 500, due_min=-5)
    soon, later = order("soon", 600, due_min=60), order("later", 700, due_min=90)
    orders = [past, later, soon, replace(order("urgent", 800, due_min=120), urgent=True)]
    planner = Planner(operation, orders, NOON)
    unserved = planner.plan(morning(operation, orders, NOON), BUDGET, 0).unserved
    assert set(unserved) == {"past", "later"}
    assert "at most 2 orders" in unserved["later"]

    situation = morning(operation, [past, later], NOON)
    unserved = planner.following(planner.airways, situation).plan(situation, BUDGET, 0).unserved
    assert list(unserved) == ["past"]
    assert "has passed" in unserved["past"]


def test_more_sites_leave_room_for_fewer_orders():
    def room(sites):
        chargers = [site(f"c{n}", "charger", 100 * n + 500) for n in range(sites)]
        return most_orders(Airways(town(sites=chargers), NOON, NOON + 3600))

    assert room(25) == 20_000 > room(200) > 1000
