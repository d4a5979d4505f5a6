"""Shifts, the custody of parcels and drop points; and indexes for reading one day among many."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, Integer, String

revision = "0003"
down_revision = "0002"

_INDEXED = {
    "flights": ("start_s", "drone", "sortie", "outcome"),
    "orders": ("lat", "due_s"),
    **dict.fromkeys(("events", "order_changes", "approvals", "decisions", "winds"), ("time_s",)),
}


def upgrade() -> None:
    op.add_column("samples", Column("landing_charge", Float))
    for table, columns in _INDEXED.items():
        for column in columns:
            op.create_index(f"ix_{table}_{column}", table, [column])
    _add_record(
        "shift_log",
        *(Column(name, String, nullable=False) for name in ("step", "text")),
        Column("details", JSON, nullable=False),
    )
    _add_record(
        "custody",
        Column("order_id", String, nullable=False, index=True),
        *(Column(name, String, nullable=False) for name in ("step", "note")),
        *(Column(name, String) for name in ("drone", "replacement")),
        Column("slot", Integer),
    )
    _add_record(
        "drop_points",
        *(Column(name, String, nullable=False) for name in ("name", "method", "hours", "note")),
        *(Column(name, Float, nullable=False) for name in ("lat", "lon")),
        Column("withdrawn", Boolean, nullable=False),
    )


def _add_record(table: str, *columns: Column[Any]) -> None:
    """What somebody did and when, which can only be added to."""
    op.create_table(
        table,
        Column("id", Integer, primary_key=True),
        Column("time_s", Float, nullable=False, index=True),
        Column("operator", String, nullable=False),
        *columns,
    )
    for change in ("UPDATE", "DELETE"):
        op.execute(
            f"CREATE TRIGGER {table}_no_{change.lower()} BEFORE {change} ON {table} "
            "BEGIN SELECT RAISE(ABORT, 'records are append-only'); END"
        )
