"""Adding, changing and importing orders. The station reads the fields, as it does a file's."""

import asyncio
import re
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path

from app.console import legend
from app.console.context import Context
from app.console.dialogs import Choice, Field, Form, Notice, Picker
from app.console.entries import fields_at_crosshair, number, place_fields, typed_path
from app.console.order_table import OrderTable
from app.console.picture import Picture
from app.console.spans import Span
from fleet.errors import InputError
from fleet.plan_view import Imported
from fleet.text_file import MAX_ORDERS_MB, read_bytes
from fleet.view import OrderView


def _fields(picture: Picture, order: OrderView | None) -> list[Field]:
    mass, zone = picture.settings.units.mass, picture.wording.zone
    today = datetime.fromtimestamp(picture.snapshot.time_s, zone).date()

    def time(name: str, label: str, hint: str) -> Field:
        time_s = getattr(order, f"{name}_s", None)
        if time_s is None:
            return Field(name, label, "", hint)
        moment = datetime.fromtimestamp(time_s, zone)
        return Field(name, label, f"{moment:{'' if moment.date() == today else '%F '}%R}", hint)

    hubs = ", ".join(site.id for site in picture.chart.sites if site.kind == "hub")
    hub = (order.left_at or order.hub) if order else None
    weight = f"{round(order.weight_kg / mass.si, 3):g}" if order else ""
    return [
        Field("weight_kg", "Weight", weight, mass.name),
        time("due", "Due", "10:30, or 2027-03-01 10:30"),
        time("not_before", "Not before", "the earliest delivery"),
        time("ready", "Ready", "when it can be loaded"),
        Field(
            "priority", "Priority", "urgent" if order and order.urgent else "", "urgent or normal"
        ),
        Field("from", "From hub", hub or "", f"any, or {hubs}"),
    ]


def _cells(typed: dict[str, str], picture: Picture) -> dict[str, str | float]:
    cells: dict[str, str | float] = dict(typed)
    if re.fullmatch(r"[\d.,]+", weight := typed.get("weight_kg", "")):
        cells["weight_kg"] = number(weight, "The weight") * picture.settings.units.mass.si
    return cells


async def add(context: Context) -> None:
    picture = context.picture
    taken = {order.id for order in picture.snapshot.orders}
    # Dated, as an earlier day's order is off the screen but keeps its id.
    today = datetime.fromtimestamp(picture.snapshot.time_s, picture.wording.zone)
    free = next(name for n in count(1) if (name := f"{today:%y%m%d}-{n}") not in taken)
    fields = [*await fields_at_crosshair(context), *_fields(picture, None), Field("id", "Id", free)]

    async def submit(typed: dict[str, str]) -> None:
        cells = _cells({name: text for name, text in typed.items() if text}, picture)
        order = await context.send(partial(context.client.add_order, cells))
        picture.selection["order"] = order.id
        context.say(f"Added {order.id}.")

    note = "It needs a place and a weight. On the map, n takes the place under ┼."
    await context.ask(Form("New order", fields, submit, note))


async def edit(context: Context) -> None:
    order, picture = context.row(OrderTable), context.picture
    fields = [*place_fields(order.lat, order.lon), *_fields(picture, order)]

    async def submit(typed: dict[str, str]) -> None:
        # Only what was changed, as the form rounds the rest.
        if changed := {
            each.name: typed[each.name] for each in fields if typed[each.name] != each.value
        }:
            await context.send(
                partial(context.client.edit_order, order.id, _cells(changed, picture))
            )
            context.say(f"Changed {order.id}.")

    await context.ask(Form(f"Edit order {order.id}", fields, submit))


async def cancel(context: Context) -> None:
    order = context.row(OrderTable)
    about = context.pane.describe(context.picture)
    effect = "It will not be delivered. If it is aboard, it is brought back."
    if await context.confirm(f"Cancel order {order.id}?", "cancel the order", about, effect):
        await context.send(partial(context.client.cancel_order, order.id))


async def pin(context: Context) -> None:
    order = context.row(OrderTable)
    choices = [(Choice("any drone", "let the planner choose"), "")]
    for drone in context.picture.snapshot.drones:
        state = drone.defect or ("excluded" if drone.excluded else drone.phase.value)
        choices.append((Choice(drone.id, f"{drone.aircraft}, {state}"), drone.id))
    chosen = await context.ask(Picker(f"Pin order {order.id} to a drone", "pin", choices))
    if chosen is not None:
        await context.send(partial(context.client.pin, order.id, chosen or None))


async def import_file(context: Context) -> None:
    results: list[Imported] = []

    async def submit(typed: dict[str, str]) -> None:
        path = typed_path(typed["path"])
        content = await asyncio.to_thread(_read, path)
        results.append(
            await context.send(partial(context.client.import_orders, path.name, content))
        )

    fields = [Field("path", "File", hint="CSV, XLSX or JSON")]
    if await context.ask(Form("Import orders", fields, submit, f"From {Path.cwd()}")):
        (result,) = results
        tally = {
            kind: len(getattr(result, kind))
            for kind in ("added", "amended", "unchanged", "rejected")
        }
        text = [[Span(", ".join(f"{number} {kind}" for kind, number in tally.items()), "bold")]]
        text += [[Span(f"✗ {row}", legend.RED)] for row in result.rejected]
        text += [[Span(f"! {note}", legend.AMBER)] for note in result.notes]
        await context.ask(Notice("Imported orders", text, hang=2))


def _read(path: Path) -> bytes:
    try:
        if not path.is_file():  # a pipe would never end
            raise ValueError(f"There is no file {path}.")
        return read_bytes(path, MAX_ORDERS_MB)
    except (InputError, OSError) as error:
        raise ValueError(str(error)) from error
