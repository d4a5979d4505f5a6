"""The shift's twins, and who may use them."""

import json

import pytest

from app.api.server import serving_privately
from fleet.errors import FleetError, InputError
from fleet.site_file import SiteWatcher
from tests.app.test_api import HandTurned
from tests.app.test_station_commands import run
from tests.station_site import place, write_site
from tests.town import NOON

PERMIT = '[[permits]]\nzone = "Z1"\nuntil = 2027-06-01T13:00:00\n'


def test_one_operator_holds_control_the_crew_confirms_and_anybody_stops_launches(tmp_path):
    def shown(who, *words):
        return run("ctl", *words, ROOST_STATION=str(path), ROOST_OPERATOR=who).stdout

    def ctl(who, *words):
        return json.loads(shown(who, *words, "--json"))

    toml = write_site(tmp_path)
    toml.write_text(toml.read_text() + PERMIT)
    live = HandTurned(SiteWatcher(toml), NOON, speed=0, planned=True, manual=True)
    with live, serving_privately(live) as path:
        assert ctl("Anna", "shift", "show")["no_go"] == ["no shift is open"]
        assert "NO-GO: no shift is open" in shown("Anna", "status")
        ctl("Anna", "shift", "open")
        door = "point", "confirm", "door", "--point", "{},{}".format(*place(410))
        with pytest.raises(InputError, match="Hours: cannot read"):
            ctl("Anna", *door, "--hours", "mornings")
        ctl("Anna", *door, "--hours", "Mon-Fri 08:00-18:00")
        ctl("Anna", "shift", "note", "gate", "code", "changed")
        live.replan()
        assert "Mon-Fri" in shown("Ben", "point", "list")
        assert ctl("Ben", "orders", "list")["orders"][0]["drop_point"] == "door"
        board = shown("Ben", "shift", "show")
        assert all(each in board for each in ("GO ", "Z1 ends at 13:00", "Anna: gate code changed"))
        (parcel,) = ctl("Ben", "manifest", "depot")["parcels"]
        assert (parcel["order"], parcel["drone"], parcel["slot"]) == ("o1", "d1", 1)

        for words in (("approve", "--all"), ("load", "d1", "o1"), ("shift", "take")):
            with pytest.raises(FleetError, match="Anna holds control"):
                ctl("Ben", *words)
        ctl("Anna", "shift", "crew", "Ben")
        assert "that is all" in shown("ben", "load", "d1", "o1", "--slot", 1)
        ctl("Anna", "approve", "--all")
        ctl("Cem", "hold-launches")
        assert not ctl("Cem", "status")["launching"]

        ctl("Cem", "shift", "take", "--force")
        assert "Cem took control from Anna, with no handover" in shown("Cem", "alerts")
        ctl("Cem", "shift", "hand-over", "Anna")
        ctl("Anna", "shift", "take")
        with pytest.raises(FleetError, match="o1 aboard d1"):
            ctl("Anna", "shift", "close")
        ctl("Ben", "unload", "d1", "o1")
        crane = (
            "zone",
            "add",
            "--point",
            "{},{}".format(*place(200)),
            "--radius",
            40,
            "--height",
            65,
        )
        name = ctl("Anna", *crane)["id"]
        live.run(lambda _: name in [zone.id for zone in live._control.station.recorder.chart.zones])
        assert {zone.id: zone.limits for zone in live.chart().zones}[name] == "ground to 65 m AMSL"
        with pytest.raises(FleetError, match="No permit can open"):
            ctl("Anna", "permit", "add", "NO-RADIO", "--minutes", 5)
        assert "carried over" in shown("Anna", "shift", "close")
