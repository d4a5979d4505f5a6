"""What has happened, newest last. It follows new events unless the operator has scrolled back."""

from collections import deque
from zoneinfo import ZoneInfo

from rich.text import Text
from textual.containers import VerticalScroll
from textual.widgets import Static

from app.console import legend
from fleet.view import Event

KEPT_EVENTS = 200


class EventsPane(VerticalScroll):
    BORDER_TITLE = "Events"

    def __init__(self) -> None:
        self._page = Static()
        self._lines: deque[Text] = deque(maxlen=KEPT_EVENTS)
        super().__init__(self._page)

    def on_mount(self) -> None:
        self.anchor()

    def add(self, events: list[Event], zone: ZoneInfo) -> None:
        if events:
            self._lines.extend(_line(event, zone) for event in events)
            self._page.update(Text("\n").join(self._lines))


def _line(event: Event, zone: ZoneInfo) -> Text:
    words = event.text
    if event.drone and event.drone not in words:
        words = f"{event.drone}: {words}"
    time = legend.clock(event.time_s, zone, seconds=True)
    return Text.assemble((time, legend.GREY), " ", legend.SEVERITIES[event.severity].before(words))
