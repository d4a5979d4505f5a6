"""Alerts that nobody has acknowledged, and the whole story of the selected one."""

from collections.abc import Sequence
from itertools import islice

from app.console import legend
from app.console.pane import Pane
from app.console.picture import Picture
from app.console.spans import Line, Span, at_most, wrap
from app.console.table import Column, Table
from fleet.view import Alert, Event

_LABEL_CELLS = 11
_UNITS = {"m": "m", "ms": "m/s", "s": "s", "v": "V", "wh": "Wh", "kg": "kg", "deg": "°"}


def sentence(event: Event, picture: Picture) -> str:
    words = picture.wording.prose(event.text)
    return f"{event.drone}: {words}" if event.drone and event.drone not in words else words


def story(alert: Alert, picture: Picture) -> list[Line]:
    """What happened, what Roost did, and why not something else."""
    decision, prose = alert.decision, picture.wording.prose
    if decision is None:
        event = alert.event
        later = (each for each in picture.events if each.number > event.number)
        sequel = (each for each in later if event.drone and each.drone == event.drone)
        parts = [("Happened", sentence(event, picture))]
        parts += [("Then", sentence(each, picture)) for each in islice(sequel, 3)]
    else:
        figures = (prose(_figure(*each)) for each in decision.figures.items())
        parts = [
            ("Happened", f"{decision.drone}: {prose(decision.cause)}"),
            ("Roost did", f"{decision.drone} {prose(decision.action)}"),
            *(("Breaks", prose(breach)) for breach in decision.breaches),
            *(
                ("Why not", prose(f"{each.answer.value} {each.way}".strip() + f": {each.why}"))
                for each in decision.rejected
            ),
            ("Figures", ", ".join(figures)),
        ]
    return [
        [
            Span(label.ljust(_LABEL_CELLS), legend.RED if label == "Breaks" else legend.GREY),
            Span(words),
        ]
        for label, words in parts
        if words
    ]


def _figure(name: str, value: float) -> str:
    """A name ends in its unit. One with none is a share."""
    *words, ending = name.split("_")
    if ending in _UNITS:
        return f"{' '.join(words)} {round(value, 1):g} {_UNITS[ending]}"
    return f"{' '.join([*words, ending])} {value:.0%}"


def _severity(alert: Alert, _: Picture) -> Span:
    return legend.SEVERITIES[alert.event.severity].before(alert.event.severity.value)


class AlertTable(Table[Alert]):
    SUBJECT = "alert"
    EMPTY = "✓ Nothing waits to be acknowledged."
    COLUMNS = (
        Column("Severity", 9, _severity),
        Column("Time", 8, lambda each, p: p.wording.clock(each.event.time_s, seconds=True)),
        Column("Alert", 20, lambda alert, picture: sentence(alert.event, picture), spare=1),
    )

    def rows(self, picture: Picture) -> Sequence[Alert]:
        return picture.snapshot.alerts

    def key(self, row: Alert) -> str:
        return str(row.event.number)

    def summary(self, picture: Picture) -> str:
        return f"Alerts · {len(picture.snapshot.alerts)} unacknowledged"

    def describe_row(self, row: Alert, picture: Picture) -> Line:
        return [Span(sentence(row.event, picture))]

    def drone_id(self, picture: Picture) -> str | None:
        alert = self.selected(picture)
        return alert.event.drone if alert and alert.event.drone else super().drone_id(picture)


class StoryPane(Pane):
    SUBJECT = "alert"

    def title(self, picture: Picture) -> str:
        return "What happened, what Roost did, and why"

    def draw(self, picture: Picture, width: int, height: int) -> list[Line]:
        chosen = picture.selection.get("alert")
        alerts = [each for each in picture.snapshot.alerts if str(each.event.number) == chosen]
        text = story(alerts[0], picture) if alerts else []
        lines = [part for line in text for part in wrap(line, width, 1, 1 + _LABEL_CELLS)]
        return at_most(lines, height, width)
