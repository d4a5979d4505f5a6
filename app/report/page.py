"""A day as one HTML file, with no script and nothing to fetch. All of its text is escaped."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple, TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined

from app.report.axis import clock_axis, from_zero
from app.report.day_map import DayMap
from app.report.summary import Summary
from app.words import counted
from fleet.store.day import Day, Outcome
from fleet.store.tables import ShiftRow
from fleet.view import OrderState

T = TypeVar("T")

# Minutes before the due time, from each bound up to the next.
_MARGINS = {"0-5": 0, "5-15": 5, "15-30": 15, "30-60": 30, "over 60": 60}


class Bar(NamedTuple):
    label: str
    orders: int


def page(day: Day, summary: Summary) -> str:
    templates = Environment(
        loader=PackageLoader("app.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"clock_axis": clock_axis, "from_zero": from_zero, "counted": counted}
    templates.filters["clock"] = day.clock
    flights = [flight for flight in day.flights if flight.outcome != "aborted"]
    lanes = _by_drone((flight.launch.drone, flight) for flight in flights)
    return templates.get_template("page.html").render(
        day=day,
        summary=summary,
        flights=flights,
        map=DayMap(day) if day.chart or day.flights else None,
        lanes={name: lanes[name] for name in sorted(lanes, key=lambda name: _natural(name or ""))},
        deliveries=_by_drone((each.drone, each) for each in day.orders if each.delivered_s),
        incidents=_by_drone((each.event.drone, each) for each in day.incidents),
        times_s=[
            s for f in flights for s in (f.launch.start_s, f.last.end_s or f.last.track[-1][0])
        ],
        margins=_margins(day.orders),
        reconciled=partial(_reconciled, _handlers(day)),
        undelivered=_undelivered(day.orders),
    )


def _by_drone(owned: Iterable[tuple[str | None, T]]) -> dict[str | None, list[T]]:
    groups = defaultdict(list)
    for drone, each in owned:
        groups[drone].append(each)
    return groups


def _margins(orders: list[Outcome]) -> list[Bar]:
    counts: Counter[str] = Counter()
    for each in orders:
        if each.delivered_s is not None and each.order.due_s is not None:
            spare_min = (each.order.due_s - each.delivered_s) / 60
            reached = [label for label, bound in _MARGINS.items() if spare_min >= bound]
            counts[reached[-1] if reached else "late"] += 1
    return [Bar(label, counts[label]) for label in ("late", *_MARGINS)] if counts else []


def _undelivered(orders: list[Outcome]) -> dict[tuple[str, str], list[str]]:
    """Ids, by state and reason."""
    groups = defaultdict(list)
    for each in sorted(orders, key=lambda each: _natural(each.order.id)):
        if each.state is not OrderState.DELIVERED:
            groups[each.state.value, each.reason].append(each.order.id)
    return dict(sorted(groups.items()))


def _handlers(day: Day) -> dict[str, list[str]]:
    """What was done to each parcel by hand, and by whom."""
    steps = defaultdict(list)
    for row in day.custody:
        if row.step in ("loaded", "unloaded"):
            place = f"on {row.drone}, slot {row.slot}" if row.slot else f"from {row.drone}"
            steps[row.order_id].append(
                f"{day.clock(row.time_s)} {row.operator} {row.step} it {place}"
            )
    return steps


def _reconciled(
    handlers: dict[str, list[str]], close: ShiftRow
) -> dict[tuple[str, bool, tuple[str, ...]], list[str]]:
    """Ids, by where they are, whether they are lost, and who handled them. Faults come first."""
    groups, ranks = defaultdict(list), {"lost": 0, "recovered": 1, "delivered": 2}
    parcels = sorted(close.details["parcels"], key=lambda each: _natural(each["order"]))
    for parcel in sorted(parcels, key=lambda each: ranks.get(each["state"], len(ranks))):
        link = f"; replaced by {parcel['replacement']}" if parcel["replacement"] else ""
        steps = tuple(handlers.get(parcel["order"], ()))
        groups[parcel["where"] + link, parcel["state"] == "lost", steps].append(parcel["order"])
    return groups


def _natural(name: str) -> str:
    """Sorts d2 before d10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
