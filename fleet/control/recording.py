"""Read one day of a store for a replay. Tracks are read as they are needed, as there are many."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import TypeAdapter
from sqlmodel import Session, String, col, func, select, type_coerce, union

from fleet.entry import CLOSED, Entry
from fleet.errors import InputError
from fleet.recorder import PARKED_SAMPLE_S
from fleet.store.day import TIMEZONE
from fleet.store.records import entry_from
from fleet.store.tables import ChartRow, FlightRow, OrderChangeRow, OrderRow, SampleRow
from fleet.view import Chart, OrderState, Recording
from maps.arrays import Floats
from maps.projection import Projection

GLIDE_S = 10.0  # a drone moves smoothly between samples that are no further apart
SAMPLED_S = PARKED_SAMPLE_S + GLIDE_S  # in which a running station records every drone
WAITED_S = 7 * 24 * 3600.0  # an order that had not changed for longer is shown only if still open


class Line(NamedTuple):
    times_s: Floats
    xy: Floats

    @classmethod
    def of(cls, rows: Sequence[Sequence[float]], projection: Projection) -> "Line":
        times_s, lat, lon = np.reshape([row[:3] for row in rows], (-1, 3)).T
        return cls(times_s, projection.to_xy(lat, lon))


def span_of(session: Session, path: Path, day: date | None) -> Recording:
    timezone, whole = session.exec(select(TIMEZONE).limit(1)).first(), sampled(session, 0, 1e12)
    if timezone is None or whole is None:
        raise InputError(f"{path}: holds no tracks to replay; roost report shows what it has")
    if day is None and whole.end_s - whole.start_s <= 24 * 3600:
        return whole
    zone = ZoneInfo(timezone)
    first, last = (datetime.fromtimestamp(s, zone).date() for s in (whole.start_s, whole.end_s))
    if first <= (day := day or last) <= last:
        midnight = datetime.combine(day, datetime.min.time(), zone)
        if span := sampled(session, midnight.timestamp(), (midnight + timedelta(1)).timestamp()):
            return span
    raise InputError(f"{path}: holds nothing of {day}; its days are from {first} to {last}")


def sampled(session: Session, start_s: float, end_s: float) -> Recording | None:
    """The first and the last sample between two times."""
    time_s = col(SampleRow.time_s)
    # In one query, the two would scan the index instead of going to its ends.
    first_s, last_s = (
        session.exec(select(end(time_s)).where(time_s.between(start_s, end_s))).one()
        for end in (func.min, func.max)
    )
    return None if first_s is None else Recording(first_s, last_s)


def chart_of(session: Session, number: int) -> Chart:
    text = select(type_coerce(ChartRow.chart, String)).where(ChartRow.id == number)
    return replace(TypeAdapter(Chart).validate_json(session.exec(text).one()), revision=number)


def samples_about(session: Session, now_s: float) -> dict[str, tuple[Any, Any]]:
    """Each drone's last sample, and its next if that follows closely."""
    time_s = col(SampleRow.time_s)
    last_s = session.exec(select(func.max(time_s)).where(time_s <= now_s)).one() or now_s
    query = select(SampleRow).where(time_s.between(last_s - SAMPLED_S, now_s + GLIDE_S))
    found: dict[str, tuple[Any, Any]] = {}
    for row in session.connection().execute(query.order_by(time_s)):
        before, after = found.get(row.drone, (None, None))
        if before is None or row.time_s <= now_s:
            found[row.drone] = row, None
        elif after is None and 0 < row.time_s - before.time_s < GLIDE_S:
            found[row.drone] = before, row
    return found


def tracks_of(session: Session, flight_id: int, projection: Projection) -> tuple[Line, Line]:
    """As planned, and as flown."""
    planned = session.exec(select(FlightRow.track).where(FlightRow.id == flight_id)).one()
    places = select(SampleRow.time_s, SampleRow.lat, SampleRow.lon)
    flown = session.exec(places.where(SampleRow.flight_id == flight_id)).all()
    return Line.of(planned, projection), Line.of(flown, projection)


def order_changes(session: Session, span: Recording) -> list[tuple[float, Entry]]:
    """How the orders that were open stood when the day began, and each change after that."""
    change, rows = OrderChangeRow, session.connection()
    still_open = select(OrderRow.id).where(col(OrderRow.state).not_in([s.value for s in CLOSED]))
    lately = col(change.time_s).between(span.start_s - WAITED_S, span.start_s)
    known = union(still_open, select(change.order_id).where(lately))
    lasts = select(func.max(change.number)).where(col(change.order_id).in_(known))
    lasts = lasts.where(change.time_s < span.start_s).group_by(change.order_id)
    standing = select(change).where(
        col(change.number).in_(lasts),
        col(change.state).not_in([state.value for state in CLOSED]),
    )
    that_day = select(change).where(col(change.time_s).between(span.start_s, span.end_s))
    changes, orders = [], {}
    for query in (standing, that_day):
        named = query.with_only_columns(col(change.order_id))
        for row in rows.execute(select(OrderRow).where(col(OrderRow.id).in_(named))).mappings():
            orders[row["id"]] = entry_from(dict(row)).order
        changes += sorted(rows.execute(query), key=lambda row: row.number)
    return [
        (c.time_s, Entry(orders[c.order_id], OrderState(c.state), c.drone, c.delivery_s, c.reason))
        for c in changes
    ]
