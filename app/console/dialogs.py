"""Questions and help. A dialog names the aircraft that it acts on, and Escape always declines."""

from typing import ClassVar, TypeVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from app.console import legend
from fleet.view import Snapshot

T = TypeVar("T")

FAULTS = {
    "battery": "a third of the remaining charge vanishes",
    "gps": "the fix is lost, and it lands where it is",
    "motor": "a motor fails, and it falls",
    "link": "the radio is silent for 60 s",
    "wind": "it meets 5 m/s more wind for the rest of the flight",
}
KEYS = {
    "p": "plan the waiting orders",
    "l / h": "launch the plan / hold further launches",
    "f": "inject a fault into the selected drone",
    "+ / -": "run the simulation faster / slower",
    "tab": "go to the next pane",
    "arrows": "select a row, scroll events, or pan the map (or drag it)",
    "i / o / 0": "zoom the map in / out (or use the wheel) / show it all",
    "q": "quit",
}


class Dialog(ModalScreen[T | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)")]

    def frame(self, title: str, keys: str) -> VerticalScroll:
        frame = VerticalScroll()
        frame.border_title, frame.border_subtitle = Text(legend.plain(title)), keys
        return frame


class LaunchDialog(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y,enter", "dismiss(True)"),
        Binding("n", "dismiss(None)"),
    ]

    def __init__(self, snapshot: Snapshot, *, simulated: bool) -> None:
        super().__init__()
        self._snapshot = snapshot
        self._kind = "SIMULATED" if simulated else "REAL"

    def compose(self) -> ComposeResult:
        flights = legend.count(self._snapshot.flights_planned, "planned flight")
        drones = legend.plain(", ".join(drone.id for drone in self._snapshot.drones))
        with self.frame(f"Launch {self._kind} aircraft?", "y launch · esc cancel"):
            yield Static(Text.assemble("This clears ", (drones, "bold"), f" to fly {flights}."))
            yield Static("Flights then leave as they fall due, until you press h to hold.")


class FaultDialog(Dialog[str]):
    AUTO_FOCUS = "OptionList"

    def __init__(self, drone_id: str) -> None:
        super().__init__()
        self._drone_id = drone_id

    def compose(self) -> ComposeResult:
        title = f"Inject a fault into {self._drone_id}"
        with self.frame(title, "↑↓ choose · enter inject · esc cancel"):
            yield OptionList(
                *(
                    Option(Text.assemble((f"{fault:9}", "bold"), effect), id=fault)
                    for fault, effect in FAULTS.items()
                )
            )

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option_id)


class HelpDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark", "dismiss(None)")]

    def compose(self) -> ComposeResult:
        table = Table.grid(padding=(0, 2))
        table.add_column(style=f"bold {legend.CYAN}", no_wrap=True)
        for key, effect in KEYS.items():
            table.add_row(key, effect)
        table.add_row()
        sites = (mark.before(kind) for kind, mark in legend.SITES.items())
        orders = [mark.before(state.value) for state, mark in legend.ORDERS.items()]
        table.add_row("Sites", Text("  ").join(sites))
        table.add_row("Orders", Text("  ").join(orders[:4]))
        table.add_row("", Text("  ").join([*orders[4:], Text("! urgent", legend.AMBER)]))
        table.add_row("Drones", "↗ in the air, with its heading  ? link lost")
        table.add_row("Routes", "⠒⠒⠒ being flown  ⠂⠐⠀⠂ next; white for the selected drone")
        table.add_row("Ground", "lighter is higher; △ is the highest in view")
        table.add_row("Zones", "red outlines; zoom in for their floors and ceilings")
        with self.frame("Help", "esc close"):
            yield Static(table)
