"""Confirming what was done by hand, and saying what became of a parcel after a fault."""

from collections.abc import Awaitable, Callable
from functools import partial

from app.console import legend
from app.console.context import Context, RefusalError
from app.console.dialogs import Choice, Field, Form, Picker
from app.console.order_table import OrderTable
from app.console.scanner import Scanner
from app.console.shift_panes import TaskTable
from fleet.shift_view import Confirmed, Fate, Step, TaskState
from fleet.view import OrderState, OrderView

_WRITTEN_OFF = (OrderState.RECOVERED, OrderState.LOST)
_FATES = [
    (Choice("delivered", "it reached the customer"), (Fate.DELIVERED, False)),
    (Choice("recovered", "you have it; it flies no more"), (Fate.RECOVERED, False)),
    (Choice("recovered, replace", "you have it; issue a linked order"), (Fate.RECOVERED, True)),
    (Choice("lost", "it cannot be found"), (Fate.LOST, False)),
    (Choice("lost, replace", "it cannot be found; issue a linked order"), (Fate.LOST, True)),
]


def by_hand(context: Context) -> None:
    if not context.picture.snapshot.duty.manual:
        raise RefusalError("The simulated crew does that. Rehearse it with --manual-crew.")


async def scan(context: Context) -> None:
    async def send(drone: str, code: str) -> Confirmed:
        return await context.send(partial(context.client.scan, drone, code))

    picture = context.picture
    drone = context.pane.drone_id(picture) or picture.snapshot.drones[0].id
    await context.ask(Scanner(picture, drone, send, context.client.tasks))


def task_open(context: Context) -> None:
    task = context.row(TaskTable)
    if task.state is TaskState.DONE:
        raise RefusalError(f"{task.order} is loaded. Press x if it has come off.")
    if task.state is TaskState.LATER and task.step is not Step.UNPLUG:
        raise RefusalError(f"That is for later: {task.drone} has a flight to make first.")


async def confirm_task(context: Context) -> None:
    task, client = context.row(TaskTable), context.client
    request: Callable[[], Awaitable[object]] = partial(client.confirm_task, task.drone, task.step)
    if task.step is Step.LOAD:
        request = partial(client.load, task.drone, task.order, task.slot)
    elif task.step is Step.UNLOAD:
        request = partial(client.unload, task.drone, task.order)
    effect = f"Confirm only what has been done. Then stand clear: {task.drone} may launch."
    if await context.confirm(f"Done: {task.words}?", "it is done", effect):
        if isinstance(context.pane, TaskTable):
            context.pane.action_step(1)
        await context.send(request)


def loaded(context: Context) -> None:
    if context.row(TaskTable).state is not TaskState.DONE:
        raise RefusalError("Select a parcel that is loaded.")


async def unload(context: Context) -> None:
    task = context.row(TaskTable)
    effect = f"{task.drone} does not leave with it until it is confirmed as loaded again."
    if await context.confirm(f"Is {task.order} off {task.drone}?", "it is off", effect):
        await context.send(partial(context.client.unload, task.drone, task.order))


def unsettled(context: Context) -> None:
    order = context.row(OrderTable)
    drone = context.picture.drone(order.drone)
    if order.replaced_by:
        raise RefusalError(f"{order.id} has been replaced by {order.replaced_by}.")
    flying = drone is not None and drone.phase in legend.AIRBORNE and not drone.defect
    if order.state is OrderState.ABOARD and flying:
        raise RefusalError(f"{order.id} is in the air.")
    flown = (OrderState.ABOARD, OrderState.DOUBTFUL, OrderState.DELIVERED, *_WRITTEN_OFF)
    if order.state not in flown:
        raise RefusalError("Only a parcel that has flown needs settling.")


async def settle(context: Context) -> None:
    order = context.row(OrderTable)
    if order.state in _WRITTEN_OFF:
        await _replace(context, order)
        return
    found = order.state is OrderState.DELIVERED  # as reported, but the crew has it in hand
    choices = [each for each in _FATES if not found or each[1][0] is Fate.RECOVERED]
    if not (chosen := await context.ask(Picker(f"What became of {order.id}?", "choose", choices))):
        return
    fate, again = chosen

    async def submit(typed: dict[str, str]) -> None:
        request = partial(context.client.settle, order.id, fate, typed["note"], again)
        settled = await context.send(request)
        context.say(f"{order.id} is {fate.value}." + f" {settled.replaced_by} replaces it." * again)

    title = f"Record {order.id} as {fate.value}{', and replace it' * again}"
    fields = [Field("note", "Note", hint="how you know")]
    await context.ask(Form(title, fields, submit, "This goes on record, and cannot be undone."))


async def _replace(context: Context, order: OrderView) -> None:
    effect = f"{order.id} is {order.state.value}. A new, linked order goes to the same address."
    if await context.confirm(f"Replace {order.id}?", "replace", effect):
        new = await context.send(partial(context.client.issue_replacement, order.id))
        context.say(f"{new.id} replaces {order.id}.")
