"""A store's orders, day by day, as problems to learn from."""

import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from sqlmodel import func, select

from fleet.store.database import reading
from fleet.store.records import entry_of
from fleet.store.tables import OrderChangeRow, OrderRow
from planner.operation import Operation
from planner.order import Order

MOST_DAYS = 60  # the latest. Older ones say less of today's orders, and each must be priced
USUAL_WAIT_S = 3600.0


def past_days(store: Path, operation: Operation, start_s: float) -> list[list[Order]]:
    """Oldest first, each moved in time so that its first order opens at `start_s`."""
    changes = select(OrderChangeRow.order_id, func.min(OrderChangeRow.time_s))
    with reading(store) as session:
        taken_s = dict(session.exec(changes.group_by(OrderChangeRow.order_id)).all())
        entries = [entry_of(row) for row in session.exec(select(OrderRow))]
    days: dict[str, list[Order]] = defaultdict(list)
    for entry in entries:
        order = entry.order
        opens_s = max(order.ready_s, order.not_before_s, taken_s.get(order.id, -math.inf))
        if opens_s == -math.inf:  # a first-revision store does not say when it took an order
            opens_s = min(entry.delivery_s or math.inf, order.due_s) - USUAL_WAIT_S
        if opens_s < math.inf and order.hub in (None, *operation.sites):
            days[operation.clock(opens_s, "%F")].append(replace(order, ready_s=opens_s))
    return [_moved(days[date], start_s) for date in sorted(days)[-MOST_DAYS:]]


def _moved(orders: list[Order], start_s: float) -> list[Order]:
    by_s = start_s - min(order.ready_s for order in orders)
    return [
        replace(
            o, ready_s=o.ready_s + by_s, not_before_s=o.not_before_s + by_s, due_s=o.due_s + by_s
        )
        for o in orders
    ]
