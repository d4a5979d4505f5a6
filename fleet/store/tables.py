"""The tables. Times are POSIX seconds, and tracks are [time, lat, lon, metres above sea level]."""

from typing import Any

from sqlmodel import JSON, Field, SQLModel, UniqueConstraint


class OrderRow(SQLModel, table=True):
    __tablename__ = "orders"
    __table_args__ = (UniqueConstraint("source", "source_id", name="one_per_source"),)

    id: str = Field(primary_key=True)
    lat: float = Field(index=True)
    lon: float
    weight_kg: float
    ready_s: float | None
    not_before_s: float | None
    due_s: float | None = Field(index=True)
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
    drone: str = Field(index=True)
    origin: str | None
    destination: str | None
    aboard: list[str] = Field(sa_type=JSON)
    track: list[list[float]] = Field(sa_type=JSON)
    start_s: float = Field(index=True)
    battery_start_wh: float
    planned_wh: float
    # Landed, diverted or aborted; None while it is flown.
    outcome: str | None = Field(default=None, index=True)
    end_s: float | None = None
    battery_end_wh: float | None = None
    # The approval's, then # and the id of the sortie's first row.
    sortie: str | None = Field(default=None, index=True)
    drops: list[int] | None = Field(default=None, sa_type=JSON)  # the track's points of release
    used_wh: list[float] | None = Field(default=None, sa_type=JSON)  # planned, by each point


class EventRow(SQLModel, table=True):
    __tablename__ = "events"

    number: int = Field(primary_key=True)
    time_s: float = Field(index=True)
    severity: str
    kind: str
    drone: str | None
    text: str


class ChartRow(SQLModel, table=True):
    """The map from `time_s` on: a `fleet.view.Chart`, with the site's name, zone and origin."""

    __tablename__ = "charts"

    id: int | None = Field(default=None, primary_key=True)
    time_s: float
    simulated: bool
    chart: dict[str, Any] = Field(sa_type=JSON)
    drones: dict[str, dict[str, Any]] = Field(sa_type=JSON)  # by id: aircraft and battery_wh
    rules: dict[str, Any] = Field(sa_type=JSON)


class OrderChangeRow(SQLModel, table=True):
    """Each state that an order has been in. Replans that only move its time are left out."""

    __tablename__ = "order_changes"

    number: int | None = Field(default=None, primary_key=True)
    time_s: float = Field(index=True)
    order_id: str = Field(index=True)
    state: str
    drone: str | None
    delivery_s: float | None
    reason: str


class SampleRow(SQLModel, table=True):
    """Where a drone was measured to be: every few seconds in flight, and seldom on the ground."""

    __tablename__ = "samples"

    id: int | None = Field(default=None, primary_key=True)
    drone: str
    time_s: float = Field(index=True)
    flight_id: int | None = Field(index=True)  # None on the ground
    lat: float
    lon: float
    alt_m: float  # above sea level, as is the ground
    ground_m: float
    heading_deg: float
    charge: float
    phase: str
    mode: str
    link_age_s: float
    landing_charge: float | None = None  # as predicted then, in flight


class ProfileRow(SQLModel, table=True):
    """A flight as planned, in rows of time, east, north, height, ground and charge."""

    __tablename__ = "profiles"

    flight_id: int = Field(primary_key=True)
    points: list[list[float]] = Field(sa_type=JSON)


class WindRow(SQLModel, table=True):
    """The forecast at cruising height over the first pad, every few minutes."""

    __tablename__ = "winds"

    id: int | None = Field(default=None, primary_key=True)
    time_s: float = Field(index=True)
    speed_ms: float
    from_deg: float


class DecisionRow(SQLModel, table=True):
    """A `fleet.decisions.Decision`."""

    __tablename__ = "decisions"

    event: int = Field(primary_key=True)
    time_s: float = Field(index=True)
    drone: str
    trigger: str
    cause: str
    answer: str
    action: str
    figures: dict[str, float] = Field(sa_type=JSON)
    rejected: list[dict[str, str]] = Field(sa_type=JSON)
    breaches: list[str] = Field(sa_type=JSON)


class ApprovalRow(SQLModel, table=True):
    """Who let a sortie fly. A standing approval gives a row for each sortie that it launches."""

    __tablename__ = "approvals"

    id: int | None = Field(default=None, primary_key=True)
    time_s: float = Field(index=True)
    operator: str
    plan_id: int | None = Field(foreign_key="plans.id")
    sortie: str
    drone: str
    stops: list[str] = Field(sa_type=JSON)  # sites and orders, from the origin on
    orders: list[str] = Field(sa_type=JSON)


class ActionRow(SQLModel, table=True):
    """Something that a person or a program told the station to do, and that it accepted."""

    __tablename__ = "actions"

    id: int | None = Field(default=None, primary_key=True)
    time_s: float
    operator: str
    action: str
    details: dict[str, Any] = Field(sa_type=JSON)


class ShiftRow(SQLModel, table=True):
    """A shift was opened, handed over or closed, or was given a crew or a note."""

    __tablename__ = "shift_log"

    id: int | None = Field(default=None, primary_key=True)
    time_s: float = Field(index=True)
    operator: str
    step: str
    text: str
    details: dict[str, Any] = Field(sa_type=JSON)  # at a close, `parcels` says where each one is


class CustodyRow(SQLModel, table=True):
    """A person's word on a parcel: loaded, unloaded, delivered, recovered, lost or replaced."""

    __tablename__ = "custody"

    id: int | None = Field(default=None, primary_key=True)
    time_s: float = Field(index=True)
    operator: str
    order_id: str = Field(index=True)
    step: str
    note: str
    drone: str | None
    slot: int | None
    replacement: str | None  # the order that was issued in its place


class DropPointRow(SQLModel, table=True):
    """A drop point was confirmed or withdrawn. The last row of each name stands."""

    __tablename__ = "drop_points"

    id: int | None = Field(default=None, primary_key=True)
    time_s: float = Field(index=True)
    operator: str
    name: str
    lat: float
    lon: float
    method: str
    hours: str  # as they were written; empty for always
    note: str
    withdrawn: bool


class CheckpointRow(SQLModel, table=True):
    """Not a record, but the latest of something that a restarted station needs."""

    __tablename__ = "checkpoints"

    name: str = Field(primary_key=True)
    value: Any = Field(sa_type=JSON)
