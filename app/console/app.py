"""The console: it polls the station, shows what it hears, and passes on the operator's commands.

Nothing here waits on the station, so keys work whether or not it answers. The screen shows only
what the station last said, and says so when that is old.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from time import monotonic
from typing import ClassVar
from zoneinfo import ZoneInfo

from rich.text import Text
from textual import on, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.events import DescendantFocus
from textual.theme import Theme
from textual.widgets import DataTable, Footer, Static

from app.client import NoAnswerError, StationClient, StationError
from app.console import legend, status
from app.console.dialogs import FaultDialog, HelpDialog, LaunchDialog
from app.console.events_pane import EventsPane
from app.console.fleet_pane import FleetPane, describe_drone
from app.console.map_pane import MapPane
from app.console.orders_pane import OrdersPane, describe_order
from fleet.view import Chart, Snapshot

POLL_S = 0.25
STALE_S = 2.0
SPEEDS = (1, 2, 5, 10, 20, 50, 100)

THEME = Theme(
    name="roost",
    primary=legend.BLUE,
    accent=legend.CYAN,
    warning=legend.AMBER,
    error=legend.RED,
    success=legend.GREEN,
    foreground=legend.WHITE,
    background="#0d1117",
    surface="#161b22",
    panel="#21262d",
)


class Console(App[None]):
    TITLE = "Roost"
    CSS_PATH = "console.tcss"
    AUTO_FOCUS = "FleetPane"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p", "plan", "Plan"),
        Binding("l", "launch", "Launch"),
        Binding("h", "hold", "Hold"),
        Binding("f", "fault", "Fault"),
        Binding("plus", "speed(1)", "Speed", key_display="+/-"),
        Binding("equals_sign", "speed(1)", show=False),
        Binding("minus", "speed(-1)", show=False),
        Binding("i", "zoom(1)", "Zoom", key_display="i/o"),
        Binding("o", "zoom(-1)", show=False),
        Binding("0", "frame_all", show=False),
        Binding("question_mark", "help", "Help"),
        Binding("q", "quit", "Quit", priority=True),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(
        self, client: StationClient, station_failure: Callable[[], str | None] = lambda: None
    ) -> None:
        """`station_failure` tells why the station has ended, if the caller can know."""
        super().__init__()
        self._client = client
        self._station_failure = station_failure
        self._heard: tuple[Chart, Snapshot] | None = None
        self._heard_at_s = 0.0
        self._last_event = 0
        self._refusal = ""
        self._sending = asyncio.Lock()
        self._headline = Static(status.badge("Roost", legend.GREY), id="headline")
        self._advice = Static(status.STARTING, id="advice")
        self._sources = Static(id="sources")
        self._detail = Static(id="detail")
        self._map, self._events = MapPane(), EventsPane()
        self._fleet, self._orders = FleetPane(), OrdersPane()
        self._panes = Vertical(id="panes")

    def compose(self) -> ComposeResult:
        yield self._headline
        yield self._advice
        with self._panes:
            yield Horizontal(self._map, Vertical(self._fleet, self._orders, id="tables"))
            yield self._detail
            yield self._events
            yield self._sources
        yield Footer()

    def on_mount(self) -> None:
        self.register_theme(THEME)
        self.theme = THEME.name
        self._listen()
        self.set_interval(POLL_S, self._show_advice)

    @work
    async def _listen(self) -> None:
        while True:
            try:
                snapshot = await self._client.snapshot(self._last_event)
                chart = self._heard[0] if self._heard else None
                if chart is None or chart.revision != snapshot.chart_revision:
                    chart = await self._client.chart()
            except NoAnswerError:
                self._refusal = ""
            except StationError as error:
                self._refusal = str(error)
            else:
                self._heard_at_s, self._refusal = monotonic(), ""
                if (chart, snapshot) != self._heard:
                    self._show(chart, snapshot)
            await asyncio.sleep(POLL_S)

    def _show(self, chart: Chart, snapshot: Snapshot) -> None:
        self._heard = chart, snapshot
        if snapshot.events:
            self._last_event = snapshot.events[-1].number
        zone = ZoneInfo(chart.timezone)
        self._headline.update(status.headline(chart, snapshot, self.size.width), layout=False)
        self._sources.update(status.sources(snapshot), layout=False)
        self._fleet.show(snapshot.drones, zone)
        self._orders.show(snapshot.orders, zone)
        self._events.add(snapshot.events, zone)
        self._show_selection()
        self._show_advice()

    @on(DataTable.RowHighlighted)
    @on(DescendantFocus)
    def _show_selection(self) -> None:
        if self._heard is None:
            return
        chart, snapshot = self._heard
        zone = ZoneInfo(chart.timezone)
        drone_id = self._fleet.selected
        order_id = self._orders.selected if self._orders.has_focus else None
        self._map.show(chart, snapshot, drone_id, order_id)
        details = [describe_order(order, zone) for order in snapshot.orders if order.id == order_id]
        details += [
            describe_drone(drone, zone) for drone in snapshot.drones if drone.id == drone_id
        ]
        self._detail.update(details[0] if details else Text(), layout=False)

    def _show_advice(self) -> None:
        failure, age_s = self._station_failure(), monotonic() - self._heard_at_s
        if failure is not None:
            advice = status.stopped(failure)
        elif self._heard is None:
            advice = Text(self._refusal, legend.AMBER) if self._refusal else status.STARTING
        elif age_s > STALE_S:
            advice = status.stale(age_s, self._refusal or "The station is not answering.")
        else:
            advice = status.next_step(self._heard[1])
        if advice != self._advice.content:
            self._advice.update(advice)
        self._panes.set_class(failure is not None or age_s > STALE_S, "-stale")

    def action_plan(self) -> None:
        self._send(self._client.plan)

    @work
    async def action_launch(self) -> None:
        if self._heard is None or not self._heard[1].flights_planned:
            self._refuse("There is nothing to launch. Press p to plan.")
            return
        chart, snapshot = self._heard
        if await self.push_screen_wait(LaunchDialog(snapshot, simulated=chart.simulated)):
            self._send(self._client.launch)

    def action_hold(self) -> None:
        self._send(self._client.hold)

    @work
    async def action_fault(self) -> None:
        drone_id = self._fleet.selected
        if drone_id is None:
            self._refuse("There is no drone to select yet.")
        elif fault := await self.push_screen_wait(FaultDialog(drone_id)):
            self._send(partial(self._client.inject, fault, drone_id))

    def action_speed(self, step: int) -> None:
        self._send(partial(self._step_speed, step))

    async def _step_speed(self, step: int) -> None:
        # The speed on screen may be a poll behind, which would swallow a quick second press.
        speed = (await self._client.snapshot(self._last_event)).speed
        beyond = [option for option in SPEEDS[::step] if (option - speed) * step > 0]
        if beyond:
            await self._client.set_speed(beyond[0])

    def action_zoom(self, steps: int) -> None:
        self._map.zoom(steps)

    def action_frame_all(self) -> None:
        self._map.frame_all()

    def action_help(self) -> None:
        self.push_screen(HelpDialog())

    @work
    async def _send(self, command: Callable[[], Awaitable[None]]) -> None:
        try:
            async with self._sending:  # commands arrive in the order that they were given
                await command()
        except StationError as error:
            self._refuse(str(error))

    def _refuse(self, reason: str) -> None:
        self.notify(legend.plain(reason), severity="warning", markup=False)
