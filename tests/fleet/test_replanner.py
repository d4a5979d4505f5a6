"""Replans while the fleet flies: they hold up no launch, and survive their own solver."""

import threading
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from fleet.sim.simulation import Simulation
from maps.schedule import Period
from maps.zones import Zones
from planner.airways import Airways
from planner.network import Network
from planner.planning import Planner, morning
from tests.town import BUDGET, NOON, order, site, town, zone
from tests.weather import forecast, uniform

ORDERS = [order("a", 400), order("b", -400, ready_min=1, kg=3)]


def advance(simulation, seconds):
    for _ in range(seconds):
        simulation.advance()


def story(simulation):
    return [
        event.text for event in simulation.station.desk.events if event.kind in ("plan", "error")
    ]


@pytest.fixture
def day():
    simulation = Simulation(town(2), ORDERS, NOON, seed=0)
    with closing(simulation.station):
        simulation.station.plan()
        advance(simulation, 4)
        simulation.station.launch()
        yield simulation


def aloft(simulation):
    return sum(copter.airborne for copter in simulation.copters.values())


def test_launches_go_on_while_a_replan_is_asked_for_every_second(day):
    for _ in range(100):
        day.station.plan()
        day.advance()
    assert aloft(day) == 2
    assert len(day.station.replanner.plan_ms) > 20


def test_an_order_amended_as_its_flight_is_loaded_goes_to_its_new_address(day):
    advance(day, 45)
    moved = order("b", 0, 400, ready_min=1, kg=3)
    day.station.intake.take_orders([moved])
    advance(day, 75)
    assert [u.aboard for u in day.station.desk.units.values()].count([moved]) == 1


def test_a_solver_that_crashes_leaves_the_last_plan_in_force_and_is_tried_again(day, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Planner, "plan", lambda *_: 1 / 0)
        day.station.intake.take_orders([order("c", 900)])
        advance(day, 100)
    assert aloft(day) == 2
    assert sum("ZeroDivisionError" in text for text in story(day)) == 1
    assert "solver crashed" in day.station.desk.ledger["c"].reason
    advance(day, 70)
    assert day.station.desk.ledger["c"].state == "planned"


def test_a_solver_that_hangs_is_given_up_for_lost(day, monkeypatch):
    hung, released = threading.Event(), threading.Event()
    replanner, plan = day.station.replanner, Planner.plan
    try:
        with monkeypatch.context() as patch:
            patch.setattr(replanner, "wait", lambda: True)
            patch.setattr(Planner, "plan", lambda *_: hung.set() or released.wait())
            day.station.plan()
            day.advance()
            hung.wait()
            patch.setattr(Planner, "plan", plan)
            while "did not answer" not in story(day)[-1]:
                day.advance()
        advance(day, 40)
    finally:
        released.set()
    assert story(day)[-1].startswith("Replanned (the last attempt failed)")
    assert aloft(day) == 2


def test_a_model_that_fails_is_done_without(monkeypatch):
    monkeypatch.setattr("planner.pipeline.propose", lambda *_: 1 / 0)
    simulation = Simulation(town(2), ORDERS, NOON, seed=0)
    with closing(simulation.station):
        simulation.station.plan()
        advance(simulation, 8)
    assert [entry.state for entry in simulation.station.desk.ledger] == ["planned"] * 2


@pytest.mark.parametrize("wind", [{}, {"wind": forecast(uniform([2, 8, 3, 3], [270, 0, 90, 90]))}])
def test_only_the_legs_that_changed_are_priced_again_and_come_out_the_same(wind, monkeypatch):
    dice, operation = np.random.default_rng(0), town(**wind)
    orders = [order(f"o{n}", *dice.uniform(-4000, 4000, 2)) for n in range(21)]
    before = Network(Airways(operation, NOON, NOON + 7200), orders[:20])
    fire = zone("fire", 2500, 0, 2700, 200, periods=(Period(NOON, NOON + 1800),))
    airways = before.airways.changed(replace(operation.world, zones=Zones([fire])), NOON + 1000)
    afresh, priced = Network(airways, orders[1:]), set()
    price = Network._price
    monkeypatch.setattr(Network, "_price", lambda *a: priced.update(a[3].tolist()) or price(*a))
    after = Network(airways, orders[1:], before)
    assert 40 < len(priced) < after.legs.shape[2] / 2
    # A band cut short by the zone keeps the price of the whole, which is no lower.
    assert (afresh.legs["wh"] <= after.legs["wh"] * 1.00001).all()
    assert np.allclose(afresh.legs["wh"], after.legs["wh"], rtol=0.2 if wind else 1e-5)


def test_a_thirsty_drone_stops_to_charge_where_another_need_not():
    operation, far = town(sites=[site("mast", "charger", 6000)]), [order("far", 11_000)]
    situation, planner = morning(operation, far, NOON), Planner(operation, far, NOON)
    thirsty = replace(situation, stands={"d1": replace(situation.stands["d1"], thirst=1.15)})
    assert len(planner.plan(situation, BUDGET, 0).flights) == 1
    flights = planner.plan(thirsty, BUDGET, 0).flights
    assert len(flights) > 1
    assert all(f.battery_start_wh - 1.15 * f.track.energy_wh >= 0.25 * 800 for f in flights)
