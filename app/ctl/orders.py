"""`roost ctl orders`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from app.ctl.twin import Answer, Line, clock, ctl, done, table, twin
from fleet.errors import InputError
from fleet.shift_view import Fate

orders = typer.Typer(help="List, add, change and cancel orders.", no_args_is_help=True)
ctl.add_typer(orders, name="orders")

Order = Annotated[str, typer.Argument(metavar="ORDER")]
Fields = Annotated[
    list[str],
    typer.Argument(
        metavar="FIELD=VALUE...",
        help="lat, lon, weight_kg, ready, not_before, due, priority, value or from.",
    ),
]


@twin("list", orders)
def list_orders(line: Line) -> Answer:
    """Every order, with its state."""
    found = line.ask("GET", "/snapshot")["orders"]
    return {"orders": found}, _table(line, found)


@twin("add", orders)
def add(line: Line, order: Order, fields: Fields) -> Answer:
    """Add an order, like: A7 lat=47.37 lon=8.54 weight_kg=1.2 due=14:30"""
    found = line.ask("POST", "/orders", _cells(fields) | {"id": order})
    return found, _table(line, [found])


@twin("edit", orders)
def edit(line: Line, order: Order, fields: Fields) -> Answer:
    """Change an order that is still at a hub. An empty value clears a field."""
    found = line.ask("PATCH", "/order", _cells(fields), id=order)
    return found, _table(line, [found])


@twin("cancel", orders)
def cancel(line: Line, order: Order) -> Answer:
    """Cancel an order. A parcel that has left is brought back."""
    found = line.ask("DELETE", "/order", id=order)
    return found, _table(line, [found])


@twin("import", orders)
def import_file(line: Line, file: Annotated[Path, typer.Argument(metavar="FILE")]) -> Answer:
    """Take the orders of a CSV, XLSX, JSON or GeoJSON file."""
    from fleet.text_file import MAX_ORDERS_MB, read_bytes

    found = line.ask("POST", "/orders/import", read_bytes(file, MAX_ORDERS_MB), name=file.name)
    counts = (
        f"{len(found[what])} {what}" for what in ("added", "amended", "unchanged", "rejected")
    )
    return found, "\n".join([", ".join(counts), *found["rejected"], *found["notes"]])


@twin("pin", orders)
def pin(line: Line, order: Order, drone: Annotated[str, typer.Argument(metavar="DRONE")]) -> Answer:
    """Let only that drone take an order."""
    line.ask("POST", "/pin", {"order": order, "drone": drone})
    return done(f"{order} is pinned to {drone}")


@twin("unpin", orders)
def unpin(line: Line, order: Order) -> Answer:
    """Let any drone take an order."""
    line.ask("POST", "/pin", {"order": order})
    return done(f"{order} is unpinned")


@twin("settle", orders)
def settle(
    line: Line,
    order: Order,
    fate: Annotated[Fate, typer.Argument(metavar="delivered|recovered|lost")],
    note: str = "",
    again: Annotated[bool, typer.Option("--replace", help="Issue a linked order too.")] = False,
) -> Answer:
    """Say what became of a parcel in doubt, or down in a field."""
    body = {"order": order, "fate": fate.value, "note": note, "replace": again}
    found = line.ask("POST", "/settle", body)
    return found, f"{order} is {fate.value}" + f", and {found['replaced_by']} replaces it" * again


@twin("replace", orders)
def replace(line: Line, order: Order) -> Answer:
    """Issue a linked order in place of one that was recovered or lost."""
    found = line.ask("POST", "/replace", {"order": order})
    return found, _table(line, [found])


def _cells(fields: list[str]) -> dict[str, str]:
    if odd := [field for field in fields if "=" not in field]:
        raise InputError(f"{odd[0]!r}: write FIELD=VALUE, like weight_kg=1.2")
    return dict(field.split("=", 1) for field in fields)


def _table(line: Line, found: list[dict[str, Any]]) -> str:
    at = clock(line)
    rows = (
        (o["id"], o["state"], o["drone"], at(o["delivery_s"]), at(o["due_s"]), o["reason"])
        for o in found
    )
    return table("order state drone delivery due reason", rows, "There are no orders.")
