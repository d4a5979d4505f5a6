"""A client whose station only remembers what it was told."""

import inspect
from dataclasses import replace

from app.client import NoAnswerError, StationClient, StationError
from fleet.plan_view import Changes, Imported, Preflight, Schedule
from fleet.shift_view import Board
from fleet.view import (
    Alert,
    Chart,
    DroneView,
    Event,
    OrderState,
    OrderView,
    Phase,
    Severity,
    SiteView,
    Snapshot,
    WindView,
    ZoneView,
)

NOON_S = 1_803_902_400.0  # in UTC, and 13:00 in Zurich
CHART = Chart(
    name="Testville",
    timezone="Europe/Zurich",
    simulated=True,
    bounds=(-5000, -5000, 5000, 5000),
    ground_m=[[400, 400, 400], [400, 650, 400], [400, 400, None]],
    zones=[
        ZoneView("Z1", "Prison", "0-150 m", [[(500, -900), (2500, -900), (1500, 900), (500, -900)]])
    ],
    sites=[SiteView("depot", "hub", [(-1000, 0), (-940, 0)])],
    revision=0,
)


def drone(name, **changes):
    parked = DroneView(
        name, "courier", Phase.PARKED, (-1000, 0), 0, 0, 1.0, None, 0.2, [], "", None, []
    )
    return replace(parked, **changes)


def order(name, position=(3000, 1500), **changes):
    waiting = OrderView(name, position, 1.2, False, None, OrderState.WAITING, None, None, "")
    return replace(waiting, **changes)


class FakeClient:
    """Calls that it does not define are checked against the real client's, and put in `told`."""

    def __init__(self, chart=CHART):
        drones, orders = [drone("d1"), drone("d2")], [order("o1"), order("o2", (-2500, -1500))]
        self.map = chart
        self.now = Snapshot(
            NOON_S, 10.0, False, False, 0, "", drones, orders, [], WindView(4, 270), [], 0
        )
        self.plans = Schedule([], [])
        self.profiles = {}
        self.answers = {
            "add_order": order("new1"),
            "add_zone": "T1",
            "board": Board(True, [], [], [], [], {}, [], []),
            "changes": Changes(None, None),
            "drop_points": [],
            "command": ["d1"],
            "import_orders": Imported(),
            "locate": (47.1, 8.2),
            "preflight": [Preflight(each.id, True, []) for each in drones],
            "tasks": [],
        }
        self.told = []
        self.reachable = True
        self.refusal = ""

    def __getattr__(self, name):
        signature = inspect.signature(getattr(StationClient, name))

        async def call(*arguments):
            signature.bind(self, *arguments)
            self._reach()
            if name not in ("board", "changes", "drop_points", "locate", "preflight", "tasks"):
                if self.refusal:
                    raise StationError(self.refusal)
                self.told.append((name, *arguments))
            return self.answers.get(name)

        return call

    def change(self, **changes):
        self.now = replace(self.now, plan_revision=self.now.plan_revision + 1, **changes)

    def redraw(self, **changes):
        self.map = replace(self.map, revision=self.map.revision + 1, **changes)
        self.change(chart_revision=self.map.revision)

    def report(self, text, severity=Severity.INFO, drone=None, decision=None):
        event = Event(len(self.now.events) + 1, self.now.time_s, severity, "test", drone, text)
        alerts = [Alert(event, decision)] if severity is not Severity.INFO else []
        alerts = sorted(alerts + self.now.alerts, key=lambda a: a.event.severity != Severity.ALARM)
        self.change(events=[*self.now.events, event], alerts=alerts)

    async def chart(self):
        return self.map

    async def snapshot(self, after_event=0):
        self._reach()
        events = [each for each in self.now.events if each.time_s <= self.now.time_s]
        return replace(self.now, events=events[after_event:])

    async def schedule(self):
        self._reach()
        return self.plans

    async def profile(self, sortie):
        if sortie not in self.profiles:
            raise StationError(f"There is no sortie {sortie}.")
        return self.profiles[sortie]

    async def set_speed(self, speed):
        self.change(speed=speed)

    async def seek(self, time_s):
        self.change(time_s=time_s)

    async def acknowledge(self, alerts):
        self.change(alerts=[each for each in self.now.alerts if each.event.number not in alerts])

    def _reach(self):
        if not self.reachable:
            raise NoAnswerError("The station is not answering.")
