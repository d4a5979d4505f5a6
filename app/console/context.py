"""What an action is, and what it has to work with."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from app.console.dialogs import Dialog, Notice
from app.console.picture import Picture
from app.console.spans import Line, Span
from app.console.table import Table
from fleet.view import DroneView

if TYPE_CHECKING:
    from app.console.app import Console

T = TypeVar("T")


class RefusalError(Exception):
    """An action cannot be done now. The message says why, to the operator."""


class Context:
    """One use of an action."""

    def __init__(self, console: "Console") -> None:
        self.console, self.client = console, console.client
        self.view, self.pane = console.view, console.view.pane
        self._screens = console.screen_stack
        self.under_way = asyncio.Event()
        """Set once the next key may be read: a dialog is open for it, or the station is asked."""

    @property
    def picture(self) -> Picture:
        if self.console.feed.picture is None:
            raise RefusalError("The station has not answered yet.")
        return self.console.feed.picture

    @property
    def drone(self) -> DroneView:
        drone = self.picture.drone(self.pane.drone_id(self.picture))
        if drone is None:
            raise RefusalError("No drone is selected.")
        return drone

    def row(self, table: type[Table[T]]) -> T:
        row = self.pane.selected(self.picture) if isinstance(self.pane, table) else None
        if row is None:
            raise RefusalError(f"No {table.SUBJECT} is selected.")
        return row

    async def ask(self, dialog: Dialog[T]) -> T | None:
        if any(screen not in self._screens for screen in self.console.screen_stack):
            # It would cover another question, and take the key that was meant to answer that.
            raise RefusalError("The station was slow to answer. Press that key again.")
        answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        await self.console.push_screen(dialog, answer.set_result)
        self.under_way.set()
        return await answer

    async def confirm(self, title: str, verb: str, *text: str | Line) -> bool:
        lines = [[Span(line)] if isinstance(line, str) else line for line in text]
        return await self.ask(Notice(title, lines, {"y": verb})) is not None

    async def send(self, request: Callable[[], Awaitable[T]]) -> T:
        """Requests reach the station in the order that they were made."""
        self.under_way.set()
        async with self.console.sending:
            try:
                return await request()
            finally:
                self.console.feed.hurry()

    def say(self, words: str) -> None:
        self.console.tell(words)


Need = Callable[[Context], object]
"""Raises `RefusalError` unless it is met."""


@dataclass(frozen=True)
class Action:
    keys: str  # as Textual names them, with commas between
    name: str
    about: str
    run: Callable[[Context], Awaitable[None] | None]
    needs: tuple[Need, ...] = ()
    on: tuple[str, ...] = ()  # the subjects that it acts on, if only some
    anywhere: bool = False  # it works over a dialog too

    @property
    def key(self) -> str:
        return self.keys.split(",")[0]

    def why_not(self, context: Context) -> str:
        try:
            for need in self.needs:
                need(context)
        except RefusalError as refusal:
            return str(refusal)
        return ""


def writable(context: Context) -> None:
    if context.picture.snapshot.replay:
        raise RefusalError("This is a replay, so nothing can be changed.")
    if context.picture.settings.read_only:
        raise RefusalError("This console is read-only.")


def control(context: Context, or_crew: bool = False) -> None:
    writable(context)
    duty = context.picture.snapshot.duty
    if not duty.allows(context.picture.settings.operator, or_crew):
        raise RefusalError(f"{duty.operator} holds control. Press T to take it.")


def crew(context: Context) -> None:
    control(context, or_crew=True)


def simulation(context: Context) -> None:
    if not context.picture.chart.simulated:
        raise RefusalError("These are real aircraft.")


def replay(context: Context) -> None:
    if not context.picture.snapshot.replay:
        raise RefusalError("Only in a replay: run roost replay.")


def own_clock(context: Context) -> None:
    if not context.picture.snapshot.replay:
        simulation(context)
        control(context)
