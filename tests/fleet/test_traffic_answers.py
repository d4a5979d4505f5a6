"""The supervisor's answers to aircraft that are heard on ADS-B."""

from firmware_bridge.adsb import Aircraft
from firmware_bridge.sim.faults import Fault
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


def test_a_helicopter_that_comes_to_hover_over_a_parked_drone_is_not_its_transponder(fly):
    day = fly(town(2))
    for y_m in range(-450, -50, 20):
        report(day, (0, y_m), (0, 20))
    for _ in range(35):
        report(day, (0, -50), (0, 0))
    assert day.desk.traffic


def test_an_aircraft_that_leaves_from_beside_a_silent_drone_is_seen(fly):
    day = fly(town(2))
    report(day, (0, -70), (0, 0))
    day.simulation.inject(Fault.LINK, "d2")
    for y_m in range(-70, -370, -20):
        report(day, (0, y_m), (0, -20))
    assert day.desk.traffic
