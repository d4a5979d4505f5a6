"""Order and fleet events for other programs, read from the records.

Only what is on disk is told, so a place in the feed means the same after a restart.
"""

import re
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, col, func, select

from fleet.errors import InputError
from fleet.store.tables import EventRow, OrderChangeRow, OrderRow

PAGE = 500


@dataclass(frozen=True)
class News:
    id: str  # the feed resumes after this
    kind: str  # order or fleet
    data: dict[str, Any]


def read_feed(session: Session, after: str, source: str | None) -> list[News]:
    """The next page, by time.

    A `source` gets only its own orders, under its own ids, and what drones do without the words,
    which name other people's.
    """
    if not (place := re.fullmatch(r"([0-9]{1,15})-([0-9]{1,15})", after)):
        raise InputError(f"{after[:40]!r} is not the id of an event; start from 0-0")
    last = dict(zip(("order", "fleet"), map(int, place.groups()), strict=True))
    orders, fleet = _orders(session, last["order"], source), _fleet(session, last["fleet"], source)
    news = []
    # A kind that filled its page may have more, earlier than the other's: stop when it runs out.
    full = [page for page in (orders, fleet) if len(page) == PAGE]
    while (orders or fleet) and all(full):
        is_order = orders and (not fleet or orders[0]["time_s"] <= fleet[0]["time_s"])
        kind, data = ("order", orders.pop(0)) if is_order else ("fleet", fleet.pop(0))
        last[kind] = data.pop("number")
        news.append(News(f"{last['order']}-{last['fleet']}", kind, data))
    return news


def feed_end(session: Session) -> str:
    numbers = (select(func.max(table.number)) for table in (OrderChangeRow, EventRow))
    return "-".join(str(session.exec(query).one() or 0) for query in numbers)


def _orders(session: Session, after: int, source: str | None) -> list[dict[str, Any]]:
    query = select(OrderChangeRow, OrderRow.source_id).where(col(OrderChangeRow.number) > after)
    query = query.join(OrderRow, col(OrderRow.id) == OrderChangeRow.order_id)
    if source:
        query = query.where(OrderRow.source == source)
    return [
        {"id": own_id if source else change.order_id} | change.model_dump(exclude={"order_id"})
        for change, own_id in session.exec(query.order_by(col(OrderChangeRow.number)).limit(PAGE))
    ]


def _fleet(session: Session, after: int, source: str | None) -> list[dict[str, Any]]:
    query = select(EventRow).where(EventRow.number > after).order_by(col(EventRow.number))
    if source:
        query = query.where(col(EventRow.drone).is_not(None))
    return [
        event.model_dump(exclude={"text"} if source else None)
        for event in session.exec(query.limit(PAGE))
    ]
