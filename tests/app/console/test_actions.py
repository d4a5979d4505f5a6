"""What each key asks of the station."""

import asyncio
from dataclasses import replace
from itertools import combinations

from app.console.actions import ACTIONS, BY_KEY
from app.console.context import control
from app.console.flight_actions import FAULTS
from firmware_bridge.sim.faults import Fault
from fleet.decisions import Closure, Command
from fleet.plan_view import Imported, SortieState, TemporaryZone
from fleet.view import Progress
from tests.app.console.busy_day import busy_day
from tests.app.console.fake_client import CHART, NOON_S, drone, order
from tests.app.console.operator import operate


def test_a_newcomer_is_led_from_plan_to_launch(client):
    async def script(operator):
        await operator.sees("SIMULATED", "13:00:00", "Press  p  to plan", "q Quit")
        operator.press("l")
        await operator.sees("nothing to launch")
        operator.press("p")
        await operator.has_told("plan")
        client.change(planning=True, progress=Progress("searching", 0.5))
        await operator.sees("▰▰▰▰▰▱▱▱▱▱ searching", "P cancels")
        operator.press("l")
        await operator.sees("Wait for the plan")
        operator.press("P")
        await operator.has_told("cancel_plan")
        client.plans = busy_day().plans
        client.change(planning=False, progress=None, flights_planned=2)
        await operator.sees("Press  l  to launch 2 planned flights")
        operator.press("l")
        await operator.sees("Launch SIMULATED aircraft?", "d1, d2")
        operator.press("l", "escape", "plus")
        await operator.sees("at 20x")
        assert ("launch",) not in client.told
        operator.press("l", "y")
        await operator.has_told("launch")
        operator.press("h", *["minus"] * 5, "plus")
        await operator.has_told("hold")
        await operator.sees("at 2x")

    operate(client, script)


def test_real_aircraft_are_cleared_only_for_the_sorties_that_were_shown():
    client = busy_day()
    client.map = replace(client.map, simulated=False)
    ahead = [each.id for each in client.plans.sorties if each.start_s > NOON_S]

    async def script(operator):
        await operator.sees("REAL AIRCRAFT")
        operator.press("f", "l", "enter")
        await operator.sees("Launch REAL aircraft?", "✗ blocked  d2", "Its fence is off")
        client.plans.sorties.append(replace(client.plans.sorties[-1], id="unseen"))
        assert not client.told
        operator.press("y")
        await operator.has_told("approve", ahead)
        operator.press("4")
        await operator.sees("▸d1")
        operator.press(*["down"] * 11, "v")
        await operator.sees("This clears d2 to fly 1 sortie")
        operator.press("y")
        await operator.has_told("approve", ["d2-3"])
        assert client.profiles["d2-3"].sortie.state is SortieState.PLANNED
        operator.press("m")
        await operator.sees("Change parameters on REAL d2?", "FENCE_ENABLE 0 -> 1")
        operator.press("y")
        await operator.has_told("mend", "d2")

    operate(client, script)


def test_hold_return_and_land_are_two_keys_from_anywhere(client):
    async def script(operator):
        await operator.sees("▸d1")
        operator.press("down", "L", "y", "enter")
        await operator.sees("Land SIMULATED aircraft?", "d land d2", "a land all")
        assert not client.told
        operator.press("d")
        await operator.has_told("command", Command.LAND, "d2")
        operator.press("7", "question_mark", "R", "a")
        await operator.has_told("command", Command.RETURN, None)
        operator.press("escape", "n")
        operator.type("47 HRL")
        operator.press("f5", "d")
        await operator.until(lambda: ("command", Command.HOLD, "d2") in client.told)
        await operator.sees("New order", "47 HRL")
        assert len(client.told) == 3

    operate(client, script)


def test_a_slow_answer_never_covers_a_later_question(monkeypatch):
    monkeypatch.setattr("app.console.app.TYPE_AHEAD_S", 0.05)
    client = busy_day()

    async def script(operator):
        answered = asyncio.Event()

        async def schedule():
            await answered.wait()
            return client.plans

        await operator.sees("▸d1")
        client.schedule = schedule
        operator.press("l")
        await operator.pilot.pause()
        operator.press("x")
        await operator.sees("Exclude SIMULATED d1?")
        answered.set()
        await operator.sees("slow to answer")
        operator.press("y")
        await operator.has_told("exclude", "d1", True)

    operate(client, script)


def test_a_refused_form_keeps_what_was_typed(client):
    async def script(operator):
        await operator.sees("▸d1")
        client.refusal = "That is in the [b]sea."
        operator.press("u", "shift+tab", "n", "tab", "tab")
        operator.type("2")
        operator.press("enter")
        await operator.sees("✗ That is in the [b]sea.", "47.100000")
        client.refusal = ""
        operator.press("enter")
        cells = {"lat": "47.100000", "lon": "8.200000", "weight_kg": 0.90718474, "id": "270301-1"}
        await operator.has_told("add_order", cells)

    operate(client, script)


def test_orders_are_edited_pinned_and_imported(client, tmp_path):
    client.change(orders=[order("o1", due_s=NOON_S + 1, lat=47.123456789)])
    client.answers["import_orders"] = Imported(added=["a"], rejected=["row 3: no weight"])
    (tmp_path / "a.csv").write_bytes(b"id\n")

    async def script(operator):
        await operator.sees("▸o1")
        operator.press("e")
        await operator.sees("First select a row in Orders")
        operator.press("3", "e")
        await operator.sees("Edit order o1", "13:00")
        operator.press(*["down"] * 4)
        operator.type("14:30")
        operator.press("enter")
        await operator.has_told("edit_order", "o1", {"not_before": "14:30"})
        operator.press("d")
        operator.type("d2")
        operator.press("enter")
        await operator.has_told("pin", "o1", "d2")
        operator.press("I")
        operator.type(str(tmp_path / "a.cs"))
        operator.press("enter")
        await operator.sees("There is no file")
        operator.press("v", "enter")
        await operator.sees("1 added", "✗ row 3: no weight")
        assert client.told[-1] == ("import_orders", "a.csv", b"id\n")

    operate(client, script)


def test_the_plan_is_steered_by_wind_zones_permits_and_closures(client):
    client.redraw(zones=[*CHART.zones, replace(CHART.zones[0], id="T1", temporary=True)])

    async def script(operator):
        await operator.sees("▸d1")
        operator.press("shift+tab", "Z", "enter")
        await operator.has_told("add_zone", TemporaryZone(47.1, 8.2, 300, 60))
        operator.press("w", "hyphen_minus", "3", "enter")
        await operator.sees("The speed must be at least 0.")
        operator.press("backspace", "backspace", "9", "enter")
        await operator.has_told("try_wind", 9, 270)
        await operator.sees("Trial, never flown")
        operator.press("7")
        await operator.sees("▸depot")
        operator.press("end", "x", "y")
        await operator.has_told("close_place", Closure("depot", 1))
        operator.press("tab", "x", "y")
        await operator.has_told("remove_zone", "T1")
        operator.press("down", "e", "4", "5", "enter")
        await operator.has_told("add_permit", "Z1", 45)

    operate(client, script)


def test_the_palette_finds_drones_and_actions(client):
    client.change(drones=[drone("d1"), drone("d2", defect="its motor failed")])

    async def run(operator, words):
        operator.press("colon")
        operator.type(words)
        operator.press("enter")

    async def script(operator):
        await operator.sees("▸d1")
        await run(operator, "d2")
        await operator.sees("▸2 Fleet", "▸d2")
        for words, call in (("exclu", ("exclude", "d2", True)), ("sign", ("sign_off", "d2"))):
            await run(operator, words)
            await operator.sees("SIMULATED d2?")
            operator.press("y")
            await operator.has_told(*call)
        operator.press("f", "down", "enter")
        await operator.has_told("inject", "gps", "d2")

    operate(client, script)


def test_a_read_only_console_changes_nothing():
    client = busy_day()
    before = client.now

    async def script(operator):
        await operator.sees("READ-ONLY")
        keys = [action.key for action in ACTIONS if control in action.needs]
        operator.press(*keys, "3", "e", "x", "d", "plus", "space", "y", "u")
        await operator.sees("This console is read-only.", "2.6 lb")
        assert not client.told
        assert client.now is before

    operate(client, script, read_only=True)


def test_no_key_has_two_meanings_in_one_place():
    for actions in BY_KEY.values():
        for one, other in combinations(actions, 2):
            assert one.on and other.on and not set(one.on) & set(other.on)


def test_every_fault_is_offered():
    assert set(FAULTS) == {fault.value for fault in Fault}
