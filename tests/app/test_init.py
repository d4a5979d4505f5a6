import io
import json
import re
import sys

import pytest

from fleet.site_file import load_site
from tests.fleet.test_site_sources import zones_json

PLACE = ["--timezone", "Europe/Zurich", "--hub", "47.3,8.5"]
BARE = [*PLACE, "--zones", "none", "--terrain", "flat", "--wind", "4@250"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_result_plans_as_it_is(roost):
    assert roost("init", "town", *BARE)[0] == 0
    plan = json.loads(roost("plan", "town/roost.toml", "--seconds", 0, "--json")[1])
    assert sum(len(flight["orders"]) for flight in plan["flights"]) == 3


def test_names_and_paths_survive_and_so_do_the_commented_examples(roost, tmp_path):
    (tmp_path / "zonen ü.json").write_text(zones_json("LSZH001"))
    name = 'Zoë\'s "$drones" \\'
    roost("init", "town", *BARE, "--zones", "zonen ü.json", "--name", name, "--drones", 3)
    path = tmp_path / "town/roost.toml"
    path.write_text(re.sub(r"(?m)^# (?=\w+ = |\[+[a-z]+\])", "", path.read_text()))
    operation = load_site(path, 0).operation
    assert (operation.name, len(operation.drones), len(operation.world.zones)) == (name, 3, 1)
    assert operation.drones["d3"].aircraft.battery_health == 0.9


def test_no_zones_flat_ground_and_calm_air_are_never_assumed(roost, tmp_path):
    status, _, err = roost("init", *PLACE)
    assert status == 2
    assert all(option in err for option in ("--zones", "--terrain", "--wind"))
    assert list(tmp_path.iterdir()) == []


def test_questions_are_asked_again_until_the_answer_is_usable(roost, monkeypatch, tmp_path):
    typed = io.StringIO("Town\nZurich\nUTC\n47.3,8.5\n\n\n\ngone.kml\nnone\nflat\n4@250\n")
    monkeypatch.setattr(typed, "isatty", lambda: True, raising=False)
    monkeypatch.setattr(sys, "stdin", typed)
    status, out, _ = roost("init")
    assert (status, out.count("Time zone"), out.count("Zones:")) == (0, 2, 3)
    assert load_site(tmp_path / "roost.toml", 0).operation.name == "Town"


def test_nothing_is_overwritten(roost, tmp_path):
    orders = tmp_path / "orders.csv"
    orders.write_text("id,lat,lon,weight_kg\nmine,47.31,8.5,1\n")
    assert roost("init", *BARE, "--orders", "example")[0] == 2
    assert roost("init", *BARE)[0] == 0
    assert "exists already" in roost("init", *BARE, "--name", "Other")[2]
    site = load_site(tmp_path / "roost.toml", 0)
    assert ([order.id for order in site.orders], site.operation.name) == (["mine"], tmp_path.name)
