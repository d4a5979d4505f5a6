"""A station that only remembers what it was told, and a client wired straight to its API."""

from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import httpx

from app.api import create_api
from app.client import StationClient
from fleet.errors import FleetError
from fleet.view import (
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

NOON_S = 1_803_902_400.0  # in UTC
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


class FakeStation:
    def __init__(self, chart=CHART):
        self._chart = chart
        self.reachable = True
        self.faults = []
        drones, orders = [drone("d1"), drone("d2")], [order("o1"), order("o2", (-2500, -1500))]
        self.now = Snapshot(
            NOON_S, 10.0, False, False, 0, "", drones, orders, [], WindView(4, 270), [], 0
        )

    def change(self, **changes):
        self.now = replace(self.now, **changes)

    def redraw(self, **changes):
        self._chart = replace(self._chart, revision=self._chart.revision + 1, **changes)
        self.change(chart_revision=self._chart.revision)

    def report(self, text, severity=Severity.INFO):
        event = Event(len(self.now.events) + 1, NOON_S, severity, "test", None, text)
        self.change(events=[*self.now.events, event])

    def chart(self):
        return self._chart

    def snapshot(self, after_event=0, since=""):
        return replace(self.now, events=self.now.events[after_event:])

    def acting(self, *_):
        return nullcontext(SimpleNamespace(station=self, approve_all=lambda _: self.launch()))

    def plan(self):
        self.change(flights_planned=2)

    def launch(self):
        if not self.now.flights_planned:
            raise FleetError("There is no plan to launch.")
        self.change(launching=True)

    def hold(self):
        self.change(launching=False)

    def inject(self, fault, drone):
        if drone not in [known.id for known in self.now.drones]:
            raise FleetError(f"There is no drone {drone}.")
        self.faults.append((fault, drone))

    def set_speed(self, speed):
        self.change(speed=speed)

    def client(self):
        api = httpx.ASGITransport(create_api(self))

        async def carry(request):
            if not self.reachable:
                raise httpx.ConnectError("refused")
            return await api.handle_async_request(request)

        return StationClient(httpx.MockTransport(carry))
