"""The day as lanes against time: what each drone does, and who is on each pad."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import groupby
from typing import ClassVar, NamedTuple

from textual.binding import BindingType

from app.console import legend
from app.console.pane import Zoomable, at_once
from app.console.picture import Picture
from app.console.spans import Line, Span, plain
from app.console.table import Column, Table
from fleet import plan_view
from fleet.plan_view import Activity, SortieState

_TICKS_MIN = (1, 2, 5, 10, 15, 30, 60, 120, 240, 480, 1440)
_TICK_CELLS = 9
_LEAST_S, _MOST_S = 600.0, 48 * 3600.0
_FLIGHTS = {
    SortieState.PLANNED: Span("═", legend.AMBER),
    SortieState.APPROVED: Span("▬", legend.BLUE),
    SortieState.FLYING: Span("▬", legend.CYAN),
    SortieState.FLOWN: Span("▬", legend.GREY),
}
_GROUND = {Activity.PARKED: Span("·", legend.DIM), Activity.CHARGE: Span("+", legend.GREEN)}
_BLANK = Span(" ")
_NOW = Span("│", legend.WHITE)


class Lane(NamedTuple):
    name: str
    spans: list[plan_view.Span]


@dataclass
class Window:
    """The hours in view, which the lanes of one view share. It moves with the clock."""

    length_s: float | None = None  # None: enough for what is left to fly
    shift_s: float = 0.0

    def of(self, picture: Picture) -> tuple[float, float]:
        """Its start and its length."""
        now_s, length_s = picture.snapshot.time_s, self.length_s
        if length_s is None:
            ahead_s = max((each.end_s - now_s for each in picture.schedule.sorties), default=0)
            length_s = min(max(math.ceil(ahead_s / 0.8 / 1800), 2) * 1800, 4 * 3600)
        step_s = length_s / 12  # so that bars stand still and the present moves over them
        return (now_s + self.shift_s - 1.3 * step_s) // step_s * step_s, length_s


class Lanes(Table[Lane], Zoomable):
    WANTS = ("schedule",)
    BINDINGS: ClassVar[list[BindingType]] = [at_once("left", "pan(-1)"), at_once("right", "pan(1)")]

    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window = window
        self._hours = 0.0, 1.0
        self._states: dict[str, SortieState] = {}

    def key(self, row: Lane) -> str:
        return row.name

    def inputs(self, picture: Picture) -> object:
        return super().inputs(picture), astuple(self._window)

    def zoom(self, steps: int) -> None:
        self._window.length_s = min(max(self._hours[1] / 2**steps, _LEAST_S), _MOST_S)
        self.post_message(self.Changed())

    def frame_all(self) -> None:
        self._window.length_s, self._window.shift_s = None, 0.0
        self.post_message(self.Changed())

    def action_pan(self, steps: int) -> None:
        self._window.shift_s += steps * self._hours[1] / 4
        self.post_message(self.Changed())

    def draw(self, picture: Picture, width: int, height: int) -> list[Line]:
        self._hours = self._window.of(picture)
        self._states = {sortie.id: sortie.state for sortie in picture.schedule.sorties}
        return super().draw(picture, width, height)

    def heading(self, column: Column[Lane], width: int, picture: Picture) -> Line:
        if column.heading:
            return super().heading(column, width, picture)
        start_s, length_s = self._hours
        least_min = _TICK_CELLS * length_s / max(width, 1) / 60
        tick_s = 60 * next((each for each in _TICKS_MIN if each >= least_min), _TICKS_MIN[-1])
        axis = ""
        for tick in range(math.ceil(start_s / tick_s), math.ceil((start_s + length_s) / tick_s)):
            label = f"┌{picture.wording.clock(tick * tick_s)}"
            if (cell := self._cell(tick * tick_s, width)) + len(label) <= width:
                axis = axis.ljust(cell) + label
        return [Span(axis, legend.GREY)]

    def cells(self, row: Lane, picture: Picture) -> list[Line]:
        width = self._layout[-1][1]
        bar = [_BLANK] * width
        # Flights last, so that even one shorter than a cell shows.
        for span in sorted(row.spans, key=lambda span: span.activity is Activity.FLIGHT):
            first, last = (self._cell(time_s, width) for time_s in (span.start_s, span.end_s))
            first, last = max(first, 0), min(max(last, first + 1), width)
            if first < last:
                bar[first:last] = self.stretch(span, last - first)
        if 0 <= (now := self._cell(picture.snapshot.time_s, width)) < width:
            bar[now] = bar[now] if bar[now].text.isalnum() else _NOW
        runs = groupby(bar, key=lambda cell: cell.ink)
        line = [Span("".join(cell.text for cell in run), ink) for ink, run in runs]
        return [[Span(row.name)], line][: len(self._layout)]

    def stretch(self, span: plan_view.Span, cells: int) -> list[Span]:
        if span.activity is Activity.FLIGHT:
            return [_FLIGHTS[self._states.get(span.sortie, SortieState.FLOWN)]] * cells
        return [_GROUND[span.activity]] * cells

    def describe_row(self, row: Lane, picture: Picture) -> Line:
        clock, now_s = picture.wording.clock, picture.snapshot.time_s
        ahead = sorted((each for each in row.spans if each.end_s > now_s), key=lambda s: s.start_s)
        facts = [f"{clock(each.start_s)} {self.say(each)}" for each in ahead[:6]]
        return legend.summary(row.name, facts or ["nothing is planned"])

    def say(self, span: plan_view.Span) -> str:
        return span.activity.value + (f" at {span.site}" if span.site else "")

    def _cell(self, time_s: float, width: int) -> int:
        start_s, length_s = self._hours
        return math.floor(min(max((time_s - start_s) / length_s, -1), 2) * width)


def _columns(heading: str) -> tuple[Column[Lane], ...]:
    return Column(heading, 12, lambda lane, _: lane.name), Column("", 10, lambda *_: "", spare=1)


class DroneLanes(Lanes):
    SUBJECT = "drone"
    COLUMNS = _columns("Drone")

    def rows(self, picture: Picture) -> Sequence[Lane]:
        spans = defaultdict(list)
        for span in picture.schedule.spans:
            spans[span.drone].append(span)
        return [Lane(drone.id, spans[drone.id]) for drone in picture.snapshot.drones]

    def summary(self, picture: Picture) -> str:
        return "Drones · ▬ flight  ═ awaits approval  + charging  · parked  │ now"


class PadLanes(Lanes):
    SUBJECT = "pad"
    COLUMNS = _columns("Pad")

    def rows(self, picture: Picture) -> Sequence[Lane]:
        spans = defaultdict(list)
        for span in picture.schedule.spans:
            spans[span.site, span.pad].append(span)
        pads = [(site.id, pad) for site in picture.chart.sites for pad in range(len(site.pads))]
        return [Lane(f"{site} {pad}", spans[site, pad]) for site, pad in pads]

    def summary(self, picture: Picture) -> str:
        return "Pads · who is on each"

    def stretch(self, span: plan_view.Span, cells: int) -> list[Span]:
        bar, name = super().stretch(span, cells), plain(span.drone)
        if len(name) <= cells and name.isascii():
            bar[: len(name)] = [Span(letter) for letter in name]
        return bar

    def say(self, span: plan_view.Span) -> str:
        return f"{span.drone} {span.activity.value}"
