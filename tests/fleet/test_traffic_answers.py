"""The supervisor's answers to aircraft that are heard on ADS-B."""

from firmware_bridge.adsb import Aircraft
from fleet.decisions import Answer, Trigger
from fleet.sim.upsets import Upset
from tests.town import PROJECTION, order, town


def report(day, xy, velocity_ms, alt_m=None):
    lat, lon = map(float, PROJECTION.to_lat_lon(xy))
    motion = velocity_ms[1], velocity_ms[0], 0.0, day.simulation.now_s
    day.simulation.fleet.report_traffic(Aircraft(7, "", lat, lon, alt_m, *motion))
    day.run(1)


def test_a_helicopter_is_given_room_and_the_parcel_is_still_delivered(fly):
    day = fly(town(), [order("a", 2500)], (Upset.TRAFFIC, 30))
    assert day.land()["delivered"] == 1
    assert day.answers == [(Trigger.TRAFFIC, Answer.HOLD), (Trigger.TRAFFIC, Answer.CARRY_ON)]


def test_a_drone_that_stopped_for_an_aircraft_steps_aside_when_it_comes_straight_on(fly):
    day = fly(town(), [order("a", 2500)])
    day.until(lambda: day.xy[0] > 200)
    x_m, (_, y_m), alt_m = 4500, day.xy, day.copter.alt_amsl_m
    while x_m > day.xy[0]:
        report(day, (x_m := x_m - 45, y_m), (-45, 0), alt_m)
    assert abs(day.xy[1] - y_m) > 200 or day.copter.alt_amsl_m - alt_m > 35


def test_a_drone_does_not_avoid_its_own_transponder(fly):
    day = fly()
    for _ in range(60):
        report(day, day.xy, day.copter.velocity)
        assert not day.desk.traffic
    assert not day.answers


def test_an_aircraft_that_comes_close_is_not_taken_for_a_drones_transponder(fly):
    day = fly()
    day.until(lambda: day.xy[0] > 200)
    report(day, (day.xy[0], 300), (0, 0))
    for _ in range(10):
        report(day, (day.xy[0], day.xy[1] + 20), day.copter.velocity)
    assert day.desk.traffic
