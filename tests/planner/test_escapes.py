"""What a flight carries: escapes that keep the rules, and fences that never cut them."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

from fleet.flight_plan import provisioned
from maps.schedule import Period
from maps.zones import Limit, Permit, Zone, permitted
from planner.airways import Airways
from planner.escapes import escapes
from planner.fences import MOST_CORNERS, fences
from planner.flight import Flight
from planner.operation import Pad
from planner.validator import Rule, check_escape
from tests.town import COURIER, NOON, order, site, town, zone

HOME, FIELD = Pad("depot", 0), Pad("field", 0)
WALL = zone("wall", 4200, 300, 5800, 500)
TEETH = [shapely.box(4200 + 130 * n, 400, 4210 + 130 * n, 1500) for n in range(13)]


def round_trip(*addresses, zones=(WALL,), battery_wh=COURIER.battery_wh):
    operation = town(sites=[site("field", "alternate", 5000, 1200, pads=1)], zones=zones)
    airways = Airways(operation, NOON, NOON + 600)
    aboard = tuple(order(f"o{n}", *xy) for n, xy in enumerate(addresses))
    stops_xy = np.array([(0, 0), *addresses, (0, 0)], float)
    track = airways.track(COURIER, airways.slot_at(NOON), stops_xy, aboard)
    return airways, Flight(operation.drones["d1"], HOME, HOME, aboard, track, NOON, battery_wh)


def test_one_escape_passes_over_the_drops_and_others_branch_round_zones():
    airways, flight = round_trip((3000, -2000), (5000, 0))
    same, *branches = escapes(airways, flight, (), 40)
    assert (same.leaves_at, same.flight.destination, same.flight.track.drops) == (1, HOME, ())
    assert same.flight.track.length_m == pytest.approx(flight.track.length_m)
    assert same.flight.end_s < flight.end_s - 120

    assert [(len(each.flight.aboard), each.flight.destination) for each in branches] == [
        (2, HOME),
        (1, FIELD),
    ]
    for each in branches:
        lead_in = flight.track.points[each.leaves_at - 1 : each.leaves_at + 1]
        assert np.array_equal(each.flight.track.points[:2], lead_in)
        assert WALL.shape.distance(shapely.LineString(each.flight.track.points[:, :2])) >= 50


def test_no_branch_goes_to_a_taken_pad_or_past_the_limit_of_points():
    airways, flight = round_trip((5000, 0))
    assert [each.flight.destination for each in escapes(airways, flight, (), 40)] == [HOME, FIELD]
    assert [each.leaves_at for each in escapes(airways, flight, {FIELD}, 40)] == [1]
    assert [each.leaves_at for each in escapes(airways, flight, (), 4)] == [1]


def test_an_escape_that_would_break_the_emergency_reserve_is_not_carried():
    airways, flight = round_trip((5000, 0), battery_wh=330.0)
    assert [each.flight.destination for each in escapes(airways, flight, (), 40)] == [FIELD]


def test_the_validator_holds_an_escape_to_its_flight():
    airways, flight = round_trip((5000, 0))
    way = escapes(airways, flight, (), 40)[-1].flight

    def broken(escape, taken=()):
        return {each.rule for each in check_escape(airways.operation, flight, escape, taken)}

    assert broken(way) == set()
    assert broken(way, {FIELD}) == {Rule.PAD}
    assert broken(replace(way, battery_start_wh=COURIER.battery_wh)) == {Rule.FLYABLE}
    assert broken(replace(way, start_s=way.start_s - 5)) == {Rule.FLYABLE}
    assert broken(replace(way, battery_start_wh=100.0)) >= {Rule.RESERVE}


def test_fences_hold_their_zones_within_the_margin_nearest_first():
    ring = Zone("ring", "ring", shapely.Point(2000, -2600).buffer(2000, quad_segs=64))
    bay = shapely.box(500, -300, 1500, 900).difference(shapely.box(400, 200, 1200, 700))
    zones = [ring, Zone("bay", "bay", bay), zone("within", 1900, -2700, 2100, -2500), WALL]
    airways, flight = round_trip((5000, 0), zones=[*zones, zone("far", 0, 9000, 99, 9099)])
    outlines = fences(airways, flight, [])
    assert len(outlines) == 3
    assert sum(map(len, outlines)) < 50
    line = shapely.LineString(flight.track.points[:, :2])
    nearest_first = sorted((bay, ring.shape, WALL.shape), key=line.distance)
    for corners, shape in zip(outlines, nearest_first, strict=True):
        assert shape.buffer(50).covers(shapely.Polygon(corners))
        assert shapely.Polygon(corners).covers(shape)


@pytest.mark.parametrize(
    "beside",
    [
        replace(WALL, ceiling=Limit(40)),
        replace(WALL, floor=Limit(100)),
        replace(WALL, periods=(Period(NOON - 60, NOON + 300),)),
        replace(WALL, periods=(Period(NOON + 400, NOON + 430),)),
        *permitted([WALL], [Permit("wall", NOON - 60, NOON + 300)]),
        replace(WALL, shape=WALL.shape.difference(shapely.box(4500, 350, 5500, 450))),
        replace(WALL, shape=shapely.union_all([WALL.shape, *TEETH])),
    ],
    ids=["low", "high", "ending", "brief", "permit ending", "holed", "ragged"],
)
def test_a_zone_that_a_plain_return_could_meet_is_fenced_whole(beside):
    airways, flight = round_trip((4000, -500), zones=[beside])
    (corners,) = fences(airways, flight, [])
    assert shapely.Polygon(corners).covers(beside.shape) and len(corners) <= MOST_CORNERS


@pytest.mark.parametrize(
    "harmless",
    [
        replace(WALL, ceiling=Limit(15)),
        replace(WALL, floor=Limit(150)),
        replace(WALL, periods=(Period(NOON + 7200, NOON + 9000),)),
        *permitted([WALL], [Permit("wall", NOON - 60, NOON + 7200)]),
    ],
    ids=["below", "above", "later", "permitted"],
)
def test_a_zone_that_no_return_could_meet_is_not_fenced(harmless):
    airways, flight = round_trip((2500, 0), zones=[harmless])
    assert fences(airways, flight, []) == []


@pytest.mark.parametrize(
    "passed",
    [
        replace(zone("mast", 1000, -900, 1200, 900), ceiling=Limit(40)),
        Zone("moat", "moat", shapely.Point(0, 0).buffer(2900).boundary.buffer(50)),
    ],
    ids=["flown over", "all round"],
)
def test_no_fence_bars_the_flight_itself(passed):
    airways, flight = round_trip((2500, 0), zones=[passed])
    assert fences(airways, flight, []) == []


def test_a_pad_within_a_fence_is_no_rally_point():
    roof = replace(zone("roof", 4800, 1000, 5200, 1400), floor=Limit(100))
    airways, flight = round_trip((4000, -500), zones=[roof])
    flight = replace(flight, drone=replace(flight.drone, home=FIELD))
    plan, _ = provisioned(airways, flight, branches=False)
    assert (len(plan.fences), len(plan.rally)) == (1, 1)
