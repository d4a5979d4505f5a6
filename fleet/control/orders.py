"""Orders that come through the API rather than from a site's sources.

They are read as the rows of an order file are, and belong to whoever sent them. Sending an order
again changes nothing.
"""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from fleet.desk import Desk
from fleet.entry import OPERATORS, Entry
from fleet.errors import FleetError, InputError, UnknownError
from fleet.order_file import TIME_COLUMNS, OrderFile, read_orders
from fleet.plan_view import Imported
from planner.operation import Operation, SiteKind
from planner.order import Order

MOST_OPEN = 10_000
_TIME_ALONE = re.compile(r"\s*\d{1,2}:\d\d(:\d\d)?\s*([ap]m)?\s*", re.IGNORECASE)

Cells = Mapping[str, str | float | None]


def read_file(operation: Operation, name: str, content: bytes, source: str) -> OrderFile:
    hubs = [site.id for site in operation.sites.values() if site.kind is SiteKind.HUB]
    near = operation.world.projection.lat, operation.world.projection.lon
    return read_orders(Path(name), operation.timezone, hubs, near, None, source, content)


def read_one(desk: Desk, cells: Cells, source: str) -> Order:
    today = desk.operation.clock(desk.now_s, "%Y-%m-%d")
    dated = {
        name: f"{today} {cell}"
        for name, cell in cells.items()
        if name in TIME_COLUMNS and _TIME_ALONE.fullmatch(str(cell))
    }
    found = read_file(desk.operation, "order", json.dumps([{**cells, **dated}]).encode(), source)
    if found.rejected:
        raise InputError(found.rejected[0].reason)
    return found.orders[0]


def find(desk: Desk, order_id: str, source: str) -> Entry:
    """Operators know every order by its name in plans, and others only their own, by their id."""
    if source == OPERATORS:
        entry = desk.ledger.get(order_id)
    else:
        entry = desk.ledger.find((source, order_id))
    if entry is None:
        raise UnknownError(f"There is no order {order_id!r}.")
    return entry


def add(desk: Desk, cells: Cells, source: str) -> tuple[Entry, bool]:
    """The order's entry, and whether it is new."""
    order, ledger = read_one(desk, cells, source), desk.ledger
    if known := ledger.find(order.key) or _same_from_elsewhere(desk, order):
        named = replace(order, source=known.order.source).named(known.order.id)
        if named not in (known.asked, ledger.before_edit.get(named.id)):
            raise FleetError(f"{order.id} is already an order, with other details; edit it.")
        return known, False
    _check_room(desk, 1)
    entry = ledger.add(order)
    desk.window.add(desk.now_s, order.urgent)
    desk.log("orders", f"Orders: {entry.order.id} new, from {source}")
    return entry, True


def edit(desk: Desk, order_id: str, cells: Cells, source: str) -> Entry:
    before = find(desk, order_id, source)
    old = before.asked
    new = read_one(desk, {**_cells(desk, old), **cells, "id": old.id}, old.source)
    moved = source == OPERATORS and "from" in cells  # a sender cannot know where it was left
    desk.ledger.edit(replace(new, id=old.id, source_id=old.source_id), moved)
    if desk.ledger[old.id] != before:
        desk.log("orders", f"Orders: {old.id} amended")
        desk.replan("the orders changed")
    return desk.ledger[old.id]


def take_file(desk: Desk, found: OrderFile) -> Imported:
    ledger = desk.ledger
    orders = [order for order in found.orders if not _same_from_elsewhere(desk, order)]
    _check_room(desk, sum(ledger.find(order.key) is None for order in orders))
    outcome = ledger.take(orders)
    if changed := {ledger[name].order.key for name in (*outcome.added, *outcome.amended)}:
        desk.log("orders", f"Imported {len(outcome.added)} new, {len(outcome.amended)} amended")
        desk.replan("the orders changed")
    unchanged = [o.id for o in found.orders if o.key not in changed and o.key not in outcome.left]
    rejected = [f"row {row.row}: {row.reason}" for row in found.rejected] + outcome.refused
    return Imported(outcome.added, outcome.amended, unchanged, rejected, found.notes)


def _same_from_elsewhere(desk: Desk, order: Order) -> Entry | None:
    """An operator who enters what a source has given already does not mean a second parcel."""
    if order.source != OPERATORS or (entry := desk.ledger.get(order.id)) is None:
        return None
    same_place = (entry.asked.lat, entry.asked.lon) == (order.lat, order.lon)
    return entry if same_place and entry.order.source != OPERATORS else None


def _check_room(desk: Desk, more: int) -> None:
    if more and desk.ledger.open + more > MOST_OPEN:
        raise FleetError(f"The station holds at most {MOST_OPEN:,} open orders; send these later.")


def _cells(desk: Desk, order: Order) -> Cells:
    def moment(time_s: float) -> str | None:
        zone = desk.operation.timezone
        return datetime.fromtimestamp(time_s, zone).isoformat() if math.isfinite(time_s) else None

    aboard_min = order.most_aboard_s / 60
    return {
        "lat": order.lat,
        "lon": order.lon,
        "weight_kg": order.weight_kg,
        "ready": moment(order.ready_s),
        "not_before": moment(order.not_before_s),
        "due": moment(order.due_s),
        "priority": "urgent" if order.urgent else None,
        "value": order.value,
        "from": order.hub,
        "most_aboard_min": aboard_min if math.isfinite(aboard_min) else None,
    }
