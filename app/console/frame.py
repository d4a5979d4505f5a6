"""The bars above and below every view."""

from app.console import actions, legend, status
from app.console.context import Context
from app.console.pane import Sheet
from app.console.spans import (
    Line,
    Span,
    as_many_as_fit,
    at_most,
    joined,
    spread,
    width_of,
    wrap,
)
from app.console.views import VIEWS

_ALWAYS = {"colon": "Menu", "question_mark": "Help", "q": "Quit"}


class Bar(Sheet):
    """As tall as its lines."""

    def __init__(self, paper: str = legend.PAPER) -> None:
        super().__init__(paper)
        self.styles.height = self._height = 0

    def set(self, lines: list[Line], *, faded: bool = False) -> None:
        if len(lines) != self._height:
            self.styles.height = self._height = len(lines)
        self.put(lines, faded=faded)


class Frame:
    def __init__(self) -> None:
        self._headline, self._advice = Bar(legend.PANEL), Bar()
        self._banner, self._tabs = Bar(legend.SURFACE), Bar(legend.PANEL)
        self._detail, self._keys = Bar(legend.SURFACE), Bar(legend.PANEL)
        self.above = self._headline, self._advice, self._tabs, self._banner
        self.below = self._detail, self._keys

    def show(self, context: Context, trouble: Line | None) -> None:
        picture, width = context.console.feed.picture, context.console.size.width
        names = [view.NAME for view in VIEWS]
        self._tabs.set([status.tabs(names, context.view.NAME, picture, width)])
        self._keys.set([_footer(context, width)])
        advice = trouble or (status.next_step(picture, width) if picture else [])
        self._advice.set(at_most(wrap(advice, width), 4 if trouble else 1, width))
        if picture is None:
            self._headline.set([[legend.badge("Roost", legend.GREY)]])
            return
        self._headline.set([status.headline(picture, width)])
        self._banner.set(status.banner(picture, width))
        rows = 1 if width >= status.WIDE else 2
        detail = at_most(wrap(context.pane.describe(picture), width), rows, width)
        self._detail.set([*detail, []][:rows], faded=picture.stale)


def _footer(context: Context, width: int) -> Line:
    always = [*joined(legend.key_hint(*hint) for hint in _ALWAYS.items()), Span(" ")]
    hints = [legend.key_hint(action.key, action.name) for action in actions.on_offer(context)]
    return spread([Span(" "), *as_many_as_fit(hints, width - width_of(always) - 3)], always, width)
