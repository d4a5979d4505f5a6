import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fleet.test_site_file import ORDERS, SITE
from tests.fleet.test_site_sources import forecast_json, tile, zones_json

INSIDE = ["--point", "47.321,8.529"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    zones = json.loads(zones_json("low", "high"))
    low, high = zones["features"]
    layer = {
        "lower": 0,
        "lowerReference": "AGL",
        "upper": 500,
        "upperReference": "AMSL",
        "uom": "m",
    }
    low["geometry"]["layer"] = layer
    high["geometry"]["layer"] = layer | {"lower": 120, "upper": 300, "upperReference": "AGL"}
    high["properties"]["name"] = "[red]\x1b[2J"
    (tmp_path / "zones.json").write_text(json.dumps(zones))
    (tmp_path / "wind.json").write_text(forecast_json(5))
    (tmp_path / "orders.csv").write_text(ORDERS + "o2,47.3,8.5,heavy\n")


@pytest.fixture
def ask(roost):
    def ask(*arguments):
        status, out, err = roost("inspect", *arguments, "--json")
        assert status == 0, err
        return json.loads(out)

    return ask


@pytest.mark.parametrize(
    ("where", "closing"),
    [
        ([*INSIDE, "--agl", 50, "--ground", 400], ["low"]),
        ([*INSIDE, "--agl", 110, "--ground", 400], []),
        ([*INSIDE, "--agl", 110], ["low"]),
        ([*INSIDE, "--agl", 130, "--ground", 400], ["high"]),
        (["--point", "-47.3,-8.5", "--agl", 50], []),
    ],
)
def test_a_point_is_closed_by_the_zones_at_its_height(ask, where, closing):
    answer = ask("zones", "zones.json", *where)
    assert (answer["closed"], answer["zones"], answer["count"]) == (bool(closing), closing, 2)


def test_the_text_says_why_and_keeps_names_as_text(roost):
    _, out, _ = roost("inspect", "zones", "zones.json", *INSIDE, "--agl", 50)
    assert all(part in out for part in ("closes it", "starts higher", "give --ground", "[red]"))
    assert "\x1b" not in out


def test_wind_is_given_by_where_it_comes_from(ask, roost):
    question = ["wind", "wind.json", *INSIDE, "--agl", 80, "--timezone", "Europe/Zurich", "--at"]
    answer = ask(*question, "2027-01-15 09:30")
    assert (answer["speed_ms"], answer["from_deg"], answer["gust_ms"]) == (5, 270, None)
    assert "5.0 m/s from 270°" in roost("inspect", *question, "2027-01-15 09:30")[1]
    status, out, err = roost("inspect", *question, "2027-01-15 11:00", "--json")
    assert (status, out) == (2, "")
    assert "wind.json: has no wind for" in err


def test_orders_come_with_their_bad_rows(ask, roost):
    answer = ask("orders", "orders.csv")
    (order,), (bad,) = answer["orders"], answer["rejected"]
    assert order.items() >= {"id": "o1", "lat": 47.31, "lon": 8.51, "weight_kg": 1.2}.items()
    assert (bad["row"], "'heavy'" in bad["reason"]) == (3, True)
    assert "1 order weighing 1.2 kg, 1 bad row" in roost("inspect", "orders", "orders.csv")[1]


def test_a_url_is_inspected_from_its_last_good_copy_when_it_fails(roost, publisher, monkeypatch):
    monkeypatch.setenv("TOKEN", "t0ken")
    question = ["inspect", "orders", f"{publisher.url}/today?mine=s3cr3t", "--token-env", "TOKEN"]
    publisher.serve(ORDERS)
    first = roost(*question, "--json")
    publisher.serve(status=500)
    status, out, err = roost(*question, "--json")
    assert (status, out) == first[:2]
    assert err.startswith(f"roost: {publisher.url}/today: HTTP 500")
    assert "using the last good copy" in err
    assert publisher.requests[0].headers["Authorization"] == "Bearer t0ken"


def test_an_answer_with_no_zones_opens_nothing(ask, publisher):
    for zones in (zones_json("A"), zones_json()):
        publisher.serve(zones)
        assert ask("zones", publisher.url, *INSIDE, "--agl", 50)["zones"] == ["A"]


def test_inspecting_a_feed_leaves_the_sites_copy_alone(ask, publisher, tmp_path):
    (tmp_path / "roost.toml").write_text(SITE.replace("orders.csv", publisher.url))
    publisher.serve(ORDERS)
    ask("site", "roost.toml")
    publisher.serve(ORDERS.replace("1.2", "heavy"))
    assert ask("orders", publisher.url)["orders"] == []
    assert ask("site", "roost.toml")["orders"] == 1


def test_terrain_and_a_whole_site(ask, tmp_path):
    (tmp_path / "N47E008.hgt").write_bytes(tile(410))
    terrain = ask("terrain", "N47E008.hgt", *INSIDE)
    assert (terrain["ground_m"], terrain["lat"], terrain["lon"]) == (410, [47, 48], [8, 9])
    text = SITE.replace("zones = []", 'zones = "zones.json"').replace('"flat"', '"N47E008.hgt"')
    (tmp_path / "roost.toml").write_text(text.replace("47.301, 8.5", "47.321, 8.529"))
    site = ask("site", "roost.toml")
    assert (site["sites"][0]["ground_m"], site["sites"][0]["closed_by"]) == (410, ["low"])
    assert (site["orders"], len(site["rejected"]), site["zones"]) == (1, 1, 2)


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("zones zones.json --point 47,8", "give both --point and --agl"),
        ("zones zones.json --point 47,3,8,5 --agl 5", "is not LAT,LON"),
        ("zones zones.json --point 144.9,-37.8 --agl 5", "latitude first"),
        ("zones zones.json --point 47,8 --agl nan", "--agl"),
        ("zones zones.json --point 47,8 --agl 5 --ground nan", "--ground"),
        ("zones orders.csv", "orders.csv: not a zone file"),
        ("zones gone.json", "gone.json"),
        ("wind zones.json --point 47,8 --agl 5", "zones.json: is not weather"),
        ("orders orders.csv --timezone Zurich", "Europe/Zurich"),
        ("orders orders.csv --timezone paris", "Europe/Paris"),
        ("terrain gone.hgt", "gone.hgt"),
    ],
)
def test_bad_input_gets_one_message(roost, arguments, remedy):
    status, out, err = roost("inspect", *arguments.split(), "--json")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert remedy in err


def test_inspecting_a_file_loads_no_compiler_or_web_client():
    code = (
        "import sys, app.cli, app.inspect_zones, app.inspect_wind, app.inspect_orders;"
        "print({'numba', 'httpx', 'pyogrio', 'rasterio', 'openpyxl'} & set(sys.modules))"
    )
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root).strip() == b"set()"


def test_published_files_give_their_known_facts(ask, shared):
    data = shared / "data"
    swiss = data / "airspace/ed318_switzerland_2025-03.json"
    airport = ask("zones", swiss, "--point", "47.4581,8.5481", "--agl", 50)
    assert (airport["zones"], airport["count"]) == (["LSZH001", "LSZH003"], 1179)
    melbourne = [data / "wind/openmeteo_melbourne_10_80_120_180m.json", "--point", "-37.8,145"]
    wind = ask("wind", *melbourne, "--agl", 120, "--at", "2024-01-16T12:00Z")
    assert wind["speed_ms"] == pytest.approx(37.1 / 3.6, abs=0.01)
    assert len(ask("orders", data / "orders/osm_hospitals_canton_zurich.geojson")["orders"]) == 88
