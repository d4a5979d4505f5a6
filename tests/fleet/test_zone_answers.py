"""The supervisor's answers to a zone that closes on a flight."""

import numpy as np
import pytest

from firmware_bridge.sim.faults import Fault
from fleet.decisions import Answer, Closure, Command, Trigger
from fleet.supervision.progress import Progress
from maps.schedule import Period
from maps.zones import Zones
from tests.town import GROUND_M, NOON, order, town, zone


@pytest.mark.parametrize("agl_m", [15, 8])
def test_a_zone_over_a_drop_under_way_is_left_by_climbing_in_place(fly, agl_m):
    day = fly(town(), [order("a", 700)])
    day.until(lambda: day.xy[0] > 699 and day.copter.alt_amsl_m < GROUND_M + agl_m)
    day.change(zones=Zones([zone("fire", 600, -100, 800, 100)]))
    while day.copter.alt_amsl_m < GROUND_M + 30:
        assert day.xy == pytest.approx((700, 0), abs=1)
        day.run(1)
    assert day.land()["delivered"] == 0
    assert day.answers == [(Trigger.ZONE, Answer.HOLD), (Trigger.ZONE, Answer.RETURN)]
    assert not [event for event in day.desk.events if "doubt" in event.text]


def test_a_drone_that_stopped_short_of_a_zone_stays_there_through_a_silence(fly):
    day = fly()
    day.until(lambda: day.xy[0] > 300)
    day.simulation.fleet.link.delay_s = 0.4  # so that the way round is not aboard at once
    day.change(zones=Zones([zone("fire", 600, -100, 800, 100)]))
    day.until(lambda: day.unit.vehicle.held)
    day.simulation.inject(Fault.LINK, "d1")
    while day.copter.silence_s > 0:
        assert day.xy[0] < 550
        day.run(1)
    assert day.land()["delivered"] == 1


def test_a_drone_that_is_crossing_a_zone_steps_out_of_it_before_an_upload(fly):
    day = fly()
    day.until(lambda: day.xy[0] > 500)
    day.change(zones=Zones([zone("fire", 200, -300, 650, 300)]))
    day.station.command(Command.RETURN, "d1")
    day.run(2)
    assert day.unit.vehicle.held and not day.unit.diversion
    assert day.land()["delivered"] == 0
    assert [answer for _, answer in day.answers] == [Answer.HOLD, Answer.RETURN]


def test_a_drone_that_is_hovering_when_a_zone_closes_on_it_steps_out_without_a_stop(fly):
    day = fly()
    day.until(lambda: day.xy[0] > 500)
    day.station.command(Command.HOLD, "d1")
    day.run(10)
    day.change(zones=Zones([zone("fire", 300, -400, 700, 400)]))
    day.run(6)
    day.station.close_place(Closure("depot", charger=True))  # which has it looked at again
    while day.xy[0] < 720:
        assert day.copter.velocity[0] > 3
        day.run(1)
    assert day.answers.count((Trigger.ZONE, Answer.HOLD)) == 1


def test_the_operator_is_told_when_a_pilot_takes_a_drone_that_is_leaving_a_zone(fly):
    day = fly()
    day.until(lambda: day.xy[0] > 500)
    day.change(zones=Zones([zone("fire", 200, -400, 2000, 400)]))
    day.run(8)
    day.simulation.inject(Fault.PILOT, "d1")
    day.run(3)
    alarms = [event.text for event in day.desk.alerts.values()]
    assert any("cannot be turned, though it is in or beside zone fire" in text for text in alarms)


def test_a_drone_that_a_pilot_hands_back_unheard_goes_round_a_zone_that_closed_meanwhile(fly):
    day = fly()
    day.until(lambda: day.xy[0] > 300)
    day.simulation.inject(Fault.PILOT, "d1")
    day.run(8)
    held_xy = day.xy
    day.change(zones=Zones([zone("fire", 600, -100, 800, 100)]))
    day.run(15)
    assert day.unit.vehicle.piloted and day.xy == pytest.approx(held_xy, abs=0.5)
    day.simulation.inject(Fault.LINK, "d1")
    assert day.land()["delivered"] == 1
    assert any("once its pilot hands it back" in event.text for event in day.desk.events)


def test_a_drone_gets_its_way_on_while_it_steps_out_so_that_a_handback_is_not_back_in(fly):
    day = fly(town(), [order("a", 3000)])
    day.until(lambda: day.xy[0] > 700)
    day.change(zones=Zones([zone("fire", 300, -900, 2000, 900)]))
    day.until(lambda: day.xy[0] < 480)
    day.simulation.inject(Fault.LINK, "d1")
    day.run(15)
    day.simulation.inject(Fault.PILOT, "d1")
    assert day.land()["delivered"] == 1


def test_a_drone_that_overshoots_into_a_zone_steps_back_out_before_an_upload(fly):
    day = fly()
    day.until(lambda: day.xy[0] > 400)
    day.simulation.fleet.link.delay_s = 2.0
    day.change(zones=Zones([zone("fire", day.xy[0] + 100, -300, 900, 300)]))
    edge_m = day.xy[0] + 50
    day.until(lambda: day.unit.diversion)
    assert day.xy[0] < edge_m


def test_a_drone_that_stepped_past_its_waypoint_is_not_sent_back_to_it_through_a_zone(fly):
    day = fly(town(zones=[zone("wall", 900, -400, 1000, 20)]), [order("a", 2500)])
    day.until(lambda: day.xy[0] > 750)
    day.change(zones=Zones([*day.desk.operation.world.zones, zone("fire", 100, -900, 1000, 900)]))
    day.until(lambda: day.xy[0] > 1050)
    while day.unit.aboard:
        assert day.xy[0] > 1040
        day.run(1)


def test_from_beyond_its_waypoint_a_drone_is_known_to_be_bound_for_that_first(fly):
    day = fly(town(zones=[zone("wall", 900, -400, 1000, 20)]), [order("a", 2500)])
    day.until(lambda: day.xy[0] > 300)
    flight = day.unit.flight
    progress, corner = Progress(flight), flight.track.points[day.unit.heading_for]
    progress.leave()
    progress.locate(corner + np.array([150, 0, 0]), False, day.unit.heading_for, 0, NOON)
    assert progress.rest().points[1] == pytest.approx(corner)


def test_a_flight_that_is_late_for_a_zone_that_opens_goes_round_it(fly):
    day = fly()
    fair = zone("fair", 700, -100, 900, 100, periods=(Period(day.unit.flight.end_s, NOON + 9e3),))
    day.change(zones=Zones([fair]))
    day.run(20)
    assert not day.answers
    day.station.command(Command.HOLD, "d1")
    day.run(120)
    day.station.command(Command.RESUME, "d1")
    assert day.land()["delivered"] == 1
    assert day.answers[-1][1] is Answer.REROUTE
