"""The console, driven by keys against a fake station behind the real API."""

import asyncio
import subprocess
import sys
from dataclasses import replace

import pytest

from app.console import app
from app.console.app import Console
from app.console.dialogs import FAULTS
from firmware_bridge.sim.faults import Fault
from fleet.view import OrderState, Phase, Severity, SiteView, SourceView
from tests.app.fake_station import CHART, NOON_S, FakeStation, drone, order

PATIENCE_S = 20


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(app, "POLL_S", 0.05)


@pytest.fixture
def station():
    return FakeStation()


class Operator:
    def __init__(self, pilot):
        self.console, self.press, self.resize = pilot.app, pilot.press, pilot.resize_terminal

    @property
    def screen(self):
        # Textual's only public view of the whole screen is an SVG.
        return "\n".join(strip.text for strip in self.console.screen._compositor.render_strips())

    async def until(self, condition):
        for _ in range(PATIENCE_S * 50):
            if condition():
                return
            await asyncio.sleep(0.02)
        pytest.fail(f"gave up waiting at this screen:\n{self.screen}")

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))


def operate(station, script, size=(80, 24), **options):
    async def session():
        async with Console(station.client(), **options).run_test(
            size=size, notifications=True
        ) as pilot:
            await script(Operator(pilot))

    asyncio.run(session())


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
def test_a_newcomer_is_led_from_plan_to_launch(station, size):
    async def script(operator):
        await operator.sees("SIMULATED", "13:00:00", "Press  p  to plan", "depot", "q Quit")
        await operator.press("p")
        await operator.sees("Press  l  to launch 2 planned flights")
        await operator.press("l")
        await operator.sees("Launch SIMULATED aircraft?", "d1, d2")
        assert not station.now.launching
        await operator.press("y")
        await operator.sees("launches approved")
        await operator.press("h")
        await operator.sees("launches held")

    operate(station, script, size)


def test_nothing_launches_without_a_plan_and_a_yes(station):
    async def script(operator):
        await operator.sees("d1")
        await operator.press("l")
        await operator.sees("nothing to launch")
        await operator.press("p")
        await operator.sees("Press  l ")
        await operator.press("l", "l", "escape", "plus")
        await operator.sees("at 20x")
        assert not station.now.launching

    operate(station, script)


def test_the_selection_outlasts_reordering_and_resizing(station):
    async def script(operator):
        await operator.sees("▸d1")
        await operator.press("down")
        station.change(drones=[drone("d0"), drone("d2", charge=0.5), drone("d1")])
        await operator.sees("d0", "50%", "▸d2")
        await operator.resize(160, 50)
        await operator.sees("Height", "▸d2")
        await operator.press("f")
        await operator.sees("Inject a fault into d2")
        await operator.press("down", "enter")
        await operator.until(lambda: station.faults)
        assert station.faults == [(Fault.GPS, "d2")]

    operate(station, script)


def test_a_refusal_is_shown(station):
    async def script(operator):
        await operator.sees("▸d1")
        await operator.press("f")
        station.change(drones=[drone("d2")])
        await operator.press("enter")
        await operator.sees("There is no drone d1.")

    operate(station, script)


def test_speed_steps_both_ways_and_stops_at_the_ends(station):
    async def script(operator):
        await operator.sees("at 10x")
        await operator.press(*["minus"] * 4, "plus")
        await operator.sees("at 2x")
        await operator.until(lambda: station.now.speed == 2)

    operate(station, script)


def test_orders_give_their_reasons_in_full_on_a_small_screen(station):
    reason = "20 km from the nearest charger, which no aircraft can fly out and back"
    late = order("o1", state=OrderState.DELIVERED, due_s=NOON_S, delivery_s=NOON_S + 60)
    station.change(orders=[late, order("o2", state=OrderState.UNSERVED, reason=reason)])

    async def script(operator):
        await operator.sees("✗ unserved", "1 unserved", "13:01 late")
        await operator.press("tab", "down")
        await operator.until(lambda: reason in " ".join(operator.screen.split()))

    operate(station, script)


def test_events_appear_once_with_the_newest_in_view(station):
    for number in range(30):
        station.report(f"note {number}")

    async def script(operator):
        await operator.sees("note 29")
        station.report("battery low", Severity.ALARM)
        await operator.sees("‼ battery low")
        await operator.press("plus")
        await operator.sees("at 20x")
        assert operator.screen.count("battery low") == 1
        await operator.resize(60, 20)
        station.report("landed")
        await operator.sees("landed")
        await operator.press("shift+tab", "shift+tab", "home")
        await operator.sees("note 0")
        station.report("charging")
        await operator.press("plus")
        await operator.sees("at 50x", "note 0")

    operate(station, script)


def test_the_map_zooms_pans_and_comes_back(station):
    station.change(drones=[drone("d1", phase=Phase.FLYING, position=(0, 1000), heading_deg=135)])

    async def script(operator):
        await operator.sees("↘ d1", "H depot", "Prison", "wind → 4 m/s", "┤ 1 km")
        await operator.press("i", "i")
        await operator.sees("┤ 500 m")
        await operator.press("shift+tab", *["up"] * 12)
        await operator.until(lambda: "depot" not in operator.screen)
        await operator.press("0")
        await operator.sees("H depot", "┤ 1 km")

    operate(station, script, (160, 50))


def test_old_data_looks_old(station, monkeypatch):
    station.change(drones=[drone("d1", phase=Phase.FLYING, link_age_s=42)])

    async def script(operator):
        await operator.sees("? no link", "last heard 42 s ago")
        monkeypatch.setattr(app, "STALE_S", 0.5)
        station.reachable = False
        await operator.sees("STALE", "not answering")
        assert operator.console.query_one("#panes").has_class("-stale")
        station.reachable = True
        await operator.until(lambda: "STALE" not in operator.screen)

    operate(station, script)


def test_keys_work_before_the_station_starts_and_after_it_dies(station):
    station.reachable = False
    failures = []

    async def script(operator):
        await operator.sees("Starting the station")
        await operator.press(*"plhfi0", "plus", "down", "tab")
        failures.append("the disk is full")
        await operator.sees("STATION STOPPED", "the disk is full")
        await operator.press("question_mark")
        await operator.sees("hold further launches", "esc close")
        await operator.press("q")
        assert operator.console.return_code == 0

    operate(station, script, station_failure=lambda: next(iter(failures), None))


def test_names_are_never_markup():
    sites = [SiteView("[red]東京", "hub", [(0, 0)])]
    station = FakeStation(replace(CHART, name="[/b]town", sites=sites, simulated=False))
    station.change(drones=[drone("[/]d")], orders=[order("[b]o\x1b[2J")])
    station.report("[link=x]note")

    async def script(operator):
        await operator.sees("REAL AIRCRAFT", "[/b]town", "[red]東京", "[b]o", "[link=x]note")
        assert "\x1b" not in operator.screen
        await operator.press("f")
        await operator.sees("Inject a fault into [/]d")

    operate(station, script)


def test_every_fault_is_offered():
    assert set(FAULTS) == {fault.value for fault in Fault}


def test_the_console_never_imports_the_planner():
    code = "import sys, app.demo.run; print({'planner', 'maps', 'fastapi'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_sources_show_their_age_and_their_trouble(station):
    orders = SourceView("orders", "orders.csv", "current", "", "")
    zones = SourceView("zones", "caa", "10 min old", "", "")

    async def script(operator):
        station.change(sources=[orders, zones])
        await operator.sees("orders current", "zones 10 min old", "4 m/s from 270°")
        station.change(sources=[orders, replace(zones, trouble="/a/caa: [b]503")], wind=None)
        await operator.sees("! zones 10 min old: caa: [b]503", "no forecast")
        station.change(sources=[orders, replace(zones, stale="the zones are too old")])
        await operator.sees("NO LAUNCHES  the zones are too old")

    operate(station, script)


def test_zones_are_drawn_again_when_they_change(station):
    async def script(operator):
        await operator.sees("Prison")
        station.redraw(zones=[replace(CHART.zones[0], name="Parade")])
        await operator.sees("Parade")
        assert "Prison" not in operator.screen

    operate(station, script, (160, 50))
