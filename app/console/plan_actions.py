"""Planning, and what it plans round: wind, zones, permits and closures."""

import asyncio
from datetime import datetime
from functools import partial
from pathlib import Path

from app.console.context import Context, RefusalError
from app.console.dialogs import Field, Form
from app.console.entries import fields_at_crosshair, number, typed_path, typed_place
from app.console.site_tables import PlaceTable, ZoneTable
from app.console.views import PlanView
from app.output_file import map_format, write_output
from fleet.errors import InputError
from fleet.plan_view import TemporaryZone


async def plan(context: Context) -> None:
    context.picture.trial_shown = False
    await context.send(context.client.plan)


async def stop_planning(context: Context) -> None:
    await context.send(context.client.cancel_plan)


def swap_comparison(context: Context) -> None:
    context.picture.trial_shown = not context.picture.trial_shown
    context.console.go_to(PlanView)


async def try_wind(context: Context) -> None:
    picture = context.picture
    speed, wind = picture.settings.units.speed, picture.snapshot.wind
    fields = [
        Field("speed", "Speed", f"{wind.speed_ms / speed.si:.0f}" if wind else "", speed.name),
        Field("from", "From", f"{wind.from_deg:.0f}" if wind else "", "degrees from north"),
    ]

    async def submit(typed: dict[str, str]) -> None:
        speed_ms = number(typed["speed"], "The speed", 0) * speed.si
        from_deg = number(typed["from"], "The direction", 0, 360)
        await context.send(partial(context.client.try_wind, speed_ms, from_deg))

    note = "A trial, to compare with the plan. It is never flown."
    if await context.ask(Form("Try another wind", fields, submit, note)):
        picture.trial_shown = True
        context.console.go_to(PlanView)


async def export(context: Context) -> None:
    if context.picture.snapshot.replay:
        raise RefusalError("A replay has no plan. roost report writes its flights.")

    async def submit(typed: dict[str, str]) -> None:
        path = typed_path(typed["path"])
        try:
            text = await context.client.export(map_format(path))
            await asyncio.to_thread(write_output, path, text)
        except InputError as error:
            raise ValueError(str(error)) from None
        context.say(f"Wrote {path}.")

    now = datetime.fromtimestamp(context.picture.snapshot.time_s, context.picture.wording.zone)
    fields = [Field("path", "File", f"plan-{now:%y%m%d-%H%M%S}.geojson", ".geojson or .kml")]
    await context.ask(Form("Export the plan", fields, submit, f"To {Path.cwd()}"))


async def add_zone(context: Context) -> None:
    height = context.picture.settings.units.height
    above = f"{height.name} above the ground"
    fields = [
        *await fields_at_crosshair(context),
        Field("radius", "Radius", f"{round(300 / height.si, -2):g}", height.name),
        Field("minutes", "Minutes", "60", "empty: until it is removed"),
        Field("floor", "Floor", "0", above),
        Field("ceiling", "Ceiling", "", f"{above}; empty: none"),
        Field("name", "Name", "", "such as crane or fire"),
    ]

    async def submit(typed: dict[str, str]) -> None:
        zone = TemporaryZone(
            *typed_place(typed),
            number(typed["radius"], "The radius", 1) * height.si,
            number(typed["minutes"], "The minutes", 1) if typed["minutes"] else None,
            typed["name"],
            number(typed["floor"] or "0", "The floor", 0) * height.si,
            number(typed["ceiling"], "The ceiling", 1) * height.si if typed["ceiling"] else None,
        )
        added = await context.send(partial(context.client.add_zone, zone))
        context.picture.selection["zone"] = added
        context.say(f"Zone {added} is closed from now.")

    note = "Aircraft in the air are sent round it. On the map, Z centres it on ┼."
    await context.ask(Form("Temporary zone", fields, submit, note))


async def add_obstacle(context: Context) -> None:
    height = context.picture.settings.units.height
    fields = [
        *await fields_at_crosshair(context),
        Field("height", "Height", "", f"{height.name}, from its foot to its top"),
        Field("radius", "Radius", "", f"{height.name}, with its jib or guy wires"),
        Field("days", "Days", "", "empty: until it is removed"),
        Field("name", "Name", "crane"),
    ]

    async def submit(typed: dict[str, str]) -> None:
        zone = TemporaryZone(
            *typed_place(typed),
            number(typed["radius"], "The radius", 1) * height.si,
            number(typed["days"], "The days", 0) * 24 * 60 if typed["days"] else None,
            typed["name"],
            height_m=number(typed["height"], "The height", 1) * height.si,
        )
        added = await context.send(partial(context.client.add_zone, zone))
        context.say(f"{zone.name or 'It'} is zone {added} from now.")

    note = "Flights pass over it or round it, with the usual margins."
    await context.ask(Form("Mast or crane", fields, submit, note))


async def add_permit(context: Context) -> None:
    zone = context.row(ZoneTable)

    async def submit(typed: dict[str, str]) -> None:
        minutes = number(typed["minutes"], "The minutes", 1)
        await context.send(partial(context.client.add_permit, zone.id, minutes))

    note = (
        f"{context.picture.kind} aircraft may then enter {zone.id}. Record only a permit you hold."
    )
    fields = [Field("minutes", "Minutes", "", "from now")]
    await context.ask(Form(f"Permit for {zone.name or zone.id}", fields, submit, note))


async def remove_zone_or_permit(context: Context) -> None:
    zone = context.row(ZoneTable)
    name = zone.name or zone.id
    if zone.permit_until_s is not None:
        title, effect = f"Withdraw the permit for {name}?", "Aircraft must keep out of it again."
        request = context.client.remove_permit
    elif zone.temporary:
        title, effect = f"Remove zone {name}?", "Aircraft may fly through it again."
        request = context.client.remove_zone
    else:
        raise RefusalError(f"{name} is published, so it stays. Press e to record a permit.")
    if await context.confirm(title, title.split()[0].lower(), effect):
        await context.send(partial(request, zone.id))


async def close_or_reopen(context: Context) -> None:
    place = context.row(PlaceTable)
    if place in context.picture.snapshot.closures:
        verb, effect, request = "reopen", "Plans may use it again.", context.client.reopen_place
    else:
        effect = "Plans stop using it, and aircraft that count on it are sent elsewhere."
        verb, request = "close", context.client.close_place
    if await context.confirm(f"{verb.capitalize()} {place}?", verb, effect):
        await context.send(partial(request, place))
