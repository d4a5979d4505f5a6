"""The record of who handled each parcel, and the words for where one is."""

from dataclasses import dataclass, field

from fleet.desk import Desk
from fleet.entry import AT_HUB, Entry
from fleet.shift_view import Parcel
from fleet.store.tables import CustodyRow
from fleet.view import OrderState

OUT = {OrderState.ABOARD, OrderState.DOUBTFUL}


@dataclass(frozen=True)
class Links:
    """Between orders and their replacements, by id."""

    replaces: dict[str, str] = field(default_factory=dict)
    replaced_by: dict[str, str] = field(default_factory=dict)

    def add(self, first: str, second: str) -> None:
        self.replaces[second], self.replaced_by[first] = first, second

    def of(self, order_id: str) -> tuple[str, str]:
        return self.replaces.get(order_id, ""), self.replaced_by.get(order_id, "")


def record(
    desk: Desk,
    step: str,
    order_id: str,
    operator: str,
    drone: str | None,
    note: str = "",
    **more: int | str,
) -> None:
    fields = {"step": step, "order_id": order_id, "operator": operator, "drone": drone}
    desk.store.add(CustodyRow, time_s=desk.now_s, note=note, **fields, **more)


def whereabouts(desk: Desk, entry: Entry, replacement: str = "") -> Parcel:
    if entry.state in AT_HUB:
        where = "at the hub, carried over"
    elif entry.state is OrderState.DELIVERED and entry.delivery_s:
        where = f"delivered at {desk.operation.clock(entry.delivery_s)} by {entry.drone}"
    elif entry.state is OrderState.ABOARD:
        where = f"aboard {entry.drone}"
    elif entry.state is OrderState.DOUBTFUL:
        where = f"in doubt after {entry.drone}'s drop"
    elif entry.state is OrderState.CANCELLED:
        where = "at the hub, cancelled"
    else:
        where = entry.reason or entry.state.value
    return Parcel(entry.order.id, entry.state.value, where, replacement)
