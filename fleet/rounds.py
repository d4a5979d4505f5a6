"""The station's side of dispatch: when a round is due, and acting on what it decided."""

from typing import NamedTuple

from fleet.desk import Desk
from fleet.entry import CLOSED
from fleet.errors import FleetError
from fleet.view import Severity
from planner.dispatch.adopted import values_for
from planner.dispatch.moves import Move, berth
from planner.dispatch.round import Round
from planner.dispatch.values import Values
from planner.errors import PlannerError

REVIEW = "the values have changed with the time"
KEPT_BYTES = 30e6  # of earlier rounds, which explain the orders that have left since


class Adopted(NamedTuple):
    values: Values | None
    trouble: str = ""

    @classmethod
    def read(cls, site_key: str) -> "Adopted":
        """In the planner's thread, as a new network takes a while to load."""
        try:
            return cls(values_for(site_key))
        except PlannerError as error:
            return cls(None, str(error))


class Rounds:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._trouble = desk, ""
        self._weighed_in: dict[str, Round] = {}  # by order: the last round that had it
        self._kept: list[Round] = []  # those, newest first
        self.waiting = False  # whether any order does so by choice

    def tick(self) -> None:
        desk = self._desk
        if desk.now_s >= desk.window.closes_s:
            desk.replan("the orders changed" if desk.window.collecting else REVIEW)

    def take_up(self, adopted: Adopted) -> None:
        """As the last plan found them."""
        if adopted.trouble and adopted.trouble != self._trouble:
            text = f"Dispatching without learned values: {adopted.trouble}"
            self._desk.log("dispatch", text, severity=Severity.WARNING)
        self._desk.values, self._trouble = adopted

    def follow(self, round_: Round) -> None:
        """Once its plan is in force."""
        desk, self.waiting = self._desk, bool(round_.waiting)
        known = self._weighed_in | dict.fromkeys(round_.orders, round_)
        known = {o: r for o, r in known.items() if desk.ledger[o].state not in CLOSED}
        wanted = set(known.values())
        self._kept = _newest([round_, *(each for each in self._kept if each in wanted)])
        kept = set(self._kept)
        self._weighed_in = {o: r for o, r in known.items() if r in kept}
        if desk.values:
            desk.window.review(desk.now_s, self.waiting)
        if not (desk.replan_cause or desk.closures):
            next(filter(self._make, round_.moves), None)

    def that_weighed(self, order_id: str) -> Round:
        entry = self._desk.ledger.require(order_id)
        if entry.state in CLOSED or order_id not in self._weighed_in:
            raise FleetError(f"{order_id} is {entry.state.value}, and no plan has it in hand.")
        return self._weighed_in[order_id]

    def _make(self, move: Move) -> bool:
        """Give the drone its new home, if it is still idle and a pad there is still free."""
        desk, unit = self._desk, self._desk.units[move.drone]
        taken = {pad for other in desk.units.values() for pad in other.pads_needed()}
        pad = berth(desk.operation, unit.id, move.hub, taken)
        if pad is None or unit.queue or unit.aboard or unit.flight or unit.pad != unit.drone.home:
            return False
        desk.rebase({unit.id: pad})
        going = "goes back to" if pad == unit.drone.own_pad else "moves to"
        why = (
            f"where it is worth {move.gain:.2f} more"
            if move.gain > 0.005
            else "as the rush is over"
        )
        desk.log("dispatch", f"{unit.id} {going} {pad}, {why}", unit)
        desk.replan(f"{unit.id} {going} {move.hub}")
        return True


def _newest(rounds: list[Round]) -> list[Round]:
    """The first, and as many more as there is room for."""
    counted, spent = set(map(id, rounds[0].tables)), 0
    for number, round_ in enumerate(rounds[1:], 1):
        spent += sum(table.nbytes for table in round_.tables if id(table) not in counted)
        if spent > KEPT_BYTES:
            return rounds[:number]
        counted.update(map(id, round_.tables))
    return rounds
