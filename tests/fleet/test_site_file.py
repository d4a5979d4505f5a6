import dataclasses
import math
import subprocess
import sys

import numpy as np
import pytest

from fleet.errors import InputError
from fleet.site_file import load_site
from fleet.site_schema import AircraftTable, CalibrationTable, RulesTable
from planner.operation import Aircraft, Calibration, Pad, Rules, SiteKind

SITE = """\
name = "Two pads"
timezone = "Europe/Zurich"

[sources]
orders = "orders.csv"
zones = []
terrain = "flat"
wind = { speed_ms = 4, from_deg = 250 }

[aircraft.courier]
mass_kg = 9.5
payload_kg = 3
battery_wh = 700
hover_w = 1050
rotors = 4
rotor_diameter_m = 0.56
airspeed_ms = 16
climb_ms = 3
descent_ms = 2
wind_limit_ms = 10

[[sites]]
id = "depot"
kind = "hub"
pads = [[47.3, 8.5], [47.301, 8.5]]
charger_w = 1500

[[drones]]
id = "d1"
aircraft = "courier"
sysid = 1
site = "depot"
pad = 0

[[drones]]
id = "d2"
aircraft = "courier"
sysid = 2
site = "depot"
pad = 1
link = "udpin:127.0.0.1:14550"
simulated = true
"""
NOW_S = 1_800_000_000.0
ORDERS = "id,lat,lon,weight_kg\no1,47.31,8.51,1.2\n"


@pytest.fixture
def load(tmp_path):
    def load(site=SITE, orders=ORDERS):
        (tmp_path / "roost.toml").write_text(site)
        (tmp_path / "orders.csv").write_text(orders)
        return load_site(tmp_path / "roost.toml", NOW_S)

    return load


def test_a_site_becomes_an_operation(load):
    site = load()
    operation, orders = site.operation, site.orders
    depot = operation.sites["depot"]
    assert (depot.kind, depot.charger_w) == (SiteKind.HUB, 1500)
    np.testing.assert_allclose(depot.pads, [(0, 0), (0, 111.2)], atol=0.1)
    assert operation.drones["d2"].home == Pad("depot", 1)
    assert operation.drones["d2"].aircraft.parcels == 1
    assert operation.rules == Rules()
    assert [order.id for order in orders] == ["o1"]


def test_rules_override_the_defaults(load):
    operation = load(SITE + "[rules]\nreserve = 0.3\n").operation
    assert operation.rules == Rules(reserve=0.3)


@pytest.mark.parametrize(
    ("table", "kind"),
    [(RulesTable, Rules), (AircraftTable, Aircraft), (CalibrationTable, Calibration)],
)
def test_every_figure_can_be_set(table, kind):
    assert set(table.model_fields) == {field.name for field in dataclasses.fields(kind)} - {"name"}


def test_the_map_reaches_half_a_battery_whatever_the_orders(load):
    operation = load(orders=ORDERS + "far,52.5,13.4,1\n").operation
    west, _, east, _ = operation.world.bounds
    assert math.isclose(east - west, 700 / 1050 * 3600 * 16, rel_tol=0.01)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("hover_w", "hover_watts", "aircraft.courier: unknown key 'hover_watts'; did you mean 'h"),
        ("name =", "nmae =", "top level: unknown key 'nmae'"),
        ("zones = []", "", "sources.zones: missing; list the zone files, or write zones = []"),
        ('terrain = "flat"', "", "sources.terrain: missing"),
        ('"flat"', "[]", 'write terrain = "flat"'),
        ("zones = []", 'zones = ["gone.json"]', "sources.zones: there is no file"),
        ("zones = []", 'zones = ["ftp://127.0.0.1/z.json"]', "not a usable URL"),
        ("{ speed_ms = 4", "{ speed = 4", "sources.wind: unknown key 'speed'"),
        ("{ speed_ms = 4", "{ speed_ms = -4", "sources.wind.speed_ms: should be greater"),
        ("Europe/Zurich", "Europe/Zuerich", "such as 'Europe/Zurich'"),
        ("mass_kg = 9.5", "mass_kg = nan", "aircraft.courier.mass_kg: should be a finite number"),
        ("mass_kg = 9.5", "mass_kg = -1", "should be greater than 0, not -1"),
        ("mass_kg = 9.5", "mass_kg = true", "should be a valid number"),
        ("mass_kg = 9.5", "mass_kg = 9,5", "line 11"),
        ("battery_wh = 700", "battery_wh = 700000", "in watt-hours"),
        ('"d2"', '"d1"', "two have the id 'd1'"),
        ("sysid = 2", "sysid = 1", "drones[d2].sysid: d1 has sysid 1 too"),
        ("sysid = 2", "sysid = 255", "drones[d2].sysid: should be less than"),
        ("pad = 1", "pad = 0", "d1 stands on depot pad 0 too"),
        ("pad = 1", "pad = 2", "depot has no pad 2; use 0 to 1"),
        ('aircraft = "courier"', 'aircraft = "curier"', "did you mean 'courier'"),
        ('site = "depot"', 'site = "roof"', "drones[d1].site: unknown site 'roof'"),
        ('"hub"', '"charger"', "nowhere to load"),
        ("[47.301, 8.5]", "[8.5, 47.301]", "sites[depot].pads[1]: more than 200 km"),
        ("[47.301, 8.5]", "[47.3, 8.5]", "in the same place"),
        ("[[47.3, 8.5], [47.301, 8.5]]", "[47.3, 8.5]", "write pads as [[latitude"),
        ("[sources]", "[rules]\nceiling_m = 35\n[sources]", "rules: no room to fly"),
        ("[sources]", "[rules]\nreserve = 25\n[sources]", "rules.reserve: should be less than 1"),
        ("[sources]", "[rules]\nreserve = 0.05\n[sources]", "emergency_reserve"),
    ],
)
def test_a_fault_names_the_file_and_the_place(load, old, new, message):
    with pytest.raises(InputError, match=r"roost\.toml: ") as refusal:
        load(SITE.replace(old, new))
    assert message in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_a_missing_site_file(tmp_path):
    with pytest.raises(InputError, match=r"roost\.toml: No such file"):
        load_site(tmp_path / "roost.toml", NOW_S)


def test_bad_rows_are_listed_while_good_rows_load(load):
    site = load(orders=ORDERS + "o2,8.5,47.3,1\no3,47.3,8.5,\n")
    assert [order.id for order in site.orders] == ["o1"]
    assert [(bad.source, bad.row) for bad in site.rejected] == [("orders.csv", n) for n in (3, 4)]
    assert "swapped" in site.rejected[0].reason


def test_a_file_with_only_bad_rows_is_refused(load):
    with pytest.raises(InputError, match=r"orders\.csv, row 2: .*swapped"):
        load(orders="id,lat,lon,weight_kg\no2,8.5,47.3,1\n")


def test_an_unreadable_zone_file_is_bad_input(load, tmp_path):
    (tmp_path / "zones.json").write_text("{")
    with pytest.raises(InputError, match=r"zones\.json"):
        load(SITE.replace("zones = []", 'zones = ["zones.json"]'))


def test_a_pad_off_the_terrain_is_refused(load, tmp_path):
    np.full((1201, 1201), 400, ">i2").tofile(tmp_path / "N47E008.hgt")
    site = SITE.replace('"flat"', '["N47E008.hgt"]').replace("[47.301, 8.5]", "[47.3, 9.01]")
    with pytest.raises(InputError, match=r"pads\[1\]: the terrain has no height"):
        load(site)


def test_loading_imports_no_database_or_screen():
    code = (
        "import sys, fleet.site_file; print({'sqlmodel', 'pandas', 'textual'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_zurich_loads(shared):
    site = load_site(shared / "sites/zurich/roost.toml", NOW_S)
    operation, orders = site.operation, site.orders
    assert len(orders) == 91
    assert operation.sites["allmend"].kind is SiteKind.ALTERNATE


def test_a_site_copied_from_a_web_page_loads(load):
    assert list(load(SITE.replace(" = ", "\u00a0=\u00a0")).operation.drones) == ["d1", "d2"]
