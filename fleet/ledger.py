"""Where every order is.

An order has exactly one state, and changes it only along `_NEXT`. Nothing leads out of
DELIVERED, so no order can be flown twice.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fleet.errors import FleetError
from fleet.view import OrderState as State
from planner.flight import Plan
from planner.order import Order

AT_HUB = {State.WAITING, State.PLANNED, State.UNSERVED}
_NEXT = {
    State.WAITING: AT_HUB,
    State.UNSERVED: AT_HUB,
    State.PLANNED: AT_HUB | {State.ABOARD},
    State.ABOARD: {State.ABOARD, State.WAITING, State.DELIVERED, State.DOUBTFUL},
    State.DOUBTFUL: {State.ABOARD, State.DELIVERED},
    State.DELIVERED: set(),
}


@dataclass(frozen=True)
class Entry:
    order: Order
    state: State = State.WAITING
    drone: str | None = None
    delivery_s: float | None = None  # planned, and then actual
    reason: str = ""


class Ledger:
    def __init__(self, orders: Iterable[Order]) -> None:
        self._entries = {order.id: Entry(order) for order in orders}
        self._changed = dict(self._entries)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries.values())

    def __getitem__(self, order_id: str) -> Entry:
        return self._entries[order_id]

    def at_hubs(self) -> list[Order]:
        return [entry.order for entry in self if entry.state in AT_HUB]

    def move(
        self,
        order: Order,
        state: State,
        drone: str | None = None,
        delivery_s: float | None = None,
        reason: str = "",
    ) -> None:
        old, new = self._entries[order.id], Entry(order, state, drone, delivery_s, reason)
        if state not in _NEXT[old.state]:
            raise FleetError(f"{order.id} is {old.state.value}, so it cannot be {state.value}")
        if new != old:
            self._entries[order.id] = self._changed[order.id] = new

    def follow(self, plan: Plan) -> None:
        for flight in plan.flights:
            for order, at_s in flight.deliveries:
                state = self[order.id].state
                self.move(order, State.PLANNED if state in AT_HUB else state, flight.drone.id, at_s)
        for order_id, reason in plan.unserved.items():
            self.move(self[order_id].order, State.UNSERVED, reason=reason)

    def take_changes(self) -> list[Entry]:
        changed, self._changed = self._changed, {}
        return list(changed.values())
