"""Opening, handing over and closing a shift, and confirming where aircraft may come down."""

from functools import partial

from app.client import StationError
from app.console import legend
from app.console.context import Context, RefusalError
from app.console.dialogs import Field, Form, Notice
from app.console.entries import fields_at_crosshair, place_fields, typed_place
from app.console.order_table import OrderTable
from app.console.shift_panes import PointTable
from app.console.spans import Span, fit
from app.words import counted
from fleet.shift_view import DropPoint, Method, same_name


def shift_open(context: Context) -> None:
    if not context.picture.snapshot.duty.operator:
        raise RefusalError("No shift is open. Press T to open one.")


async def take_control(context: Context) -> None:
    """Or open a shift. The name is asked for, as people share terminals and accounts."""
    duty, settings = context.picture.snapshot.duty, context.picture.settings
    warned: list[str] = []

    async def submit(typed: dict[str, str]) -> None:
        if not ((name := typed["name"]) and name.isprintable() and len(name) <= 64):
            raise ValueError("Give your name, in 64 characters at most.")
        welcome = any(same_name(name, each) for each in (duty.operator, duty.offered))
        if duty.operator and not (welcome or name in warned):
            warned.append(name)
            raise ValueError(f"It is not offered to {name}. Enter takes it anyway, with an alarm.")
        take = partial(context.client.take_control, not welcome)
        context.client.act_as(name)
        try:
            await context.send(take if duty.operator else context.client.open_shift)
        except StationError:
            context.client.act_as(settings.operator)
            raise
        settings.operator = name

    title = f"Take control from {duty.operator}" if duty.operator else "Open a shift"
    fields = [Field("name", "Your name", duty.offered or settings.operator)]
    note = "What you do at this console goes on record under it. Other consoles then watch."
    await context.ask(Form(title, fields, submit, note))


async def hand_over(context: Context) -> None:
    async def submit(typed: dict[str, str]) -> None:
        to = typed["to"] or context.picture.settings.operator
        await context.send(partial(context.client.offer_control, to, typed["note"]))

    fields = [
        Field("to", "To", context.picture.snapshot.duty.offered, "empty: keep control"),
        Field("note", "Note", hint="what they should know"),
    ]
    note = "You hold control until they take it with T, at this console or their own."
    await context.ask(Form("Hand over control", fields, submit, note))


async def name_crew(context: Context) -> None:
    async def submit(typed: dict[str, str]) -> None:
        names = [name for name in map(str.strip, typed["names"].split(",")) if name]
        await context.send(partial(context.client.name_crew, names))

    crew = ", ".join(context.picture.snapshot.duty.crew)
    note = "They may confirm tasks and leave notes from their own consoles."
    await context.ask(Form("Crew", [Field("names", "Names", crew, "with commas")], submit, note))


async def add_note(context: Context) -> None:
    async def submit(typed: dict[str, str]) -> None:
        await context.send(partial(context.client.add_note, typed["text"]))

    note = "It shows on the shift screen for two days, and stays on record."
    await context.ask(Form("Note", [Field("text", "Note")], submit, note))


async def close_shift(context: Context) -> None:
    effect = "Every approval is withdrawn. Orders that have not flown carry over to the next."
    if not await context.confirm("Close the shift?", "close", effect):
        return
    parcels = (await context.send(context.client.close_shift)).parcels
    text = [[Span(f"{counted(len(parcels), 'parcel')}, all accounted for.", "bold")], []]
    cells = min(max((len(parcel.order) for parcel in parcels), default=0), 20) + 2
    for parcel in sorted(parcels, key=lambda each: each.state == "delivered"):
        ink = {"delivered": legend.GREEN, "lost": legend.RED}.get(parcel.state, "")
        link = f"; replaced by {parcel.replacement}" if parcel.replacement else ""
        text.append([*fit([Span(parcel.order, "bold")], cells), Span(parcel.where + link, ink)])
    await context.ask(Notice("The shift is closed", text, hang=cells))


async def confirm_point(context: Context) -> None:
    """It starts from the selected point, the selected order's address, or the map's crosshair."""
    pane, picture, point = context.pane, context.picture, None
    if isinstance(pane, PointTable) and (row := pane.selected(picture)):
        point = row.point
    elif isinstance(pane, OrderTable) and (order := pane.selected(picture)):
        point = DropPoint(f"at {order.id}", order.lat, order.lon)
    place = place_fields(point.lat, point.lon) if point else await fields_at_crosshair(context)
    point = point or DropPoint("", 0.0, 0.0)
    fields = [
        Field("name", "Name", point.name, "one that is in use is replaced"),
        *place,
        Field("method", "Method", point.method.value, "place, or winch"),
        Field("hours", "Hours", point.hours, "Mon-Fri 08:00-18:00; empty: always"),
        Field("note", "Note", point.note, "such as what was checked"),
    ]

    async def submit(typed: dict[str, str]) -> None:
        if (method := typed["method"].lower()) not in [each.value for each in Method]:
            raise ValueError("The method is place or winch.")
        lat, lon = typed_place(typed)
        new = DropPoint(typed["name"], lat, lon, Method(method), typed["hours"], typed["note"])
        await context.send(partial(context.client.confirm_point, new))
        context.say(f"{new.name} is confirmed.")

    note = "Aircraft will come down exactly here. Confirm only ground that you know to be clear."
    await context.ask(Form("Confirm a drop point", fields, submit, note))


async def withdraw_point(context: Context) -> None:
    name = context.row(PointTable).point.name
    effect = "Aircraft no longer come down there. Parcels on their way are brought back."
    if await context.confirm(f"Withdraw drop point {name}?", "withdraw", effect):
        await context.send(partial(context.client.withdraw_point, name))
