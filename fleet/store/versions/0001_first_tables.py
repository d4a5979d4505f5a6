"""Orders, plans, flights and events."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, String, UniqueConstraint

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "orders",
        Column("id", String, primary_key=True),
        Column("lat", Float, nullable=False),
        Column("lon", Float, nullable=False),
        Column("weight_kg", Float, nullable=False),
        Column("ready_s", Float),
        Column("not_before_s", Float),
        Column("due_s", Float),
        Column("most_aboard_s", Float),
        Column("urgent", Boolean, nullable=False),
        Column("value", Float, nullable=False),
        Column("hub", String),
        Column("source", String, nullable=False),
        Column("source_id", String, nullable=False),
        Column("state", String, nullable=False),
        Column("drone", String),
        Column("delivery_s", Float),
        Column("reason", String, nullable=False),
        UniqueConstraint("source", "source_id", name="one_per_source"),
    )
    op.create_table(
        "plans",
        Column("id", Integer, primary_key=True),
        Column("made_s", Float, nullable=False),
        Column("cause", String, nullable=False),
        Column("model_backend", String, nullable=False),
        Column("flights", JSON, nullable=False),
        Column("unserved", JSON, nullable=False),
    )
    op.create_table(
        "flights",
        Column("id", Integer, primary_key=True),
        Column("plan_id", Integer, ForeignKey("plans.id")),
        Column("drone", String, nullable=False),
        Column("origin", String),
        Column("destination", String),
        Column("aboard", JSON, nullable=False),
        Column("track", JSON, nullable=False),
        Column("start_s", Float, nullable=False),
        Column("battery_start_wh", Float, nullable=False),
        Column("planned_wh", Float, nullable=False),
        Column("outcome", String),
        Column("end_s", Float),
        Column("battery_end_wh", Float),
    )
    op.create_table(
        "events",
        Column("number", Integer, primary_key=True),
        Column("time_s", Float, nullable=False),
        Column("severity", String, nullable=False),
        Column("kind", String, nullable=False),
        Column("drone", String),
        Column("text", String, nullable=False),
    )
