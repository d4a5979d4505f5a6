"""The orders: a row for each, and a sentence about the selected one."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from app.console import legend
from app.console.picture import Picture
from app.console.spans import Line, Span
from app.console.table import Column, Table
from app.words import other_day
from fleet.view import OrderState, OrderView


def _when(time_s: float | None, picture: Picture, *, in_full: bool = False) -> str:
    """Another day's time would pass for today's, so a narrow column gives the day instead."""
    wording = picture.wording
    day, time = other_day(time_s, picture.snapshot.time_s, wording.zone), wording.clock(time_s)
    return f"{day} {time}" if day and in_full else day or time


def _due(order: OrderView, picture: Picture) -> Span:
    due = _when(order.due_s, picture)
    return Span(f"{due}!", f"bold {legend.AMBER}") if order.urgent else Span(due)


def _delivery(order: OrderView, picture: Picture) -> Span:
    """When and by which drone, or why not."""
    if order.reason or order.delivery_s is None:
        return Span(picture.wording.prose(order.reason), legend.ORDERS[order.state].colour)
    late = order.due_s is not None and order.delivery_s > order.due_s
    when = _when(order.delivery_s, picture, in_full=True) + (" late" if late else "")
    return Span(f"{when} by {order.drone}" if order.drone else when, legend.AMBER if late else "")


def _weight(order: OrderView, picture: Picture) -> str:
    return picture.settings.units.mass(order.weight_kg)


class OrderTable(Table[OrderView]):
    SUBJECT = "order"
    EMPTY = "No orders yet. Press n to add one, or I to import a file."
    COLUMNS = (
        Column("Order", 5, lambda order, _: order.id, most=14),
        Column(
            "State",
            11,
            lambda order, _: legend.ORDERS[order.state].before(order.state.value),
            lambda order: list(OrderState).index(order.state),
        ),
        Column("Due", 6, _due, lambda order: order.due_s),
        Column("Ready", 5, lambda o, p: _when(o.ready_s, p), lambda o: o.ready_s, optional=3),
        Column("Weight", 7, _weight, lambda order: order.weight_kg, right=True, optional=2),
        Column("Hub", 6, lambda order, _: order.left_at or order.hub or "", most=12, optional=4),
        Column("Pinned", 6, lambda order, _: order.pinned or "", most=12, optional=1),
        Column("Delivery", 12, _delivery, lambda order: order.delivery_s, spare=1, wish=34),
    )

    def rows(self, picture: Picture) -> Sequence[OrderView]:
        return picture.snapshot.orders

    def key(self, row: OrderView) -> str:
        return row.id

    def summary(self, picture: Picture) -> str:
        states = Counter(order.state for order in picture.snapshot.orders)
        wanted = states.total() - states[OrderState.CANCELLED]
        title = f"Orders · {states[OrderState.DELIVERED]}/{wanted} done"
        unserved = states[OrderState.UNSERVED]
        return f"{title} · {unserved} unserved" if unserved else title

    def describe_row(self, row: OrderView, picture: Picture) -> Line:
        clock = partial(_when, picture=picture, in_full=True)
        facts = [row.state.value, _delivery(row, picture).text, _weight(row, picture)]
        if row.urgent:
            facts.append("urgent")
        if row.not_before_s is not None:
            facts.append(f"not before {clock(row.not_before_s)}")
        if row.due_s is not None:
            facts.append(f"due {clock(row.due_s)}")
        if row.pinned:
            facts.append(f"pinned to {row.pinned}")
        if row.left_at:
            facts.append(f"left at {row.left_at}")
        if row.drop_point:
            facts.append(f"drop point {row.drop_point}")
        if row.replaces:
            facts.append(f"replaces {row.replaces}")
        if row.replaced_by:
            facts.append(f"replaced by {row.replaced_by}")
        return legend.summary(row.id, facts)

    def sortie_id(self, picture: Picture) -> str | None:
        order = picture.selection.get("order")
        sorties = reversed(picture.schedule.sorties)
        return next((sortie.id for sortie in sorties if order in sortie.orders), None)
