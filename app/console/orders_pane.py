"""The orders: a row for each, and a sentence about the selected one."""

from collections import Counter
from collections.abc import Mapping
from typing import ClassVar
from zoneinfo import ZoneInfo

from rich.text import Text

from app.console import legend
from app.console.live_table import LiveTable
from fleet.view import OrderState, OrderView


class OrdersPane(LiveTable):
    BORDER_TITLE = "Orders"
    ID_HEADING = "Order"
    COLUMNS: ClassVar[Mapping[str, int]] = {"State": 11, "Due": 6, "Delivery": 11}
    WIDEST = "Delivery"

    def show(self, orders: list[OrderView], zone: ZoneInfo) -> None:
        self.show_rows({order.id: _row(order, zone) for order in orders})
        states = Counter(order.state for order in orders)
        title = f"Orders · {states[OrderState.DELIVERED]}/{len(orders)} done"
        unserved = states[OrderState.UNSERVED]
        self.border_title = f"{title} · {unserved} unserved" if unserved else title


def describe_order(order: OrderView, zone: ZoneInfo) -> Text:
    facts = [order.state.value, _delivery(order, zone), f"{order.weight_kg:g} kg"]
    if order.urgent:
        facts.append("urgent")
    if order.due_s is not None:
        facts.append(f"due {legend.clock(order.due_s, zone)}")
    return legend.summary(order.id, [fact for fact in facts if fact])


def _row(order: OrderView, zone: ZoneInfo) -> list[Text]:
    mark = legend.ORDERS[order.state]
    due = "" if order.due_s is None else legend.clock(order.due_s, zone)
    return [
        mark.before(order.state.value),
        Text(f"{due}!", f"bold {legend.AMBER}") if order.urgent else Text(due),
        Text(legend.plain(_delivery(order, zone)), mark.colour if order.reason else ""),
    ]


def _delivery(order: OrderView, zone: ZoneInfo) -> str:
    """When and by which drone, or why not."""
    if order.reason or order.delivery_s is None:
        return order.reason
    late = order.due_s is not None and order.delivery_s > order.due_s
    when = legend.clock(order.delivery_s, zone) + (" late" if late else "")
    return f"{when} by {order.drone}" if order.drone else when
