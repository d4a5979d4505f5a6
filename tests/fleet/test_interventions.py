"""Operators, pilots and crews who step in while Roost is in the middle of something."""

import pytest

from firmware_bridge.sim.faults import Fault
from fleet.decisions import Answer, Command
from fleet.supervision.handback import MOST_STAGED
from maps.wind import ConstantWind
from maps.zones import Zones
from planner.operation import Pad
from tests.fleet.supervised_day import HOME
from tests.town import GROUND_M, PROJECTION, order, town, zone


@pytest.mark.parametrize("landing_s", [0, 8])
def test_a_drone_whose_landing_a_pilot_breaks_off_is_brought_to_a_pad(fly, landing_s):
    day = fly()
    day.until(lambda: day.xy[0] > 300)
    day.station.command(Command.LAND, "d1")
    day.run(landing_s)
    day.simulation.inject(Fault.PILOT, "d1")
    day.run(3)
    assert HOME in day.unit.pads
    assert day.land()["delivered"] == 0 and day.unit.pad == HOME


def test_a_landing_that_a_silence_put_off_is_not_made_further_on(fly):
    day = fly(town(), [order("a", 2500)])
    day.until(lambda: day.xy[0] > 300)
    day.simulation.inject(Fault.LINK, "d1")
    day.station.command(Command.LAND, "d1")
    assert day.land()["delivered"] == 0 and day.unit.pad == HOME


def test_a_later_command_takes_back_a_landing_that_has_not_begun(fly):
    day = fly()
    day.until(lambda: day.xy[0] > 300)
    day.station.command(Command.LAND, "d1")
    day.station.command(Command.RETURN, "d1")
    day.land()
    assert day.unit.pad == HOME


def test_a_zone_ahead_does_not_end_the_operators_hold(fly):
    day = fly()
    day.until(lambda: day.xy[0] > 300)
    day.change(zones=Zones([zone("fire", 900, -100, 1100, 100)]))
    day.run(2)
    day.station.command(Command.HOLD, "d1")
    day.run(40)
    assert day.unit.vehicle.held and {answer for _, answer in day.answers} == {Answer.HOLD}
    day.station.command(Command.RESUME, "d1")
    assert day.land()["delivered"] == 1


def test_no_drone_lands_on_one_that_was_carried_to_its_pad(fly):
    day = fly(town(2), [order("a", 600)])
    day.until(lambda: day.xy[0] > 300)
    parked = day.simulation.copters["d2"]
    parked.lat, parked.lon = map(float, PROJECTION.to_lat_lon((0, 0)))
    day.land()
    assert day.unit.pad == Pad("depot", 1)


def test_a_handback_that_cuts_an_upload_short_is_no_failure(fly):
    day = fly()
    day.until(lambda: day.xy[0] > 300)
    day.simulation.inject(Fault.PILOT, "d1")
    day.run(28)
    day.simulation.fleet.link.delay_s = 0.5
    day.change(zones=Zones([zone("fire", 600, -100, 800, 100)]))
    day.until(lambda: day.unit.diversion and day.unit.vehicle.piloted)
    assert day.land()["delivered"] == 1
    assert not [event for event in day.desk.events if event.kind == "diversion failed"]


def steer(day, *place):
    """As d1's pilot."""
    navigator = day.simulation.fleet.link.autopilots[1]._navigator
    navigator.begin(navigator.reposition(place))


def test_a_pilots_climb_out_of_a_drop_is_not_taken_for_its_delivery(fly):
    day = fly(town(), [order("a", 400), order("b", 1200, kg=0.2)])
    day.until(lambda: day.xy[0] > 399 and day.copter.alt_amsl_m < GROUND_M + 8)
    day.simulation.inject(Fault.PILOT, "d1")
    day.run(2)
    steer(day, *day.copter.position[:2], GROUND_M + 45)
    day.run(2)
    day.change(zones=Zones([zone("fire", 700, -100, 900, 100)]))
    assert day.land()["delivered"] == 2


def test_a_pilot_who_keeps_stopping_in_a_zone_does_not_fill_the_mission(fly, monkeypatch):
    monkeypatch.setattr("firmware_bridge.sim.autopilot.PILOT_S", 200)
    day = fly()
    day.until(lambda: day.xy[0] > 500)
    day.simulation.inject(Fault.PILOT, "d1")
    day.run(5)
    day.change(zones=Zones([zone("fire", 300, -300, 900, 300)]))
    for north_m in (60, -60) * 4:
        steer(day, 600, north_m, day.copter.alt_amsl_m)
        day.run(22)
    assert sum("once its pilot" in event.text for event in day.desk.events) == MOST_STAGED


def test_a_drone_handed_back_well_above_its_drop_still_delivers(fly):
    day = fly(town(), [order("a", 400)])
    day.until(lambda: day.xy[0] > 399 and day.copter.alt_amsl_m < GROUND_M + 8)
    day.simulation.inject(Fault.PILOT, "d1")
    day.run(2)
    steer(day, *day.copter.position[:2], GROUND_M + 55)
    assert day.land()["delivered"] == 1 and not day.unit.defect


def test_a_drone_is_not_held_until_its_release_is_on_record(fly):
    day = fly(town(), [order("a", 400, kg=0.9)])
    day.until(lambda: day.copter.releases)
    day.station.command(Command.HOLD, "d1")
    day.until(lambda: day.unit.vehicle.held)
    assert not day.unit.aboard


def test_a_landing_over_an_address_is_not_taken_for_a_drop(fly):
    day = fly(town(), [order("a", 400)])
    day.until(lambda: day.xy[0] > 399 and day.copter.alt_amsl_m < GROUND_M + 9)
    day.station.command(Command.LAND, "d1")
    day.land()
    assert [parcel.id for parcel in day.unit.aboard] == ["a"]


def test_a_hold_can_be_ended_before_it_has_begun(fly):
    day = fly()
    day.until(lambda: day.xy[0] > 300)
    day.simulation.fleet.link.delay_s = 0.9
    day.station.command(Command.HOLD, "d1")
    day.run(1)
    day.station.command(Command.RESUME, "d1")
    assert day.land()["delivered"] == 1


def test_the_operator_is_told_of_a_hold_that_a_silence_overtook(fly):
    day = fly(town(), [order("a", 400)])
    day.until(lambda: day.copter.releases)
    day.station.command(Command.HOLD, "d1")
    day.simulation.inject(Fault.LINK, "d1")
    day.run(8)
    assert "d1 cannot hold: it is not heard" in [alert.text for alert in day.desk.alerts.values()]


@pytest.mark.parametrize("north_m", [0, -50])
def test_no_drone_lands_beside_one_that_stands_just_off_a_pad(fly, north_m):
    day = fly(town(3), [order("a", 600)])
    day.until(lambda: day.xy[0] > 300)
    parked = day.simulation.copters["d3"]
    parked.lat, parked.lon = map(float, PROJECTION.to_lat_lon((7, north_m)))
    day.station.intake.take_orders([order("b", -500)])
    day.land()
    day.run(30)
    assert day.desk.units["d3"].blocks == Pad("depot", -north_m // 50) != day.unit.pad
    assert not [event.text for event in day.desk.events if event.kind == "error"]


def test_a_slow_upload_does_not_send_a_drone_back_to_a_climb_that_it_has_made(fly):
    day = fly(town(), [order("a", 900), order("b", 1200)])
    day.run(3)
    route = day.unit.vehicle.route
    day.simulation.fleet.link.delay_s = 0.9
    day.unit.diversion = day.unit.flight
    day.unit.vehicle.divert(route[1:])
    day.until(lambda: not day.unit.diversion)
    switched_at_m = day.xy[0]
    day.run(20)
    assert day.xy[0] > switched_at_m > 50


def test_a_rising_wind_is_not_planned_for_at_every_step(fly):
    day = fly(town(wind=ConstantWind(1, 0)), [order("a", 3000)])
    day.run(40)
    for _ in range(45):
        day.simulation.wind_factor += 0.18
        day.run(1)
    assert day.desk.windage > 1.2 and sum(event.kind == "wind" for event in day.desk.events) == 1


def test_an_escape_that_is_joined_late_does_not_take_the_drone_the_long_way_round(fly):
    day = fly(town(), [order("a", 900), order("b", 900, 600)])
    day.until(lambda: day.copter.alt_amsl_m > GROUND_M + 35)
    day.copter.silence_s = 7
    day.run(2)
    day.station.command(Command.RETURN, "d1")
    day.until(lambda: not day.unit.flight or day.xy[0] > 300)
    assert not day.unit.defect and day.unit.pad == HOME


def test_a_drone_that_flew_far_on_during_an_upload_is_not_grounded_as_off_track(fly, monkeypatch):
    day, routes = fly(town(), [order("a", 2500)]), []
    day.until(lambda: day.xy[0] > 300)
    with monkeypatch.context() as slow:
        slow.setattr(day.unit.vehicle, "divert", routes.append)
        day.station.command(Command.RETURN, "d1")
        day.unit.escapes = ()
        day.run(40)
    day.unit.vehicle.divert(*routes)
    day.land()
    assert not day.unit.defect and day.unit.pad == HOME
