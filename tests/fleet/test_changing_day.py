"""A station whose orders, zones and wind change while it flies."""

import json
import time
from contextlib import closing
from dataclasses import replace

import pytest

from firmware_bridge.sim.faults import Fault
from fleet.live import LiveSimulation
from fleet.sim.record import Record
from fleet.sim.simulation import Simulation
from fleet.site_file import SiteWatcher
from maps.sources import SourceStatus
from maps.wind import ConstantWind
from maps.zones import Zones
from tests.station_site import AIRCRAFT
from tests.town import NOON, PROJECTION, order, site, town, zone

A = order("a", 3000)
WALL = zone("wall", 1800, -400, 2000, 400)


class Day:
    def __init__(self, sites=(), orders=(A,)):
        self.simulation = Simulation(town(sites=sites), orders, NOON, seed=0)
        self.station, self.desk = self.simulation.station, self.simulation.station.desk
        self.copter = self.simulation.copters["d1"]
        self.station.plan()
        self.run(5)
        self.station.launch()

    def run(self, seconds):
        for _ in range(seconds):
            self.simulation.advance()

    def finish(self):
        """Fly everything, and give the referee's counts."""
        unit = self.desk.units["d1"]
        while self.station.replanner.busy or unit.flight or unit.queue:
            assert self.desk.now_s < NOON + 3600
            self.run(1)
        return self.simulation.verdict().counts

    def change(self, **parts):
        operation, now_s = self.desk.operation, self.desk.now_s
        operation = replace(operation, world=replace(operation.world, **parts))
        self.station.change_world(self.desk.airways.changed(operation.world, now_s))
        self.simulation.record = Record(operation, self.simulation.copters)
        self.simulation.forecast = operation.world.wind

    def story(self, kind):
        return [event.text for event in self.desk.events if event.kind == kind]


@pytest.fixture
def day():
    day = Day()
    with closing(day.station):
        yield day


def test_orders_that_arrive_or_change_during_a_flight_are_flown_as_last_given(day):
    day.run(60)
    day.station.intake.take_orders([A, order("b", -2000)])
    day.run(10)
    assert day.desk.ledger["b"].state == "planned"
    for _ in range(2):
        day.station.intake.take_orders(
            [order("a", 3000, kg=2), order("b", 0, 900)], ["row 4: no lat"]
        )
    counts = day.finish()
    assert (counts["delivered"], counts["orders_unaccounted"]) == (2, 0)
    assert [entry.order for entry in day.desk.ledger] == [A, order("b", 0, 900)]
    assert day.story("orders") == ["Orders: b new", "Orders: b amended"]
    bad_row, loaded = day.story("rejected")
    assert "row 4" in bad_row and "already aboard" in loaded


def test_a_file_full_of_bad_rows_does_not_bury_the_events(day):
    day.station.intake.take_orders([A], [f"row {n}: no lat" for n in range(500)])
    assert len(day.story("rejected")) == 11 and "490 more" in day.story("rejected")[-1]


@pytest.mark.parametrize("after_s", [0, 1, 60, 290])
def test_a_new_zone_across_the_route_is_flown_round(day, after_s):
    while after_s and not day.desk.units["d1"].flight:
        day.run(1)
    day.run(after_s)
    day.change(zones=Zones([WALL]))
    counts = day.finish()
    assert (counts["delivered"], counts["zone_incursions"], counts["off_pad_landings"]) == (1, 0, 0)
    assert len(day.story("diversion")) == (after_s > 0)


def test_a_new_zone_over_the_address_brings_the_parcel_back(day):
    day.run(60)
    day.change(zones=Zones([zone("fire", 2800, -200, 3200, 200)]))
    assert day.finish()["zone_incursions"] == 0
    assert day.desk.ledger["a"].reason == "inside zone fire"


def test_a_new_zone_behind_the_aircraft_or_beside_it_changes_nothing(day):
    day.run(400)
    day.change(zones=Zones([zone("behind", 2800, -200, 3200, 200), zone("by", 0, 500, 900, 900)]))
    assert day.finish()["delivered"] == 1
    assert day.story("diversion") == day.story("breach") == []


def test_an_aircraft_caught_inside_a_new_zone_leaves_by_the_nearest_edge(day):
    day.run(60)
    day.change(zones=Zones([zone("over", 300, -100, 2500, 900)]))
    day.run(40)
    assert PROJECTION.to_xy(day.copter.lat, day.copter.lon)[1] < -150
    counts = day.finish()
    assert len(day.story("diversion")) == len(day.story("breach")) == 1
    assert (counts["delivered"], counts["zone_incursions"], counts["off_pad_landings"]) == (1, 1, 0)


@pytest.mark.parametrize("west", [300, -5000])
def test_an_aircraft_caught_inside_a_new_zone_makes_no_drop_there(day, west):
    day.run(60)
    day.change(zones=Zones([zone("over", west, -400, 4000, 400)]))
    counts = day.finish()
    assert len(day.story("diversion")) == 1
    assert (counts["delivered"], counts["zone_incursions"], counts["off_pad_landings"]) == (0, 1, 0)


def test_a_silent_aircraft_is_alarmed_and_then_diverted_when_it_is_heard(day):
    day.run(15)
    day.simulation.inject(Fault.LINK, "d1")
    day.run(10)
    day.change(zones=Zones([WALL]))
    assert day.finish()["zone_incursions"] == 0
    assert day.story("breach")[0].endswith("it is not heard")


def test_a_new_wind_stops_a_launch_that_was_planned_in_calm(day):
    day.change(wind=ConstantWind(14, 270))
    assert day.finish()["flights"] == 0
    assert "wind" in day.desk.ledger["a"].reason


def test_a_parcel_that_is_stranded_at_a_charger_says_so():
    day = Day([site("mast", "charger", 14_000)], [order("far", 22_000)])
    with closing(day.station):
        day.run(1000)
        day.change(wind=ConstantWind(14, 270))
        day.finish()
    assert day.desk.ledger["far"].reason == "aboard d1, which has no way on from mast"
    assert day.story("plan")[-1] == "d1 has no way on from mast pad 0, and stays there"


def test_a_stale_source_stops_launches_but_not_flights(day):
    zones = [SourceStatus("zones", "caa", max_age_s=3600, confirmed_s=0.0)]
    day.run(30)
    day.station.intake.take_orders([order("b", -900)])
    day.station.intake.take_statuses(zones, wall_s=3601)
    day.run(1000)
    assert [entry.state for entry in day.desk.ledger] == ["delivered", "planned"]
    assert day.story("source")[0].startswith("Launches are stopped: caa")
    day.station.intake.take_statuses([replace(zones[0], confirmed_s=3700)], wall_s=3701)
    assert day.finish()["delivered"] == 2


SITE = """
name = "Town"
timezone = "UTC"
sites = [{ id = "depot", kind = "hub", pads = [[50.0, 10.0]] }]
drones = [{ id = "d1", aircraft = "courier", sysid = 1, site = "depot", pad = 0 }]

[sources]
orders = "orders.csv"
zones = ["zones.json"]
terrain = "flat"
wind = "wind.json"
"""
SITE += AIRCRAFT


def zone_file(name):
    layer = {"lower": 0, "upper": 200, "lowerReference": "AGL", "upperReference": "AGL", "uom": "m"}
    ring = [[10.01, 50.01], [10.02, 50.01], [10.02, 50.02], [10.01, 50.01]]
    geometry = {"type": "Polygon", "coordinates": [ring], "layer": layer}
    properties = {"identifier": name, "type": "PROHIBITED"}
    feature = {"type": "Feature", "geometry": geometry, "properties": properties}
    return json.dumps({"type": "FeatureCollection", "features": [feature]})


def forecast(speed_ms, start_s):
    hourly, units = {"time": [int(start_s) + 3600 * hour for hour in range(6)]}, {}
    for height in ("10m", "80m", "120m"):
        hourly |= {f"wind_speed_{height}": [speed_ms] * 6, f"wind_direction_{height}": [250] * 6}
        units |= {f"wind_speed_{height}": "m/s", f"wind_direction_{height}": "°"}
    place = {"latitude": 50.0, "longitude": 10.0, "utc_offset_seconds": 0}
    return json.dumps(place | {"hourly": hourly, "hourly_units": units | {"time": "unixtime"}})


def test_a_live_station_follows_its_files(tmp_path, monkeypatch):
    def sees(condition):
        for _ in range(6000):
            if condition(snapshot := live.snapshot()):
                return snapshot
            time.sleep(0.05)
        pytest.fail(f"the station never got there: {snapshot.events}")

    monkeypatch.setattr("fleet.live.POLL_S", 0.05)
    toml, orders, zones = (tmp_path / name for name in ("roost.toml", "orders.csv", "zones.json"))
    wind = tmp_path / "wind.json"
    wind.write_text(forecast(4, NOON))
    toml.write_text(SITE)
    orders.write_text("id,lat,lon,kg\na,50.0,10.01,1\n")
    zones.write_text(zone_file("old"))
    with LiveSimulation(SiteWatcher(toml), NOON) as live:
        orders.write_text("id,lat,lon,kg\nb,50.0,9.99,1\nc,9.99,50.0,1\n")
        now = sees(lambda now: [each.state for each in now.orders] == ["planned"] * 2)
        assert any("orders.csv, row 3: lat 9.99" in event.text for event in now.events)
        assert (now.wind.speed_ms, now.wind.from_deg) == (4, 250)

        zones.write_text("{")
        sees(lambda now: any(source.trouble for source in now.sources))
        assert [each.id for each in live.chart().zones] == ["old"]
        wind.write_text(forecast(9, NOON + 86_400))
        sees(lambda now: any("does not cover" in event.text for event in now.events))
        zones.write_text(zone_file("new"))
        sees(lambda now: now.chart_revision == 1)
        assert [each.id for each in live.chart().zones] == ["new"]
        assert live.snapshot().wind.speed_ms == 4
        wind.write_text(forecast(2, NOON))
        sees(lambda now: now.wind.speed_ms == 2)

        monkeypatch.setattr(live, "renew_world", lambda: 1 / 0)
        sees(lambda now: any("failed in following" in event.text for event in now.events))
        orders.write_text("id,lat,lon,kg\nd,50.0,9.98,1\n")
        sees(lambda now: "d" in [each.id for each in now.orders])
