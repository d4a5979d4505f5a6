"""The console: it shows what the station says, and passes on the operator's commands.

No key waits on the station for more than a moment, so keys work whether or not it answers. The
screen shows only what the station last said, and says so when that is old.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import monotonic
from typing import ClassVar

from textual import events, on
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.filter import LineFilter
from textual.notifications import SeverityLevel
from textual.theme import Theme

from app.client import StationClient, StationError
from app.console import actions, legend, status
from app.console.blocks import Blocks, is_bare_console
from app.console.context import Action, Context, RefusalError
from app.console.dialogs import Dialog, TextBox
from app.console.feed import POLL_S, Feed, Wants
from app.console.filter_box import FilterBox
from app.console.frame import Frame
from app.console.manual import elsewhere
from app.console.pane import Pane, at_once
from app.console.picture import Picture, Settings
from app.console.scanner import Bursts, Scanner
from app.console.spans import Line, Span, plain
from app.console.views import VIEWS, MapView, View
from app.console.wording import IMPERIAL, METRIC
from fleet.view import Severity

BELL_S = 5.0  # between rings, while an alarm is unacknowledged
TYPE_AHEAD_S = 0.5  # how long the next key waits for the dialog that this one may open

THEME = Theme(
    name="roost",
    primary=legend.BLUE,
    accent=legend.CYAN,
    warning=legend.AMBER,
    error=legend.RED,
    success=legend.GREEN,
    foreground=legend.WHITE,
    background=legend.PAPER,
    surface=legend.SURFACE,
    panel=legend.PANEL,
)


class Console(App[None]):
    TITLE = "Roost"
    CSS_PATH = "console.tcss"
    AUTO_FOCUS = None
    ALLOW_IN_MAXIMIZED_VIEW = "Bar, FilterBox, .-textual-system"
    ENABLE_COMMAND_PALETTE = False
    ESCAPE_TO_MINIMIZE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (status.WIDE, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (38, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        at_once(key, f"press({key!r})") for key in actions.BY_KEY
    ]

    def __init__(
        self,
        client: StationClient,
        station_failure: Callable[[], str | None] = lambda: None,
        *,
        read_only: bool = False,
        imperial: bool = False,
        blocks: bool | None = None,
    ) -> None:
        """`station_failure` tells why the station has ended, if the caller can know."""
        super().__init__()
        self.register_theme(THEME)
        self.theme = THEME.name
        self.client = client
        blocks = is_bare_console() if blocks is None else blocks
        self.settings = Settings(IMPERIAL if imperial else METRIC, blocks, read_only)
        self.feed = Feed(client, self.settings)
        self.sending = asyncio.Lock()
        self.filter_box = FilterBox()
        self.banner_alert = 0, 0.0  # its number, and since when it is shown
        self._station_failure = station_failure
        self._views: dict[type[View], View] = {kind: kind() for kind in VIEWS}
        self._trail: list[type[View]] = [MapView]  # the views visited, the current one last
        self._blocks = Blocks()
        self._frame = Frame()
        self._told = "", 0.0
        self._rung = 0, 0.0  # for which alarm the bell last rang, and when
        self._bursts = Bursts()
        self._wants = Wants(frozenset(), None)

    @property
    def view(self) -> View:
        return self._views[self._trail[-1]]

    def compose(self) -> ComposeResult:
        yield from self._frame.above
        for view in self._views.values():
            view.display = view is self.view
            yield view
        yield from self._frame.below
        yield self.filter_box

    def on_mount(self) -> None:
        self.screen.set_focus(self.view.pane)
        self.run_worker(self.feed.run(lambda: self._wants, self.redraw))
        self.set_interval(POLL_S, self._watch_silence)
        self.set_interval(POLL_S, self._ring)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *([self._blocks] if self.settings.blocks else [])]

    def go_to(self, kind: type[View]) -> None:
        screen, leaving = self.view.screen, self.view
        if screen.maximized:
            screen.minimize()
        leaving.put_away()
        self._trail = [*(each for each in self._trail if each is not kind), kind]
        self.view.display = True
        screen.set_focus(self.view.pane, scroll_visible=False)
        self.redraw()

    def go_back(self) -> None:
        if len(self._trail) > 1:
            leaving = self._trail[-1]
            self.go_to(self._trail[-2])
            self._trail.remove(leaving)

    def refuse(self, reason: str) -> None:
        self.tell(reason, "warning")

    def tell(self, words: str, severity: SeverityLevel = "information") -> None:
        """The same words twice in a row are shown once, as when a key is held down."""
        if words != self._told[0] or monotonic() - self._told[1] > self.NOTIFICATION_TIMEOUT:
            self._told = words, monotonic()
            self.notify(plain(words), severity=severity, markup=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """A dialog or a text box has the keys to itself, but for those that work anywhere."""
        if action == "press" and (
            isinstance(self.screen, Dialog) or isinstance(self.focused, TextBox)
        ):
            return any(each.anywhere for each in actions.BY_KEY[str(parameters[0])])
        return True

    async def on_event(self, event: events.Event) -> None:
        """Text is typed here, where keys are acted on, so that the two keep their order."""
        typed = event.character if isinstance(event, events.Key) and event.is_printable else None
        if self.is_running and self._is_stray(event):
            self.refuse("That was too quick for keys, and was ignored. To scan, press B first.")
        elif typed and self.is_running and isinstance(box := self.focused, TextBox):
            box.replace(typed, *box.selection)
        else:
            await super().on_event(event)

    async def action_press(self, key: str) -> None:
        if action := actions.find(key, self.view.pane.SUBJECT):
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self.start(action).under_way.wait(), TYPE_AHEAD_S)
        else:
            self.refuse(elsewhere(actions.BY_KEY[key]))

    def start(self, action: Action) -> Context:
        context = Context(self)
        self.run_worker(self._perform(action, context))
        return context

    async def _perform(self, action: Action, context: Context) -> None:
        try:
            for need in action.needs:
                need(context)
            if rest := action.run(context):
                await rest
        except (RefusalError, StationError) as refusal:
            self.refuse(str(refusal))
        context.under_way.set()
        self.post_message(Pane.Changed())

    @on(Pane.Changed)
    def redraw(self) -> None:
        if not self.is_running:
            return
        picture, trouble = self.feed.picture, self._trouble()
        if picture:
            picture.stale = trouble is not None
            # The pane in focus goes first, as it may make the selection that the others show.
            for pane in sorted(self.view.panes, key=lambda pane: pane is not self.view.pane):
                pane.show(picture)
            self._note_wants(picture)
        self._frame.show(Context(self), trouble)

    def on_resize(self) -> None:
        self.call_after_refresh(self._settle)

    def _settle(self) -> None:
        if self.view.screen.focused is None:  # a smaller screen may have left its pane out
            self.view.screen.set_focus(self.view.pane)
        self.redraw()

    def _note_wants(self, picture: Picture) -> None:
        if (wants := self.view.wants(picture)) != self._wants:
            self._wants = wants
            if wants.details:
                self.call_after_refresh(self.feed.hurry)
        alerts = picture.snapshot.alerts
        if (number := alerts[0].event.number if alerts else 0) != self.banner_alert[0]:
            self.banner_alert = number, monotonic()

    def _watch_silence(self) -> None:
        if self._trouble():
            self.redraw()

    def _is_stray(self, event: events.Event) -> bool:
        if not isinstance(event, events.Key) or event.is_forwarded:
            return False
        where = isinstance(self.focused, TextBox), isinstance(self.screen, Scanner)
        of_a_label = event.is_printable or event.key in ("enter", "tab")
        by_hand = self.feed.picture is not None and self.feed.picture.snapshot.duty.manual
        perilous = by_hand and event.character in ("H", "R", "L", "l")
        return of_a_label and self._bursts.is_stray(event.time, *where, perilous)

    def _ring(self) -> None:
        snapshot = self.feed.picture.snapshot if self.feed.picture else None
        if not (snapshot and snapshot.alerts) or snapshot.replay:
            return
        gravest, (number, rung_s) = snapshot.alerts[0].event, self._rung
        due = gravest.number > number or monotonic() - rung_s >= BELL_S
        if gravest.severity is Severity.ALARM and due:
            self._rung = gravest.number, monotonic()
            self.bell()

    def _trouble(self) -> Line | None:
        """Why the screen cannot be trusted, if it cannot."""
        feed = self.feed
        if (failure := self._station_failure()) is not None:
            return status.stopped(failure)
        if feed.picture is None:
            return [Span(feed.refusal, legend.AMBER)] if feed.refusal else status.STARTING
        if feed.stale:
            return status.stale(feed.age_s, feed.refusal or "The station is not answering.")
        return None
