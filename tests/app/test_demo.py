"""The bundled town, and the station process that flies it."""

import asyncio
import stat
import time
from contextlib import closing

import pytest

from app.client import NoAnswerError, StationClient
from app.demo.run import start_station
from app.demo.town import START, site_path
from fleet.sim.simulation import Simulation
from fleet.site_file import load_site
from fleet.view import OrderState, Phase

PATIENCE_S = 300  # a first run compiles the planner


def test_the_town_loads_with_a_hill_and_orders_ready_at_the_start():
    site = load_site(site_path(), 0)
    operation, orders = site.operation, site.orders
    ground_m = operation.world.terrain.ground_m
    assert ground_m((1500, 5200)) > ground_m((0, 0)) + 200
    assert min(order.ready_s for order in orders) == START.timestamp()


def test_a_damaged_cache_is_mended():
    tile = next(site_path().parent.glob("*.hgt"))
    whole = tile.read_bytes()
    tile.write_bytes(whole[:100])
    site_path()
    assert tile.read_bytes() == whole


async def wait_for(station, client, condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline_s:
        assert station.failure() is None
        try:
            snapshot = await client.snapshot()
            if condition(snapshot):
                return snapshot
        except NoAnswerError:
            pass
        await asyncio.sleep(0.1)
    pytest.fail("the station never got there")


def test_the_station_plans_and_flies_the_town_behind_a_private_socket():
    async def fly(station):
        async with StationClient.at(station.socket_path) as client:
            await wait_for(station, client, lambda now: all(d.position for d in now.drones))
            assert (await client.chart()).simulated
            await client.plan()
            planned = await wait_for(station, client, lambda now: now.flights_planned)
            await client.launch()
            await wait_for(
                station, client, lambda now: Phase.FLYING in [d.phase for d in now.drones]
            )
            return planned

    with start_station() as station:
        planned = asyncio.run(fly(station))
        assert stat.S_IMODE(station.socket_path.stat().st_mode) == 0o600
        assert stat.S_IMODE(station.socket_path.parent.stat().st_mode) == 0o700
    assert station.process.poll() is not None
    assert not station.socket_path.parent.exists()
    unserved = {o.id: o.reason for o in planned.orders if o.state is OrderState.UNSERVED}
    assert unserved.keys() == {"o6", "o10", "o15"}
    assert len(set(unserved.values())) == 3


def test_the_station_ends_with_its_parent():
    with start_station() as station:
        station.process.stdin.close()  # as the kernel does when the parent is killed
        station.process.wait(PATIENCE_S)


def test_a_station_that_cannot_start_says_why(tmp_path, monkeypatch):
    (tmp_path / "roost").mkdir()
    (tmp_path / "roost" / "demo").write_text("in the way")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with start_station() as station:
        station.process.wait(PATIENCE_S)
        assert "File exists" in station.failure()


def test_a_killed_station_says_why():
    with start_station() as station:
        station.process.kill()
        station.process.wait()
        assert "signal 9" in station.failure()


def test_a_drone_that_climbs_behind_its_neighbour_raises_no_alarm():
    start_s = START.timestamp()
    site = load_site(site_path(), start_s)
    with closing(Simulation(site.operation, site.orders, start_s, seed=5)) as simulation:
        simulation.station.plan()
        for second in range(110):
            simulation.advance()
            if second == 54:
                simulation.station.launch()
        events = simulation.station.desk.events
    assert sum(event.kind == "launch" for event in events) == 5
    assert not [event.text for event in events if "too close" in event.text]
