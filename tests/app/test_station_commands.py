"""The station's commands, over real sockets."""

import json
import socket
import stat
import subprocess
import sys
from unittest.mock import Mock

import pytest
from typer.testing import CliRunner

from app.api.server import open_port, private_socket, serving_privately
from app.cli import roost
from app.ctl.twin import wait_for_plan
from app.station_process import open_station
from app.tokens import Caller, Role, Tokens
from fleet.errors import FleetError, InputError
from fleet.live import LiveSimulation
from fleet.site_file import SiteWatcher
from fleet.store import places
from tests.station_site import place, write_site
from tests.town import NOON


def run(*words, **environment):
    return CliRunner().invoke(roost, list(map(str, words)), env=environment, catch_exceptions=False)


def test_the_twins_drive_a_station_and_answer_in_json_or_text(tmp_path):
    def ctl(*words):
        return json.loads(run("ctl", *words, "--json", "--station", path).stdout)

    def shown(*words):
        return run("ctl", *words, ROOST_STATION=str(path), ROOST_OPERATOR="Zoë").stdout

    site, (lat, lon) = write_site(tmp_path), place(-400)
    with LiveSimulation(SiteWatcher(site), NOON, 20) as live, serving_privately(live) as path:
        parcel = f"lat={lat}", f"lon={lon}", "weight_kg=1"
        added = ctl("orders", "add", "a", *parcel, "due=13:00")
        assert added["due_s"] == NOON + 3600
        assert ctl("orders", "import", tmp_path / "orders.csv")["unchanged"] == ["o1"]
        assert ctl("plan")["after"]["served"] == 2
        ctl("speed", 0)
        sortie = ctl("sorties")["sorties"][0]["id"]
        assert "planned" in shown("profile", sortie) and "13:00" in shown("orders", "list")
        assert "01Mar 10:30" in shown("orders", "add", "b", *parcel, "due=2031-03-01T10:30")
        ctl("export", tmp_path / "plan.geojson")
        features = json.loads((tmp_path / "plan.geojson").read_text())["features"]
        assert {"a", "o1", "d1 flight 1"} <= {each["properties"]["name"] for each in features}
        shown("approve", sortie)
        assert f"Zoë approved {sortie}" in shown("events")
        assert "SIMULATED" in shown("status") and "d1" in shown("preflight")
        assert ctl("land", "--all") == {"told": []} and not ctl("status")["launching"]
        with pytest.raises(InputError, match="name a drone, or give --all"):
            ctl("land")
        with pytest.raises(FleetError, match="d1 cannot return"):
            ctl("return", "d1")
        assert ctl("zone", "add", "--point", f"{lat},{lon}", "--radius", 50) == {"id": "TEMP-1"}
    with pytest.raises(FleetError, match="no station answers"):
        ctl("status")


def test_a_long_wait_for_a_plan_is_explained_once_for_each_stage(monkeypatch, capsys):
    monkeypatch.setattr("app.ctl.twin.QUIET_S", 0)
    monkeypatch.setattr("app.ctl.twin.POLL_S", 0)
    stages = ["compiling, 1 done", "compiling, 2 done", "searching", ""]
    answers = [{"planning": bool(each), "speed": 1, "stage": each} for each in stages]
    wait_for_plan(Mock(**{"ask.side_effect": answers}))
    assert capsys.readouterr() == ("", "The station is compiling…\nThe station is searching…\n")


def test_the_twins_load_nothing_heavy():
    heavy = "{'numpy', 'pydantic', 'httpx', 'sqlalchemy', 'textual'}"
    probe = f"import sys, app.cli; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "[]"


def test_a_socket_is_its_owners_and_one_stations_and_is_taken_over_after_a_kill(tmp_path):
    path = tmp_path / "a.sock"
    with socket.socket(socket.AF_UNIX) as left_behind:
        left_behind.bind(str(path))
    with private_socket(path):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        with pytest.raises(FleetError, match="another station"), private_socket(path):
            pass
        assert path.is_socket()


def test_a_site_keeps_its_records_however_it_is_renamed_moved_or_copied(tmp_path, monkeypatch):
    def write(folder, name, lat):
        (tmp_path / folder).mkdir(exist_ok=True)
        hub = f'{{ kind = "hub", pads = [[{lat}, 10]] }}'
        (tmp_path / folder / "roost.toml").write_text(f'name = "{name}"\nsites = [{hub}]')
        return tmp_path / folder / "roost.toml"

    def store(*site):
        return places.station_store(write(*site), simulated=False)

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    first = store("a", "Town", 50)
    assert store("a", "Renamed", 50) == store("a", "New hub", 50.01) == first
    assert store("copy", "Copy", 50.01) == first
    assert len({first, store("namesake", "Town", 50.05), store("a", "Town", 40)}) == 3
    assert len({places.station_socket(write(each, "Town", 50)) for each in ("a", "copy")}) == 2
    for folder in ("a", "copy"):
        (tmp_path / folder / "roost.toml").unlink()
    assert store("moved", "Renamed", 50.02) == first


def test_tcp_needs_a_token_and_beyond_this_computer_tls(tmp_path):
    tokens = Tokens(tmp_path / "tokens")
    with pytest.raises(InputError, match="no token yet"):
        open_port("0", tokens, None)
    secret = tokens.add(Caller("shop", Role.ORDERS))
    assert secret not in (tmp_path / "tokens").read_text()
    with pytest.raises(InputError, match="need TLS"):
        open_port("0.0.0.0:0", tokens, None)
    with open_port("0", tokens, None).listener as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_real_aircraft_get_no_made_up_clock_and_no_simulated_company(tmp_path):
    site = write_site(tmp_path, drones=2, link=f"{tmp_path}/radio", simulated=False)
    with pytest.raises(InputError, match="these aircraft are real"):
        open_station(site, False, None, 5.0, None)
    site.write_text(site.read_text().replace("false", "true", 1))
    with pytest.raises(InputError, match=r"drones\[d2\]: a fleet is of one kind"):
        open_station(site, False, None, 1.0, None)
