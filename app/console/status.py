"""The lines round the panes: the station's state, what to press next, and the sources."""

from zoneinfo import ZoneInfo

from rich.text import Text

from app.console import legend
from fleet.view import Chart, OrderState, Phase, Severity, Snapshot, SourceView

STARTING = Text(
    "Starting the station… The very first start compiles for up to a minute.", legend.AMBER
)
_GAP = Text("  ")


def badge(words: str, colour: str) -> Text:
    return Text.assemble((f" {words} ", f"bold #0d1117 on {colour}"))


def headline(chart: Chart, snapshot: Snapshot, width: int) -> Text:
    """The most important parts first, and as many as fit."""
    time = legend.clock(snapshot.time_s, ZoneInfo(chart.timezone), seconds=True)
    if chart.simulated:
        kind, time = badge("SIMULATED", legend.VIOLET), f"{time} at {snapshot.speed:g}x"
    else:
        kind = badge("REAL AIRCRAFT", legend.RED)
    parts = [
        kind,
        Text(time, "bold"),
        Text("▶ launches approved", legend.GREEN)
        if snapshot.launching
        else Text("‖ launches held", legend.AMBER),
        Text(legend.plain(chart.name), "bold"),
        Text(f"{legend.count(snapshot.flights_planned, 'flight')} to launch", legend.GREY),
    ]
    if snapshot.model:
        parts.append(Text(f"route model on {snapshot.model}", legend.GREY))
    while len(parts) > 1 and _GAP.join(parts).cell_len > width:
        parts.pop()
    return _GAP.join(parts)


def sources(snapshot: Snapshot) -> Text:
    """Those in trouble come first, as the line may be cut short."""
    worst_first = sorted(snapshot.sources, key=lambda each: (not each.stale, not each.trouble))
    return Text(" ") + _GAP.join(map(_source, worst_first))


def _source(source: SourceView) -> Text:
    if problem := source.trouble or source.stale:
        # A long folder would push the reason off the line.
        problem = problem[max(problem.find(source.name), 0) :]
        mark = legend.SEVERITIES[Severity.ALARM if source.stale else Severity.WARNING]
        return mark.before(f"{source.kind} {source.age}: {problem}")
    return Text(f"✓ {source.kind} {source.age}", legend.GREY)


def next_step(snapshot: Snapshot) -> Text:
    if reason := next((source.stale for source in snapshot.sources if source.stale), ""):
        return Text.assemble(badge("NO LAUNCHES", legend.RED), " ", legend.plain(reason))
    airborne = any(drone.phase in legend.AIRBORNE for drone in snapshot.drones)
    states = {order.state for order in snapshot.orders}
    if snapshot.planning:
        first = "" if snapshot.model else " The very first plan compiles for about a minute."
        return Text(f"Planning…{first}", legend.AMBER)
    if snapshot.flights_planned and not snapshot.launching:
        return _press("l", f"to launch {legend.count(snapshot.flights_planned, 'planned flight')}.")
    if airborne:
        return _press("f", "to give the selected drone a fault, and watch Roost respond.")
    if snapshot.flights_planned or any(drone.phase is Phase.LAUNCHING for drone in snapshot.drones):
        return _press("+", "to speed up the wait for the next launch.")
    if OrderState.WAITING in states:
        return _press("p", "to plan the deliveries.")
    return _press("q", "to quit: nothing is left to fly.")


def stale(age_s: float, reason: str) -> Text:
    return Text.assemble(badge(f"STALE {age_s:.0f} s", legend.AMBER), " ", legend.plain(reason))


def stopped(reason: str) -> Text:
    words = f" {legend.plain(reason).rstrip('.')}. "
    return Text.assemble(badge("STATION STOPPED", legend.RED), words, _press("q", "to quit."))


def _press(key: str, purpose: str) -> Text:
    return Text.assemble("Press ", badge(key, legend.CYAN), " ", purpose)
