"""Every action, in one table that feeds the keys, the footer, the help and the palette.

To add one, write a function of a `Context` and give it a row. Rows may share a key if they act
`on` different subjects. An action that cannot be done now is still listed, with the reason.
"""

from functools import partial

from app.console import clock_actions as clock
from app.console import dispatch_actions as dispatch
from app.console import flight_actions as flights
from app.console import order_actions as orders
from app.console import parcel_actions as parcels
from app.console import plan_actions as plans
from app.console import screen_actions as screen
from app.console import shift_actions as shift
from app.console.context import (
    Action,
    Context,
    control,
    crew,
    own_clock,
    replay,
    simulation,
    writable,
)
from app.console.manual import open_help, open_palette
from app.console.views import VIEWS, SortieView
from fleet.decisions import Command

_command = partial(Action, needs=(control,))
_ON_DUTY = control, shift.shift_open
_BY_HAND = parcels.by_hand, crew


def _order_aircraft(keys: str, command: Command, about: str) -> Action:
    run = partial(flights.command, command)
    return _command(keys, command.value.capitalize(), about, run, anywhere=True)


# fmt: off
GROUPS: dict[str, list[Action]] = {
    "Fly": [
        _command("p", "Plan", "plan the waiting orders", plans.plan),
        _command("l", "Launch", "approve every planned sortie", flights.approve_all),
        Action("v", "Approve", "approve the selected sortie alone", flights.approve_one,
               (control, flights.not_launched), on=("sortie",)),
        Action("h,f4", "Hold launches", "hold further launches; flights go on",
               flights.hold_launches, (writable,), anywhere=True),
        _order_aircraft("H,f5", Command.HOLD, "hover in place: one drone or all"),
        _order_aircraft("U,f6", Command.RESUME, "go on after a hold: one drone or all"),
        _order_aircraft("R,f7", Command.RETURN, "fly home: one drone or all"),
        _order_aircraft("L,f8", Command.LAND, "come down on the spot: one drone or all"),
        Action("a", "Acknowledge", "acknowledge the alert on show, or the selected one",
               screen.acknowledge, (control, screen.alerts_waiting)),
        Action("A", "Acknowledge all", "acknowledge every alert",
               screen.acknowledge_all, (control, screen.alerts_waiting)),
    ],
    "Views": [
        *(Action(str(key), view.NAME, view.ABOUT, partial(screen.go_to, view))
          for key, view in enumerate(VIEWS, 1)),
        Action("enter", "Open", "open the sortie of the selected row",
               partial(screen.go_to, SortieView)),
        Action("escape", "Back", "clear the filter, or go back", screen.back),
    ],
    "Orders": [
        _command("n", "New order", "add an order", orders.add),
        _command("e", "Edit", "edit the selected order", orders.edit, on=("order",)),
        _command("x", "Cancel", "cancel the selected order", orders.cancel, on=("order",)),
        _command("d", "Pin", "pin the selected order to a drone", orders.pin, on=("order",)),
        Action("Y", "Why", "explain the selected order's drone, term by term", dispatch.explain,
               on=("order",)),
        Action("t", "Settle", "say what became of the selected parcel, or replace it",
               parcels.settle, (control, parcels.unsettled), on=("order",)),
        _command("I", "Import", "import a file of orders", orders.import_file),
    ],
    "Shift": [
        Action("T", "Take control", "open a shift, or take control of it", shift.take_control,
               (writable,)),
        Action("G", "Hand over", "give control to somebody else", shift.hand_over, _ON_DUTY),
        Action("W", "Crew", "say who else may confirm tasks", shift.name_crew, _ON_DUTY),
        Action("N", "Note", "leave a note for this shift and the next", shift.add_note, (crew,)),
        Action("X", "Close shift", "close the shift, and account for every parcel",
               shift.close_shift, _ON_DUTY),
        Action("d", "Done", "confirm the selected task", parcels.confirm_task,
               (*_BY_HAND, parcels.task_open), on=("task",)),
        Action("x", "Unload", "say that the selected loaded parcel has come off", parcels.unload,
               (*_BY_HAND, parcels.loaded), on=("task",)),
        Action("B,f2", "Scan", "load and unload by barcode", parcels.scan, _BY_HAND),
        _command("D", "Drop point", "confirm a drop point, as at the selected order",
                 shift.confirm_point),
        _command("x", "Withdraw", "withdraw the selected drop point", shift.withdraw_point,
                 on=("point",)),
    ],
    "Planning": [
        _command("P", "Stop planning", "cancel the plan being made", plans.stop_planning),
        _command("w", "Try wind", "see what another wind would change", plans.try_wind),
        Action("c", "Changes", "swap between the plan's changes and the trial's",
               plans.swap_comparison),
        Action("E", "Export", "write the plan as GeoJSON or KML", plans.export),
        _command("Z", "New zone", "add a temporary no-fly zone", plans.add_zone),
        _command("M", "Mast", "add a mast or a crane, as a zone with a height", plans.add_obstacle),
        _command("e", "Permit", "record a permit for the selected zone", plans.add_permit,
                 on=("zone",)),
        _command("x", "Remove", "remove the selected zone, or its permit",
                 plans.remove_zone_or_permit, on=("zone",)),
        _command("x", "Close/reopen", "close or reopen the selected site, pad or charger",
                 plans.close_or_reopen, on=("place",)),
        _command("x", "Exclude", "keep the selected drone out of plans, or include it",
                 flights.exclude, on=("drone",)),
        _command("O", "Sign off", "put the selected drone back in service", flights.sign_off),
        _command("m", "Mend", "set the parameters that a drone's preflight asks for",
                 flights.mend),
    ],
    "Screen": [
        Action("tab", "Next pane", "go to the next pane", partial(screen.next_pane, 1)),
        Action("shift+tab", "Last pane", "go to the pane before", partial(screen.next_pane, -1)),
        Action("z", "Maximise", "fill the screen with this pane, or undo that", screen.maximise),
        Action("slash", "Filter", "list only rows with these words, or with !word not",
               screen.filter_rows),
        Action("s", "Sort", "sort by the next column", screen.sort),
        Action("S", "Reverse", "reverse the order of the rows", screen.reverse),
        Action("i", "Zoom in", "zoom the map or the timeline in", partial(screen.zoom, 1)),
        Action("o", "Zoom out", "zoom it out", partial(screen.zoom, -1)),
        Action("0", "Show all", "show the whole map or timeline", screen.frame_all),
        Action("F", "Follow", "keep the selected drone in view on the map", screen.follow),
        Action("V", "Values", "shade the map by what a drone is worth, or by height",
               dispatch.swap_values),
        Action("u", "Units", "swap metric and imperial", screen.swap_units),
        Action("b", "Blocks", "swap braille for blocks, for a bare console", screen.swap_blocks),
        Action("colon,ctrl+p", "Menu", "the command palette: find any action, drone or order",
               lambda context: open_palette(ACTIONS, context)),
        Action("question_mark,f1", "Help", "these keys, and the map's legend",
               lambda context: open_help(GROUPS, context)),
        Action("q,ctrl+c", "Quit", "close this console", lambda context: context.console.exit(),
               anywhere=True),
    ],
    "Simulation and replay": [
        Action("f", "Fault", "inject a fault into the selected drone", flights.inject_fault,
               (simulation, control)),
        Action("plus,equals_sign", "Faster", "run the clock faster",
               partial(clock.step_speed, 1), (own_clock,)),
        Action("minus", "Slower", "run it slower", partial(clock.step_speed, -1), (own_clock,)),
        Action("space", "Pause", "pause it, or go on", clock.pause, (own_clock,)),
        Action("left_square_bracket", "-1 min", "seek back a minute in a replay",
               partial(clock.skip, -60), (replay,)),
        Action("right_square_bracket", "+1 min", "seek on a minute",
               partial(clock.skip, 60), (replay,)),
        Action("left_curly_bracket", "-10 min", "seek back ten minutes",
               partial(clock.skip, -600), (replay,)),
        Action("right_curly_bracket", "+10 min", "seek on ten minutes",
               partial(clock.skip, 600), (replay,)),
        Action("g", "Go to", "seek to a time of day", clock.go_to_time, (replay,)),
    ],
}
# fmt: on
ACTIONS: list[Action] = [action for group in GROUPS.values() for action in group]
BY_KEY: dict[str, list[Action]] = {}
for _action in ACTIONS:
    for _key in _action.keys.split(","):
        BY_KEY.setdefault(_key, []).append(_action)

_REPLAY_KEYS = "space left_square_bracket right_square_bracket g plus minus"


def find(key: str, subject: str) -> Action | None:
    return next((each for each in BY_KEY[key] if not each.on or subject in each.on), None)


def on_offer(context: Context) -> list[Action]:
    """For the footer: the selection's own actions and the view's, less any that this kind of
    console can never do."""
    subject, picture = context.pane.SUBJECT, context.console.feed.picture
    keys = [*(_REPLAY_KEYS.split() if picture and picture.snapshot.replay else [])]
    own = [action.key for action in ACTIONS if subject in action.on]
    usual = context.view.KEYS.split()
    keys += usual + own if subject == "drone" else own + usual
    offered = (find(key, subject) for key in dict.fromkeys(keys))
    return [action for action in offered if action and not action.why_not(context)]
