from dataclasses import replace

import numpy as np
import pytest
import shapely

from maps.schedule import Period
from maps.wind import ConstantWind
from planner.airways import Airways
from planner.answers import Answer
from planner.diversion import Aim, Predicament, divert, in_wind, refuge
from planner.escapes import same_way
from planner.flight import KeepOut, Situation
from planner.operation import Pad
from planner.validator import Rule
from tests.town import GROUND_M, NOON, order, plan_for, site, town, zone

WALL = zone("wall", 2000, -800, 2200, 800)
SITES = [site("field", "alternate", 5000, 1000, pads=1)]
TOWN = town(sites=SITES, zones=[WALL])
CHARGED_TOWN = town(sites=[*SITES, site("mast", "charger", 6000, -1000, pads=1)], zones=[WALL])
FIELD, MAST, HOME = Pad("field", 0), Pad("mast", 0), Pad("depot", 0)


@pytest.fixture(scope="module")
def flight():
    return plan_for(TOWN, [order("a", 5000, kg=2.0), order("b", 8000, kg=0.2)]).flights[0]


def rest_of(flight, elapsed_s=300, battery_wh=700):
    rest = replace(flight, origin=None, track=flight.track.after(elapsed_s))
    return rest.starting(NOON + elapsed_s, battery_wh)


def diverted(rest, aim=Aim.RECHARGE, operation=TOWN, others=(), keep_outs=(), **facts):
    situation = Situation(rest.start_s, [], {}, others, keep_outs)
    return divert(Airways(operation, NOON, NOON + 7200), situation, Predicament(rest, aim, **facts))


def outcome(way):
    return way.answer, len(way.flight.track.drops), way.flight.destination


@pytest.mark.parametrize(
    ("battery_wh", "answer", "drops", "destination", "breaches"),
    [
        (700, Answer.CARRY_ON, 2, HOME, []),
        (480, Answer.DROP_STOPS, 1, HOME, []),
        (340, Answer.RETURN, 0, HOME, []),
        (230, Answer.DIVERT, 0, FIELD, []),
        (130, Answer.DIVERT, 0, FIELD, [Rule.RESERVE]),
        (50, Answer.LAND, 0, None, [Rule.OFF_PAD, Rule.RESERVE]),
    ],
)
def test_the_less_charge_the_harsher_the_answer(
    flight, battery_wh, answer, drops, destination, breaches
):
    diversion = diverted(rest_of(flight, 300, battery_wh))
    assert outcome(diversion.way) == (answer, drops, destination)
    assert [breach.rule for breach in diversion.way.breaches] == breaches
    assert answer is Answer.CARRY_ON or diversion.rejected[0].answer is Answer.CARRY_ON


def test_a_charging_stop_comes_before_a_return(flight):
    diversion = diverted(rest_of(flight, 300, 350), operation=CHARGED_TOWN)
    assert outcome(diversion.way) == (Answer.CHARGE, 1, MAST)
    assert {each.answer for each in diversion.rejected} >= {Answer.CARRY_ON, Answer.DROP_STOPS}
    assert all("lands with" in each.why or "runs out" in each.why for each in diversion.rejected)


def test_a_battery_in_doubt_is_not_flown_home_on_less_than_the_reserve(flight):
    assert diverted(rest_of(flight, 300, 340), Aim.NURSE).way.flight.destination == FIELD


def test_a_thirsty_aircraft_gives_up_a_stop_that_another_would_make(flight):
    assert diverted(rest_of(flight), energy_bias=1.5).way.answer is Answer.DROP_STOPS


@pytest.mark.parametrize("credit", [{"energy_bias": 0.7}, {"doubted_wh": 80.0}])
def test_it_presses_on_for_a_pad_that_it_will_probably_reach(flight, credit):
    assert diverted(rest_of(flight, 300, 75)).way.answer is Answer.LAND
    assert diverted(rest_of(flight, 300, 75), **credit).way.flight.destination == FIELD


def test_a_failing_aircraft_is_flown_only_to_a_pad_that_is_very_near(flight):
    assert diverted(rest_of(flight, 300), Aim.SHELTER).way.flight.destination == FIELD
    assert diverted(rest_of(flight, 300), Aim.DOWN).way.answer is Answer.LAND
    assert diverted(rest_of(flight, 25), Aim.DOWN).way.flight.destination == HOME


def test_a_return_goes_round_the_zones_with_its_parcels(flight):
    way = diverted(rest_of(flight), Aim.RETURN).way.flight
    assert (way.destination, way.carried_on) == (HOME, flight.aboard)
    assert shapely.LineString(way.track.points[:, :2]).distance(WALL.shape) >= 50
    assert np.allclose(way.track.points[:2], flight.track.at(np.array([300, 308])))


def test_a_taken_pad_is_not_used(flight):
    assert diverted(rest_of(flight, 300, 230), taken={FIELD}).way.flight.destination == HOME


def test_the_home_of_a_drone_that_is_away_is_used_only_in_an_emergency(flight):
    owner = replace(flight.drone, id="d2", sysid=2, home=FIELD)
    operation = replace(TOWN, drones={**TOWN.drones, "d2": owner})
    for battery_wh, pad in [(300, HOME), (130, FIELD)]:
        way = diverted(rest_of(flight, 300, battery_wh), operation=operation).way
        assert way.flight.destination == pad


def test_an_escape_aboard_is_taken_unless_a_new_route_saves_much(flight):
    airways = Airways(TOWN, NOON, NOON + 7200)
    for elapsed_s, uploads_fail, escape in [(300, False, None), (300, True, 0), (640, False, 0)]:
        rest = rest_of(flight, elapsed_s)
        escapes = {0: same_way(airways, rest)}
        way = diverted(rest, Aim.RETURN, escapes=escapes, uploads_fail=uploads_fail).way
        assert (way.escape, way.flight.destination) == (escape, HOME)


def test_in_a_descent_it_climbs_in_place_first(flight):
    descending_s = flight.track.elapsed_s[flight.track.drops[0]] - 28
    way = diverted(rest_of(flight, descending_s), Aim.RETURN).way
    start, top = way.flight.track.points[:2]
    assert np.allclose(start[:2], top[:2], atol=0.1) and top[2] > start[2] + 20
    assert not way.breaches


def test_a_pad_that_a_zone_will_close_only_later_is_still_used(flight):
    evening = zone("fair", -300, -300, 300, 300, periods=(Period(NOON + 2400, NOON + 9000),))
    way = diverted(rest_of(flight), Aim.RETURN, town(zones=[WALL, evening])).way
    assert (way.flight.destination, way.breaches) == (HOME, ())


def test_the_way_out_of_a_margin_is_not_through_the_zone_even_if_that_is_as_quick(flight):
    rest = replace(rest_of(flight, flight.track.duration_s - 120), aboard=())
    x, y, _ = rest.track.points[0]
    fire = zone("fire", x - 35, y - 300, x - 25, y + 300)
    way = diverted(rest, Aim.DELIVER, town(sites=SITES, zones=[WALL, fire]), lead_s=0.0).way
    assert not shapely.LineString(way.flight.track.points[:, :2]).intersects(fire.shape)


def test_it_gives_way_to_another_drone_and_keeps_its_stops(flight):
    rest = rest_of(flight, 280)
    there = np.tile(rest.track.at(40.0), (len(rest.track.points), 1))
    hovering = replace(
        rest, drone=replace(rest.drone, id="d2"), track=replace(rest.track, points=there)
    )
    diversion = diverted(rest, Aim.DELIVER, others=[hovering])
    assert outcome(diversion.way) == (Answer.REROUTE, 2, HOME)
    assert diversion.way.manner and not diversion.way.breaches
    assert diversion.rejected[0].why == "it passes too close to d2"
    assert not diverted(rest, Aim.DELIVER, others=[hovering], may_upload=False).way.uploads


def test_it_goes_round_a_column_that_it_cannot_pass_over(flight):
    rest = rest_of(flight, 280)
    centre = np.append(rest.track.at(40.0)[:2], GROUND_M)
    column = KeepOut("d2", centre, np.zeros(3), 100.0, 500.0, NOON, NOON + 400)
    way = diverted(rest, Aim.DELIVER, keep_outs=[column]).way
    assert outcome(way) == (Answer.REROUTE, 2, HOME)
    assert shapely.LineString(way.flight.track.points[:8, :2]).distance(shapely.Point(centre)) > 80


def test_a_refuge_from_traffic_is_reached_by_way_of_the_nearest_edge_of_a_zone(flight):
    rest = rest_of(flight, 280)
    x, y, alt_m = rest.track.points[0]
    fire, centre = zone("fire", x - 900, y - 900, x + 200, y + 900), np.array([x + 260, y, alt_m])
    airways = Airways(town(zones=[fire]), NOON, NOON + 7200)
    column = KeepOut("d2", centre, np.zeros(3), 400.0, 500.0, rest.start_s + 70, NOON + 900)
    place = refuge(airways, Situation(rest.start_s, [], {}, (), [column]), rest, np.array([1.0, 0]))
    edge, aside = place.steps[:, :2] - (x, y)
    assert edge == pytest.approx((260, 0), abs=15) and abs(aside[1]) == pytest.approx(250)


def test_a_track_costs_more_in_a_wind_that_was_not_forecast_and_never_less(flight):
    measured = in_wind(TOWN, flight, (-8.0, 0.0)).track
    forecast = in_wind(town(wind=ConstantWind(8, 90)), flight, (0.0, 0.0)).track
    assert measured.energy_wh == pytest.approx(forecast.energy_wh)
    assert measured.energy_wh > 1.01 * flight.track.energy_wh
    assert (np.diff(measured.used_wh) >= np.diff(flight.track.used_wh) - 1e-9).all()
