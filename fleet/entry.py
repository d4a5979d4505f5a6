"""One order's line in the ledger, and the states that it may pass through.

An order has exactly one state, and changes it only along `NEXT`. Nothing leads from a closed state
to an open one, short of finding the parcel itself, so no order can be flown twice.
"""

from dataclasses import dataclass

from fleet.view import OrderState as State
from planner.order import Order

OPERATORS = "operator"  # the source of every order that an operator adds or imports
SENDERS = "api:"  # and, before its name, that of a token's orders

AT_HUB = {State.WAITING, State.PLANNED, State.UNSERVED}
WRITTEN_OFF = {State.RECOVERED, State.LOST}
CLOSED = {State.DELIVERED, State.CANCELLED, *WRITTEN_OFF}
NEXT = {
    State.WAITING: AT_HUB,
    State.UNSERVED: AT_HUB,
    State.PLANNED: AT_HUB | {State.ABOARD},
    State.ABOARD: {State.ABOARD, State.WAITING, State.DELIVERED, State.DOUBTFUL, *WRITTEN_OFF},
    State.DOUBTFUL: {State.ABOARD, State.DELIVERED, State.WAITING, *WRITTEN_OFF},
    State.DELIVERED: set(),
    State.CANCELLED: set(),
    State.RECOVERED: set(),
    State.LOST: set(),
}


@dataclass(frozen=True)
class Entry:
    order: Order  # as it is flown
    state: State = State.WAITING
    drone: str | None = None
    delivery_s: float | None = None  # planned, and then actual
    reason: str = ""
    given: Order | None = None  # if a drop point has moved it, or narrowed its times
    point: str = ""  # the name of that drop point

    @property
    def asked(self) -> Order:
        return self.given or self.order
