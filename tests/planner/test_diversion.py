import numpy as np
import pytest
import shapely

from maps.schedule import Period
from planner.airways import Airways
from planner.diversion import divert
from planner.flight import Situation
from planner.operation import Pad
from planner.validator import Rule
from tests.town import NOON, order, plan_for, site, town, zone

WALL = zone("wall", 2000, -800, 2200, 800)
TOWN = town(sites=[site("field", "alternate", 5000, 1000, pads=1)], zones=[WALL])
FIELD, HOME = Pad("field", 0), Pad("depot", 0)


@pytest.fixture(scope="module")
def flight():
    return plan_for(TOWN, [order("a", 5000, kg=2.0), order("b", 8000, kg=0.2)]).flights[0]


def diverted(flight, elapsed_s, battery_wh, taken=(), keep_delivering=True, operation=TOWN):
    now_s = flight.start_s + elapsed_s
    flown = flight.starting(flight.start_s, battery_wh + flight.track.used_at_wh(elapsed_s))
    airways, situation = Airways(operation, NOON, NOON + 7200), Situation(now_s, [], {}, [flown])
    return divert(airways, situation, flown, 0, taken, keep_delivering)


@pytest.mark.parametrize(
    ("battery_wh", "drops", "destination", "breaches"),
    [
        (700, 2, HOME, []),
        (300, 0, FIELD, []),
        (340, 1, FIELD, []),
        (180, 0, FIELD, []),
        (130, 0, FIELD, [Rule.RESERVE]),
        (50, 0, None, [Rule.OFF_PAD, Rule.RESERVE]),
    ],
)
def test_the_less_charge_the_sooner_it_comes_down(flight, battery_wh, drops, destination, breaches):
    way = diverted(flight, 300, battery_wh)
    assert (len(way.flight.track.drops), way.flight.destination) == (drops, destination)
    assert sorted(breach.rule for breach in way.breaches) == breaches


def test_a_recall_goes_home_round_the_zones_with_its_parcels(flight):
    way = diverted(flight, 300, 600, keep_delivering=False).flight
    assert (way.destination, way.carried_on) == (HOME, flight.aboard)
    assert shapely.LineString(way.track.points[:, :2]).distance(WALL.shape) >= 50


def test_a_taken_pad_is_not_used(flight):
    assert diverted(flight, 300, 300, taken={FIELD}).flight.destination == HOME


def test_it_turns_off_ahead_of_where_it_is(flight):
    way = diverted(flight, 300, 600, keep_delivering=False).flight
    assert np.allclose(way.track.points[:2], flight.track.at(np.array([300, 308])))


def test_in_a_descent_it_climbs_in_place_first(flight):
    descending_s = flight.track.elapsed_s[flight.track.drops[0]] - 28
    way = diverted(flight, descending_s, 600, keep_delivering=False)
    start, top = way.flight.track.points[:2]
    assert np.allclose(start[:2], top[:2], atol=0.1) and top[2] > start[2] + 20
    assert not way.breaches


def test_a_pad_that_a_zone_will_close_only_later_is_still_used(flight):
    evening = zone("fair", -300, -300, 300, 300, periods=(Period(NOON + 2400, NOON + 9000),))
    way = diverted(flight, 300, 600, operation=town(zones=[WALL, evening]))
    assert (way.flight.destination, way.breaches) == (HOME, [])
