"""A sortie's battery, and its height over the terrain, on one time axis."""

from collections.abc import Callable, Sequence

import numpy as np

from app.console import legend
from app.console.canvas import DOTS_PER_CELL, Canvas, Floats
from app.console.pane import Pane
from app.console.picture import Picture
from app.console.plan_panes import describe_sortie
from app.console.spans import Line, Span, as_many_as_fit, wrap
from app.words import percent
from fleet.plan_view import Profile, ProfilePoint

_AXIS_CELLS = 9
_GROUND_INK = "#7a6f4d"
_LEAST_HEIGHT = 8


class ProfilePane(Pane, can_focus=True):
    """Shows the sortie of the pane in focus, or when that is itself, the one last chosen."""

    SUBJECT = "sortie"
    WANTS = ("profile",)

    def title(self, picture: Picture) -> str:
        if picture.profile is None:
            return "Sortie"
        sortie = picture.profile.sortie
        return f"Sortie · {sortie.drone} at {picture.wording.clock(sortie.start_s)}"

    def inputs(self, picture: Picture) -> object:
        return None  # a new selection changes nothing until its profile arrives

    def describe(self, picture: Picture) -> Line:
        return describe_sortie(picture.profile.sortie, picture) if picture.profile else []

    def drone_id(self, picture: Picture) -> str | None:
        return picture.profile.sortie.drone if picture.profile else None

    def sortie_id(self, picture: Picture) -> str | None:
        return picture.selection.get("sortie")

    def draw(self, picture: Picture, width: int, height: int) -> list[Line]:
        profile = picture.profile
        if profile is None or not profile.planned:
            words = "No sortie here: none is planned, or a new plan has replaced it."
            return wrap([Span(words, legend.GREY)], width)
        if height < _LEAST_HEIGHT or width < 3 * _AXIS_CELLS:
            return []
        rows = height - 3
        battery = _Plot(profile, width, rows * 2 // 5 or 1)
        heights = _Plot(profile, width, rows - battery.canvas.rows)
        return [
            *_battery(battery, profile),
            *_heights(heights, profile, picture),
            _time_axis(heights, profile, picture),
        ]


class ProfileInset(ProfilePane, can_focus=False):
    """Beside a table, which keeps the focus."""


class _Plot:
    def __init__(self, profile: Profile, width: int, rows: int) -> None:
        self.width = width
        self.canvas = Canvas(width - _AXIS_CELLS - 1, rows)
        self._size = DOTS_PER_CELL * (self.canvas.columns, rows) - 1
        times_s = [point.time_s for point in (*profile.planned, *profile.flown)]
        self.span_s = min(times_s), max(*times_s, min(times_s) + 1)
        self.low, self.high = 0.0, 1.0

    def dots(self, times_s: Sequence[float] | Floats, values: Sequence[float] | Floats) -> Floats:
        x = np.interp(times_s, self.span_s, (0, self._size[0]))
        y = np.interp(values, (self.low, self.high), (self._size[1], 0))
        return np.column_stack([x + 0.5, y + 0.5])

    def column(self, time_s: float) -> int:
        return int(self.dots([time_s], [0])[0, 0] // DOTS_PER_CELL[0])

    def trace(
        self,
        points: list[ProfilePoint],
        value: Callable[[ProfilePoint], float],
        ink: str,
        every: int,
    ) -> None:
        path = self.dots([point.time_s for point in points], list(map(value, points)))
        self.canvas.paths([path], ink, every=every)

    def traces(self, profile: Profile, value: Callable[[ProfilePoint], float]) -> None:
        self.trace(profile.planned, value, legend.BLUE, 2 if profile.flown else 1)
        self.trace(profile.flown, value, legend.GREEN, 1)

    def fill_under(self, times_s: Sequence[float], values: Sequence[float], ink: str) -> None:
        x, y = np.mgrid[: self._size[0] + 1, : self._size[1] + 1]
        below = y + 1 >= np.interp(x, *self.dots(times_s, values).T)
        self.canvas.dots(np.column_stack([x[below], y[below]]).astype(float), ink)

    def lines(self, caption: list[Line], say: Callable[[float], str]) -> list[Line]:
        ticks = {self.canvas.rows - 1: say(self.low), 0: say(self.high)}
        axis = [f"{ticks[y]} ┤" if y in ticks else "│" for y in range(self.canvas.rows)]
        rows = zip(axis, self.canvas.lines(), strict=True)
        return [
            [Span(" "), *as_many_as_fit(caption, self.width - 1)],
            *([Span(tick.rjust(_AXIS_CELLS), legend.GREY), *line] for tick, line in rows),
        ]


def _battery(plot: _Plot, profile: Profile) -> list[Line]:
    plot.trace(profile.planned, lambda _: profile.reserve, legend.AMBER, 4)
    plot.traces(profile, lambda point: point.charge)
    lowest = min(point.charge for point in profile.planned)
    caption = [
        [Span("Battery", "bold")],
        [Span(f"lowest {lowest:.0%}")],
        [Span(f"⠂⠀⠂ reserve {profile.reserve:.0%}", legend.AMBER)],
        [Span("⠂⠂⠂ planned" if profile.flown else "⠒⠒⠒ planned", legend.BLUE)],
    ]
    if profile.flown:
        caption.append([Span("⠒⠒⠒ measured", legend.GREEN)])
    return plot.lines(caption, percent)


def _heights(plot: _Plot, profile: Profile, picture: Picture) -> list[Line]:
    planned, height = profile.planned, picture.settings.units.height
    ground_m = [point.ground_m for point in planned]
    plot.high = max(max(ground_m) + profile.ceiling_m, *(point.alt_m for point in planned))
    plot.low = min(ground_m) - 0.05 * (plot.high - min(ground_m))
    plot.trace(planned, lambda point: point.ground_m + profile.ceiling_m, legend.AMBER, 4)
    plot.fill_under([point.time_s for point in planned], ground_m, _GROUND_INK)
    plot.traces(profile, lambda point: point.alt_m)
    highest_m = max(point.alt_m - point.ground_m for point in planned)
    caption = [
        [Span("Height", "bold")],
        [Span(f"up to {height(highest_m)} over the ground")],
        [Span(f"⠂⠀⠂ ceiling {height(profile.ceiling_m)}", legend.AMBER)],
        [Span("⣶⣶⣶ terrain, above sea level", _GROUND_INK)],
    ]
    return plot.lines(caption, height.__call__)


def _time_axis(plot: _Plot, profile: Profile, picture: Picture) -> Line:
    axis, (start_s, end_s) = Canvas(plot.canvas.columns, 1), plot.span_s
    end = picture.wording.clock(end_s)
    axis.write((0, 0), picture.wording.clock(start_s), legend.GREY)
    axis.write((axis.columns - len(end), 0), end, legend.GREY)
    for order, time_s in profile.drops:
        axis.label((plot.column(time_s) - 2, 0), f"◆ {order}", legend.CYAN)
    return [Span(" " * _AXIS_CELLS), *axis.lines()[0]]
