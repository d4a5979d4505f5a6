"""What the console shows, and how the operator moves about in it."""

import subprocess
import sys
from dataclasses import replace

from app.console import feed, legend
from app.console.actions import BY_KEY
from app.console.wording import IMPERIAL, Wording
from fleet.view import OrderState, Phase, Recording, Severity, SiteView, SourceView
from tests.app.console.busy_day import busy_day
from tests.app.console.fake_client import CHART, NOON_S, FakeClient, drone, order
from tests.app.console.operator import lines, operate


def listed(operator, *names):
    return sorted(names, key=lambda name: operator.screen.index(f"{name} "))


def test_the_selection_outlasts_reordering_and_resizing_and_never_passes_to_another(client):
    async def script(operator):
        await operator.sees("▸d1")
        operator.press("down")
        await operator.sees("▸d2")
        client.change(drones=[drone("d0"), drone("d1"), drone("d2", charge=0.5)])
        await operator.sees("d0", "50%", "▸d2")
        await operator.pilot.resize_terminal(160, 50)
        await operator.sees("Height", "▸d2")
        client.change(drones=[drone("d0"), drone("d1")])
        await operator.misses("▸d")
        operator.press("f")
        await operator.sees("No drone is selected.")

    operate(client, script)


def test_orders_filter_and_sort(client):
    orders = [order("o10", due_s=NOON_S + 60), order("o9"), order("o2", due_s=NOON_S)]
    client.change(orders=[*orders, order("x1", state=OrderState.UNSERVED)])

    async def script(operator):
        await operator.sees("▸o10")
        operator.press("3", "s")
        await operator.sees("Orde▲")
        assert listed(operator, "o10", "o9", "o2") == ["o2", "o9", "o10"]
        operator.press("s", "s", "S")
        await operator.sees("Due▼")
        assert listed(operator, "o10", "o9", "o2") == ["o10", "o2", "o9"]
        operator.press("slash")
        operator.type("waiting !o1")  # a, w and i are also keys
        operator.press("enter")
        await operator.sees("/waiting !o1 · 2 of 4", "▸o2", "q Quit")
        client.change(orders=[replace(each, state=OrderState.PLANNED) for each in orders])
        await operator.sees("1 of 3", "▸o2", "planned")
        operator.press("escape")
        await operator.sees("o10", "▸o2")
        assert not client.told

    operate(client, script)


def test_orders_give_their_reasons_in_full_on_a_small_screen(client):
    reason = "20 km from the nearest charger, which no aircraft can fly out and back"
    late = order("o1", state=OrderState.DELIVERED, due_s=NOON_S, delivery_s=NOON_S + 60)
    client.change(orders=[late, order("o2", state=OrderState.UNSERVED, reason=reason)])

    async def script(operator):
        await operator.sees("✗ unserved", "1 unserved", "13:01 late")
        operator.press("tab", "down")
        await operator.until(lambda: reason in " ".join(operator.screen.split()))
        operator.press("u")
        await operator.sees("12.4 mi from", "2.6 lb", "9 mph")

    operate(client, script)


def test_a_due_time_on_another_day_does_not_pass_for_today_s(client):
    client.change(orders=[order("o1", due_s=NOON_S + 22 * 3600), order("o2", due_s=NOON_S + 3600)])

    async def script(operator):
        await operator.sees("waiting   02Mar", "waiting   14:00")
        operator.press("tab")
        await operator.sees("due 02Mar 11:00")

    operate(client, script)


def test_only_figures_are_put_in_imperial_units():
    prose = Wording(None, IMPERIAL).prose
    assert prose("120 m up in 10 m/s, 5 min, z5 m") == "394 ft up in 22 mph, 5 min, z5 m"


def test_events_appear_once_and_stay_put_while_the_operator_reads_back(client):
    for number in range(30):
        client.report(f"note {number}.")

    async def script(operator):
        await operator.sees("note 29.")
        client.report("landed")
        await operator.sees("landed")
        assert operator.screen.count("landed") == 1
        operator.press("shift+tab", "shift+tab", "home")
        await operator.sees("note 0.")
        client.report("charging")
        client.change(speed=50)
        await operator.sees("at 50x", "note 0.")
        operator.press("end")
        await operator.sees("charging")

    operate(client, script)


def test_the_map_zooms_pans_follows_and_comes_back(client):
    flying = drone("d1", phase=Phase.FLYING, position=(0, 1000), heading_deg=135)
    client.change(drones=[flying])

    async def script(operator):
        await operator.sees("↘ d1", "H depot", "Prison", "wind → 4 m/s", "┤ 1 km")
        operator.press("i", "i")
        await operator.sees("┤ 500 m")
        operator.press("shift+tab", *["up"] * 12)
        await operator.sees("km N of depot")
        assert "H depot" not in operator.screen
        operator.press("F")
        client.change(drones=[replace(flying, position=(9000, 9000), heading_deg=45)])
        await operator.sees("following d1", "↗ d1")
        client.redraw(zones=[replace(CHART.zones[0], name="Parade")])
        operator.press("0")
        await operator.sees("H depot", "┤ 1 km", "Parade")
        operator.press("z")
        await operator.misses("Fleet ·")
        operator.press("escape")
        await operator.sees("Fleet ·")

    operate(client, script, (160, 50))


def test_the_mouse_reaches_drones_tabs_rows_headings_and_keys(client):
    client.change(drones=[drone("d1"), drone("d2", phase=Phase.FLYING, position=(0, 1000))])

    async def script(operator):
        await operator.click("↑ d2")
        await operator.sees("▸d2")
        await operator.click("3 Orders")
        await operator.click("Weight")
        await operator.click("o2")
        await operator.sees("Weight▲", "▸o2")
        await operator.click("x Cancel")
        await operator.click("y cancel the order")
        await operator.has_told("cancel_order", "o2")

    operate(client, script)


def test_a_bare_console_gets_only_its_own_characters_and_colours():
    async def script(operator):
        steps = {
            "1": "Events",
            "5": "Battery",
            "6": "Pads",
            "8": "Why not",
            "question_mark": "Help ─",
        }
        for key, words in steps.items():
            operator.press(key)
            await operator.sees(words, "SIMULATED")
            operator.screen.translate(dict.fromkeys(map(ord, "►▲▼↑↓→←○•♦‼"))).encode("cp437")
            styles = {part.style for line in lines(operator.console) for part in line}
            assert all(each.color.number < 16 and each.bgcolor.number < 8 for each in styles)

    operate(busy_day(), script, blocks=True)


def test_old_data_looks_old(client, monkeypatch):
    client.change(drones=[drone("d1", phase=Phase.FLYING, link_age_s=42)])

    def inks(operator, words):
        parts = (part for line in lines(operator.console) for part in line)
        return {part.style.color.name for part in parts if words in part.text}

    async def script(operator):
        await operator.sees("? no link", "last heard 42 s ago")
        assert inks(operator, "100%") == {legend.DIM} != inks(operator, "waiting")
        monkeypatch.setattr(feed, "STALE_S", 0.1)
        client.reachable = False
        await operator.sees("STALE", "not answering")
        assert inks(operator, "waiting") == {legend.DIM}
        client.reachable = True
        await operator.misses("STALE")

    operate(client, script)


def test_sources_show_their_age_and_their_trouble(client):
    orders = SourceView("orders", "orders.csv", "current", "", "")
    zones = SourceView("zones", "caa", "10 min old", "", "")

    async def script(operator):
        client.change(sources=[orders, zones])
        await operator.sees("orders current", "zones 10 min old", "4 m/s from 270°")
        client.change(sources=[orders, replace(zones, trouble="/a/caa: [b]503")], wind=None)
        await operator.sees("! zones 10 min old: caa: [b]503", "no forecast")
        client.change(sources=[orders, replace(zones, stale="the zones are too old")])
        await operator.sees("NO LAUNCHES  the zones are too old")

    operate(client, script)


def test_keys_work_before_the_station_starts_and_after_it_dies(client):
    client.reachable = False
    failures = []

    async def script(operator):
        await operator.sees("Starting the station")
        menus = ("q", "ctrl+c", "ctrl+p", "colon", "f1", "question_mark", "slash")
        operator.press(*(key for key in BY_KEY if key not in menus))
        failures.append("the disk is full")
        await operator.sees("STATION STOPPED", "the disk is full")
        operator.press("question_mark")
        await operator.sees("hold further launches", "esc close")
        operator.press("q")
        await operator.until(lambda: operator.console.return_code == 0)

    operate(client, script, station_failure=lambda: next(iter(failures), None))


def test_names_are_never_markup():
    sites = [SiteView("[red]東京", "hub", [(0, 0)])]
    client = FakeClient(replace(CHART, name="[/b]town", sites=sites))
    client.change(drones=[drone("[/]d")], orders=[order("[b]o\x1b[2J")])
    client.report("[link=x]note")

    async def script(operator):
        await operator.sees("[/b]town", "[red]東京", "[b]o", "[link=x]note")
        assert "\x1b" not in operator.screen
        operator.press("f")
        await operator.sees("Inject a fault into [/]d")

    operate(client, script)


def test_a_replay_seeks_and_pauses_and_commands_nothing(client):
    client.report("took off")
    client.change(time_s=NOON_S + 90, replay=Recording(NOON_S, NOON_S + 3600))
    client.report("landed")

    async def script(operator):
        await operator.sees("REPLAY", "landed")
        operator.press("left_square_bracket", "space")
        await operator.sees("13:00:30 paused", "took off")
        assert "landed" not in operator.screen
        operator.press("space", "left_curly_bracket")
        await operator.sees("13:00:00 at 10x")
        operator.press("g")
        operator.type("13:45")
        operator.press("enter")
        await operator.sees("13:45:00", "landed")
        await operator.misses("Go to a time")
        operator.press("L")
        await operator.sees("This is a replay")

    operate(client, script)


def test_alerts_stay_until_they_are_acknowledged(client, monkeypatch):
    monkeypatch.setattr("app.console.screen_actions.GLANCE_S", 0)
    for text, severity in (("fire", "alarm"), ("gust", "warning"), ("rain", "warning")):
        client.report(text, Severity(severity))

    async def script(operator):
        await operator.sees("ALARM  13:00 fire", "Alerts (3)")
        operator.press("a")
        await operator.sees("WARNING  13:00 rain", "Alerts (2)")
        operator.press("8", "down", "a")
        await operator.sees("Happened   rain", "Alerts (1)")
        operator.press("A")
        await operator.sees("Acknowledge 1 alert?")
        client.report("hail", Severity.WARNING)
        operator.press("y")
        await operator.until(lambda: [each.event.text for each in client.now.alerts] == ["hail"])

    operate(client, script)


def test_the_console_imports_none_of_the_station_s_heavy_libraries():
    heavy = {"fastapi", "numba", "pyproj", "scipy", "sqlalchemy"}
    code = f"import sys, app.console.run; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
