"""The line in which a filter is typed. It takes the place of the footer while it is open."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.widgets import Label

from app.console.dialogs import TextBox
from app.console.pane import Filtered, at_once

_HINT = "words to match, !word to leave out · enter keeps · esc clears"


class FilterBox(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [
        at_once("enter,tab,up,down", "keep"),
        at_once("escape", "clear"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._box = TextBox(placeholder=_HINT)
        self._pane: Filtered | None = None
        self.display = False

    def compose(self) -> ComposeResult:
        yield Label(" / ")
        yield self._box

    def open(self, pane: Filtered) -> None:
        self._pane, self._box.value, self.display = pane, pane.filter, True
        self._box.take_keys()

    def action_keep(self) -> None:
        self.on_input_changed()
        self.screen.set_focus(self._pane, scroll_visible=False)
        self._pane, self.display = None, False

    def action_clear(self) -> None:
        self._box.value = ""
        self.action_keep()

    def on_input_changed(self) -> None:
        if self._pane and self._pane.filter != self._box.value:
            self._pane.set_filter(self._box.value)

    def on_input_blurred(self) -> None:
        self.display = self.screen.focused is self._box
