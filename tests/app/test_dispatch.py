"""Explanations and values, from a whole station to the console and `roost ctl`."""

import shutil

import pytest
from typer.testing import CliRunner

from app.api.server import serving_privately
from app.cli import roost
from app.client import StationError
from fleet.site_file import SiteWatcher
from fleet.store.places import site_key
from planner.dispatch.adopted import adopt, folder_of
from tests.app.console.fake_client import FakeClient
from tests.app.console.operator import operate
from tests.app.test_api import HandTurned, Plain
from tests.station_site import write_site
from tests.town import NOON
from tests.two_hubs import worth


@pytest.fixture
def station(tmp_path):
    site = write_site(tmp_path, drones=2, orders=[(400, 0), (0, 1150)], name="Valued")
    with HandTurned(SiteWatcher(site), NOON, speed=0, planned=True) as live:
        live.replan()
        yield live
    shutil.rmtree(folder_of(site_key(site)), ignore_errors=True)


def take_up_values(station):
    with station.looking() as control:
        adopt(control.desk.operation.key, worth(2, 3))
    Plain(station).plan()
    station.replan()


def test_the_twins_explain_an_order_and_list_the_values(station):
    def ctl(*words):
        return CliRunner().invoke(roost, ["ctl", *words, "--station", str(path)]).stdout

    with serving_privately(station) as path:
        assert "no learned values" in ctl("values")
        assert "only the cost" in ctl("explain", "o1") and "No drone" in ctl("explain", "o2")
        take_up_values(station)
        assert [row.split()[-1] for row in ctl("values").splitlines()] == ["WORTH", "3.00", "2.00"]
        chosen, other = ctl("explain", "o1").splitlines()[1:3]
        assert "*" in chosen and "*" not in other and chosen.split()[-2] == "2.000"
    with pytest.raises(StationError, match="no order 'o9'"):
        Plain(station).explain("o9")


def test_the_console_shades_the_map_by_value_and_explains_the_selected_order(station):
    client, real = FakeClient(), Plain(station)
    client.answers["values"] = real.values()
    take_up_values(station)
    learned, client.answers["explain"] = real.values(), real.explain("o1")

    async def script(operator):
        await operator.sees("SIMULATED")
        operator.press("V")
        await operator.sees("no learned values")
        client.answers["values"] = learned
        operator.press("V")
        await operator.sees("a full drone is worth 2.0 to 3.0", "worth 3.0")
        operator.press("V")
        await operator.misses("worth")
        operator.press("3", "Y")
        await operator.sees("Why o1", "value    cost    ends  leaves  weight", "has it")

    operate(client, script, size=(120, 30))
