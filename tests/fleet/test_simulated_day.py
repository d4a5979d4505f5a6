"""Whole days: the station against simulated aircraft, judged by what those really did."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import pairwise

import pytest

from firmware_bridge.sim.faults import Fault
from fleet.errors import FleetError
from fleet.sim.scenario import Scenario, TimedFault, run
from fleet.sim.simulation import Simulation
from fleet.view import OrderState
from maps.wind import ConstantWind
from tests.town import NOON, order, site, town, zone
from tests.weather import forecast, uniform

TOWN = town(2, [site("mast", "charger", 14_000, pads=1)], [zone("wall", 1000, -400, 1200, 400)])
NEAR = [order("a", 4000), order("b", 4200, 500)]
HARM = ["aircraft_lost", "off_pad_landings", "zone_incursions", "separation_losses"]


def day(orders, *faults, operation=TOWN, **scenario):
    timed = [TimedFault(Fault(kind), "d1", after_s) for kind, after_s in faults]
    result = run(operation, orders, Scenario(NOON, faults=timed, **scenario))
    counts = result.verdict.counts
    assert [counts[name] for name in [*HARM, "orders_unaccounted"]] == [0] * 5
    return result


def story(result, kind):
    return [event.text for event in result.events if event.kind == kind]


def rows(result, query):
    with closing(sqlite3.connect(result.store)) as connection:
        return connection.execute(query).fetchall()


def test_a_day_with_a_charging_stop_is_flown_as_planned_and_recorded():
    result = day([*NEAR, order("far", 20_000), order("walled", 1100)])
    assert (result.verdict.counts["delivered"], result.answer_ms + result.plan_ms) == (3, [])
    assert result.verdict.min_landing_charge >= 0.25
    assert rows(result, "select id, state, reason from orders where state != 'delivered'") == [
        ("walled", "unserved", "inside zone wall")
    ]
    assert rows(result, "select count(*) from events") == [(len(result.events),)]
    assert ("mast pad 0",) in rows(result, "select destination from flights")
    flown = "select outcome, end_s - start_s, track ->> '$[#-1][0]' - start_s from flights"
    for outcome, actual_s, planned_s in rows(result, flown):
        assert (outcome, actual_s) == ("landed", pytest.approx(planned_s, rel=0.03))


def test_a_day_of_swaps_with_one_drone_aloft_at_a_time():
    kiosk = replace(site("kiosk", "charger", 14_000), charger_w=0.0, swap_s=200.0)
    operation = town(2, [kiosk], most_airborne=1)
    result = day([*NEAR, order("far", 20_000)], operation=operation)
    assert (result.verdict.counts["delivered"], result.answer_ms + result.plan_ms) == (3, [])
    spans_s = rows(result, "select start_s, end_s from flights order by start_s")
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(spans_s))


def test_a_battery_fault_brings_the_drone_back_and_others_deliver_its_orders():
    result = day(NEAR, ("battery", 120))
    assert story(result, "diversion")[0].startswith("d1 returns to depot pad 0")
    assert [(entry.state, entry.drone) for entry in result.orders] == [("delivered", "d2")] * 2
    assert rows(result, "select outcome, origin from flights where drone = 'd1'") == [
        ("diverted", "depot pad 0"),
        ("landed", None),
    ]


@pytest.mark.parametrize("after_s", [0, 10, 280, 310, 325, 345, 420, 600, 700, 740])
def test_a_battery_fault_at_any_moment_loses_nothing(after_s):
    result = day(NEAR, ("battery", after_s))
    assert result.verdict.counts["delivered"] == 2
    assert story(result, "fault")


def test_parcels_diverted_to_a_charger_stay_aboard_until_they_are_delivered():
    result = day([order("far", 20_000)], ("battery", 700))
    assert not story(result, "unload")
    assert (result.orders[0].state, result.orders[0].drone) == ("delivered", "d1")


def test_a_drone_flies_on_through_a_silence_and_is_not_replanned():
    result = day(NEAR, ("link", 60))
    assert (len(story(result, "link")), result.answer_ms + result.plan_ms) == (2, [])


def test_a_release_missed_in_a_silence_is_doubted_until_the_crew_has_looked():
    result = day(NEAR, ("link", 300))
    assert any("in doubt" in text for text in story(result, "delivery"))
    assert result.verdict.counts["delivered"] == 2


@pytest.mark.parametrize("kind", ["gps", "motor"])
def test_parcels_on_a_downed_drone_are_accounted_for_and_the_rest_fly(kind):
    result = day([*NEAR, order("later", -2000, ready_min=20)], (kind, 120))
    assert result.verdict.counts["excused"] == 1
    assert [entry.state for entry in result.orders] == ["aboard", "aboard", "delivered"]
    assert result.orders[0].reason.startswith("aboard d1, which is down at ")


def test_a_day_in_wind_over_a_lossy_link():
    windy = town(2, wind=ConstantWind(8, 200))
    assert day(NEAR, operation=windy, link_loss=0.1).verdict.counts["delivered"] == 2


def test_a_day_in_a_veering_wind_waits_out_a_shower_and_needs_no_replan():
    showery = uniform([2, 8, 7, 3, 3], [270, 0, 90, 180, 180], precipitation=[0, 0, 3, 0, 0])
    orders = [order("a", 4000, due_min=40), order("b", -3000, 2000, ready_min=50)]
    result = day(orders, operation=town(2, wind=forecast(showery)))
    assert (result.verdict.counts["delivered"], result.answer_ms + result.plan_ms) == (2, [])
    assert result.verdict.min_landing_charge >= 0.25
    assert rows(result, "select max(start_s) from flights")[0][0] >= NOON + 2 * 3600


def test_nothing_launches_after_hours():
    result = day([order("a", -900, due_min=30), order("b", -900, ready_min=90)], launch_for_s=600)
    assert [entry.state for entry in result.orders] == [OrderState.DELIVERED, OrderState.PLANNED]
    assert result.simulated_s == 600


def test_a_seed_replays_exactly():
    first, second = (day(NEAR, ("battery", 99), seed=1, link_loss=0.05) for _ in range(2))
    assert story(first, "diversion")
    assert first.events == second.events


def advance(simulation, seconds):
    for _ in range(seconds):
        simulation.advance()


@pytest.fixture
def planned():
    simulation = Simulation(TOWN, NEAR, NOON, seed=0)
    with closing(simulation.station):
        with pytest.raises(FleetError, match="Make a plan first"):
            simulation.station.launch()
        simulation.station.plan()
        advance(simulation, 5)
        yield simulation


def test_nothing_launches_without_approval_and_a_stale_plan_is_made_again(planned):
    advance(planned, 600)
    assert not any(copter.airborne for copter in planned.copters.values())
    planned.station.launch()
    advance(planned, 30)
    assert planned.copters["d1"].airborne
    assert len(planned.station.replanner.plan_ms) == 2


def test_a_battery_that_drains_too_fast_is_caught_long_before_it_is_low(planned):
    planned.station.launch()
    advance(planned, 30)
    copter, unit = planned.copters["d1"], planned.station.desk.units["d1"]
    while copter.airborne and unit.flight.origin:
        copter.energy_wh -= 1.0
        planned.advance()
    assert copter.airborne and copter.charge > 0.4
