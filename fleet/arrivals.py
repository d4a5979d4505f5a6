"""Account for each drop and landing, from the vehicle's evidence and the crew's."""

import math

from firmware_bridge.events import Dropped
from fleet.desk import Crew, Desk
from fleet.unit import Unit
from fleet.view import OrderState, Severity
from planner.operation import Operation, Pad
from planner.order import Order

ON_PAD_M = 5.0  # a landing this near is on the pad
PARKED_M = 10.0  # and the fix of a drone that stands there may wander this far
IN_THE_WAY_M = 15.0  # one that is off a pad by no more than this keeps others from it


def pad_at(operation: Operation, lat: float, lon: float) -> Pad | None:
    return operation.pad_near(operation.world.projection.to_xy(lat, lon), ON_PAD_M)


def place(desk: Desk, unit: Unit, lat: float, lon: float) -> None:
    operation = desk.operation
    near = operation.pad_near(operation.world.projection.to_xy(lat, lon), IN_THE_WAY_M)
    unit.pad = pad_at(operation, lat, lon)
    before, unit.blocks = unit.blocks, None if unit.pad else near
    if unit.blocks != before:
        desk.replan(f"{unit.id} has moved")
        if unit.blocks:
            text = f"{unit.id} stands beside {unit.blocks}, so no other drone can land there"
            desk.log("recovery", text, unit, Severity.WARNING)


def dropped(desk: Desk, unit: Unit, event: Dropped) -> Order:
    """A parcel that may not have left is in doubt until a crew has looked."""
    order, at_s = unit.aboard.pop(0), desk.now_s if math.isnan(event.at_s) else event.at_s
    entry = desk.ledger[order.id]
    if entry.state is not OrderState.ABOARD:  # settled while its drone was missing
        return order
    if event.confirmed:
        desk.ledger.move(order, OrderState.DELIVERED, unit.id, at_s)
        unit.unweighed += [] if event.weighed else [order]
        late_min = (at_s - entry.asked.due_s) / 60
        late = f", {math.ceil(late_min)} min late" if late_min > 0 else ""
        severity = Severity.WARNING if late else Severity.INFO
        desk.log("delivery", f"{unit.id} delivered {order.id}{late}", unit, severity)
    else:
        evidence = "by its weight it still has the parcel" if event.kept else "no release was heard"
        reason = f"{unit.id} passed the drop, but {evidence}"
        desk.ledger.move(order, OrderState.DOUBTFUL, unit.id, at_s, reason)
        desk.log("delivery", f"{order.id} is in doubt: {reason}", unit, Severity.WARNING)
    return order


def landed(desk: Desk, unit: Unit, crew: Crew) -> None:
    flight, telemetry = unit.flight, unit.vehicle.telemetry
    assert flight and telemetry
    place(desk, unit, telemetry.lat, telemetry.lon)
    unit.landed_s = desk.now_s
    unit.flight, unit.diversion, unit.failsafe, unit.escapes = None, None, False, ()
    unit.aboard = [o for o in unit.aboard if desk.ledger[o.id].state is OrderState.ABOARD]
    unweighed, unit.unweighed = unit.unweighed, []
    desk.store.end_flight(unit.id, "landed", desk.now_s, unit.battery_wh)
    if unit.pad is None:
        fix = f"{telemetry.lat:.5f}, {telemetry.lon:.5f}"
        desk.log("landing", f"{unit.id} is down off a pad, at {fix}", unit, Severity.ALARM)
        desk.ground(unit, "it is down off a pad")
        for order in unit.aboard:
            reason = f"aboard {unit.id}, which is down at {fix}"
            desk.ledger.move(order, OrderState.ABOARD, unit.id, reason=reason)
        for order in unweighed:
            reason = f"{unit.id} opened its gripper, but is down where no crew has looked at it"
            desk.ledger.doubt_delivery(order, reason)
            desk.log("delivery", f"{order.id} is in doubt: {reason}", unit, Severity.WARNING)
    else:
        desk.log("landing", f"{unit.id} landed on {unit.pad} with {telemetry.charge:.0%}", unit)
        _settle_doubts(desk, unit, crew)
    if unit.pad != flight.destination or tuple(unit.aboard) != flight.carried_on:
        unit.queue.clear()
        desk.replan(f"{unit.id} did not land as planned")


def _settle_doubts(desk: Desk, unit: Unit, crew: Crew) -> None:
    """A gripper can open and keep its parcel, so a crew's word outweighs a reported release."""
    doubts = [e for e in desk.ledger if e.state is OrderState.DOUBTFUL and e.drone == unit.id]
    if desk.terms.manual or (found := crew.find_aboard(unit.drone)) is None:
        if names := ", ".join(entry.order.id for entry in doubts):
            desk.ground(unit, f"it may still have {names} aboard")
        return
    for order in found:
        if desk.ledger[order.id].state in (OrderState.DOUBTFUL, OrderState.DELIVERED):
            desk.ledger.found_aboard(order, unit.id)
            text = f"{order.id} was not delivered: it is still aboard {unit.id}"
            desk.log("delivery", text, unit, Severity.WARNING)
            desk.ground(unit, f"it did not release {order.id}")
            unit.aboard = list(found)
    for entry in doubts:
        if entry.order not in found:
            desk.ledger.move(entry.order, OrderState.DELIVERED, unit.id, entry.delivery_s)
            text = f"{entry.order.id} was delivered: {unit.id} landed without it"
            desk.log("delivery", text, unit)
