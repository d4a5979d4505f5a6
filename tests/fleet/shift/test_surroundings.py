"""Masts, cranes and radio coverage, as a site file states them; and opening hours."""

from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import shapely

from fleet.errors import FleetError, InputError
from fleet.plan_view import TemporaryZone
from fleet.site_file import load_site
from planner.escapes import escapes
from planner.hours import opening, spans
from planner.planning import Planner, morning
from planner.validator import Rule, validate
from tests.station_site import place, write_site
from tests.town import BUDGET, NOON, town

# An L, so that the straight way from one arm to the other is out of reach.
CORNERS = [(-300, 300), (2300, 300), (2300, -2300), (1700, -2300), (1700, -300), (-300, -300)]
COVERAGE = f"[[coverage]]\npolygon = {[place(*xy) for xy in CORNERS]}\n"


def site_with(folder, more, orders):
    toml = write_site(folder, orders=orders)
    field = f'}}, {{ id = "field", kind = "alternate", pads = [{place(2000, -1500)}] }}]\n[sources]'
    toml.write_text(toml.read_text().replace("}]\n[sources]", field) + more)
    return load_site(toml, NOON)


def planned(site):
    planner = Planner(site.operation, site.orders, NOON)
    return planner, planner.plan(morning(site.operation, site.orders, NOON), BUDGET, 0)


def test_routes_escapes_and_the_validator_keep_within_radio_coverage(tmp_path):
    orders = [(2000, -2000), (500, -1500)]
    site = site_with(tmp_path, COVERAGE, orders)
    planner, plan = planned(site)
    (flight,) = plan.flights
    assert plan.unserved == {"o2": "inside zone NO-RADIO"}
    ways = [flight, *(each.flight for each in escapes(planner.airways, flight, (), 40))]
    heard = shapely.Polygon(CORNERS).buffer(-50)
    assert len(ways) > 2
    assert all(heard.covers(shapely.LineString(way.track.points[:, :2])) for way in ways)

    free = site_with(tmp_path, "", orders[:1])
    situation = morning(site.operation, free.orders, NOON)
    (breach,) = validate(site.operation, situation, planned(free)[1].flights)
    assert (breach.rule, breach.other) == (Rule.ZONE, "NO-RADIO")


@pytest.mark.parametrize(("height_m", "passes_over"), [(70, True), (150, False)])
def test_a_crane_is_passed_over_if_there_is_room_and_else_round(tmp_path, height_m, passes_over):
    crane = f'[[obstacles]]\nid = "c"\nat = {place(600)}\nradius_m = 40\nheight_m = {height_m}\n'
    (flight,) = planned(site_with(tmp_path, crane, [(1200, 0)]))[1].flights
    track = flight.track.each_second
    near = np.hypot(track[:, 0] - 600, track[:, 1]) < 40 + 50
    assert near.any() == passes_over and (track[near, 2] >= height_m + 10).all()


@pytest.mark.parametrize(
    ("more", "remedy"),
    [
        (f"[[coverage]]\nat = {place(0)}\nradius_m = 900\n", r"sites\[field\].pads\[0\]: is not"),
        (f"[[coverage]]\nat = {place(0)}\n", "give at and radius_m"),
        ("[[coverage]]\npolygon = [[49, 9], [51, 11], [49, 11], [51, 9]]\n", "crosses itself"),
        ('[[obstacles]]\nid = "c"\nat = [10, 50]\nradius_m = 9\nheight_m = 9\n', "latitude, long"),
    ],
)
def test_surroundings_that_cannot_be_right_are_refused(tmp_path, more, remedy):
    with pytest.raises(InputError, match=remedy):
        site_with(tmp_path, more, [(400, 0)])


def test_openings_that_touch_are_one_and_follow_the_sites_clocks():
    operation = replace(town(), timezone=ZoneInfo("Europe/Zurich"))  # noon in UTC is Tuesday 14:00
    hours = [*spans("Tue 22:00-24:00"), *spans("Wed 00:00-01:00"), *spans("Mon 08:00-09:00")]
    assert opening(operation, hours, NOON) == (NOON + 8 * 3600, NOON + 11 * 3600)
    monday_s = NOON + (6 * 24 - 6) * 3600
    assert opening(operation, hours, NOON + 11 * 3600) == (monday_s, monday_s + 3600)


def test_a_temporary_zone_is_removed_by_its_id_or_by_a_name_that_only_it_has(rehearse):
    notices = rehearse([]).control.notices
    for name in ("Fair", "Crane", "Crane"):
        notices.add_zone(TemporaryZone(50.02, 10.0, 100, name=name))
    with pytest.raises(FleetError, match=r"TEMP-2.*TEMP-3 are each called"):
        notices.remove_zone("Crane")
    for name in ("fair", "TEMP-3", "Crane"):
        notices.remove_zone(name)
    with pytest.raises(FleetError, match="there are none"):
        notices.remove_zone("Fair")
