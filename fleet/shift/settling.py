"""Close the account of a parcel that only a person can find. Nothing here happens by itself."""

import math
from dataclasses import replace

from sqlmodel import col, select

from fleet.desk import Crew, Desk
from fleet.entry import Entry
from fleet.errors import FleetError
from fleet.shift.custody import Links, record
from fleet.shift.loading import end_manifest
from fleet.shift.words import ON_THE_WORD, one_line
from fleet.shift_view import Fate
from fleet.store.tables import CustodyRow
from fleet.unit import Unit
from fleet.view import OrderState

MISSING_S = 300.0  # silent for so long after it should have landed


class Settling:
    def __init__(self, desk: Desk, crew: Crew) -> None:
        self._desk, self._crew = desk, crew
        rows = desk.store.read(select(CustodyRow).where(col(CustodyRow.replacement).is_not(None)))
        self.links = Links()
        for row in rows:
            self.links.add(row.order_id, str(row.replacement))

    def settle(self, order_id: str, fate: Fate, operator: str, note: str = "") -> None:
        desk, entry = self._desk, self._desk.ledger.require(order_id)
        note = one_line(note, "A note", 500, 0)
        order, unit = entry.order, desk.units.get(entry.drone or "")
        self._check(entry, unit, fate)
        if unit and not (unit.flight or unit.lost):
            self._take_off(unit, entry, fate)
        elif unit and entry.state is OrderState.ABOARD:
            desk.ground(unit, "it is missing")
        if entry.state is OrderState.DELIVERED:
            desk.ledger.found_aboard(order, entry.drone or "")
        delivery_s = None
        if fate is Fate.DELIVERED:  # by hand, if it never got to its drop
            delivery_s = entry.delivery_s if entry.state is OrderState.DOUBTFUL else desk.now_s
        reason = f"{fate.value}{ON_THE_WORD}{operator}{': ' * bool(note)}{note}"
        desk.ledger.move(order, OrderState(fate.value), entry.drone, delivery_s, reason)
        record(desk, fate.value, order_id, operator, entry.drone, note)
        desk.log("delivery", f"{order_id} was {reason}", unit)

    def replace(self, order_id: str, operator: str) -> Entry:
        """A new order for the same address. Its due time goes with it, unless that has passed."""
        desk, entry = self._desk, self._desk.ledger.require(order_id)
        if entry.state not in (OrderState.RECOVERED, OrderState.LOST):
            raise FleetError(f"{order_id} is {entry.state.value}, not recovered or lost.")
        if already := self.links.replaced_by.get(order_id):
            raise FleetError(f"{order_id} has been replaced by {already}.")
        first = desk.ledger.latest(entry.order)
        source, own_id = first.key
        names = (f"{own_id}-R{number if number > 1 else ''}" for number in range(1, 10**6))
        name = next(each for each in names if desk.ledger.find((source, each)) is None)
        due_s = first.due_s if first.due_s > desk.now_s else math.inf
        second = desk.ledger.add(replace(first, id=name, source_id="", due_s=due_s))
        name = second.order.id
        self.links.add(order_id, name)
        desk.ledger.touch(order_id)
        record(desk, "replaced", order_id, operator, None, replacement=name)
        desk.log("orders", f"{operator} issued {name} in place of {order_id}")
        desk.replan("the orders changed")
        return second

    def is_missing(self, unit: Unit) -> bool:
        flight, now_s = unit.flight or unit.lost, self._desk.now_s
        return bool(flight and not unit.heard(now_s) and now_s > flight.end_s + MISSING_S)

    def _check(self, entry: Entry, unit: Unit | None, fate: Fate) -> None:
        name, state = entry.order.id, entry.state
        flying = unit and (unit.flight or unit.lost) and not self.is_missing(unit)
        if state is OrderState.DELIVERED and fate is Fate.RECOVERED:
            return  # a gripper can open and keep its parcel
        if state not in (OrderState.DOUBTFUL, OrderState.ABOARD):
            raise FleetError(f"{name} is {state.value}, and not in doubt.")
        if flying and not (state is OrderState.DOUBTFUL and fate is Fate.DELIVERED):
            raise FleetError(f"{entry.drone} is flying, and may still have {name} aboard.")

    def _take_off(self, unit: Unit, entry: Entry, fate: Fate) -> None:
        desk, order = self._desk, entry.order
        if entry.state is OrderState.DOUBTFUL and fate is Fate.DELIVERED:
            return
        self._crew.unload(unit.drone, order)
        unit.aboard = [each for each in unit.aboard if each.id != order.id]
        unit.handled_s, why = desk.now_s, f"{order.id} was {fate.value}"
        if entry.state is OrderState.DELIVERED:
            desk.ground(unit, f"it did not release {order.id}")
        if order in unit.manifest:
            end_manifest(desk, unit, unit.manifest.index(order), why)
        unit.queue.clear()
        desk.replan(why)
