"""Questions, lists to choose from, and forms. Escape always declines."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import ClassVar, Generic, NamedTuple, TypeVar

from rich.text import Text
from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.geometry import Region, Size
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widgets import Input

from app.client import StationError
from app.console import legend
from app.console.pane import Sheet, at_once
from app.console.spans import Line, Span, fit, plain, under, wrap

T = TypeVar("T")

_FRAME = Size(4, 6)  # the border and padding, the keys, and a line of the screen above and below


class TextBox(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        at_once(binding.key, binding.action) for binding in Binding.make_bindings(Input.BINDINGS)
    ]

    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(value, placeholder, compact=True, select_on_focus=False)
        self.cursor_blink = False

    def take_keys(self) -> None:
        """At once, so that no key typed ahead goes elsewhere."""
        self.screen.set_focus(self, scroll_visible=False)
        self.select_all()


class Dialog(ModalScreen[T | None]):
    BINDINGS: ClassVar[list[BindingType]] = [at_once("escape", "dismiss(None)")]

    MOST_WIDTH: ClassVar[int] = 76

    def __init__(self, title: str, keys: Mapping[str, str], colour: str = legend.CYAN) -> None:
        super().__init__()
        self._title, self._colour = title, colour
        self._keys = {**keys, "escape": "cancel" if keys else "close"}

    @property
    def room(self) -> Size:
        width, height = self.app.size
        return Size(min(width, self.MOST_WIDTH), height) - _FRAME

    def contents(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        frame = Vertical(*self.contents(), paragraph([[], legend.keys(self._keys)]), id="frame")
        frame.border_title = Text(plain(self._title))
        frame.styles.width = self.MOST_WIDTH
        frame.styles.border = "round", self._colour
        yield frame

    def on_mount(self) -> None:
        for box in self.query(TextBox)[:1]:
            box.take_keys()

    def render_lines(self, crop: Region) -> list[Strip]:
        """The screen beneath, as it is. Textual would tint and filter it, at twice the cost."""
        stack = self.app.screen_stack
        beneath = stack[stack.index(self) - 1]._compositor.render_strips() if self in stack else []
        lines = (beneath[y] if y < len(beneath) else Strip([]) for y in crop.line_range)
        return [line.crop_extend(*crop.column_span, None) for line in lines]


def paragraph(lines: list[Line], height: int | None = None) -> Sheet:
    sheet = Sheet(legend.SURFACE)
    sheet.styles.height = len(lines) if height is None else height
    sheet.put(lines)
    return sheet


class Notice(Dialog[str]):
    """Text that scrolls if it must, and the keys that answer it. The result is the key."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "roll(-1)"),
        Binding("down,j", "roll(1)"),
        Binding("pageup", "roll(-12)"),
        Binding("pagedown,space", "roll(12)"),
        at_once("n,question_mark", "dismiss(None)"),
        *(at_once(key, f"answer({key!r})") for key in ("y", "d", "a", "enter")),
    ]

    def __init__(
        self,
        title: str,
        text: Sequence[Line],
        answers: Mapping[str, str] | None = None,
        *,
        colour: str = legend.CYAN,
        hang: int = 0,
        enter: str | None = None,
    ) -> None:
        super().__init__(title, answers or {}, colour)
        self._text, self._hang, self._top = text, hang, 0
        self._enter = enter
        self._sheet = paragraph([])

    def contents(self) -> ComposeResult:
        self.action_roll(0)
        yield self._sheet

    def page(self, width: int) -> list[Line]:
        return [part for line in self._text for part in wrap(line, width, 0, self._hang)]

    def action_roll(self, lines: int) -> None:
        width, height = self.room
        page = self.page(width)
        self._top = max(min(self._top + lines, len(page) - height), 0)
        shown = page[self._top : self._top + height]
        if shown and (below := len(page) - self._top - height) > 0:
            shown[-1] = [Span(f"↓ {below + 1} more lines", legend.CYAN, "pagedown")]
        self._sheet.styles.height = len(shown)
        self._sheet.put(shown)

    def on_resize(self) -> None:
        self.action_roll(0)

    def on_mouse_scroll_up(self) -> None:
        self.action_roll(-3)

    def on_mouse_scroll_down(self) -> None:
        self.action_roll(3)

    def action_answer(self, key: str) -> None:
        answer = self._enter if key == "enter" else key
        if answer in self._keys:
            self.dismiss(answer)


class Choice(NamedTuple):
    name: str
    note: str = ""
    key: str = ""
    why_not: str = ""  # it is listed all the same, with this in place of the note


class Picker(Dialog[T], Generic[T]):
    """A list that narrows as the operator types."""

    BINDINGS: ClassVar[list[BindingType]] = [
        at_once("up", "step(-1)"),
        at_once("down", "step(1)"),
        at_once("enter", "choose"),
    ]

    def __init__(self, title: str, verb: str, choices: Sequence[tuple[Choice, T]]) -> None:
        super().__init__(title, {"enter": verb})
        self._choices = self._listed = choices
        self._cursor = self._top = 0
        self._box, self._typed = TextBox(placeholder="Type to search; ↑↓ to choose"), ""
        self._sheet = paragraph([])

    def contents(self) -> ComposeResult:
        self._sheet.styles.height = self._height
        self.action_step(0)
        yield self._box
        yield self._sheet

    @property
    def _height(self) -> int:
        return max(min(len(self._choices), self.room.height - 1, 20), 1)

    def action_step(self, rows: int) -> None:
        self._narrow()
        self._cursor = max(min(self._cursor + rows, len(self._listed) - 1), 0)
        self._top = max(min(self._top, self._cursor), self._cursor - self._height + 1)
        shown = list(enumerate(self._listed))[self._top : self._top + self._height]
        name_width = min(max((len(each.name) for each, _ in self._choices), default=0), 24) + 2
        lines = [self._line(choice, name_width, at == self._cursor) for at, (choice, _) in shown]
        self._sheet.put(lines or [[Span(" Nothing matches.", legend.GREY)]])

    def _line(self, choice: Choice, name_width: int, selected: bool) -> Line:
        note = Span(choice.why_not, "italic") if choice.why_not else Span(choice.note, legend.GREY)
        name = fit([Span(choice.name, "bold")], name_width)
        left = fit([Span("▸" if selected else " "), *name, note], self.room.width - 6)
        line = [*left, Span(f"{choice.key:>5} ", legend.CYAN)]
        line = under(line, legend.DIM) if choice.why_not else line
        return under(line, f"on {legend.SELECTED}") if selected else line

    def on_input_changed(self) -> None:
        self.action_step(0)

    def _narrow(self) -> None:
        typed = self._box.value.casefold().strip()
        if typed == self._typed:
            return
        listed = [
            (choice, value)
            for choice, value in self._choices
            if all(word in f"{choice.name} {choice.note}".casefold() for word in typed.split())
        ]
        names = {choice: choice.name.casefold() for choice, _ in listed}
        listed.sort(
            key=lambda pair: (not names[pair[0]].startswith(typed), typed not in names[pair[0]])
        )
        self._typed, self._listed, self._cursor = typed, listed, 0

    def action_choose(self) -> None:
        self._narrow()
        if self._listed and self.is_active:
            self.dismiss(self._listed[self._cursor][1])

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._sheet and self._top + event.y < len(self._listed):
            self._cursor = self._top + event.y
            self.action_choose()

    def on_mouse_scroll_up(self) -> None:
        self.action_step(-1)

    def on_mouse_scroll_down(self) -> None:
        self.action_step(1)


class Field(NamedTuple):
    name: str
    label: str
    value: str = ""
    hint: str = ""


class Form(Dialog[bool]):
    """It stays open, with what was typed, until `submit` accepts it.

    `submit` refuses by raising `ValueError` or `StationError` with a sentence for the operator.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        at_once("up,shift+tab", "step(-1)"),
        at_once("down,tab", "step(1)"),
        at_once("enter", "submit"),
    ]

    def __init__(
        self,
        title: str,
        fields: Sequence[Field],
        submit: Callable[[dict[str, str]], Awaitable[object]],
        note: str = "",
    ) -> None:
        super().__init__(title, {"enter": "done", "tab": "next field"})
        self._boxes = {field: TextBox(field.value) for field in fields}
        self._submit, self._note = submit, note
        self._message = paragraph([], 3)
        self._waiting = self._accepted = False

    def contents(self) -> ComposeResult:
        # By columns, as each widget takes a millisecond to mount.
        labels = paragraph([[Span(field.label)] for field in self._boxes])
        hints = paragraph([[Span(f" {field.hint}", legend.GREY)] for field in self._boxes])
        fields = Horizontal(labels, Vertical(*self._boxes.values()), hints, classes="fields")
        fields.styles.height = len(self._boxes)
        yield fields
        self._say(Span(self._note, legend.GREY))
        yield self._message

    def action_step(self, fields: int) -> None:
        boxes = list(self._boxes.values())
        place = next((at for at, box in enumerate(boxes) if box is self.focused), 0)
        boxes[(place + fields) % len(boxes)].take_keys()

    def action_submit(self) -> None:
        if not self._waiting:
            self._waiting = True
            self._send({field.name: box.value.strip() for field, box in self._boxes.items()})

    @work
    async def _send(self, typed: dict[str, str]) -> None:
        self._say(Span("Asking the station…", legend.GREY))
        try:
            await self._submit(typed)
        except (ValueError, StationError) as error:
            self._say(Span(f"✗ {error}", legend.RED))
            self._waiting = False
        else:
            self._accepted = True
            self.on_screen_resume()

    def on_screen_resume(self) -> None:
        """Another dialog may have been opened over this one while the station was asked."""
        if self._accepted and self.is_active:
            self.dismiss(True)

    def _say(self, words: Span) -> None:
        lines = [[], *wrap([words], self.room.width, 0, 0)]
        self._message.styles.height = len(lines)
        self._message.put(lines)
