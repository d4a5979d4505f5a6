"""Actions that change what this console shows, and acknowledging what it has shown."""

from functools import partial
from time import monotonic
from typing import TypeVar

from app.console.alert_panes import AlertTable, sentence
from app.console.context import Context, RefusalError
from app.console.map_pane import MapPane
from app.console.order_table import OrderTable
from app.console.pane import Filtered, Pane, Zoomable
from app.console.table import Table
from app.console.views import SortieView, View
from app.console.wording import IMPERIAL, METRIC
from app.words import counted

P = TypeVar("P", bound=Pane)

GLANCE_S = 0.3  # an alert shown for less than this is not the one that the key was meant for


def _pane(context: Context, kind: type[P], what: str) -> P:
    for pane in (context.pane, *context.view.panes):
        if isinstance(pane, kind):
            return pane
    raise RefusalError(f"There is no {what} in this view.")


async def go_to(view: type[View], context: Context) -> None:
    picture = context.console.feed.picture
    if view is SortieView and picture:
        if isinstance(context.pane, OrderTable):
            picture.schedule = await context.client.schedule()
        picture.selection["sortie"] = context.pane.sortie_id(picture) or ""
        if picture.profile and picture.profile.sortie.id != picture.selection["sortie"]:
            picture.profile = None
    context.console.go_to(view)


def back(context: Context) -> None:
    if context.console.screen.maximized:
        context.console.screen.minimize()
    elif isinstance(context.pane, Filtered) and context.pane.filter:
        context.pane.set_filter("")
    else:
        context.console.go_back()


def maximise(context: Context) -> None:
    screen = context.console.screen
    if screen.maximized:
        screen.minimize()
    else:
        screen.maximize(context.pane, container=False)


def next_pane(step: int, context: Context) -> None:
    screen = context.console.screen
    screen.minimize()
    (screen.focus_next if step > 0 else screen.focus_previous)(Pane)


def filter_rows(context: Context) -> None:
    context.console.filter_box.open(_pane(context, Filtered, "list"))


def sort(context: Context) -> None:
    _pane(context, Table, "table").sort_by_next()


def reverse(context: Context) -> None:
    _pane(context, Table, "table").reverse()


def zoom(steps: int, context: Context) -> None:
    _pane(context, Zoomable, "map").zoom(steps)


def frame_all(context: Context) -> None:
    _pane(context, Zoomable, "map").frame_all()


def follow(context: Context) -> None:
    _pane(context, MapPane, "map").follow()


def swap_units(context: Context) -> None:
    settings = context.console.settings
    settings.units = IMPERIAL if settings.units is METRIC else METRIC


def swap_blocks(context: Context) -> None:
    context.console.settings.blocks = not context.console.settings.blocks
    context.console.screen.refresh()


def alerts_waiting(context: Context) -> None:
    if not context.picture.snapshot.alerts:
        raise RefusalError("No alert waits to be acknowledged.")


async def acknowledge(context: Context) -> None:
    if isinstance(context.pane, AlertTable):
        number = context.row(AlertTable).event.number
        context.pane.select_neighbour()
    else:
        number, shown_at_s = context.console.banner_alert
        if monotonic() - shown_at_s < GLANCE_S:
            raise RefusalError("That alert has only just appeared. Press a again once you read it.")
    await context.send(partial(context.client.acknowledge, [number]))


async def acknowledge_all(context: Context) -> None:
    events = [alert.event for alert in context.picture.snapshot.alerts]
    text = [f"{each.severity.value}: {sentence(each, context.picture)}" for each in events]
    if await context.confirm(f"Acknowledge {counted(len(events), 'alert')}?", "acknowledge", *text):
        await context.send(partial(context.client.acknowledge, [each.number for each in events]))
