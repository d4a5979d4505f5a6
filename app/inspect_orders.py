"""A file of orders as it is understood."""

import math
from dataclasses import asdict
from datetime import datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from app.inspection import Subject, print_json
from app.tables import plain_console, print_notes, print_rows, say
from app.words import counted
from fleet.order_file import PLACE_WEIGHT_KG, read_orders
from planner.order import Order


def inspect_orders(subject: Subject, timezone: ZoneInfo) -> None:
    read = partial(
        read_orders, timezone=timezone, default_weight_kg=PLACE_WEIGHT_KG, source=subject.name
    )
    file = subject.read("orders", read)
    if subject.as_json:
        records = [_record(order, timezone) for order in file.orders]
        rejected = [asdict(row) for row in file.rejected]
        print_json({"orders": records, "rejected": rejected, "notes": file.notes})
        return
    console = plain_console()
    terms = [_terms(order, timezone) for order in file.orders]
    rows = [
        (order.id, f"{order.lat:.5f}", f"{order.lon:.5f}", f"{order.weight_kg:.3g}", words)
        for order, words in zip(file.orders, terms, strict=True)
    ]
    print_rows(console, ("Order", ">Lat", ">Lon", ">kg", "Terms" * any(terms)), rows)
    print_rows(console, (">Row", "Rejected because"), ((r.row, r.reason) for r in file.rejected))
    notes = [f"the file {note}" for note in file.notes]
    if any(_times_s(order) for order in file.orders):
        notes.append(f"times are in {timezone}, as are any with no offset; --timezone changes that")
    print_notes(console, notes)
    weight_kg = sum(order.weight_kg for order in file.orders)
    say(
        console,
        f"{subject.name}: {counted(len(file.orders), 'order')} weighing {weight_kg:.1f} kg, "
        f"{counted(len(file.rejected), 'bad row')}.",
        "bold",
    )


def _times_s(order: Order) -> dict[str, float]:
    times_s = {"ready": order.ready_s, "not_before": order.not_before_s, "due": order.due_s}
    return {name: time_s for name, time_s in times_s.items() if math.isfinite(time_s)}


def _terms(order: Order, timezone: ZoneInfo) -> str:
    terms = [
        f"{name} {datetime.fromtimestamp(time_s, timezone):%Y-%m-%d %H:%M}"
        for name, time_s in _times_s(order).items()
    ]
    if order.urgent:
        terms.append("urgent")
    if order.value != Order.value:
        terms.append(f"value {order.value:g}")
    if order.hub:
        terms.append(f"from {order.hub}")
    return ", ".join(terms)


def _record(order: Order, timezone: ZoneInfo) -> dict[str, Any]:
    times = {
        name: datetime.fromtimestamp(time_s, timezone).isoformat()
        for name, time_s in _times_s(order).items()
    }
    return {
        "id": order.id,
        "lat": order.lat,
        "lon": order.lon,
        "weight_kg": order.weight_kg,
        **times,
        "priority": "urgent" if order.urgent else "normal",
        "value": order.value,
        "from": order.hub,
    }
