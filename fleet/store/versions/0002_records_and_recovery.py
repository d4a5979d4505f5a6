"""What it takes to replay, report and resume a day, and guards that keep records as written."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, String

revision = "0002"
down_revision = "0001"

_WRITTEN_ONCE = (
    "plans events charts order_changes samples profiles winds decisions approvals actions"
)


def upgrade() -> None:
    op.add_column("flights", Column("sortie", String))
    op.add_column("flights", Column("drops", JSON))
    op.add_column("flights", Column("used_wh", JSON))
    _add_history()
    _add_accountability()
    op.create_table(
        "checkpoints",
        Column("name", String, primary_key=True),
        Column("value", JSON, nullable=False),
    )
    for table in _WRITTEN_ONCE.split():
        _forbid("UPDATE", table)
        _forbid("DELETE", table)
    _forbid("DELETE", "orders")
    _forbid("DELETE", "flights")
    _forbid("UPDATE", "flights", "WHEN old.outcome IS NOT NULL")


def _add_history() -> None:
    op.create_table(
        "charts",
        Column("id", Integer, primary_key=True),
        Column("time_s", Float, nullable=False),
        Column("simulated", Boolean, nullable=False),
        *(Column(name, JSON, nullable=False) for name in ("chart", "drones", "rules")),
    )
    op.create_table(
        "order_changes",
        Column("number", Integer, primary_key=True),
        Column("time_s", Float, nullable=False),
        Column("order_id", String, nullable=False, index=True),
        Column("state", String, nullable=False),
        Column("drone", String),
        Column("delivery_s", Float),
        Column("reason", String, nullable=False),
    )
    measures = ("lat", "lon", "alt_m", "ground_m", "heading_deg", "charge", "link_age_s")
    op.create_table(
        "samples",
        Column("id", Integer, primary_key=True),
        Column("drone", String, nullable=False),
        Column("time_s", Float, nullable=False, index=True),
        Column("flight_id", Integer, index=True),
        *(Column(name, Float, nullable=False) for name in measures),
        *(Column(name, String, nullable=False) for name in ("phase", "mode")),
    )
    op.create_table(
        "profiles",
        Column("flight_id", Integer, primary_key=True),
        Column("points", JSON, nullable=False),
    )
    op.create_table(
        "winds",
        Column("id", Integer, primary_key=True),
        *(Column(name, Float, nullable=False) for name in ("time_s", "speed_ms", "from_deg")),
    )


def _add_accountability() -> None:
    words = ("drone", "trigger", "cause", "answer", "action")
    op.create_table(
        "decisions",
        Column("event", Integer, primary_key=True),
        Column("time_s", Float, nullable=False),
        *(Column(name, String, nullable=False) for name in words),
        *(Column(name, JSON, nullable=False) for name in ("figures", "rejected", "breaches")),
    )
    op.create_table(
        "approvals",
        Column("id", Integer, primary_key=True),
        Column("time_s", Float, nullable=False),
        Column("plan_id", Integer, ForeignKey("plans.id")),
        *(Column(name, String, nullable=False) for name in ("operator", "sortie", "drone")),
        *(Column(name, JSON, nullable=False) for name in ("stops", "orders")),
    )
    op.create_table(
        "actions",
        Column("id", Integer, primary_key=True),
        Column("time_s", Float, nullable=False),
        *(Column(name, String, nullable=False) for name in ("operator", "action")),
        Column("details", JSON, nullable=False),
    )


def _forbid(change: str, table: str, when: str = "") -> None:
    op.execute(
        f"CREATE TRIGGER {table}_no_{change.lower()} BEFORE {change} ON {table} {when} "
        "BEGIN SELECT RAISE(ABORT, 'records are append-only'); END"
    )
