"""Where every order is.

An order has exactly one state, and changes it only along `_NEXT`. Nothing leads out of
DELIVERED, so no order can be flown twice. An order is its source plus its id, keeps the name
that it was first given, and is never removed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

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


@dataclass(frozen=True)
class Import:
    added: list[str] = field(default_factory=list)
    amended: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)  # each with its reason


class Ledger:
    def __init__(self, orders: Iterable[Order]) -> None:
        self._entries: dict[str, Entry] = {}
        self._changed: dict[str, Entry] = {}
        self._latest: dict[tuple[str, str], Order] = {}  # as its source last gave it
        self.take(orders)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries.values())

    def __getitem__(self, order_id: str) -> Entry:
        return self._entries[order_id]

    def at_hubs(self) -> list[Order]:
        return [entry.order for entry in self if entry.state in AT_HUB]

    def take(self, orders: Iterable[Order]) -> Import:
        """Add the orders that are new, and amend those that have changed and are not loaded."""
        outcome = Import()
        # A file that gains or loses its ids would otherwise have every order flown again.
        places = {(o.source, o.lat, o.lon, o.named_by_place): o for o in self._latest.values()}
        for order in orders:
            if known := self._latest.get(order.key):
                self._amend(order.named(known.id), outcome)
            elif twin := places.get((order.source, order.lat, order.lon, not order.named_by_place)):
                reason = f"it may be {twin.id} again, as the file has gained or lost its ids"
                outcome.refused.append(_refusal(order, reason))
            else:
                named = self._latest[order.key] = order.named_apart(self._entries)
                self._put(Entry(named))
                outcome.added.append(named.id)
        return outcome

    def move(
        self,
        order: Order,
        state: State,
        drone: str | None = None,
        delivery_s: float | None = None,
        reason: str = "",
    ) -> None:
        old = self._entries[order.id]
        if state not in _NEXT[old.state]:
            raise FleetError(f"{order.id} is {old.state.value}, so it cannot be {state.value}")
        # A parcel that comes back to a hub takes any amendment that came too late for its flight.
        order = self._latest[old.order.key] if state in AT_HUB else old.order
        self._put(Entry(order, state, drone, delivery_s, reason))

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

    def _amend(self, order: Order, outcome: Import) -> None:
        entry, self._latest[order.key] = self._entries[order.id], order
        if order == entry.order:
            return
        if entry.state in AT_HUB:
            self._put(Entry(order))
            outcome.amended.append(order.id)
        else:
            reason = (
                f"it has changed, but is already {entry.state.value}; a new order needs a new id"
            )
            outcome.refused.append(_refusal(order, reason))

    def _put(self, entry: Entry) -> None:
        if entry != self._entries.get(entry.order.id):
            self._entries[entry.order.id] = self._changed[entry.order.id] = entry


def _refusal(order: Order, reason: str) -> str:
    source, own_id = order.key
    return f"{source}{', ' * bool(source)}order {own_id}: {reason}"
