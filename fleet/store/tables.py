"""The tables. Times are POSIX seconds, and tracks are [time, lat, lon, metres above sea level]."""

from typing import Any

from sqlmodel import JSON, Field, SQLModel, UniqueConstraint


class OrderRow(SQLModel, table=True):
    __tablename__ = "orders"
    __table_args__ = (UniqueConstraint("source", "source_id", name="one_per_source"),)

    id: str = Field(primary_key=True)
    lat: float
    lon: float
    weight_kg: float
    ready_s: float | None
    not_before_s: float | None
    due_s: float | None
    most_aboard_s: float | None
    urgent: bool
    value: float
    hub: str | None
    source: str
    source_id: str  # with the source, what makes it this order; `id` is its name in plans
    state: str
    drone: str | None
    delivery_s: float | None  # planned, and then actual
    reason: str


class PlanRow(SQLModel, table=True):
    __tablename__ = "plans"

    id: int | None = Field(default=None, primary_key=True)
    made_s: float
    cause: str
    model_backend: str
    flights: list[dict[str, Any]] = Field(sa_type=JSON)
    unserved: dict[str, str] = Field(sa_type=JSON)


class FlightRow(SQLModel, table=True):
    """A mission that was sent. A diversion is a row of its own, with no origin."""

    __tablename__ = "flights"

    id: int | None = Field(default=None, primary_key=True)
    plan_id: int | None = Field(foreign_key="plans.id")
    drone: str
    origin: str | None
    destination: str | None
    aboard: list[str] = Field(sa_type=JSON)
    track: list[list[float]] = Field(sa_type=JSON)
    start_s: float
    battery_start_wh: float
    planned_wh: float
    outcome: str | None = None  # landed, diverted or aborted; None while it is flown
    end_s: float | None = None
    battery_end_wh: float | None = None


class EventRow(SQLModel, table=True):
    __tablename__ = "events"

    number: int = Field(primary_key=True)
    time_s: float
    severity: str
    kind: str
    drone: str | None
    text: str
