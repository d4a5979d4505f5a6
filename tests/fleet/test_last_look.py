"""What can still stop a launch between its clearance and its arming."""

from contextlib import closing

import pytest

from firmware_bridge.adsb import Aircraft
from fleet.decisions import Closure
from fleet.sim.simulation import Simulation
from fleet.view import OrderState
from tests.town import GROUND_M, NOON, PROJECTION, order, town


@pytest.fixture
def launching():
    """d1 has been cleared, on a radio so slow that it has yet to arm."""
    with closing(Simulation(town(), [order("a", 1500)], NOON, seed=0)) as simulation:
        station, unit = simulation.station, simulation.station.desk.units["d1"]
        simulation.fleet.link.delay_s = 0.6
        station.plan()
        while not unit.flight:
            if unit.queue:
                station.launch()
            simulation.advance()
        yield simulation


def run(simulation, seconds, helicopter=False):
    lat, lon = map(float, PROJECTION.to_lat_lon((100, 0)))
    for _ in range(seconds):
        if helicopter:
            hovering = Aircraft(7, "", lat, lon, GROUND_M + 60, 0, 0, 0, simulation.now_s)
            simulation.fleet.report_traffic(hovering)
        simulation.advance()
    return simulation.copters["d1"].airborne


def test_a_drone_does_not_arm_under_an_aircraft_that_came_after_its_clearance(launching):
    assert not run(launching, 40, helicopter=True)
    assert any("failed to launch: it passes" in e.text for e in launching.station.desk.events)
    assert run(launching, 120) and not launching.station.desk.units["d1"].defect


def test_stopping_launches_stops_one_that_has_not_armed(launching):
    launching.station.hold()
    assert not run(launching, 30)
    assert launching.station.desk.ledger["a"].state is not OrderState.ABOARD


def test_a_drone_does_not_arm_for_a_pad_that_has_closed(launching):
    launching.station.close_place(Closure("depot"))
    assert not any(run(launching, 1) for _ in range(30))


def test_a_drone_does_not_arm_for_an_order_that_was_cancelled(launching):
    launching.station.intake.cancel("a")
    assert not run(launching, 30)
    assert launching.station.desk.ledger["a"].state is OrderState.CANCELLED
