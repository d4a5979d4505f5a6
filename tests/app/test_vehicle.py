"""`roost vehicle`, flown over real UDP by a ground station that is not ours."""

import math
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from tests.firmware_bridge.rig import FRAME, PAD
from tests.firmware_bridge.wires import free_port

WAYPOINT, LAND, TAKEOFF = 16, 21, 22
ABOVE_HOME = 6


@contextmanager
def served(link, *options):
    arguments = ["vehicle", link, "--home", "{},{}".format(*PAD), "--ground", "409", *options]
    program = [sys.executable, "-c", "from app.cli import main; main()", *arguments]
    with subprocess.Popen(program, stdout=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


def until(condition):
    deadline_s = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.02)


@pytest.mark.parametrize("px4", [False, True])
def test_mavsdk_uploads_and_flies_a_mission(px4):
    mavsdk = pytest.importorskip("mavsdk")
    from mavsdk.plugins.action import Action
    from mavsdk.plugins.mission_raw import MissionItem, MissionRaw
    from mavsdk.plugins.telemetry import Telemetry

    def item(seq, command, east_m, north_m, height_m):
        lat, lon = (round(each * 1e7) for each in FRAME.to_degrees(east_m, north_m))
        return MissionItem(seq, ABOVE_HOME, command, seq == 0, 1, x=lat, y=lon, z=height_m)

    steps = [(TAKEOFF, 0, 0, 10), (WAYPOINT, 60, 0, 10), (WAYPOINT, 60, 40, 10), (LAND, 60, 40, 0)]
    home = [] if px4 else [(WAYPOINT, 0, 0, 0)]
    port = free_port()
    station = mavsdk.Configuration.create_with_component_type(mavsdk.ComponentType.GROUND_STATION)
    options = ["--speed", "20", *["--px4"] * px4]
    with mavsdk.Mavsdk(station) as sdk, served(f"udpout:127.0.0.1:{port}", *options):
        sdk.add_any_connection(f"udpin://127.0.0.1:{port}")
        drone = sdk.first_autopilot(60)
        mission, telemetry, action = MissionRaw(drone), Telemetry(drone), Action(drone)
        telemetry.set_rate_position(1)
        mission.upload_mission([item(seq, *step) for seq, step in enumerate(home + steps)])
        assert [each.command for each in mission.download_mission()][-4:] == [s[0] for s in steps]
        action.arm()
        mission.start_mission()
        until(lambda: telemetry.position().relative_altitude_m > 5)
        until(lambda: not telemetry.armed())
        end = telemetry.position()
    assert math.dist(FRAME.to_metres(end.latitude_deg, end.longitude_deg), (60, 40)) < 1


@pytest.mark.parametrize(
    ("option", "value"),
    [("--sysid", "255"), ("--home", "north"), ("--speed", "nan"), ("--loss", "30")],
)
def test_a_bad_option_gets_one_message(roost, option, value):
    status, _, error = roost("vehicle", f"udpout:127.0.0.1:{free_port()}", option, value)
    assert (status, error.count("\n")) == (2, 1) and option in error


def test_a_bad_link_gets_one_message(roost):
    status, _, error = roost("vehicle", "tcp:5760")
    assert status == 2 and "write it like" in error


@pytest.mark.parametrize(
    ("words", "ids"), [([], "201 to 202"), (["--sysid", "7"], "7 to 8"), (["LINK"], "1 to 2")]
)
def test_only_a_link_that_is_named_gets_the_ids_that_real_aircraft_have(
    roost, monkeypatch, words, ids
):
    link = f"udpout:127.0.0.1:{free_port()}"
    monkeypatch.setattr("app.vehicle._USUAL_LINK", link)
    monkeypatch.setattr("firmware_bridge.sim.server.serve", lambda *_: ())
    status, output, _ = roost("vehicle", "--count", "2", *(w.replace("LINK", link) for w in words))
    assert status == 0 and f"copters {ids} are" in output
