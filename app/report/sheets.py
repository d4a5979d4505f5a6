"""A day as CSV tables that open rightly in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from fleet.store.day import Day

Rows = Iterator[Sequence[object]]
_FORMULA_STARTS = ("=", "+", "-", "@")


def sheets(day: Day) -> dict[str, str]:
    tables = {"flights": _flights, "orders": _orders, "incidents": _incidents}
    if day.shift_log or day.custody:
        tables |= {"shift": _shift, "custody": _custody, "reconciliation": _reconciliation}
    return {name: _csv(rows(day)) for name, rows in tables.items()}


def _flights(day: Day) -> Rows:
    yield (
        *("drone", "from", "to", "take_off", "landing", "outcome", "parcels"),
        *("planned_wh", "used_wh", "landing_charge", "approved_by"),
    )
    for flight in day.flights:
        launch, last = flight.launch, flight.last
        yield (
            *(launch.drone, launch.origin, last.destination),
            *(_iso(day, launch.start_s), _iso(day, last.end_s), flight.outcome),
            *(" ".join(launch.aboard), _rounded(launch.planned_wh, 1), _rounded(flight.used_wh, 1)),
            *(_rounded(flight.landing_charge, 3), flight.approved_by),
        )


def _orders(day: Day) -> Rows:
    yield "id", "lat", "lon", "weight_kg", "due", "state", "drone", "delivered", "late_s", "reason"
    for each in day.orders:
        order = each.order
        late_s = None if each.delivered_s is None else round(each.late_s, 1)
        yield (
            *(order.id, order.lat, order.lon, order.weight_kg, _iso(day, order.due_s)),
            *(each.state.value, each.drone, _iso(day, each.delivered_s), late_s, each.reason),
        )


def _incidents(day: Day) -> Rows:
    yield "time", "severity", "kind", "drone", "text", "answer"
    for event, decision in day.incidents:
        answer = decision.answer if decision else None
        yield _iso(day, event.time_s), event.severity, event.kind, event.drone, event.text, answer


def _shift(day: Day) -> Rows:
    yield "time", "operator", "step", "text"
    for row in day.shift_log:
        yield _iso(day, row.time_s), row.operator, row.step, row.text


def _custody(day: Day) -> Rows:
    yield "time", "order", "step", "operator", "drone", "slot", "note", "replacement"
    for row in day.custody:
        details = row.drone, row.slot, row.note, row.replacement
        yield _iso(day, row.time_s), row.order_id, row.step, row.operator, *details


def _reconciliation(day: Day) -> Rows:
    columns = "order", "state", "where", "replacement"
    yield "closed", "operator", *columns
    for row in day.closes:
        for parcel in row.details["parcels"]:
            yield _iso(day, row.time_s), row.operator, *(parcel[name] for name in columns)


def _iso(day: Day, time_s: float | None) -> str | None:
    if time_s is None:
        return None
    return datetime.fromtimestamp(time_s, day.timezone).isoformat(timespec="seconds")


def _rounded(number: float | None, digits: int) -> float | None:
    return None if number is None else round(number, digits)


def _csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    text.write("\N{BYTE ORDER MARK}")  # without which Excel does not read UTF-8
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if formula else cell
