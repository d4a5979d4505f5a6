"""What callers of the API may do and see."""

from fastapi.testclient import TestClient

from app.api import create_api
from app.api.server import serving_privately
from app.tokens import Caller, Role, Tokens
from fleet.site_file import SiteWatcher
from fleet.view import OrderState
from tests.app.test_api import HandTurned, cells
from tests.app.test_station_commands import run
from tests.station_site import write_site
from tests.town import NOON


def test_a_watcher_cannot_drive_a_rehearsal_nor_a_shop_read_a_settling_note(tmp_path):
    def holder(name, role=Role.OPERATOR):
        token = tokens.add(Caller(name, role))
        return TestClient(api, headers={"Authorization": f"Bearer {token}"})

    site, tokens = SiteWatcher(write_site(tmp_path)), Tokens(tmp_path / "tokens")
    with HandTurned(site, NOON, speed=0, planned=True, manual=True) as live:
        api = create_api(live, tokens)
        anna, ben, shop = holder("Anna"), holder("Ben"), holder("shop", Role.ORDERS)
        anna.post("/shift/open")
        fault = {"fault": "link", "drone": "d1"}
        for who, status in ((ben, 403), (anna, 204)):
            assert who.put("/simulation/speed", json={"speed": 0}).status_code == status
            assert who.post("/simulation/faults", json=fault).status_code == status

        shop.post("/orders", json=cells("7"))
        with live.looking() as control:
            ledger = control.desk.ledger
            for state in (OrderState.PLANNED, OrderState.ABOARD):
                ledger.move(ledger["7"].order, state, "d1")
        settled = anna.post("/settle", json={"order": "7", "fate": "lost", "note": "my slip"})
        assert settled.json()["reason"] == "lost, on the word of Anna: my slip"
        assert shop.get("/order?id=7").json()["reason"] == "lost"
        news = shop.get("/stream?follow=false").text
        assert '"reason": "lost"' in news and "Anna" not in news


def test_a_cable_is_confirmed_on_and_off_by_command(tmp_path):
    live = HandTurned(SiteWatcher(write_site(tmp_path)), NOON, speed=0, planned=True, manual=True)
    with live, serving_privately(live) as path:
        for word, plugged in (("plugged-in", True), ("unplugged", False)):
            run("ctl", word, "d1", ROOST_STATION=str(path))
            with live.looking() as control:
                assert control.desk.units["d1"].plugged is plugged
