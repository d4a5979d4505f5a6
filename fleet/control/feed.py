"""Order and fleet events for other programs, read from the records.

Only what is on disk is told, so a place in the feed means the same after a restart.
"""

import re
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, col, func, select

from fleet.errors import InputError
from fleet.shift.words import for_sender
from fleet.store.tables import EventRow, OrderChangeRow, OrderRow
from planner.hours import DAY_S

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


def place_of(session: Session, after: str) -> str:
    """The id that `now` or `day` stands for: the end, or 24 hours before the last event."""
    if after not in ("now", "day"):
        return after
    last_s = session.exec(select(func.max(EventRow.time_s))).one() or 0.0
    numbers = []
    for table in (OrderChangeRow, EventRow):
        earlier = select(table.number).where(table.time_s < last_s - DAY_S)
        earlier = earlier.order_by(col(table.time_s).desc(), col(table.number).desc()).limit(1)
        query = select(func.max(table.number)) if after == "now" else earlier
        numbers.append(session.exec(query).first() or 0)
    return "{}-{}".format(*numbers)


def _orders(session: Session, after: int, source: str | None) -> list[dict[str, Any]]:
    query = select(OrderChangeRow, OrderRow.source_id).where(col(OrderChangeRow.number) > after)
    query = query.join(OrderRow, col(OrderRow.id) == OrderChangeRow.order_id)
    if source:  # the empty text keeps SQLite from going through all of a shop's orders each time
        query = query.where(col(OrderRow.source).concat("") == source)
    changes = _page(session, query.order_by(col(OrderChangeRow.number)))
    for change in changes if source else ():
        change["reason"] = for_sender(change["reason"])
    names = ((change.pop("order_id"), change.pop("source_id"))[bool(source)] for change in changes)
    return [{"id": name} | change for name, change in zip(names, changes, strict=True)]


def _fleet(session: Session, after: int, source: str | None) -> list[dict[str, Any]]:
    query = select(EventRow).where(EventRow.number > after).order_by(col(EventRow.number))
    if not source:
        return _page(session, query)
    events = _page(session, query.where(col(EventRow.drone).is_not(None)))
    return [{name: cell for name, cell in event.items() if name != "text"} for event in events]


def _page(session: Session, query: Any) -> list[dict[str, Any]]:
    """As plain rows, which are several times quicker to make than the tables' objects."""
    return list(map(dict, session.connection().execute(query.limit(PAGE)).mappings()))
