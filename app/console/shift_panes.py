"""The shift: go or no-go and all that bears on it, the crew's tasks, and drop points."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import ClassVar

from textual.binding import BindingType

from app.console import legend
from app.console.events_pane import source_age
from app.console.pane import Pane, at_once
from app.console.picture import Picture
from app.console.spans import Line, Span, fit, flow, wrap
from app.console.table import Column, Table
from app.console.wording import duration
from app.words import counted
from fleet.shift_view import Board, ConfirmedPoint, Step, Task, TaskState, WeatherHour
from fleet.view import Severity

_LABEL_CELLS = 10
_HOUR_CELLS = 7
_TALL = 18  # rows, from which the sections are set apart
_STATES = {
    TaskState.LATE: legend.Mark("!", legend.RED),
    TaskState.OPEN: legend.Mark("○", legend.AMBER),
    TaskState.DONE: legend.Mark("✓", legend.GREEN),
    TaskState.LATER: legend.Mark("·", legend.GREY),
}
_CAUTION = legend.SEVERITIES[Severity.WARNING]
_NONE = {
    "Grounded": "none grounded",
    "Parcels": "nothing aboard",
    "Weather": "no forecast",
    "Sources": "no sources",
    "Permits": "no permit ends soon",
    "Notes": "no notes",
}

Section = tuple[Span, list[Line]]


class BoardPane(Pane, can_focus=True):
    SUBJECT = "board"
    WANTS = ("board",)
    BINDINGS: ClassVar[list[BindingType]] = [
        at_once("up,k", "roll(-1)"),
        at_once("down,j", "roll(1)"),
        at_once("pageup,home", "roll(-100)"),
        at_once("pagedown,end", "roll(100)"),
    ]

    _top = 0

    def title(self, picture: Picture) -> str:
        duty = picture.snapshot.duty
        if not duty.operator:
            return "Shift · none is open"
        facts = [f"{duty.operator} in control", f"opened {picture.wording.clock(duty.opened_s)}"]
        facts += [f"offered to {duty.offered}"] * bool(duty.offered)
        facts += [f"crew {', '.join(duty.crew)}"] * bool(duty.crew)
        return " · ".join(["Shift", *facts])

    def draw(self, picture: Picture, width: int, height: int) -> list[Line]:
        if picture.board is None:
            return [[Span(" A replay has none.", legend.GREY)]] if picture.snapshot.replay else []
        page: list[Line] = []
        room, tall = width - _LABEL_CELLS - 1, height >= _TALL
        for label, text in _sections(picture.board, picture, room, tall):
            for y, line in enumerate(text):
                page.append([Span(" "), *fit([] if y else [label], _LABEL_CELLS), *line])
            page += [[]] * tall
        self._top = max(min(self._top, len(page) - height), 0)
        shown = page[self._top : self._top + height]
        if (below := sum(map(bool, page[self._top + height :]))) > 0:
            hint = "↓ scrolls" if self.has_focus else "tab, then ↓ or z"
            shown[-1] = [Span(f" {counted(below + 1, 'more line')}: {hint}", legend.CYAN)]
        return shown

    def action_roll(self, lines: int) -> None:
        self._top += lines
        self.redraw()

    def on_mouse_scroll_up(self) -> None:
        self.action_roll(-1)

    def on_mouse_scroll_down(self) -> None:
        self.action_roll(1)


def _sections(board: Board, picture: Picture, room: int, tall: bool) -> Iterator[Section]:
    """The most pressing first. Where room is short, the empty ones share a line."""
    prose, clock, zone = picture.wording.prose, picture.wording.clock, picture.wording.zone

    def wrapped(lines: list[Line]) -> list[Line]:
        return [part for line in lines for part in wrap(line, room, 0, 2)]

    reasons = [[Span(f"✗ {prose(each)}", legend.RED)] for each in board.no_go]
    reasons = reasons or [[Span("✓ sources, weather and fleet allow launches", legend.GREEN)]]
    cautions = [[_CAUTION.before(prose(each))] for each in board.cautions]
    verdict = legend.badge("GO", legend.GREEN) if board.go else legend.badge("NO-GO", legend.RED)
    yield verdict, wrapped(reasons + (cautions if tall else flow(cautions, room)))

    ends = ((each.zone, datetime.fromtimestamp(each.until_s, zone)) for each in board.permits)
    parts = {
        "Grounded": [[Span(f"{d}: {prose(why)}", legend.RED)] for d, why in board.grounded.items()],
        "Parcels": flow(_parcels(board), room),
        "Weather": _weather(board.weather[: room // _HOUR_CELLS - 2], picture),
        "Sources": flow([[source_age(each)] for each in picture.snapshot.sources], room),
        "Permits": flow([[Span(f"{name} ends {at:%a %R}")] for name, at in ends], room),
        "Notes": [
            [Span(f"{clock(note.time_s)} {note.operator}: ", legend.GREY), Span(note.text)]
            for note in board.notes
        ],
    }
    for label, lines in parts.items():
        if lines or tall:
            yield Span(label, legend.GREY), wrapped(lines or [[Span(_NONE[label], legend.GREY)]])
    if not tall and (empty := [_NONE[label] for label, lines in parts.items() if not lines]):
        yield Span(""), wrapped([[Span(" · ".join(empty), legend.GREY)]])


def _parcels(board: Board) -> list[Line]:
    places: dict[tuple[str, str], list[str]] = {}
    for parcel in board.out:
        places.setdefault((parcel.state, parcel.where), []).append(parcel.order)
    inks = {"doubtful": legend.AMBER}
    return [
        [Span(", ".join(names), inks.get(state, "")), Span(f" {where}", legend.GREY)]
        for (state, where), names in places.items()
    ]


def _weather(hours: Sequence[WeatherHour], picture: Picture) -> list[Line]:
    """A column for each hour, and a row for each figure that the source gives."""
    if not hours:
        return []
    speed = picture.settings.units.speed
    times = ["now", *(picture.wording.clock(hour.from_s) for hour in hours[1:])]
    marks = ["✗" if hour.bars_all else "!" if hour.bars else "" for hour in hours]
    rows = {"": [mark + time for mark, time in zip(marks, times, strict=True)]}
    for name, figures, size, form in (
        (f"wind, {speed.name}", [hour.wind_ms for hour in hours], speed.si, ".0f"),
        ("gusts", [hour.gust_ms for hour in hours], speed.si, ".0f"),
        ("rain, mm/h", [hour.rain_mm_h for hour in hours], 1, ".1f"),
        ("°C", [hour.temperature_c for hour in hours], 1, ".0f"),
    ):
        if any(each is not None for each in figures):
            rows[name] = ["" if each is None else f"{each / size:{form}}" for each in figures]
    inks = [{"✗": legend.RED, "!": legend.AMBER}.get(mark, "") for mark in marks]
    return [
        [
            *(Span(c.ljust(_HOUR_CELLS), ink) for c, ink in zip(cells, inks, strict=True)),
            Span(name, legend.GREY),
        ]
        for name, cells in rows.items()
    ]


def task_state(task: Task) -> Span:
    words = {TaskState.OPEN: "to do", TaskState.DONE: "loaded"}.get(task.state, task.state.value)
    return _STATES[task.state].before(words)


def _due(task: Task, picture: Picture) -> str:
    return "" if task.state is TaskState.DONE else picture.wording.clock(task.due_s)


def _weight(task: Task, picture: Picture) -> str:
    return "" if task.weight_kg is None else picture.settings.units.mass(task.weight_kg)


class TaskTable(Table[Task]):
    SUBJECT = "task"
    WANTS = ("tasks",)
    EMPTY = "Nothing is to be loaded, unloaded, swapped or plugged in."
    COLUMNS = (
        Column("Drone", 5, lambda task, _: task.drone, most=12),
        Column("State", 8, lambda task, _: task_state(task)),
        Column("Due", 5, _due, lambda task: task.due_s),
        Column("Task", 7, lambda task, _: task.step.value),
        Column("Order", 5, lambda task, _: task.order, most=18),
        Column("Slot", 4, lambda task, _: str(task.slot or ""), right=True),
        Column("Weight", 7, _weight, lambda task: task.weight_kg, right=True, optional=2),
        Column("Leaves", 6, lambda t, p: p.wording.clock(t.leaves_s), optional=1),
        Column("Site", 6, lambda task, _: task.site, spare=1),
    )

    def rows(self, picture: Picture) -> Sequence[Task]:
        return picture.tasks

    def key(self, row: Task) -> str:
        return repr((row.step.value, row.drone, row.order, row.slot))

    def summary(self, picture: Picture) -> str:
        duty = picture.snapshot.duty
        if not duty.manual:
            return "Manifests · the simulated crew loads them"
        return f"Tasks and manifests · {duty.tasks} to do" + f" · {duty.late} late" * bool(
            duty.late
        )

    def row_ink(self, row: Task) -> str:
        return legend.GREY if row.state is TaskState.LATER else ""

    def describe_row(self, row: Task, picture: Picture) -> Line:
        left_s = row.due_s - picture.snapshot.time_s
        due = f"due in {duration(left_s)}" if left_s >= 0 else f"{duration(-left_s)} late"
        loaded = row.step is Step.LOAD and row.state is TaskState.DONE
        return legend.summary(row.site, [row.words, "confirmed" if loaded else due])

    def drone_id(self, picture: Picture) -> str | None:
        task = self.selected(picture)
        return task.drone if task else super().drone_id(picture)


class PointTable(Table[ConfirmedPoint]):
    SUBJECT = "point"
    WANTS = ("drop_points",)
    EMPTY = "None yet. Press D to confirm one, here or on an order."
    COLUMNS = (
        Column("Drop point", 12, lambda each, _: each.point.name, most=24),
        Column("Method", 6, lambda each, _: each.point.method.value),
        Column("Hours", 12, lambda each, _: each.point.hours or "always", spare=1),
        Column("By", 6, lambda each, _: each.operator, most=12, optional=1),
    )

    def rows(self, picture: Picture) -> Sequence[ConfirmedPoint]:
        return picture.drop_points

    def key(self, row: ConfirmedPoint) -> str:
        return row.point.name

    def summary(self, picture: Picture) -> str:
        return f"Drop points · {len(picture.drop_points)}"

    def describe_row(self, row: ConfirmedPoint, picture: Picture) -> Line:
        point, day = row.point, datetime.fromtimestamp(row.time_s, picture.wording.zone)
        facts = [f"{point.lat:.6f}, {point.lon:.6f}", f"confirmed {day:%F} by {row.operator}"]
        return legend.summary(point.name, [*facts, point.note])
