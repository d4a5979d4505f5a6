"""The help and the command palette, which are both written from the table of actions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import zip_longest

from app.console import legend
from app.console.context import Action, Context
from app.console.dialogs import Choice, Notice, Picker
from app.console.spans import Line, Span, fit, flow, width_of
from app.console.status import WIDE
from app.console.views import FleetView, OrdersView, View

_KEY_CELLS = 11
HOMES = {
    "order": "Orders (3)",
    "drone": "Fleet (2)",
    "sortie": "Plan (4)",
    "zone": "Sites (7)",
    "place": "Sites (7)",
    "point": "Sites (7)",
    "task": "Shift (9)",
}


def elsewhere(actions: Iterable[Action]) -> str:
    """Where to go, for actions that need another kind of selection."""
    homes = dict.fromkeys(HOMES[subject] for action in actions for subject in action.on)
    return f"First select a row in {' or '.join(homes)}."


class Help(Notice):
    """In two columns, where there is room."""

    MOST_WIDTH = 152

    def page(self, width: int) -> list[Line]:
        if width < WIDE:
            return super().page(width)
        lines = super().page(width // 2 - 1)
        breaks = (at for at, line in enumerate(lines) if not width_of(line))
        middle = min(breaks, key=lambda at: abs(2 * at - len(lines)))
        columns = zip_longest(lines[:middle], lines[middle + 1 :], fillvalue=lines[middle])
        return [fit(left, width // 2) + right for left, right in columns]


async def open_help(groups: Mapping[str, Sequence[Action]], context: Context) -> None:
    text: list[Line] = []
    for group, actions in groups.items():
        text.append([Span(group, "bold")])
        for action in actions:
            keys = " ".join(map(legend.key_name, action.keys.split(",")))
            text.append(_entry(keys, [Span(action.about)], f"bold {legend.CYAN}"))
        text.append([])
    text += _legend()
    if (picture := context.console.feed.picture) and picture.snapshot.model:
        backend = f"{picture.snapshot.model}. {picture.snapshot.model_why_not}"
        text.append(_entry("Model", [Span(f"runs on {backend}")]))
    await context.ask(Help("Help", text, hang=_KEY_CELLS))


def _entry(term: str, meaning: Line, ink: str = legend.GREY) -> Line:
    return [Span(f" {term}".ljust(_KEY_CELLS), ink), *meaning]


def _legend() -> list[Line]:
    def marks(term: str, named: Iterable[tuple[str, legend.Mark]]) -> list[Line]:
        parts = [[Span(f"{symbol or '↗'} {name}", colour)] for name, (symbol, colour) in named]
        return [_entry("" if y else term, line) for y, line in enumerate(flow(parts, 60))]

    phases = [(phase.value, mark) for phase, mark in legend.PHASES.items()]
    return [
        [Span("Moving about", "bold")],
        _entry("arrows", [Span("select a row, scroll, or pan; also j, k, page keys, home, end")]),
        _entry("mouse", [Span("click a tab, a key, a row, a heading or a drone; drag; wheel")]),
        [],
        [Span("Legend", "bold")],
        *marks("Sites", legend.SITES.items()),
        *marks("Orders", ((state.value, mark) for state, mark in legend.ORDERS.items())),
        _entry("", [Span("! urgent; in a crowd, routine orders are dots")]),
        *marks("Drones", [*phases, ("no link", legend.NO_LINK)]),
        _entry("Tracks", [Span("⠒⠒⠒ ahead  ⠂⠂⠂ flown  ⠂⠀⠂ next; brightest if selected")]),
        _entry("Ground", [Span("lighter is higher; △ is the highest in view")]),
        _entry("Zones", [Span("red outlines; zoom in for their floors and ceilings")]),
    ]


async def open_palette(actions: Sequence[Action], context: Context) -> None:
    console = context.console
    choices: list[tuple[Choice, Callable[[], object]]] = []
    for action in actions:
        misplaced = action.on and context.pane.SUBJECT not in action.on
        why_not = action.why_not(context) or (elsewhere([action]) if misplaced else "")
        choice = Choice(action.name, action.about, legend.key_name(action.key)[:5], why_not)
        run = partial(console.refuse, why_not) if why_not else partial(console.start, action)
        choices.append((choice, run))

    def jump(view: type[View], subject: str, key: str) -> None:
        context.picture.selection[subject] = key
        console.go_to(view)

    if picture := console.feed.picture:
        for drone in picture.snapshot.drones:
            choice = Choice(drone.id, f"drone, {drone.phase.value}")
            choices.append((choice, partial(jump, FleetView, "drone", drone.id)))
        for order in picture.snapshot.orders:
            choice = Choice(order.id, f"order, {order.state.value}")
            choices.append((choice, partial(jump, OrdersView, "order", order.id)))
    if chosen := await context.ask(Picker("Commands", "run", choices)):
        chosen()
