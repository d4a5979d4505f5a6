"""Actions on aircraft. Each asks first, names the aircraft, and says whether they are real."""

from collections.abc import Sequence
from functools import partial

from app.console import legend
from app.console.context import Context, RefusalError
from app.console.dialogs import Choice, Field, Form, Notice, Picker
from app.console.fleet_table import describe_drone
from app.console.picture import Picture
from app.console.plan_panes import describe_sortie, findings, route, verdict
from app.console.spans import Line, Span
from app.words import counted
from fleet.decisions import Command
from fleet.plan_view import SortieState, SortieView

FAULTS = {
    "battery": "a third of the remaining charge vanishes",
    "gps": "the fix is lost, and it lands where it is",
    "motor": "a motor fails, and it falls",
    "link": "the radio is silent for 60 s",
    "wind": "it meets more wind for the rest of the flight",
    "release": "the gripper jams, and the parcel stays aboard",
    "pilot": "a pilot takes over for half a minute",
    "reboot": "the autopilot restarts once it has landed",
    "sag": "a failing cell makes the voltage sag",
    "gauge": "charge vanishes, and only the voltage shows it",
    "sensor": "the compass is reported unhealthy",
}
EFFECTS = {
    Command.HOLD: "It hovers where it is, for as long as its battery allows.",
    Command.RESUME: "It goes on with its flight.",
    Command.RETURN: "It flies home round the zones, and makes no more drops.",
    Command.LAND: "It comes straight down WHERE IT IS, whatever is beneath it.",
}


class CommandNotice(Notice):
    """Answered by d or a, never by y or Enter, so that a slip from l to L lands nothing."""


def _colour(picture: Picture) -> str:
    return legend.VIOLET if picture.chart.simulated else legend.RED


async def command(order: Command, context: Context) -> None:
    picture, verb = context.picture, order.value
    drone = picture.drone(context.pane.drone_id(picture))
    names = ", ".join(each.id for each in picture.airborne)
    text, answers = [[Span(EFFECTS[order])], []], {}
    if drone:
        answers["d"] = f"{verb} {drone.id}"
        text.append(
            [legend.badge("d", legend.CYAN, "d"), Span(" "), *describe_drone(drone, picture)]
        )
    answers["a"] = f"{verb} all"
    everyone = f"  {len(picture.airborne)} in the air: {names}" if names else "  none is in the air"
    text.append([legend.badge("a", legend.CYAN, "a"), Span(" all", "bold"), Span(everyone)])
    if order is not Command.RESUME:
        text.append([Span("    All also holds further launches.", legend.GREY)])
    if isinstance(context.console.screen, CommandNotice):
        context.console.screen.dismiss(None)
    title = f"{verb.capitalize()} {picture.kind} aircraft?"
    answer = await context.ask(CommandNotice(title, text, answers, colour=_colour(picture), hang=4))
    if answer:
        target = drone.id if drone and answer == "d" else None
        context.under_way.set()
        told = await context.client.command(order, target)  # never queued behind another request
        context.say(f"Told {', '.join(told) or 'no aircraft'} to {verb}.")


async def approve_all(context: Context) -> None:
    picture = context.picture
    schedule = await context.client.schedule()
    waiting = (SortieState.PLANNED, SortieState.APPROVED)
    sorties = [sortie for sortie in schedule.sorties if sortie.state in waiting]
    if not sorties:
        step = "Wait for the plan." if picture.snapshot.planning else "Press p to plan."
        raise RefusalError(f"There is nothing to launch. {step}")
    if picture.chart.simulated and not picture.snapshot.duty.manual:
        terms = "Flights then leave as they fall due, until you press h to hold."
        request = context.client.launch
    else:
        terms = (
            "Each leaves when it falls due. One that changes or waits long needs approval again."
        )
        request = partial(context.client.approve, [sortie.id for sortie in sorties])
    if await _ask_approval(context, sorties, terms):
        await context.send(request)


def not_launched(context: Context) -> None:
    picture = context.picture
    chosen = context.pane.sortie_id(picture)
    known = [picture.profile.sortie] if picture.profile else []
    for sortie in (*known, *picture.schedule.sorties):
        if sortie.id == chosen and sortie.state in (SortieState.FLYING, SortieState.FLOWN):
            raise RefusalError(f"That sortie of {sortie.drone} is already {sortie.state.value}.")


async def approve_one(context: Context) -> None:
    chosen = context.pane.sortie_id(context.picture)
    sorties = [each for each in (await context.client.schedule()).sorties if each.id == chosen]
    if not sorties:
        raise RefusalError("No sortie is selected. A new plan may have replaced it.")
    if sorties[0].state is not SortieState.PLANNED:
        raise RefusalError(
            f"That sortie of {sorties[0].drone} is already {sorties[0].state.value}."
        )
    if await _ask_approval(context, sorties, "It leaves when it falls due."):
        await context.send(partial(context.client.approve, [sorties[0].id]))


async def _ask_approval(context: Context, sorties: Sequence[SortieView], terms: str) -> bool:
    picture = context.picture
    picture.preflight = await context.client.preflight()
    named = {sortie.drone for sortie in sorties}
    drones = [drone.id for drone in picture.snapshot.drones if drone.id in named]
    load = counted(sum(len(sortie.orders) for sortie in sorties), "order")
    work = f" to fly {counted(len(sorties), 'sortie')} with {load}. "
    text = [[Span("This clears "), Span(", ".join(drones), "bold"), Span(work + terms)], []]
    text += _preflight_lines(picture, drones)
    if len(sorties) == 1:
        text += [[], describe_sortie(sorties[0], picture)]
    elif picture.snapshot.duty.manual:
        text += [[], *(_in_brief(sortie, picture) for sortie in sorties)]
    notice = Notice(
        f"Launch {picture.kind} aircraft?",
        text,
        {"y": "launch"},
        colour=_colour(picture),
        enter="y" if picture.chart.simulated else None,
    )
    return await context.ask(notice) is not None


def _in_brief(sortie: SortieView, picture: Picture) -> Line:
    leaves = Span(f"{picture.wording.clock(sortie.start_s)} ", legend.GREY)
    return [leaves, *legend.summary(sortie.drone, [route(sortie)])]


def _preflight_lines(picture: Picture, drones: list[str]) -> list[Line]:
    by_verdict: dict[Span, list[str]] = {}
    for drone in drones:
        by_verdict.setdefault(verdict(picture.preflight_of(drone)), []).append(drone)
    lines = [
        [Span("Preflight ", legend.GREY), outcome, Span(f"  {', '.join(names)}")]
        for outcome, names in by_verdict.items()
    ]
    found = (findings(each, picture) for each in picture.preflight if each.drone in drones)
    return lines + [line for each in found for line in each]


async def hold_launches(context: Context) -> None:
    await context.send(context.client.hold)
    context.say("Launches are held. Flights in the air go on; H holds those.")


async def exclude(context: Context) -> None:
    drone = context.drone
    if drone.excluded:
        verb, effect = "include", f"Plans may give {drone.id} work again."
    else:
        verb, effect = (
            "exclude",
            f"Plans give {drone.id} no more work. A flight in the air goes on.",
        )
    if await context.confirm(
        f"{verb.capitalize()} {context.picture.kind} {drone.id}?", verb, effect
    ):
        await context.send(partial(context.client.exclude, drone.id, not drone.excluded))


async def sign_off(context: Context) -> None:
    drone = context.drone
    if not drone.defect:
        raise RefusalError(f"{drone.id} is in service.")
    why = f"{drone.id} is out of service: {context.picture.wording.prose(drone.defect)}."
    title = f"Sign off {context.picture.kind} {drone.id}?"
    care = "Sign it off only once it has been checked."

    async def submit(typed: dict[str, str]) -> None:
        await context.send(partial(context.client.sign_off, drone.id, typed["note"]))

    if context.picture.snapshot.duty.manual:
        fields = [Field("note", "Note", hint="what was found and done")]
        await context.ask(Form(title, fields, submit, f"{why} {care}"))
    elif await context.confirm(title, "sign off", why, care):
        await context.send(partial(context.client.sign_off, drone.id))


async def mend(context: Context) -> None:
    drone, picture = context.drone, context.picture
    picture.preflight = await context.client.preflight()
    preflight = picture.preflight_of(drone.id)
    changes = [check.change for check in preflight.checks if check.change] if preflight else []
    if not changes:
        raise RefusalError(f"The preflight asks for no parameter changes on {drone.id}.")
    if await context.confirm(
        f"Change parameters on {picture.kind} {drone.id}?", "change", *changes
    ):
        await context.send(partial(context.client.mend, drone.id))


async def inject_fault(context: Context) -> None:
    drone = context.drone
    choices = [(Choice(fault, effect), fault) for fault, effect in FAULTS.items()]
    if fault := await context.ask(Picker(f"Inject a fault into {drone.id}", "inject", choices)):
        await context.send(partial(context.client.inject, fault, drone.id))
