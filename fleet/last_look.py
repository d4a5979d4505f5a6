"""The last look before a drone arms.

A launch is cleared when it is asked for, but on a poor radio the drone is ready to arm only many
seconds later. By then another may be passing overhead, a pad may have closed, an order may have
been cancelled, or the operator may have stopped launches.
Of two that wait to arm, the first to be ready goes, and the other looks out for it.
"""

from dataclasses import replace

from firmware_bridge.errors import RequestError
from fleet.desk import Desk
from fleet.unit import Unit
from planner.validator import Rule, encounters, validate

PATIENCE_S = 15.0  # no longer, as people take a drone that stands still to be staying
STARTING_S = 4.0  # that arming and starting may yet take

_PASSING = (Rule.SEPARATION, Rule.KEEP_OUT, Rule.ZONE)


def never_armed(desk: Desk, unit: Unit) -> bool:
    """Whether its flight on record was still waiting for this look when the station stopped."""
    return bool(desk.store.kept.get(_unarmed(unit)))


class LastLook:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._waiting: dict[str, float | None] = {}  # by drone: since when it has been held back
        self._stopped: set[str] = set()

    def expect(self, unit: Unit) -> None:
        """Call before its launch is saved."""
        self._waiting[unit.id] = None
        self._desk.store.keep(_unarmed(unit), True)

    def stop_all(self) -> None:
        self._stopped |= self._waiting.keys()

    def end(self, unit: Unit) -> bool:
        """Its launch is over. Returns whether it was called off, through no fault of its own."""
        self._waiting.pop(unit.id, None)
        stopped, self._stopped = unit.id in self._stopped, self._stopped - {unit.id}
        return stopped

    def clears(self, unit: Unit) -> bool:
        """Whether it may arm now. Raises to call its launch off."""
        if unit.id in self._stopped:
            raise RequestError("launches were stopped before it armed")
        if why := self._change(unit):
            self._stopped.add(unit.id)
            raise RequestError(why)
        if not (why := self._objection(unit)):
            self._desk.store.keep(_unarmed(unit), False)
            if not self._desk.save():
                raise RequestError("it cannot be recorded")
            del self._waiting[unit.id]
            return True
        now_s = self._desk.now_s
        since_s = self._waiting[unit.id] = self._waiting[unit.id] or now_s
        if now_s - since_s >= PATIENCE_S:
            self._stopped.add(unit.id)
            raise RequestError(why)
        return False

    def _change(self, unit: Unit) -> str:
        """What has happened since it was cleared that waiting will not mend."""
        desk, flight = self._desk, unit.flight
        assert flight
        for pad in flight.origin, flight.destination:
            if pad and not desk.operation.is_open(pad):
                return f"{pad} was closed"
        if unit.excluded:
            return "it was taken out of plans"
        recalls = (desk.ledger.recalled(order) for order, _ in flight.deliveries)
        return next(filter(None, (unit.defect, *recalls)), "")

    def _objection(self, unit: Unit) -> str:
        desk, flight = self._desk, unit.flight
        assert flight
        situation = desk.situation(desk.now_s)
        going = [each for each in situation.airborne if each.drone.id not in self._waiting]
        situation = replace(situation, airborne=going)
        now, soon = (replace(flight, start_s=desk.now_s + late_s) for late_s in (0, STARTING_S))
        breaches = validate(desk.operation, situation, [now])
        breaches += encounters(desk.operation.rules, situation, [soon])
        return next((f"it {each.detail}" for each in breaches if each.rule in _PASSING), "")


def _unarmed(unit: Unit) -> str:
    """The name of its checkpoint."""
    return f"unarmed {unit.id}"
