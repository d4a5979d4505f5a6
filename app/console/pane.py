"""The widgets that everything is drawn with. They repaint only the lines that changed, which
keeps the console quick on a small computer and quiet on a slow connection."""

from itertools import zip_longest
from typing import ClassVar

from textual import events, on
from textual.binding import Binding
from textual.color import TRANSPARENT
from textual.filter import ANSIToTruecolor
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from app.console import legend
from app.console.picture import Picture
from app.console.spans import Line, Span, difference, fit, span_at, to_strip, width_of


class Sheet(Widget):
    """Shows the lines that it is given. A click on a span presses that span's key."""

    ALLOW_SELECT = False

    def __init__(self, paper: str = legend.PAPER, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self._base = f"{legend.WHITE} on {paper}"
        self._lines: list[Line] = []
        self._faded = False
        self._strips: dict[int, Strip] = {}
        self._strips_for: object = None

    def put(self, lines: list[Line], *, faded: bool = False) -> None:
        before, width = self._lines, self.size.width
        if faded != self._faded:
            self._start_over(lines, faded)
            self.refresh()
            return
        self._lines, regions = lines, []
        blank: Line = []
        for y, (old, new) in enumerate(zip_longest(before, lines, fillvalue=blank)):
            if old != new:
                self._strips.pop(y, None)
                columns = difference(old, new, width)
                regions.append(Region(columns.start, y, len(columns) or width, 1))
        if regions:
            self.refresh(*regions)

    def render_lines(self, crop: Region) -> list[Strip]:
        # With no border or padding to add, Textual's own line cache would only cost time.
        # Nor has any ink here an ANSI colour to convert.
        filters = [
            each for each in self.get_line_filters() if not isinstance(each, ANSIToTruecolor)
        ]
        width = self.size.width
        if (width, filters) != self._strips_for:
            self._strips, self._strips_for = {}, (width, filters)
        for y in crop.line_range:
            if y not in self._strips:
                line = self._lines[y] if y < len(self._lines) else []
                strip = to_strip(line, width, self._base, legend.FADED if self._faded else "")
                for each in filters:
                    strip = strip.apply_filter(each, TRANSPARENT)
                self._strips[y] = strip
        return [self._strips[y].crop(*crop.column_span) for y in crop.line_range]

    def _start_over(self, lines: list[Line], faded: bool) -> None:
        self._lines, self._faded, self._strips = lines, faded, {}

    def on_click(self, event: events.Click) -> None:
        span = span_at(self._lines[event.y], event.x) if event.y < len(self._lines) else None
        if span and span.key:
            self.app.simulate_key(span.key)


class Pane(Sheet):
    """A titled part of a view, drawn from the picture. A subclass gives `title` and `draw`."""

    SUBJECT: ClassVar[str] = ""
    """What the operator selects here, which decides the actions on offer."""
    WANTS: ClassVar[tuple[str, ...]] = ()
    """The picture's parts, beyond the snapshot, that must be fetched while this is on screen."""

    class Changed(Message):
        """The operator moved the selection or the focus, which other panes may show."""

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, Pane.Changed)

    def __init__(self) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self._drawn_size: Size | None = None
        self._drawn_from: object = None

    def title(self, picture: Picture) -> str:
        raise NotImplementedError

    def draw(self, picture: Picture, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def aside(self, picture: Picture) -> Line:
        """Shown at the far end of the title's line."""
        return []

    def describe(self, picture: Picture) -> Line:
        """The selection in full, for the line under the panes."""
        return []

    def drone_id(self, picture: Picture) -> str | None:
        """The aircraft that a command given from here is meant for."""
        return picture.selection.get("drone")

    def sortie_id(self, picture: Picture) -> str | None:
        drone = picture.drone(self.drone_id(picture))
        return drone.sortie if drone else None

    def inputs(self, picture: Picture) -> object:
        """What else its drawing depends on, beyond the picture's version and its own focus."""
        return picture.selection.get(self.SUBJECT)

    def show(self, picture: Picture) -> None:
        self.picture = picture
        inputs = picture.version, self.has_focus, self.inputs(picture)
        if inputs != self._drawn_from:
            self._drawn_from = inputs
            self.redraw()

    def put_away(self) -> None:
        """It is drawn afresh when it is next on screen."""
        self._drawn_size = None

    def redraw(self) -> None:
        self.put_away()
        if self.picture and self.size.area:
            self._drawn_size = self.size
            self.put(self._page(self.picture), faded=self.picture.stale)

    def render_lines(self, crop: Region) -> list[Strip]:
        # Sooner than the resize event, so that a view never flashes what it last showed.
        if self.picture and self.size != self._drawn_size:
            self._drawn_size = self.size
            self._start_over(self._page(self.picture), self.picture.stale)
        return super().render_lines(crop)

    def _page(self, picture: Picture) -> list[Line]:
        width, height = self.size
        body = self.draw(picture, width, height - 1) if width > 1 and height > 1 else []
        return [self._rule(picture), *body]

    @on(events.Focus)
    @on(events.Blur)
    def _note_focus(self, event: events.Event) -> None:
        # Here and below, Textual's own handling would repaint the whole pane.
        event.prevent_default()
        self.has_focus = isinstance(event, events.Focus)

    def watch_has_focus(self, _has_focus: bool) -> None:
        self.post_message(self.Changed())

    def _rule(self, picture: Picture) -> Line:
        rule, ink = ("═", f"bold {legend.CYAN}") if self.has_focus else ("─", legend.GREY)
        edge = ink if self.has_focus else legend.RULE
        title, aside = (
            [Span(rule, edge), Span(f" {self.title(picture)} ", ink)],
            self.aside(picture),
        )
        filler = Span(rule * max(self.size.width - width_of(title + aside), 0), edge)
        return fit([*title, filler, *aside], self.size.width)


class Zoomable(Pane):
    def zoom(self, steps: int) -> None:
        raise NotImplementedError

    def frame_all(self) -> None:
        raise NotImplementedError


class Filtered(Pane):
    """Every word of the filter must be in a row, or with a leading ! must not."""

    filter = ""

    def set_filter(self, words: str) -> None:
        self.filter = words
        self.post_message(self.Changed())

    def inputs(self, picture: Picture) -> object:
        return super().inputs(picture), self.filter

    def passes(self, text: str) -> bool:
        text = text.casefold()
        words = [word for word in self.filter.casefold().split() if word != "!"]
        return all((word.removeprefix("!") in text) != word.startswith("!") for word in words)


def at_once(keys: str, action: str) -> Binding:
    """Handled before the next key is read, so that keys typed ahead act in their order."""
    return Binding(keys, action, priority=True)
