"""A store's orders, day by day, as problems to learn from."""

import math
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sqlmodel import func, select

from fleet.store.database import reading
from fleet.store.records import entry_of
from fleet.store.tables import OrderChangeRow, OrderRow
from maps.wind import ConstantWind
from planner.dispatch.practice import Day
from planner.dispatch.resampling import shifted
from planner.operation import Operation
from planner.order import Order

MOST_DAYS = 60  # the latest. Older ones say less of today's orders, and each must be priced
USUAL_WAIT_S = 3600.0


class _Past(NamedTuple):
    order: Order
    taken_s: float
    opens_s: float


def past_days(store: Path, operation: Operation, start_s: float) -> list[list[Order]]:
    """Oldest first, each moved in time so that its first order opens at `start_s`."""
    days = []
    for past in _by_day(store, operation):
        by_s = start_s - min(each.opens_s for each in past)
        days.append([shifted(replace(each.order, ready_s=each.opens_s), by_s) for each in past])
    return days


def practice_days(store: Path, operation: Operation, midnight_s: float) -> list[Day]:
    """Oldest first, each moved to the date that starts at `midnight_s`. No wind is on record."""
    days = []
    for past in _by_day(store, operation):
        midnight = midnight_before(operation, past[0].opens_s)
        by_s = midnight_s - midnight.timestamp()
        orders = [shifted(each.order, by_s) for each in past]
        placed_s = np.maximum([each.taken_s + by_s for each in past], midnight_s)
        days.append(Day(orders, placed_s, midnight.weekday(), ConstantWind(0, 0)))
    return days


def midnight_before(operation: Operation, time_s: float) -> datetime:
    date = datetime.fromtimestamp(time_s, operation.timezone).date()
    return datetime.combine(date, time(), operation.timezone)


def _by_day(store: Path, operation: Operation) -> list[list[_Past]]:
    changes = select(OrderChangeRow.order_id, func.min(OrderChangeRow.time_s))
    with reading(store) as session:
        taken_s = dict(session.exec(changes.group_by(OrderChangeRow.order_id)).all())
        entries = [entry_of(row) for row in session.exec(select(OrderRow))]
    days: dict[str, list[_Past]] = defaultdict(list)
    for entry in entries:
        order = entry.order
        opens_s = max(order.ready_s, order.not_before_s, taken_s.get(order.id, -math.inf))
        if opens_s == -math.inf:  # a first-revision store does not say when it took an order
            opens_s = min(entry.delivery_s or math.inf, order.due_s) - USUAL_WAIT_S
        if opens_s < math.inf and order.hub in (None, *operation.sites):
            past = _Past(order, taken_s.get(order.id, opens_s), opens_s)
            days[operation.clock(opens_s, "%F")].append(past)
    return [days[date] for date in sorted(days)[-MOST_DAYS:]]
