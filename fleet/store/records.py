"""Rows, read back as the values that they were written from."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fleet.decisions import Answer, Decision, Rejected, Trigger
from fleet.entry import Entry
from fleet.store.tables import DecisionRow, EventRow, FlightRow, OrderRow
from fleet.view import Event, OrderState, Severity
from maps.projection import Projection
from planner.flight import Flight, Track
from planner.operation import Drone, Pad
from planner.order import Order

_PROGRESS = {"state", "drone", "delivery_s", "reason"}


def entry_of(row: OrderRow) -> Entry:
    return entry_from(row.model_dump())


def entry_from(row: Mapping[str, Any]) -> Entry:
    terms = {name: cell for name, cell in row.items() if cell is not None and name not in _PROGRESS}
    terms["urgent"] = bool(row["urgent"])  # the driver gives a number
    order = Order(**terms).named(row["id"])
    return Entry(order, OrderState(row["state"]), row["drone"], row["delivery_s"], row["reason"])


def event_of(row: EventRow) -> Event:
    return Event(row.number, row.time_s, Severity(row.severity), row.kind, row.drone, row.text)


def decision_of(row: DecisionRow) -> Decision:
    rejected = [Rejected(Answer(each["answer"]), each["way"], each["why"]) for each in row.rejected]
    plain = row.model_dump(exclude={"trigger", "answer", "rejected"})
    trigger, answer = Trigger(row.trigger), Answer(row.answer)
    return Decision(**plain, trigger=trigger, answer=answer, rejected=rejected)


def pad_of(text: str | None) -> Pad | None:
    site, _, number = (text or "").rpartition(" pad ")
    return Pad(site, int(number)) if site else None


def track_of(row: FlightRow, projection: Projection) -> Track:
    """Speeds are the means over each leg. A first-revision row has only its total of energy."""
    time_s, lat, lon, alt_m = np.array(row.track).T
    xy, elapsed_s = projection.to_xy(lat, lon), time_s - time_s[0]
    used_wh = np.array(row.used_wh or row.planned_wh * elapsed_s / elapsed_s[-1])
    speed_ms = np.linalg.norm(np.diff(xy, axis=0), axis=1) / np.maximum(np.diff(elapsed_s), 0.01)
    points = np.column_stack([xy, alt_m])
    return Track(points, elapsed_s, used_wh, np.append(0.0, speed_ms), tuple(row.drops or ()))


def flight_of(
    row: FlightRow, drone: Drone, order: Callable[[str], Order], projection: Projection
) -> Flight:
    ends, aboard = (pad_of(row.origin), pad_of(row.destination)), tuple(map(order, row.aboard))
    track = track_of(row, projection)
    return Flight(drone, *ends, aboard, track, row.start_s, row.battery_start_wh)
