"""Scenario files, and what `roost simulate` says of a wrong autopilot."""

import json
import re
from pathlib import Path

import pytest
from pymavlink import mavutil

from app.scenario_file import EXAMPLES, Script
from tests.app.test_cli import AT, site  # noqa: F401

HEAD = 'site = "roost.toml"\nat = 2027-03-01T08:00:00\n'


@pytest.fixture
def scenario(site):  # noqa: F811
    def write(text):
        site.with_name("day.toml").write_text(HEAD + text)
        return site.with_name("day.toml")

    return write


def test_a_scenario_that_is_met_keeps_a_tlog_that_pymavlink_opens(roost, scenario):
    path = scenario(
        """faults = ["link:d1:30"]
        expect = { delivered = 1, min_landing_charge = { at_least = 0.25 } }
        expect_orders = { heavy = "unserved" }
        expect_events = [{ drone = "d1", says = "Injected a LINK fault", times = 1 }]"""
    )
    status, out, _ = roost("simulate", "--scenario", path, "--json")
    result = json.loads(out)
    assert (status, result["unmet"]) == (0, [])
    log = mavutil.mavlogfile(*result["tlogs"])
    position = log.recv_match(type="GLOBAL_POSITION_INT")
    log.close()
    assert position.lat == 500_000_000


def test_each_unmet_expectation_is_told_and_fails_the_run(roost, scenario):
    path = scenario(
        """hours = 0
        expect = { delivered = { at_least = 1 }, undelivered = 1 }
        expect_orders = { heavy = "delivered" }
        expect_events = [{ says = "took off" }]"""
    )
    status, _, err = roost("simulate", "--scenario", path)
    assert status == 1
    assert [line.split("day.toml: ")[1] for line in err.splitlines()] == [
        "delivered: expected at least 1, got 0",
        "undelivered: expected 1, got 2",
        "order heavy: expected delivered, got unserved",
        "events that say 'took off': expected at least 1, got 0",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fault = []", "top level: unknown key 'fault'; did you mean 'faults'"),
        ('faults = ["batery:d1:9"]', "faults: batery:d1:9: unknown kind"),
        ("expect.deliverd = 1", "expect: unknown figure 'deliverd'; did you mean 'delivered'"),
        ("expect.late = { at_least = 2, at_most = 1 }", "expect.late: write a number, or bounds"),
        ('expect_orders.heavi = "unserved"', "expect_orders: unknown order 'heavi'"),
        ('expect_events = [{ says = "x", drone = "d2" }]', "expect_events: unknown drone 'd2'"),
    ],
)
def test_a_wrong_scenario_is_refused_before_it_is_flown(roost, scenario, text, message):
    status, out, err = roost("simulate", "--scenario", scenario(text))
    assert (status, out) == (2, "")
    assert f"day.toml: {message}" in err


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_the_examples_are_found_by_name_and_fit_the_demo(path):
    script = Script(Path(path.stem), None)
    drones = re.findall(r'id = "(d\d+)"', script.site.read_text())
    script.check_names(drones, [])
    assert script.faults(drones)


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (None, "not a program; give the arducopter SITL binary"),
        ("no shebang", "cannot be run (Exec format error)"),
        ("#!/bin/sh\necho Vehicle model not found", "stopped, saying 'Vehicle model not found'"),
    ],
)
def test_a_wrong_autopilot_is_bad_input(roost, site, program, message):  # noqa: F811
    binary = site.with_name("arducopter")
    if program:
        binary.write_text(program)
        binary.chmod(0o700)
    status, out, err = roost("simulate", site, *AT, "--autopilot", binary)
    assert (status, out) == (2, "")
    assert message in err
