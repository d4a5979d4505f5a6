"""Loading with a barcode scanner that types, and keeping its labels from being taken for keys."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType

from app.client import StationError
from app.console import legend
from app.console.dialogs import Dialog, TextBox, paragraph
from app.console.pane import at_once
from app.console.picture import Picture
from app.console.shift_panes import task_state
from app.console.spans import Line, Span, at_most, fit, wrap
from fleet.shift_view import Confirmed, Task, TaskState

BURST_S = 0.025  # between characters: quicker than fingers, and than a key that repeats
REFRESH_S = 1.0
TASK_ROWS, OUTCOME_ROWS = 6, 4


class Bursts:
    """Where there may be a scanner, a label such as "Lausanne" must not land the fleet."""

    def __init__(self) -> None:
        self._last_s, self._in_scan, self._known = 0.0, 0, False
        self._began_as_text = self._perilous = False

    def is_stray(self, time_s: float, typing: bool, scanning: bool, perilous: bool) -> bool:
        """Call for each key that a scanner types. Nor may a label fill a form that it opened.

        A `perilous` key asks to command aircraft, at a station whose crew may have scanners.
        """
        quick, self._last_s = time_s - self._last_s < BURST_S, time_s
        self._in_scan = self._in_scan + 1 if quick and scanning else 0
        self._known |= self._in_scan >= 3 or (quick and self._perilous)
        self._perilous = perilous and not typing
        self._began_as_text = self._began_as_text if quick else typing
        return quick and self._known and not (scanning or self._began_as_text)


class Scanner(Dialog[None]):
    """It stays open from one label to the next. A drone's own label chooses that drone."""

    BINDINGS: ClassVar[list[BindingType]] = [
        at_once("enter,tab", "submit"),
        at_once("up", "step(-1)"),
        at_once("down", "step(1)"),
    ]

    def __init__(
        self,
        picture: Picture,
        drone: str,
        scan: Callable[[str, str], Awaitable[Confirmed]],
        tasks: Callable[[], Awaitable[list[Task]]],
    ) -> None:
        super().__init__("Scan parcels", {"enter": "confirm", "↑↓": "another drone"})
        self._keys["escape"] = "close"
        self._picture, self._drone, self._scan, self._tasks = picture, drone, scan, tasks
        self._box = TextBox(placeholder="Scan or type a parcel's label, or a drone's")
        self._manifest, self._told = paragraph([], TASK_ROWS + 2), paragraph([], OUTCOME_ROWS + 1)
        self._outcomes: list[Span] = []

    def contents(self) -> ComposeResult:
        self._show()
        yield from (self._manifest, self._box, self._told)

    def on_mount(self) -> None:
        self._follow()

    def action_step(self, drones: int) -> None:
        busy = {task.drone for task in self._picture.tasks if task.state is not TaskState.LATER}
        names = [d.id for d in self._picture.snapshot.drones if d.id in {*busy, self._drone}]
        self._drone = names[(names.index(self._drone) + drones) % len(names)]
        self._show()

    def action_submit(self) -> None:
        code, self._box.value = self._box.value.strip(), ""
        drones = {drone.id.casefold(): drone.id for drone in self._picture.snapshot.drones}
        to_handle = {task.order for task in self._picture.tasks if task.drone == self._drone}
        if code.casefold() in drones and code not in to_handle:
            self._drone = drones[code.casefold()]
            self._show()
        elif code:  # the app's worker, so that closing at once loses no scan
            self.app.run_worker(self._send(self._drone, code))

    async def _send(self, drone: str, code: str) -> None:
        try:
            done = await self._scan(drone, code)
        except StationError as error:
            outcome = Span(f"✗ {error}", f"bold {legend.RED}")
            self.app.bell()
        else:
            place = f"is in slot {done.slot} of" if done.slot else "is off"
            complete = ". That is all: stand clear" if done.slot and not done.to_load else ""
            outcome = Span(f"✓ {done.order} {place} {drone}{complete}.", legend.GREEN)
        self._outcomes = [outcome, *self._outcomes[:OUTCOME_ROWS]]
        if self.is_attached:
            await self._fetch()
        elif outcome.text.startswith("✗"):
            self.app.notify(outcome.text, severity="error", markup=False)

    @work
    async def _follow(self) -> None:
        while True:
            await self._fetch()
            await asyncio.sleep(REFRESH_S)

    async def _fetch(self) -> None:
        with suppress(StationError):
            self._picture.tasks = await self._tasks()
        self._show()

    def _show(self) -> None:
        width = self.room.width
        tasks = [each for each in self._picture.tasks if each.drone == self._drone]
        tasks = [each for each in tasks if each.state is not TaskState.LATER]
        where = f" at {tasks[0].site}" if tasks else " has nothing to load or unload now."
        rows: list[Line] = [[*fit([task_state(each)], 10), Span(each.words)] for each in tasks]
        heading = [legend.badge(self._drone, legend.CYAN), Span(where)]
        self._manifest.put([heading, *at_most(rows, TASK_ROWS, width)])
        newest, older = self._outcomes[:1], [Span(e.text, legend.GREY) for e in self._outcomes[1:]]
        lines = [part for each in (*newest, *older) for part in wrap([each], width, 0, 2)]
        self._told.put([[], *lines[:OUTCOME_ROWS]])
