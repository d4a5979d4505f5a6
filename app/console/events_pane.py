"""What has happened, newest last. It follows new events unless the operator has scrolled back."""

from typing import ClassVar

from textual.binding import BindingType

from app.console import legend
from app.console.alert_panes import sentence
from app.console.pane import Filtered, at_once
from app.console.picture import Picture
from app.console.spans import Line, Span, wrap
from fleet.view import Event, Severity, SourceView


class EventsPane(Filtered, can_focus=True):
    SUBJECT = "event"
    BINDINGS: ClassVar[list[BindingType]] = [
        at_once("up,k", "roll(-1)"),
        at_once("down,j", "roll(1)"),
        at_once("pageup", "roll(-10)"),
        at_once("pagedown", "roll(10)"),
        at_once("home", "roll(-1_000_000)"),
        at_once("end", "roll(1_000_000)"),
    ]

    _last: int | None = None  # the number of the lowest event in view; None to follow

    def title(self, picture: Picture) -> str:
        words = [
            f"/{self.filter}" if self.filter else "",
            "End for the newest" if self._last else "",
        ]
        return " · ".join(["Events", *filter(None, words)])

    def aside(self, picture: Picture) -> Line:
        """The sources. Those in trouble come first, as the line may be cut short."""
        sources = sorted(picture.snapshot.sources, key=lambda s: (not s.stale, not s.trouble))
        return [span for source in sources for span in (Span(" "), source_age(source), Span(" "))]

    def draw(self, picture: Picture, width: int, height: int) -> list[Line]:
        lines: list[Line] = []
        for event in reversed(picture.events):
            if (self._last is None or event.number <= self._last) and self._passes(event, picture):
                time = picture.wording.clock(event.time_s, seconds=True)
                words = legend.SEVERITIES[event.severity].before(sentence(event, picture))
                lines[:0] = wrap([Span(f"{time} ", legend.GREY), words], width, 1, 12)[:height]
            if len(lines) >= height:
                break
        return lines[-height:]

    def action_roll(self, events: int) -> None:
        if picture := self.picture:
            numbers = [each.number for each in picture.events if self._passes(each, picture)]
            place = numbers.index(self._last) if self._last in numbers else len(numbers) - 1
            place = max(place + events, 0 if events > 0 else self._first_page(picture) - 1)
            self._last = numbers[place] if 0 <= place < len(numbers) - 1 else None
            self.redraw()

    def on_mouse_scroll_up(self) -> None:
        self.action_roll(-1)

    def on_mouse_scroll_down(self) -> None:
        self.action_roll(1)

    def _first_page(self, picture: Picture) -> int:
        """How many of the oldest events fit."""
        room, fitting = self.size.height - 1, 0
        for event in filter(lambda event: self._passes(event, picture), picture.events):
            room -= len(wrap([Span(sentence(event, picture))], self.size.width, 12, 12))
            if room < 0:
                break
            fitting += 1
        return max(fitting, 1)

    def _passes(self, event: Event, picture: Picture) -> bool:
        return not self.filter or self.passes(f"{event.severity.value} {sentence(event, picture)}")


def source_age(source: SourceView) -> Span:
    if problem := source.trouble or source.stale:
        # A long folder would push the reason off the line.
        problem = problem[max(problem.find(source.name), 0) :]
        mark = legend.SEVERITIES[Severity.ALARM if source.stale else Severity.WARNING]
        return mark.before(f"{source.kind} {source.age}: {problem}")
    return Span(f"✓ {source.kind} {source.age}", legend.GREY)
