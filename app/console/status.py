"""The lines round the panes: the station's state, what to press next, alerts and sources."""

from collections.abc import Sequence
from datetime import datetime

from app.console import legend
from app.console.alert_panes import sentence
from app.console.legend import badge
from app.console.picture import Picture
from app.console.spans import (
    Line,
    Span,
    as_many_as_fit,
    at_most,
    fit,
    joined,
    spread,
    width_of,
    wrap,
)
from app.words import counted
from fleet.shift_view import NO_POINT
from fleet.view import OrderState, Phase, Recording, Snapshot

WIDE = 130  # columns, from which a screen has the roomier layout
ROOMY_TABS = 92
STARTING = [
    Span("Starting the station… The very first start compiles for up to a minute.", legend.AMBER)
]


def headline(picture: Picture, width: int) -> Line:
    """The most important parts first, and as many as fit."""
    chart, snapshot = picture.chart, picture.snapshot
    kind = (
        badge("SIMULATED", legend.VIOLET) if chart.simulated else badge("REAL AIRCRAFT", legend.RED)
    )
    time = picture.wording.clock(snapshot.time_s, seconds=True)
    if chart.simulated or snapshot.replay:
        time += f" at {snapshot.speed:g}x" if snapshot.speed else " paused"
    parts = [[kind], [Span(time, "bold")], [_launches(snapshot)], [Span(chart.name, "bold")]]
    if snapshot.replay:
        day = datetime.fromtimestamp(snapshot.time_s, picture.wording.zone)
        parts[0] = [badge("REPLAY", legend.BLUE), Span(f" of {picture.kind.lower()} aircraft")]
        parts[2] = [Span(f"{day:%a %F}")]
    elif picture.settings.read_only:
        parts.insert(1, [badge("READ-ONLY", legend.GREY)])
    elif not picture.in_control:
        parts.insert(1, [badge("WATCHING", legend.GREY)])
    if snapshot.duty.operator:
        parts.insert(-1, [Span(f"{snapshot.duty.operator} in control")])
    delivered = [order.state for order in snapshot.orders].count(OrderState.DELIVERED)
    facts = [
        f"{len(picture.airborne)} in the air",
        f"{counted(snapshot.flights_planned, 'flight')} to launch",
        f"{delivered} delivered",
    ]
    if snapshot.model:
        facts.append(f"route model on {snapshot.model}")
    return as_many_as_fit(parts + [[Span(f"· {fact}", legend.GREY)] for fact in facts], width)


def _launches(snapshot: Snapshot) -> Span:
    if snapshot.launching:
        return Span("▶ launches approved", legend.GREEN)
    return Span(
        f"‖ {'nothing approved' if snapshot.duty.manual else 'launches held'}", legend.AMBER
    )


def tabs(names: Sequence[str], current: str, picture: Picture | None, width: int) -> Line:
    line, gap = [], " " * (width >= ROOMY_TABS)
    for number, name in enumerate(names, 1):
        alerts = len(picture.snapshot.alerts) if picture and name == "Alerts" else 0
        words, key = f"{name} ({alerts})" if alerts else name, str(number)
        if name == current:
            line.append(Span(f"▸{key} {words}{gap}", legend.inverse(legend.CYAN), key))
        else:
            ink = f"bold {legend.AMBER}" if alerts else ""
            line += [Span(f" {key} ", legend.CYAN, key), Span(words + gap, ink, key)]
    return fit(line, width)


def banner(picture: Picture, width: int) -> list[Line]:
    """The gravest alert, which stays until it is acknowledged."""
    if not (alerts := picture.snapshot.alerts):
        return []
    event = alerts[0].event
    mark = legend.SEVERITIES[event.severity]
    label = badge(f"{mark.symbol} {event.severity.value.upper()}", mark.colour, "8")
    words = Span(
        f" {picture.wording.clock(event.time_s)} {sentence(event, picture)}", mark.colour, "8"
    )
    watching = picture.settings.read_only or picture.snapshot.replay or not picture.in_control
    keys = {"a": "ack", "8": f"see all {len(alerts)}" if len(alerts) > 1 else "why"}
    hints = [[Span(" "), *legend.key_hint(*hint), Span(" ")] for hint in keys.items()][
        bool(watching) :
    ]
    if width >= WIDE or width_of([label, words, *joined(hints, "")]) < width:
        return [spread([label, words], joined(hints, ""), width)]
    room = width - max(map(width_of, hints))
    lines = [*at_most(wrap([label, words], room - 1, 0, 1), 2, room), []][:2]
    return [spread(line, hint, width) for line, hint in zip(lines, [*hints, []], strict=False)]


def next_step(picture: Picture, width: int) -> Line:
    snapshot = picture.snapshot
    if snapshot.replay:
        return _reel(picture, snapshot.replay, width)
    if reason := next((source.stale for source in snapshot.sources if source.stale), ""):
        return [badge("NO LAUNCHES", legend.RED), Span(f" {reason}")]
    if not snapshot.speed and not picture.settings.read_only:
        return _press("space", "to go on: the simulation is paused.")
    if not picture.settings.read_only and (step := _shift_step(picture)):
        return step
    if snapshot.planning or snapshot.progress:
        return _progress(snapshot)
    if picture.settings.read_only:
        return _press("question_mark", "for help. This console watches, and changes nothing.")
    if held := [drone.id for drone in snapshot.drones if drone.phase is Phase.HOLDING]:
        return _press("U", f"to resume {', '.join(held[:5])}{'…' if held[5:] else '.'}")
    if snapshot.flights_planned and not snapshot.launching:
        return _press("l", f"to launch {counted(snapshot.flights_planned, 'planned flight')}.")
    if snapshot.unapproved:
        return _press("4", f"to review {counted(snapshot.unapproved, 'unapproved sortie')}.")
    return _routine_step(picture)


def _shift_step(picture: Picture) -> Line:
    duty, name = picture.snapshot.duty, picture.settings.operator
    if duty.offered:
        return _press("T", f"to take control as {duty.offered}: {duty.operator} is handing over.")
    if not duty.allows(name, or_crew=True):
        return _press(
            "T", f"to take control from {duty.operator}. Until then this console watches."
        )
    if not duty.manual:
        return []
    if not duty.operator:
        return _press("T", "to open a shift. Nothing launches until then.")
    if duty.no_go:
        return [badge("NO-GO", legend.RED, "9"), Span(f" {picture.wording.prose(duty.no_go)}")]
    if duty.tasks and not any(each.phase is Phase.HOLDING for each in picture.snapshot.drones):
        late = f", {duty.late} of them late" if duty.late else ""
        return _press(
            "9", f"for the crew's {counted(duty.tasks, 'task')}{late}, or B to scan parcels."
        )
    return []


def _routine_step(picture: Picture) -> Line:
    snapshot, simulated = picture.snapshot, picture.chart.simulated
    if picture.airborne and simulated:
        return _press("f", "to give the selected drone a fault, and watch Roost respond.")
    if picture.airborne:
        return _press("H", "to hold, R to return or L to land one drone or all.")
    if snapshot.flights_planned or any(drone.phase is Phase.LAUNCHING for drone in snapshot.drones):
        if simulated:
            return _press("plus", "to speed up the wait for the next launch.")
        return _press("6", "to see when the next flights leave.")
    if any(order.state is OrderState.WAITING for order in snapshot.orders):
        return _press("p", "to plan the deliveries.")
    if unsited := sum(order.reason.startswith(NO_POINT) for order in snapshot.orders):
        return _press("3", f"and then D to confirm drop points for {counted(unsited, 'order')}.")
    return _press("n", "to add an order: nothing is left to fly.")


def _progress(snapshot: Snapshot) -> Line:
    progress = snapshot.progress
    words = f"{legend.gauge(progress.done, 10)} {progress.stage}" if progress else ""
    first = "" if snapshot.model else " The very first may take a minute."
    return [
        Span(f"Planning… {words}  ", legend.AMBER),
        *legend.key_hint("P", "cancels."),
        Span(first),
    ]


def _reel(picture: Picture, recording: Recording, width: int) -> Line:
    start_s, end_s = recording.start_s, recording.end_s
    cells = max(width - 16, 2)
    played = min(max((picture.snapshot.time_s - start_s) / max(end_s - start_s, 1), 0), 1)
    done = round(played * (cells - 1))
    return [
        Span(f"{picture.wording.clock(start_s)} ", legend.GREY),
        Span("━" * done + "●", legend.BLUE, "g"),
        Span("─" * (cells - 1 - done), legend.RULE, "g"),
        Span(f" {picture.wording.clock(end_s)}", legend.GREY),
    ]


def stale(age_s: float, reason: str) -> Line:
    return [badge(f"STALE {age_s:.0f} s", legend.AMBER), Span(f" {reason}")]


def stopped(reason: str) -> Line:
    words = Span(f" {reason.rstrip('.')}. ")
    return [badge("STATION STOPPED", legend.RED), words, *_press("q", "to quit.")]


def _press(key: str, purpose: str) -> Line:
    return [Span("Press "), badge(legend.key_name(key), legend.CYAN, key), Span(f" {purpose}")]
