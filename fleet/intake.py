"""Take up what the site's sources say, and tell the operator what is new in it.

Being told the same thing again changes nothing and logs nothing.
"""

from collections.abc import Sequence
from operator import attrgetter

from fleet.desk import Desk
from fleet.entry import OPERATORS, SENDERS
from fleet.shift.words import listed
from fleet.view import Severity, SourceView
from maps.sources import SourceStatus, duration
from planner.order import Order

MOST_LINES = 10  # of one kind at a time, so that a bad file cannot bury an alarm


class Intake:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._told: dict[str, set[str]] = {}
        self.sources: list[SourceView] = []

    @property
    def stale(self) -> str:
        """Why nothing may launch, if a source is too old to trust."""
        return next((source.stale for source in self.sources if source.stale), "")

    def take_orders(self, orders: Sequence[Order], rejected: Sequence[str] = ()) -> None:
        repeats = self._repeats(orders)
        outcome = self._desk.ledger.take(order for order in orders if order.key not in repeats)
        refused = *rejected, *outcome.refused, *repeats.values()
        self._tell("rejected", [f"Rejected {each}" for each in refused])
        changes = {"new": outcome.added, "amended": outcome.amended}
        if news := [f"{listed(names)} {what}" for what, names in changes.items() if names]:
            self._desk.log("orders", f"Orders: {'; '.join(news)}")
        for name in outcome.added:
            self._desk.window.add(self._desk.now_s, self._desk.ledger[name].order.urgent)
        if outcome.amended:
            self._desk.replan("the orders changed")

    def cancel(self, order_id: str) -> None:
        desk = self._desk
        before = desk.ledger[order_id]
        desk.ledger.cancel(order_id)
        if desk.ledger[order_id] != before:
            desk.pins.pop(order_id, None)
            desk.log("orders", f"{order_id} was cancelled")
            desk.replan("the orders changed")

    def take_notes(self, notes: Sequence[str]) -> None:
        self._tell("note", notes, Severity.INFO)

    def take_statuses(self, statuses: Sequence[SourceStatus], wall_s: float) -> None:
        """Sources age by the wall clock, however fast the station's own runs."""
        desk, before, was_stale = self._desk, self.sources, self.stale
        self.sources = [_view(status, wall_s) for status in statuses]
        self._tell("source", [source.trouble for source in self.sources if source.trouble])
        for old, new in zip(before, self.sources, strict=False):
            if old.trouble and not new.trouble:
                desk.log("source", f"{new.name} is in order again")
        if self.stale and not was_stale:
            desk.log("source", f"Launches are stopped: {self.stale}", severity=Severity.ALARM)
        elif was_stale and not self.stale:
            desk.log("source", "Every source is fresh enough to launch on again")

    def _repeats(self, orders: Sequence[Order]) -> dict[tuple[str, str], str]:
        """By key, the orders that are known from a source which is no longer given, and why.

        A source is called by its path unless it is named, so moving a file renames it.
        """
        ledger, sources, repeats = self._desk.ledger, {order.source for order in orders}, {}
        for order in (each for each in orders if ledger.find(each.key) is None):
            source, own_id = order.key
            for known in ledger.namesakes(order):
                if (
                    _is_a_file(known.source)
                    and known.source not in sources
                    and _alike(known, order)
                ):
                    repeats[order.key] = (
                        f"{source}, order {own_id}: it may be {known.id} from {known.source} again;"
                        f' if so, give the source name = "{known.source}", or else change the id'
                    )
        return repeats

    def _tell(self, kind: str, lines: Sequence[str], severity: Severity = Severity.WARNING) -> None:
        """Log the lines that were not there last time."""
        news = [line for line in lines if line not in self._told.get(kind, ())]
        self._told[kind] = set(lines)
        if (more := len(news) - MOST_LINES) > 1:
            news[MOST_LINES:] = [f"… and {more} more; roost inspect lists a file's own"]
        for line in news:
            self._desk.log(kind, line, severity=severity)


def _is_a_file(source: str) -> bool:
    return source != OPERATORS and not source.startswith(SENDERS)


def _alike(one: Order, other: Order) -> bool:
    terms = attrgetter("lat", "lon", "weight_kg", "ready_s", "not_before_s", "due_s")
    return terms(one) == terms(other)


def _view(status: SourceStatus, wall_s: float) -> SourceView:
    age = "current" if status.confirmed_s is None else f"{duration(status.age_s(wall_s))} old"
    trouble, stale = status.trouble or "", status.stale(wall_s) or ""
    return SourceView(status.kind, status.name, age, trouble, stale)
