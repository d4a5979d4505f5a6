import json
import subprocess
import sys
from importlib.metadata import version

import pytest

from tests.station_site import AIRCRAFT

AT = ["--at", "2027-03-01T08:00+01:00"]
SITE = """
name = "[bold]Town[/bold]"
timezone = "Europe/Berlin"
sources = { orders = "orders.csv", zones = [], terrain = "flat", wind = { speed_ms = 3, from_deg = 0 } }
sites = [{ id = "depot", kind = "hub", pads = [[50.0, 10.0]], charger_w = 1500 }]
drones = [{ id = "d1", aircraft = "quad", sysid = 1, site = "depot", pad = 0 }]
"""  # noqa: E501
SITE += AIRCRAFT.replace("courier", "quad")
ORDERS = "id,lat,lon,weight_kg\n[red]a,50.02,10.0,1\nheavy,50.01,10.0,9\n"


@pytest.fixture
def site(tmp_path):
    (tmp_path / "orders.csv").write_text(ORDERS)
    (tmp_path / "roost.toml").write_text(SITE)
    return tmp_path / "roost.toml"


def test_a_plan_as_json(roost, site):
    status, out, err = roost("plan", site, "--at", "2027-03-01 08:00", "--seconds", 0, "--json")
    plan = json.loads(out)
    (flight,) = plan["flights"]
    assert (status, err, plan["start"]) == (0, "", "2027-03-01T08:00:00+01:00")
    assert flight["track"][0] == [0, 50, 10, 0]
    assert [flight["orders"][0]["at_s"], 50.02, 10, 0] in flight["track"]
    assert [each["id"] for each in plan["unserved"]] == ["heavy"]
    assert plan["model"]["backend"] == "onnxruntime"
    assert sorted(each.name for each in site.parent.iterdir()) == ["orders.csv", "roost.toml"]


def test_a_plan_as_text_keeps_names_as_they_are(roost, site):
    _, out, _ = roost("plan", site, *AT, "--seconds", 0)
    assert out.startswith("[bold]Town[/bold], Mon 01 Mar 2027 08:00 CET")
    assert "depot > [red]a 08:0" in out
    assert "1 of 2 orders served in 1 flight" in out


@pytest.mark.parametrize("command", ["plan", "simulate"])
def test_a_bad_row_is_named_once_and_the_rest_are_flown(roost, site, command):
    (site.parent / "orders.csv").write_text(ORDERS + "lost,north,10.0,1\n")
    status, out, err = roost(command, site, *AT, "--json")
    result = json.loads(out)
    assert (status, err.count("\n"), bool(result["flights"])) == (0, 1, True)
    assert err.startswith("roost: orders.csv, row 4: lat 'north'")
    assert [(bad["source"], bad["row"]) for bad in result["rejected"]] == [("orders.csv", 4)]
    assert [source["name"] for source in result["sources"]] == ["orders.csv"]


def test_a_simulation_as_text(roost, site):
    _, out, _ = roost("simulate", site, *AT, "--fault", "battery:d1:60")
    assert "d1 returns to depot pad 0" in out
    assert "weighs 9 kg" in out


def test_several_simulated_days_add_up(roost, site):
    report = json.loads(roost("simulate", site, *AT, "--runs", 2, "--json")[1])
    assert (report["runs"], report["delivered"], report["undelivered"]) == (2, 2, 2)
    assert len(set(report["stores"])) == 2


@pytest.mark.parametrize(
    ("file", "old", "new", "place"),
    [
        ("roost.toml", "orders.csv", "gone.csv", "roost.toml: sources.orders"),
        ("roost.toml", "hover_w", "hoover_w", "hoover_w"),
        ("orders.csv", ",50.0", ",north", "orders.csv, row 2"),
    ],
)
def test_a_bad_file_gets_one_message_naming_the_place(roost, site, file, old, new, place):
    path = site.parent / file
    path.write_text(path.read_text().replace(old, new))
    status, out, err = roost("plan", site, "--json")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert place in err


@pytest.mark.parametrize(
    ("option", "value", "remedy"),
    [
        ("--at", "soon", "write it like 2027"),
        ("--fault", "battery:d1", "KIND:DRONE:SECONDS"),
        ("--fault", "batery:d1:5", "did you mean 'battery'"),
        ("--fault", "battery:d9:5", "unknown drone 'd9'"),
        ("--hours", "nan", "--hours"),
    ],
)
def test_a_bad_option_gets_its_remedy(roost, site, option, value, remedy):
    status, _, err = roost("simulate", site, option, value)
    assert status == 2
    assert remedy in err


def test_version_is_that_of_the_installation_and_opens_no_console(roost):
    assert roost("--version") == (0, f"roost {version('roost')}\n", "")


@pytest.mark.parametrize("group", ["", "inspect", "token", "ctl", "ctl orders", "ctl shift"])
def test_help_cuts_no_summary_short(roost, monkeypatch, group):
    monkeypatch.setenv("COLUMNS", "80")
    assert "..." not in roost(*group.split(), "--help")[1].partition("Commands:")[2]


def test_help_loads_nothing_heavy():
    heavy = {"numpy", "textual", "pydantic", "importlib.metadata"}
    check = f"import sys, app.cli; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.skipif(sys.version_info < (3, 11), reason="the plan checker needs Python 3.11")
@pytest.mark.parametrize("name", ["zurich", "zurich-200", "zurich-1000"])
def test_the_public_sites_pass_an_independent_checker(roost, shared, tmp_path, name):
    site, saved = shared / "sites" / name / "roost.toml", tmp_path / "plan.json"
    saved.write_text(roost("plan", site, *AT, "--seconds", 1, "--json")[1])
    checker = [sys.executable, shared / "tools" / "check_plan.py", site, saved]
    assert " 0 violations" in subprocess.run(checker, capture_output=True, text=True).stdout
    unserved = {each["id"] for each in json.loads(saved.read_text())["unserved"]}
    assert unserved.isdisjoint((site.parent / "must_serve.txt").read_text().split())


def test_a_console_option_before_the_command_is_refused_and_not_dropped(roost, site):
    status, _, err = roost("--read-only", "console", site)
    assert (status, "after the command" in err) == (2, True)
