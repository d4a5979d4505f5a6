"""Each test spoils a good flight in one way, and the validator must name that rule."""

from dataclasses import replace

import pytest

from maps.schedule import Period
from maps.wind import ConstantWind
from maps.zones import Limit, Reference
from planner.flight import Stand
from planner.operation import Pad
from planner.planning import morning
from planner.validator import Rule, encounters, validate
from tests.town import GROUND_M, NOON, order, plan_for, town, zone

PARCEL = order("a", 2500, due_min=60)


@pytest.fixture(scope="module")
def flight():
    return plan_for(town(), [PARCEL]).flights[0]


def broken(flights, operation=None, orders=(PARCEL,), **stands):
    operation = operation or town(2)
    situation = morning(operation, orders, NOON)
    situation.stands.update(stands)
    return {violation.rule for violation in validate(operation, situation, flights)}


def retracked(flight, **changes):
    return replace(flight, track=replace(flight.track, **changes))


def cruising_at(flight, agl_m):
    points = flight.track.points.copy()
    points[points[:, 2] > GROUND_M + 20, 2] = GROUND_M + agl_m
    slow_s = flight.track.elapsed_s * 3
    return retracked(flight, points=points, elapsed_s=slow_s, used_wh=flight.track.used_wh * 3)


def test_a_planned_flight_passes(flight):
    assert broken([flight]) == set()


@pytest.mark.parametrize(
    ("agl_m", "rules"), [(29, {Rule.TERRAIN}), (31, set()), (119, set()), (121, {Rule.CEILING})]
)
def test_height_above_the_ground(flight, agl_m, rules):
    assert broken([cruising_at(flight, agl_m)]) == rules


@pytest.mark.parametrize(
    ("south_m", "rest", "inside"),
    [
        (49, {}, True),
        (51, {}, False),
        (-50, {"floor": Limit(69)}, True),
        (-50, {"floor": Limit(71)}, False),
        (-50, {"ceiling": Limit(GROUND_M + 51, Reference.AMSL)}, True),
        (-50, {"ceiling": Limit(GROUND_M + 49, Reference.AMSL)}, False),
        (-50, {"periods": (Period(NOON + 300, NOON + 9000),)}, True),
        (-50, {"periods": (Period(NOON + 3000, NOON + 9000),)}, False),
    ],
)
def test_zones_by_distance_height_and_time(flight, south_m, rest, inside):
    operation = town(zones=[zone("z", 1000, south_m, 1010, 500, **rest)])
    assert broken([cruising_at(flight, 60)], operation) == ({Rule.ZONE} if inside else set())


def test_the_aircrafts_limits(flight):
    assert broken([retracked(flight, elapsed_s=flight.track.elapsed_s / 2)]) == {Rule.FLYABLE}
    assert broken([flight], town(wind=ConstantWind(5, 90))) == {Rule.FLYABLE}
    heavy = replace(PARCEL, weight_kg=3.1)
    assert Rule.FLYABLE in broken([replace(flight, aboard=(heavy,))], orders=[heavy])


def test_energy_is_not_taken_on_trust(flight):
    assert broken([retracked(flight, used_wh=flight.track.used_wh * 0.9)]) == {Rule.FLYABLE}
    assert broken([flight], d1=Stand(Pad("depot", 0), NOON, 500.0)) == {Rule.FLYABLE}


@pytest.mark.parametrize(("charging_s", "rules"), [(470, {Rule.FLYABLE}), (480, set())])
def test_the_top_of_the_battery_charges_at_half_power(flight, charging_s, rules):
    assert broken([flight], d1=Stand(Pad("depot", 0), NOON - charging_s, 640.0)) == rules


def test_a_diversion_may_use_the_emergency_reserve_and_a_plan_may_not(flight):
    low = flight.starting(NOON, flight.track.energy_wh + 0.15 * 800)
    assert broken([low]) == {Rule.RESERVE}
    assert broken([replace(low, origin=None)]) == set()


def test_orders_are_on_time_ready_and_delivered_once(flight):
    assert broken([flight.starting(NOON + 3500, 800)]) == {Rule.ORDER}
    assert broken([flight, flight.starting(NOON + 2000, 800)]) == {Rule.ORDER}
    for change in ({"ready_s": NOON + 10}, {"not_before_s": NOON + 900}, {"lat": 50.001}):
        other = replace(PARCEL, **change)
        assert broken([replace(flight, aboard=(other,))], orders=[other]) == {Rule.ORDER}


def test_a_pad_holds_one_aircraft_parked_ones_included(flight):
    assert broken([flight], d2=Stand(Pad("depot", 0), NOON, 800.0)) == {Rule.PAD}


def test_a_drone_out_of_service_does_not_launch(flight):
    grounded = Stand(Pad("depot", 0), NOON, 800.0, in_service=False)
    assert broken([flight], d1=grounded) == {Rule.FLYABLE}


@pytest.mark.parametrize(
    ("shift", "behind_s", "close"),
    [((0, 29, 0), 0, True), ((0, 40, 0), 0, False), ((0, 0, 0), 4, True), ((0, 0, 0), 900, False)],
)
def test_separation_from_an_aircraft_in_the_air(flight, shift, behind_s, close):
    operation = town(2)
    other = retracked(flight, points=flight.track.points + shift).starting(NOON - behind_s, 800)
    airborne = [replace(other, drone=operation.drones["d2"])]
    situation = replace(morning(operation, [PARCEL], NOON), airborne=airborne)
    rules = {violation.rule for violation in validate(operation, situation, [flight])}
    assert rules == ({Rule.SEPARATION} if close else set())


@pytest.mark.parametrize("twin", [2, 3, 4, 7, 8])
def test_separation_holds_across_the_waves_of_a_long_day(flight, twin, monkeypatch):
    monkeypatch.setattr("planner.validator.crowding.LEAST_WAVE", 4)
    operation = town(2)
    day = [flight.starting(NOON + 2000 * n, 800) for n in range(9)]
    shadow = replace(day[twin], drone=operation.drones["d2"], start_s=day[twin].start_s + 4)
    day.insert(twin + 1, shadow)
    (met,) = encounters(operation.rules, morning(operation, [], NOON), day)
    assert (met.flight, met.other) == (shadow, "d1")
