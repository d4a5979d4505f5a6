"""A pharmacy's shift from opening to close, by keys alone, with the crew's steps manual.

The console talks to a whole station through the API. Only the clock, the shop's orders and the
jammed gripper come from outside.
"""

import csv
import json

import httpx
from textual import events
from textual.keys import key_to_character
from typer.testing import CliRunner

from app.api import create_api
from app.cli import roost
from app.client import StationClient
from fleet.control import orders
from fleet.shift_view import Step
from fleet.site_file import SiteWatcher
from tests.app.console.operator import operate
from tests.app.test_api import HandTurned, cells
from tests.fleet.shift.rehearsal import restart
from tests.station_site import write_site
from tests.town import NOON


class Pharmacy(HandTurned):
    def __init__(self, folder):
        toml = write_site(folder, drones=2, orders=[(300, 0), (-300, 0)])
        text = toml.read_text().replace("charger_w = 2400", "swap_s = 60")
        toml.write_text(text.replace("parcels = 3", "parcels = 2"))
        super().__init__(SiteWatcher(toml), NOON, speed=0, planned=True, manual=True)

    @property
    def desk(self):
        return self._control.desk

    def state(self, name):
        return self.desk.ledger[name].state.value

    def tasks(self, *steps):
        found = self._control.shift.tasks.all()
        return [each for each in found if each.step in steps and each.state in ("open", "late")]

    def carried(self, drone):
        return [o.id for o in self._simulation.crew.find_aboard(self.desk.units[drone].drone)]

    def released(self):
        drones = self.desk.operation.drones.values()
        return sorted(each.id for drone in drones for each in self._simulation.crew.released(drone))

    def sell(self, name, east_m, **more):
        with self.looking() as control:
            orders.add(control.desk, cells(name, east_m, **more), "api:shop")

    def restart(self, down_s):
        with self._lock:
            restart(self._simulation, self._site.operation, self._site.orders, down_s)
            self._serve(self._simulation.station)


class Pharmacist:
    """Keys come at a person's pace, by their stamps, and labels at a scanner's."""

    def __init__(self, operator, station):
        self.operator, self.station, self.sees = operator, station, operator.sees
        self._stamp_s = 0.0

    def send(self, key, character, gap_s):
        event = events.Key(key, character)
        event.time = self._stamp_s = self._stamp_s + gap_s
        self.operator.console.post_message(event)

    def press(self, *keys):
        for key in keys:
            self.send(key, key_to_character(key), 0.2)

    def type(self, text, gap_s=0.2):
        for character in text:
            self.send(character, character, gap_s)

    def scan(self, *labels):
        for label in labels:
            self._stamp_s += 1
            self.type(label, 0.005)
            self.send("enter", "\r", 0.005)

    async def fill(self, key, title, *texts):
        self.press(key)
        await self.sees(title)
        for number, text in enumerate(texts):
            self.press(*["tab"] * bool(number))
            self.type(text)
        self.press("enter")
        await self.operator.misses("esc cancel")

    async def agree(self, key, question):
        self.press(key)
        await self.sees(question)
        self.press("y")
        await self.operator.misses("esc cancel")

    async def select(self, view, words, shown):
        self.press(view, "slash")
        self.type(words)
        self.press("enter")
        await self.sees(shown)

    async def wait(self, until):
        """Let the station's clock run, once it has had every request."""
        await self.operator.until(lambda: not self.operator.console.sending.locked())
        self.station.run(until)
        self.station.replan()
        await self.operator.until(lambda: self.now_shown_s == self.station.desk.now_s)

    @property
    def now_shown_s(self):
        picture = self.operator.console.feed.picture
        return picture and picture.snapshot.time_s

    async def confirm(self, task):
        await self.select("9", f"{task.drone} {task.step.value} {task.order} !later", task.words)
        await self.agree("d", f"Done: {task.words}?")
        await self.operator.until(lambda: not self.station.tasks(task.step).count(task))

    async def approve(self):
        await self.agree("l", "Launch SIMULATED aircraft?")
        await self.operator.until(lambda: self.station.desk.approvals.granted)


async def open_up(me, station):
    await me.wait(lambda _: True)
    await me.sees("o1, o2 cannot fly: no confirmed drop")
    await me.fill("T", "Open a shift", "Anna")
    for name in ("o1", "o2"):
        await me.select("3", name, f"▸{name}")
        await me.fill("D", "Confirm a drop point")
    await me.wait(lambda _: station.state("o1") == station.state("o2") == "planned")


async def rush(me, station):
    """Four orders at once: two near confirmed points, one elsewhere, and one that is too late."""
    for name, east_m in (("rx3", 310), ("rx4", -290), ("rx5", 700)):
        station.sell(name, east_m)
    station.sell("rx6", 305, due="12:01")
    await me.wait(lambda _: station.state("rx6") == "unserved")
    await me.sees("ALARM", "rx6 (due 12:01) cannot fly")
    await me.operator.until(lambda: me.operator.rings)
    await me.select("3", "rx6", "▸rx6")
    await me.agree("x", "Cancel order rx6?")  # a car takes it
    await me.agree("A", "Acknowledge")
    await me.wait(lambda _: station.state("rx6") == "cancelled")
    assert "no confirmed drop point" in station.desk.ledger["rx5"].reason


async def load_with_a_mistake(me, station):
    await me.approve()
    await me.wait(lambda desk: desk.now_s > NOON + 100)
    assert not station.desk.store.flying
    loads = station.tasks(Step.LOAD)
    (a1, a2), (b1, b2) = ([t.order for t in loads if t.drone == name] for name in ("d1", "d2"))
    me.press("9", "B")
    await me.sees("Scan parcels")
    me.scan("d1", b1)
    await me.sees(f"Wrong parcel: {b1} is for d2")
    me.scan(a1.upper(), "d2", b1, b2)
    await me.sees(f"{b2} is in slot 2 of d2. That is all")
    me.press("escape")
    await me.operator.misses("Scan parcels")
    me.scan("Lausanne-7")  # as keys, that would land the fleet and withdraw the approvals
    await me.sees("too quick for keys")
    me.press("escape")
    await me.operator.misses("esc cancel")
    await me.select("9", f"{b1} loaded", f"load {b1} on d2, slot 1 · confirmed")
    await me.agree("x", f"Is {b1} off d2?")  # it was on the wrong hook
    await me.wait(lambda desk: desk.now_s > NOON + 180)
    assert not station.desk.store.flying and station.carried("d2") == [b2]
    for task in station.tasks(Step.LOAD):
        await me.confirm(task)
    assert [station.carried(name) for name in ("d1", "d2")] == [[a1, a2], [b1, b2]]
    return a1, a2


async def jam_restart_and_hand_over(me, station, jammed):
    station.inject("release", "d1")
    await me.wait(lambda _: station.state(jammed) == "doubtful")
    me.press("9", "escape")
    await me.fill("G", "Hand over control", "Ben", "d1 kept a parcel")
    await me.sees("offered to Ben")
    await me.fill("T", "Take control from Anna")
    await me.sees("Ben in control")
    station.restart(down_s=3)
    await me.wait(lambda desk: not desk.store.flying)
    await me.sees("Ben in control", f"{jammed} in doubt", "d1: it did not release")


async def close_the_fault(me, station, jammed, returned):
    me.press("X")
    await me.sees("Close the shift?")
    me.press("y")
    await me.sees("First unload or settle")
    await me.select("3", "doubtful", f"▸{jammed}")
    me.press("t")
    await me.sees(f"What became of {jammed}?")
    me.type("recovered, rep")
    await me.fill("enter", f"Record {jammed} as recovered", "still on the hook")
    await me.confirm(*station.tasks(Step.UNLOAD))
    await me.select("2", "d1", "▸d1")
    await me.fill("O", "Sign off SIMULATED d1?", "freed the latch")
    await me.wait(lambda _: station.state(returned) == station.state(f"{jammed}-R") == "planned")


async def swap_late_and_deliver(me, station, returned):
    """d2 gets its pack. d1 does not, and the plan gives its work to d2."""
    first, second = sorted(station.tasks(Step.SWAP), key=lambda task: task.drone)
    await me.confirm(second)
    await me.wait(lambda desk: not desk.units["d1"].queue and desk.now_s > first.due_s)
    assert any("swap the pack of d1" in alert.text for alert in station.desk.alerts.values())
    assert station.desk.ledger[returned].drone == "d2"
    for task in station.tasks(Step.LOAD):
        await me.confirm(task)
    await me.confirm(*station.tasks(Step.SWAP))
    await me.approve()
    await me.wait(lambda desk: station.state(returned) == "delivered" and not desk.store.flying)


def test_a_shift_from_opening_to_close(tmp_path, monkeypatch):
    async def script(operator):
        me, operator.rings = Pharmacist(operator, station), []
        monkeypatch.setattr(operator.console, "bell", lambda: operator.rings.append(1))
        await open_up(me, station)
        await rush(me, station)
        parcels.extend(await load_with_a_mistake(me, station))
        await jam_restart_and_hand_over(me, station, parcels[0])
        await close_the_fault(me, station, *parcels)
        await swap_late_and_deliver(me, station, parcels[1])
        me.press("X")
        await me.sees("Close the shift?")
        me.press("y")
        await me.sees("7 parcels, all accounted for.")

    parcels = []
    with Pharmacy(tmp_path) as station:
        operate(StationClient(httpx.ASGITransport(create_api(station))), script, (100, 36))

    words = ["report", str(station.store_path), "--out", str(tmp_path), "--json"]
    files = json.loads(CliRunner().invoke(roost, words, catch_exceptions=False).stdout)["files"]

    def sheet(name):
        (path,) = (each for each in files if each.endswith(f"-{name}.csv"))
        with open(path, encoding="utf-8-sig") as file:  # noqa: PTH123
            return list(csv.DictReader(file))

    jammed, rows = parcels[0], {row["order"]: row for row in sheet("reconciliation")}
    flown = sorted({"o1", "o2", "rx3", "rx4", f"{jammed}-R"} - {jammed})
    rest = {jammed: "recovered", "rx5": "unserved", "rx6": "cancelled"}
    assert {n: row["state"] for n, row in rows.items()} == dict.fromkeys(flown, "delivered") | rest
    assert station.released() == flown and rows[jammed]["replacement"] == f"{jammed}-R"
    assert [row["approved_by"] for row in sheet("flights")] == ["Anna", "Anna", "Ben"]
    assert [row["step"] for row in sheet("shift")] == ["open", "note", "offer", "handover", "close"]
    story = [(row["step"], row["operator"]) for row in sheet("custody") if row["order"] == jammed]
    assert story == [("loaded", "Anna"), ("recovered", "Ben"), ("replaced", "Ben")]
    assert "7 parcels, all accounted for" in next(tmp_path.glob("*.html")).read_text("utf-8")
