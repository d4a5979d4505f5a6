import asyncio

import pytest

from app.client import NoAnswerError, StationClient, StationError
from firmware_bridge.sim.faults import Fault
from tests.app.fake_station import CHART, FakeStation, drone


@pytest.fixture
def station():
    return FakeStation()


def test_views_arrive_as_they_were_sent(station):
    station.report("first")
    assert asyncio.run(station.client().chart()) == CHART
    assert asyncio.run(station.client().snapshot()) == station.now


def test_a_client_gets_only_the_events_it_lacks(station):
    station.report("first")
    station.report("second")
    snapshot = asyncio.run(station.client().snapshot(after_event=1))
    assert [event.text for event in snapshot.events] == ["second"]


def test_commands_reach_the_station(station):
    station.change(drones=[drone("roof/1 ?")])

    async def command():
        async with station.client() as client:
            await client.plan()
            await client.launch()
            assert station.now.launching
            await client.hold()
            await client.inject("battery", "roof/1 ?")
            await client.set_speed(2.5)

    asyncio.run(command())
    assert (station.now.launching, station.now.speed) == (False, 2.5)
    assert station.faults == [(Fault.BATTERY, "roof/1 ?")]


def test_a_refusal_arrives_as_the_stations_own_sentence(station):
    with pytest.raises(StationError, match=r"^There is no plan to launch\.$"):
        asyncio.run(station.client().launch())


def test_bad_requests_never_reach_the_station(station):
    with pytest.raises(StationError, match="battery"):
        asyncio.run(station.client().inject("gremlins", "d1"))
    with pytest.raises(StationError, match="greater than"):
        asyncio.run(station.client().set_speed(-1))
    assert (station.faults, station.now.speed) == ([], 10)


def test_a_missing_station_is_told_from_a_refusal(tmp_path):
    with pytest.raises(NoAnswerError):
        asyncio.run(StationClient.at(tmp_path / "none").snapshot())
