"""The API, against a whole station whose clock the test turns by hand."""

import asyncio
import json
import sqlite3
from contextlib import closing

import httpx
import numba
import pytest
from fastapi.testclient import TestClient
from sqlmodel import select

from app.api import create_api, guard
from app.client import NoAnswerError, StationClient, StationError
from app.tokens import Caller, Role, Tokens
from fleet.control.replay import Replay
from fleet.decisions import Closure, Command
from fleet.live import LiveSimulation
from fleet.plan_view import SortieState, TemporaryZone
from fleet.site_file import SiteWatcher
from fleet.store.database import reading
from fleet.store.tables import ActionRow, ApprovalRow, OrderRow
from fleet.view import OrderState, Phase
from tests.station_site import place, write_site
from tests.town import NOON


class Plain:
    """A `StationClient` whose calls need no `await`."""

    def __init__(self, service):
        self._client = StationClient(httpx.ASGITransport(create_api(service)))

    def __getattr__(self, name):
        return lambda *given: asyncio.run(getattr(self._client, name)(*given))


class HandTurned(LiveSimulation):
    def run(self, until, seconds=900):
        for _ in range(seconds):
            with self.looking() as control:
                self._simulation.advance()
                self._tend()
                if until(control.desk):
                    return
        pytest.fail(f"it never got there: {[event.text for event in control.desk.events]}")

    def replan(self):
        self.run(lambda _: not self._simulation.station.replanner.busy)


@pytest.fixture
def station(tmp_path):
    site = write_site(tmp_path, drones=2, orders=[(400, 0), (0, 1150)])
    with HandTurned(SiteWatcher(site), NOON, speed=0, planned=True) as live:
        yield live


@pytest.fixture
def client(station):
    return Plain(station)


@pytest.fixture
def holder(station, tmp_path):
    tokens = Tokens(tmp_path / "tokens")
    api = create_api(station, tokens)
    return lambda name, role=Role.ORDERS: TestClient(
        api, headers={"Authorization": f"Bearer {tokens.add(Caller(name, role))}"}
    )


def cells(name, east_m=-400.0, **more):
    lat, lon = place(east_m)
    return {"id": name, "lat": lat, "lon": lon, "weight_kg": 1, **more}


def orders(client):
    return {order.id: order for order in client.snapshot().orders}


def stream(http, after):
    text = http.get("/stream?follow=false", headers={"Last-Event-ID": after}).text
    events = (dict(line.split(": ", 1) for line in e.split("\n")) for e in text.split("\n\n")[:-1])
    return [(each["id"], each["event"], json.loads(each["data"])) for each in events]


def test_orders_are_typed_as_in_a_file_and_only_changes_travel(station, client):
    before = orders(client)
    added = client.add_order(cells("a/1 ?", weight_kg="2 lb", due="13:30", priority="urgent"))
    assert (added.weight_kg, added.due_s) == (pytest.approx(0.907, abs=1e-3), NOON + 5400)
    edited = client.edit_order("a/1 ?", {"due": "", "value": "3"})
    assert (edited.due_s, edited.value, edited.urgent, edited.lat) == (None, 3, True, added.lat)
    after = orders(client)
    assert after["a/1 ?"] == edited and after["o1"] is before["o1"]
    with pytest.raises(StationError, match="look swapped"):
        client.add_order(cells("b", lat=10.0, lon=50.0))
    with pytest.raises(StationError, match="deu: is not a field"):
        client.add_order(cells("b", deu="13:00"))

    file = "id,lat,lon,kg\no1,{},{},1\nn,50.001,10,1\nbad,50,10,heavy\n".format(
        *place(400)
    ).encode()
    first, again = (client.import_orders(name, file) for name in ("a.csv", "copy of a.csv"))
    assert (first.added, first.unchanged, again.unchanged) == (["n"], ["o1"], ["o1", "n"])
    assert first.rejected[0].startswith("row 4: weight")


def test_an_edit_or_a_cancellation_is_not_undone_by_the_orders_source(station, client):
    client.edit_order("o1", {"weight_kg": 2})
    client.cancel_order("o2")
    with station.looking() as control:
        control.station.intake.take_orders(station._site.orders)
    found = orders(client)
    assert (found["o1"].weight_kg, found["o2"].state) == (2, OrderState.CANCELLED)


def test_pins_exclusions_zones_permits_and_trials_shape_the_plan(station, client):
    station.replan()
    assert "Z1" in orders(client)["o2"].reason
    other = {"d1": "d2", "d2": "d1"}[orders(client)["o1"].drone]
    client.pin("o1", other)
    client.add_permit("Z1", 120)
    station.replan()
    found = orders(client)
    assert (found["o1"].drone, found["o1"].pinned, found["o2"].state) == (other, other, "planned")
    latest = client.changes().latest
    assert (latest.before.served, latest.after.served, len(latest.changes)) == (1, 2, 2)

    client.try_wind(20, 90)
    client.cancel_plan()
    with pytest.raises(StationError, match="is running"):
        client.try_wind(25, 270)
    station._control._trial.result.result()
    station.replan()
    assert client.changes().trial is None
    client.try_wind(25, 270)
    station._control._trial.result.result()
    station.replan()
    assert client.changes().trial.after.served == 0 and orders(client) == found

    client.exclude(other)
    name = client.add_zone(TemporaryZone(*place(0, 1150), radius_m=80))
    station.replan()
    found = orders(client)
    assert found["o1"].state is OrderState.UNSERVED and other in found["o1"].reason
    assert name in found["o2"].reason
    assert {z.id: z.temporary for z in client.chart().zones} == {"Z1": False, name: True}
    with pytest.raises(StationError, match="latitude first"):
        client.add_zone(TemporaryZone(10, 50, 80))
    client.close_place(Closure("depot", 0))
    assert client.snapshot().closures == [Closure("depot", 0)]


def test_only_an_approved_sortie_flies_and_the_day_can_be_replayed(station, client):
    client.add_order(cells("west"))
    client.pin("west", "d2")
    client.pin("o1", "d1")
    station.replan()
    mine = next(each for each in client.schedule().sorties if each.drone == "d1")
    with pytest.raises(StationError, match="no longer in the plan"):
        client.approve([mine.id, "d2-old"])
    assert client.snapshot().unapproved == 2
    client.approve([mine.id])
    station.run(lambda desk: desk.ledger["o1"].state is OrderState.DELIVERED)
    station.inject("battery", "d1")
    station.run(lambda desk: desk.units["d1"].defect)
    station.run(lambda desk: desk.now_s % 4 == 1)  # just after a sample
    live = client.snapshot()
    assert live.drones[0].trail
    assert client.command(Command.RETURN, "d1") == ["d1"]
    station.run(lambda desk: not desk.store.flying)
    (flown,) = (each for each in client.schedule().sorties if each.state is SortieState.FLOWN)
    assert (flown.stops, orders(client)["west"].state) == (["o1", "depot"], OrderState.PLANNED)
    profile = client.profile(flown.id)
    assert max(point.alt_m - point.ground_m for point in profile.flown) > profile.clearance_m
    with reading(station.store_path) as session:
        (approval,) = session.exec(select(ApprovalRow))
        approver = session.exec(select(ActionRow).where(ActionRow.action == "approve")).one()
    assert (approval.operator, approval.orders) == (approver.operator, ["o1"])

    station.run(lambda desk: desk.now_s > flown.end_s + 65)
    replay = Plain(Replay(station.store_path))
    replay.set_speed(0)
    replay.seek(flown.end_s)
    assert orders(replay)["o1"].state is OrderState.DELIVERED
    replay.seek(live.time_s)
    lands = [now.drones[0].landing_charge for now in (replay.snapshot(), live)]
    assert lands[0] == pytest.approx(lands[1], abs=0.02) and lands[0] < 0.7
    replay.seek(flown.start_s + 40)
    d1 = replay.snapshot().drones[0]
    assert (d1.phase, d1.parcels, orders(replay)["o1"].state) == (Phase.FLYING, ["o1"], "aboard")
    assert d1.trail and d1.route[0] == d1.position and d1.next_stop == "o1"
    for schedule in (client.schedule(), replay.schedule()):
        lanes = [[s.activity for s in schedule.spans if s.drone == each] for each in ("d1", "d2")]
        assert all(lane[0] == lane[-1] == "parked" for lane in lanes) and "flight" in lanes[0]
    assert replay.chart().origin == client.chart().origin
    assert replay.profile(d1.sortie).planned == profile.planned
    with pytest.raises(StationError, match="replay"):
        replay.launch()


def test_an_approval_lapses_when_its_sortie_changes(station, client):
    station.replan()
    client.approve([client.schedule().sorties[0].id])
    client.edit_order("o1", {"lat": 49.999})
    station.replan()
    now = client.snapshot()
    assert (now.launching, now.unapproved) == (False, 1)
    assert "approve again" in now.alerts[0].event.text
    client.acknowledge([alert.event.number for alert in now.alerts])
    assert client.snapshot().alerts == []


def test_a_shop_has_its_own_orders_once_each_and_resumes_its_stream(station, holder):
    shop, rival = holder("shop"), holder("rival")
    sent = [cells("7"), cells("7"), cells("7", 900)]
    assert [shop.post("/orders", json=each).status_code for each in sent] == [201, 200, 409]
    with reading(station.store_path) as session:
        assert session.get_one(OrderRow, "7").source == "api:shop"
    slips = {"data": cells("8")}, {"json": cells("8", due=1e9)}, {"json": cells("8", lat=True)}
    for slip, remedy in zip(slips, ("application/json", "as text", "a number"), strict=True):
        assert remedy in shop.post("/orders", **slip).json()["detail"]
    assert rival.delete("/order?id=7").status_code == 404
    assert rival.post("/orders", json=cells("7", 900)).json()["id"] == "7"

    past = stream(shop, "0-0")
    assert stream(shop, "day") == past and stream(shop, "now") == []
    shop.delete("/order?id=7")
    news = stream(shop, past[-1][0])
    told = [(data["id"], data["state"]) for _, kind, data in past + news if kind == "order"]
    assert told == [("7", "waiting"), ("7", "cancelled")]
    station.inject("link", "d1")
    station.replan()
    log = [data for _, kind, data in stream(shop, news[-1][0]) if kind == "fleet"]
    assert log[0]["drone"] == "d1" and not any("text" in each for each in log)
    assert rival.get("/order?id=7").json()["state"] == "planned"


def test_a_token_does_no_more_than_its_role(holder, monkeypatch):
    shop, screen = holder("shop"), holder("screen", Role.WATCH)
    for path, methods in shop.get("/openapi.json").json()["paths"].items():
        for method in methods:
            if path not in ("/orders", "/order", "/stream"):
                assert shop.request(method, path).status_code == 403
            if method != "get":
                assert screen.request(method, path).status_code == 403
            assert shop.request(method, path, headers={"Authorization": ""}).status_code == 401
    assert screen.get("/snapshot").status_code == 200
    holder("screen", Role.WATCH)  # a new token for the name ends the old one
    assert screen.get("/snapshot").status_code == 401
    assert shop.post("/orders", json=cells("x" * 200_000)).status_code == 413
    assert shop.post("/orders", content="[" * 50_000).status_code in (400, 422)
    monkeypatch.setattr(guard, "RATE_PER_S", 1e-9)
    monkeypatch.setattr(guard, "BURST", 1)
    assert [shop.get("/order?id=1").status_code for _ in range(2)] == [404, 429]


def test_an_order_is_not_acknowledged_until_it_is_on_disk(station, holder):
    shop = holder("shop")
    with closing(sqlite3.connect(station.store_path)) as hog:
        hog.execute("BEGIN IMMEDIATE")
        assert shop.post("/orders", json=cells("7")).status_code == 503
    assert shop.post("/orders", json=cells("7")).status_code == 200
    with reading(station.store_path) as session:
        assert session.get(OrderRow, "7")


def test_a_missing_station_is_told_from_a_refusal(tmp_path):
    with pytest.raises(NoAnswerError):
        asyncio.run(StationClient.at(tmp_path / "none").snapshot())


def test_a_plan_that_has_to_compile_says_so_and_the_next_does_not(station, client):
    station.replan()
    client.plan()
    station.run(lambda _: station._control.progress)
    numba.njit(lambda: 0)()
    assert client.snapshot().progress.stage.startswith("compiling")
    station.replan()
    client.plan()
    station.run(lambda _: station._control.progress)
    assert not client.snapshot().progress.stage.startswith("compiling")
