"""What has happened, newest last. It follows new events unless the operator has scrolled back."""

from zoneinfo import ZoneInfo

from rich.text import Text
from textual.containers import VerticalScroll
from textual.widgets import Static

from app.console import legend
from fleet.view import Event

KEPT_EVENTS = 200


class EventsPane(VerticalScroll):
    BORDER_TITLE = "Events"

    def add(self, events: list[Event], zone: ZoneInfo) -> None:
        if not events:
            return
        following = self.is_vertical_scroll_end
        self.mount_all(Static(_line(event, zone)) for event in events[-KEPT_EVENTS:])
        if following:
            self.remove_children(self.children[:-KEPT_EVENTS])
            self.scroll_end(animate=False)


def _line(event: Event, zone: ZoneInfo) -> Text:
    words = event.text
    if event.drone and event.drone not in words:
        words = f"{event.drone}: {words}"
    time = legend.clock(event.time_s, zone, seconds=True)
    return Text.assemble((time, legend.GREY), " ", legend.SEVERITIES[event.severity].before(words))
