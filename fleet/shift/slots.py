"""The slots that people have been told, as a replan can change them until loading begins.

A label says which parcel is in hand, and not where it was put. Two parcels in each other's slots
would be delivered to each other's addresses.
"""

from collections.abc import Iterable

from fleet.desk import Desk
from fleet.entry import AT_HUB
from fleet.shift_view import Task
from fleet.unit import Unit
from planner.order import Order

LOOK_S = 3.0  # a label that comes again sooner was read twice, and nobody has looked
_KEPT = "slots told"


class Slots:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._told = {(o, drone, slot) for o, drone, slot in desk.store.kept.get(_KEPT, ())}
        self._queried_s: dict[tuple[str, str, int], float] = {}

    def tell(self, tasks: Iterable[Task]) -> None:
        if self._desk.terms.manual:
            self._keep(self._told | {(t.order, t.drone, t.slot) for t in tasks if t.slot})

    def doubt(self, unit: Unit, order: Order, slot: int) -> str:
        """Why it may be in another slot, until somebody has been told so and had time to look."""
        place, now_s = (order.id, unit.id, slot), self._desk.now_s
        others = sorted(each[2] for each in self._told - {place} if each[:2] == place[:2])
        if not others or now_s >= self._queried_s.setdefault(place, now_s) + LOOK_S:
            return ""
        return (
            f"{order.id} now goes in slot {slot} of {unit.id}, not slot {others[0]}. "
            "See that it is there, and confirm it again."
        )

    def settle(self, order: Order) -> None:
        self._keep({each for each in self._told if each[0] != order.id})

    def _keep(self, told: set[tuple[str, str, int]]) -> None:
        ledger = self._desk.ledger
        told = {each for each in told if ledger[each[0]].state in AT_HUB}
        moved = {name for name, _, _ in told ^ self._told}
        self._queried_s = {k: at_s for k, at_s in self._queried_s.items() if k[0] not in moved}
        self._told = told
        self._desk.store.keep(_KEPT, sorted(map(list, told)))
