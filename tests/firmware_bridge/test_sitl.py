"""The launcher against a real binary, which `ARDUCOPTER_BIN` names."""

import os
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from firmware_bridge.bridge import Bridge
from firmware_bridge.errors import SitlError
from firmware_bridge.sim.airframe import Airframe
from firmware_bridge.sim.faults import Fault
from firmware_bridge.sitl.fleet import SitlFleet

BINARY = os.environ.get("ARDUCOPTER_BIN", "")
COURIER = Airframe(9.5, 700, 1050, 4, 0.56, 16, 3, 2)


@pytest.fixture
def fleet(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    sloping = SitlFleet(Path(BINARY), lambda lat, _: 400 + 5000 * (lat - 47), lambda *_: (3, 0), 0)
    with closing(sloping):
        yield sloping
    assert not list(tmp_path.iterdir())


def test_a_frame_that_sitl_lacks_is_refused(fleet):
    with pytest.raises(SitlError, match="no frame with 5 rotors; use one of 4, 6, 8"):
        fleet.add(1, replace(COURIER, rotors=5), 47.0, 8.5)


@pytest.mark.skipif(not BINARY, reason="ARDUCOPTER_BIN is not set")
def test_sitl_keeps_our_time_and_shows_what_is_done_to_its_copter(fleet):
    quad, hexa = (
        fleet.add(1, COURIER, 47.0, 8.5),
        fleet.add(2, replace(COURIER, rotors=6), 47.01, 8.5),
    )
    bridge, booted_s = Bridge(fleet.link, [1, 2]), fleet.link.twins[1].uptime_s
    quad.inject(Fault.BATTERY)
    hexa.inject(Fault.GPS)
    for tick in range(301):
        fleet.step(tick / 10)
        bridge.tick(tick / 10)
    assert fleet.link.twins[1].uptime_s - booted_s == pytest.approx(30, abs=0.3)
    one, two = (vehicle.telemetry for vehicle in bridge.vehicles.values())
    assert (one.charge, one.voltage_v) == pytest.approx((0.66, quad.voltage_v), abs=0.06)
    assert (one.faults, one.alt_amsl_m) == ((), pytest.approx(400, abs=1))
    assert (two.gps_fix < 3, hexa.alt_amsl_m) == (True, pytest.approx(450, abs=1))
