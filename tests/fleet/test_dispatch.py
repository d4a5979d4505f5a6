"""From a plan to a launch: preflight, what is loaded, and when it is loaded again."""

from contextlib import closing

import pytest

from fleet import dispatcher
from fleet.errors import FleetError
from fleet.flight_plan import escape_from_here
from fleet.sim.simulation import Simulation
from fleet.view import OrderState
from planner.validator import validate
from tests.town import NOON, order, site, town, zone

TOWN = town(1, [site("field", "alternate", 2000, 600)], [zone("yard", 900, 200, 1100, 400)])


class Day:
    def __init__(self, simulation):
        self.simulation, self.station = simulation, simulation.station
        self.desk, self.unit = self.station.desk, self.station.desk.units["d1"]
        self.autopilot = simulation.fleet.link.autopilots[1]

    def launch(self):
        self.station.plan()
        self.until(lambda: self.unit.queue)
        self.station.launch()

    def until(self, done, within_s=600):
        for _ in range(within_s):
            if done():
                return
            self.simulation.advance()
        pytest.fail(f"It did not happen: {[event.text for event in self.desk.events]}")


@pytest.fixture
def day():
    with closing(Simulation(TOWN, [order("a", 2000)], NOON, seed=0)) as simulation:
        yield Day(simulation)


def test_a_real_vehicles_parameters_wait_for_the_operators_word(day):
    day.unit.simulated, day.autopilot.parameters["FENCE_ENABLE"] = False, 0
    day.launch()
    day.until(lambda: day.unit.defect)
    assert [finding.changes for finding in day.unit.findings] == [(("FENCE_ENABLE", 1),)]
    assert any("set FENCE_ENABLE to 1" in alert.text for alert in day.desk.alerts.values())
    assert (day.autopilot.parameters["FENCE_ENABLE"], day.unit.flight) == (0, None)

    day.until(lambda: not day.unit.vehicle.busy)
    day.station.mend("d1")
    day.until(lambda: day.unit.flight, 30)
    with pytest.raises(FleetError, match="no parameters"):
        day.station.mend("d1")


def test_a_simulated_vehicles_parameters_are_set_unasked(day):
    day.autopilot.parameters["FENCE_ENABLE"] = 0
    day.launch()
    day.until(lambda: day.unit.flight, 30)
    assert (day.autopilot.parameters["FENCE_ENABLE"], day.desk.alerts) == (1, {})


def test_a_replan_that_keeps_the_route_does_not_load_it_again(day, monkeypatch):
    loads, load = [], day.unit.vehicle.load
    monkeypatch.setattr(day.unit.vehicle, "load", lambda plan: (loads.append(plan), load(plan)))
    day.launch()
    day.until(lambda: loads)
    day.station.hold()
    first = day.unit.queue[0]
    day.station.plan()
    day.until(lambda: day.unit.queue[0] is not first)
    day.station.launch()
    day.until(lambda: day.unit.flight, 30)
    (plan,) = loads
    assert (len(plan.escapes), len(plan.fences), len(plan.rally)) == (2, 1, 1)
    assert plan.return_path == plan.escapes[0].route


def test_each_escape_can_be_joined_from_where_the_drone_is(day):
    day.launch()
    day.until(lambda: day.autopilot.copter.position[0] > 500)
    desk, unit = day.desk, day.unit
    ways = [escape_from_here(desk.airways, unit, number, desk.now_s) for number in (0, 1)]
    assert [way.destination.site for way in ways] == ["depot", "field"]
    for way in ways:
        assert way.track.points[0, 0] == pytest.approx(500, abs=40)
        assert validate(desk.operation, desk.situation(desk.now_s), [way]) == []

    day.until(lambda: not unit.aboard)
    day.until(lambda: day.autopilot.copter.position[0] < 1500)
    assert escape_from_here(desk.airways, unit, 0, desk.now_s).track.length_m < 1600


def test_a_parcel_found_aboard_is_not_delivered_whatever_the_aircraft_said(day):
    day.launch()
    day.until(lambda: day.desk.ledger["a"].state is OrderState.DELIVERED)
    day.autopilot.copter.releases.clear()
    day.until(lambda: day.unit.pad)
    assert day.desk.ledger["a"].state is not OrderState.DELIVERED
    assert day.unit.defect == "it did not release a"


def test_a_fleet_is_loaded_a_few_at_a_time_and_all_get_their_turn(monkeypatch):
    loads_s, provisioned = [], dispatcher.provisioned
    monkeypatch.setattr(dispatcher, "MOST_STEPS", 1)
    monkeypatch.setattr(
        dispatcher, "provisioned", lambda *it: loads_s.append(day.desk.now_s) or provisioned(*it)
    )
    orders = [order(name, x, kg=3, due_min=6) for name, x in (("a", 600), ("b", -600), ("c", 900))]
    with closing(Simulation(town(3), orders, NOON, seed=0)) as simulation:
        (day := Day(simulation)).launch()
        day.until(lambda: len(day.desk.store.flying) == 3)
    assert len(set(loads_s)) == len(loads_s) >= 3
