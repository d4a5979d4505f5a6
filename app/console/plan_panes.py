"""The plan: its sorties, how it differs from another, and what the preflight found."""

from collections.abc import Sequence

from app.console import legend
from app.console.fleet_table import charge_cell
from app.console.pane import Pane
from app.console.picture import Picture
from app.console.spans import Line, Span, at_most, flow, wrap
from app.console.table import Column, Table
from app.words import counted
from fleet.plan_view import (
    Assignment,
    Comparison,
    OrderChange,
    Preflight,
    SortieState,
    SortieView,
)
from fleet.view import Severity


def verdict(preflight: Preflight | None) -> Span:
    if preflight is None or not preflight.checked:
        return Span("? not yet", legend.GREY)
    if any(check.blocking for check in preflight.checks):
        return Span("✗ blocked", legend.RED)
    return Span("! see note", legend.AMBER) if preflight.checks else Span("✓ passed", legend.GREEN)


def findings(preflight: Preflight, picture: Picture) -> list[Line]:
    lines = []
    for check in sorted(preflight.checks, key=lambda check: not check.blocking):
        mark = (
            legend.Mark("✗", legend.RED) if check.blocking else legend.SEVERITIES[Severity.WARNING]
        )
        advice = " ".join([check.remedy, check.change and f"({check.change})"]).strip()
        found = mark.before(picture.wording.prose(f"{preflight.drone}: {check.text.rstrip('.')}. "))
        lines.append([found, Span(advice)])
    return lines


def route(sortie: SortieView) -> str:
    return " → ".join([sortie.origin, *sortie.stops])


def _lands(sortie: SortieView, picture: Picture) -> float:
    """In the air, the supervisor may know better than the plan."""
    drone = picture.drone(sortie.drone) if sortie.state is SortieState.FLYING else None
    predicted = drone.landing_charge if drone and drone.sortie == sortie.id else None
    return sortie.landing_charge if predicted is None else min(predicted, sortie.landing_charge)


def describe_sortie(sortie: SortieView, picture: Picture) -> Line:
    clock = picture.wording.clock
    facts = [
        "awaits approval" if sortie.state is SortieState.PLANNED else sortie.state.value,
        f"{clock(sortie.start_s)} to {clock(sortie.end_s)}",
        route(sortie),
        f"{sortie.energy_wh:.0f} Wh",
        f"lands with {_lands(sortie, picture):.0%}",
    ]
    return legend.summary(sortie.drone, facts)


def _preflight(sortie: SortieView, picture: Picture) -> Span:
    waiting = sortie.state in (SortieState.PLANNED, SortieState.APPROVED)
    return verdict(picture.preflight_of(sortie.drone)) if waiting else Span("")


class SortieTable(Table[SortieView]):
    SUBJECT = "sortie"
    WANTS = ("schedule", "preflight")
    EMPTY = "No sorties are planned. Press p to plan."
    COLUMNS = (
        Column("Drone", 5, lambda sortie, _: sortie.drone, most=12),
        Column("State", 10, lambda each, _: legend.SORTIES[each.state].before(each.state.value)),
        Column("Leaves", 6, lambda s, p: p.wording.clock(s.start_s), lambda s: s.start_s),
        Column("Ends", 5, lambda s, p: p.wording.clock(s.end_s), lambda s: s.end_s, optional=1),
        Column("Energy", 7, lambda each, _: f"{each.energy_wh:.0f} Wh", right=True, optional=2),
        Column("Lands", 5, lambda each, p: charge_cell(_lands(each, p)), right=True),
        Column("Preflight", 10, _preflight),
        Column("Route", 10, lambda sortie, _: route(sortie), spare=1, wish=28),
    )

    def rows(self, picture: Picture) -> Sequence[SortieView]:
        return sorted(picture.schedule.sorties, key=lambda each: each.state is SortieState.FLOWN)

    def key(self, row: SortieView) -> str:
        return row.id

    def summary(self, picture: Picture) -> str:
        states = [sortie.state for sortie in picture.schedule.sorties]
        tally = (f"{states.count(each)} {each.value}" for each in SortieState if each in states)
        return " · ".join(["Sorties", *tally])

    def row_ink(self, row: SortieView) -> str:
        return legend.GREY if row.state is SortieState.FLOWN else ""

    def describe_row(self, row: SortieView, picture: Picture) -> Line:
        return describe_sortie(row, picture)

    def drone_id(self, picture: Picture) -> str | None:
        sortie = self.selected(picture)
        return sortie.drone if sortie else None

    def sortie_id(self, picture: Picture) -> str | None:
        return picture.selection.get("sortie")


def _assignment(assignment: Assignment | None, picture: Picture) -> Span:
    if assignment is None:
        return Span("not planned", legend.GREY)
    if assignment.drone is None:
        return Span(f"✗ {picture.wording.prose(assignment.reason) or 'unserved'}", legend.RED)
    return Span(f"{picture.wording.clock(assignment.delivery_s)} by {assignment.drone}")


def _shift(change: OrderChange) -> float | None:
    before, after = (each.delivery_s if each else None for each in (change.before, change.after))
    return None if before is None or after is None else round((after - before) / 60)


class ChangeTable(Table[OrderChange]):
    """The plan against the one before it, or a trial against the plan."""

    SUBJECT = "change"
    WANTS = ("changes",)
    EMPTY = "No order changes its drone or its time."
    COLUMNS = (
        Column("Order", 5, lambda change, _: change.order, most=14),
        Column("Before", 14, lambda change, p: _assignment(change.before, p), spare=1),
        Column("After", 14, lambda change, p: _assignment(change.after, p), spare=2),
        Column(
            "Shift", 8, lambda c, _: f"{by:+} min" if (by := _shift(c)) else "", _shift, right=True
        ),
    )

    def comparison(self, picture: Picture) -> Comparison | None:
        return picture.changes.trial if picture.trial_shown else picture.changes.latest

    def rows(self, picture: Picture) -> Sequence[OrderChange]:
        comparison = self.comparison(picture)
        return comparison.changes if comparison else []

    def key(self, row: OrderChange) -> str:
        return row.order

    def summary(self, picture: Picture) -> str:
        comparison = self.comparison(picture)
        title = "Trial, never flown" if picture.trial_shown else "Changes"
        return f"{title} · {picture.wording.prose(comparison.cause)}" if comparison else title

    def describe_row(self, row: OrderChange, picture: Picture) -> Line:
        before, after = (_assignment(each, picture).text for each in (row.before, row.after))
        return legend.summary(row.order, [f"before: {before}", f"after: {after}"])

    def sortie_id(self, picture: Picture) -> str | None:
        return picture.selection.get("sortie")

    def preface(self, picture: Picture, width: int) -> list[Line]:
        comparison = self.comparison(picture)
        if comparison is None:
            return []
        before, after = (
            {
                "served": str(totals.served),
                "unserved": str(totals.unserved),
                "flights": str(totals.flights),
                "kWh": f"{totals.energy_wh / 1000:.1f}",
                "ends": picture.wording.clock(totals.end_s) or "none",
            }
            for totals in (comparison.before, comparison.after)
        )
        figures = [
            [
                Span(f"{name} ", legend.GREY),
                Span(new) if new == before[name] else Span(f"{before[name]}→{new}", "bold"),
            ]
            for name, new in after.items()
        ]
        return [[Span(" "), *line] for line in flow(figures, width - 1)]


class PreflightPane(Pane):
    """For the aircraft of the chosen sortie."""

    WANTS = ("preflight", "profile")

    def drone_id(self, picture: Picture) -> str | None:
        return picture.profile.sortie.drone if picture.profile else None

    def title(self, picture: Picture) -> str:
        preflight = picture.preflight_of(self.drone_id(picture))
        if preflight is None:
            return "Preflight"
        found = f" · {counted(len(preflight.checks), 'finding')}" if preflight.checks else ""
        return f"Preflight · {preflight.drone}{found}"

    def draw(self, picture: Picture, width: int, height: int) -> list[Line]:
        preflight = picture.preflight_of(self.drone_id(picture))
        if preflight is None:
            return [[Span(" A replay has none.", legend.GREY)]] if picture.snapshot.replay else []
        if not preflight.checked:
            return wrap(
                [Span("? Not checked yet. It is checked before it arms.", legend.GREY)], width
            )
        text = findings(preflight, picture) or [[Span("✓ Every check passed.", legend.GREEN)]]
        return at_most([part for line in text for part in wrap(line, width, 1, 3)], height, width)
