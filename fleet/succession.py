"""How one plan gives way to the next while the fleet goes on flying.

A drone's queue is always a chain: each flight starts where the one before it ends, with
orders exactly as the ledger has them. What no longer fits is cut off, with all that follows it.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from fleet.desk import Desk
from fleet.unit import Unit
from fleet.view import OrderState
from planner.dispatch.window import LEAVING_S
from planner.flight import Flight, Plan, Situation
from planner.ground import charged_wh
from planner.operation import Operation, Pad, SiteKind
from planner.order import Order
from planner.validator import validate

SOONER_S = 15.0  # is worth planning a loaded drone again for
STALE_S = 60.0  # a flight this late is planned afresh


def bound_for(unit: Unit) -> Pad | None:
    """The pad that it is on, or that its flight ends on."""
    flight = unit.diversion or unit.flight
    return flight.destination if flight else unit.pad


def withdraw(desk: Desk) -> None:
    """Cut each queue back to the flights that could still be launched."""
    free = free_by_id(desk)
    for unit in desk.units.values():
        stale = unit.queue and not unit.flight and desk.now_s - unit.queue[0].start_s > STALE_S
        unit.queue = deque(() if stale else fitting(desk, unit, unit.queue, free))


def about_to_leave(desk: Desk) -> list[Flight]:
    parked = (unit for unit in desk.units.values() if unit.queue and not unit.flight)
    firsts = (unit.queue[0] for unit in parked if not desk.terms.manual or _is_set(desk, unit))
    return [flight for flight in firsts if flight.start_s - desk.now_s < LEAVING_S]


def planned_round(
    operation: Operation, situation: Situation, leaving: Sequence[Flight]
) -> tuple[list[Flight], Situation]:
    """Those of the flights that are still valid, and the situation once they have left."""
    kept = []
    for planned in leaving:
        name, start_s = planned.drone.id, max(planned.start_s, situation.now_s)
        stand = situation.stands[name]
        site, ground_s = operation.sites[stand.pad.site], start_s - stand.landed_s
        battery_wh = charged_wh(site, planned.drone.aircraft, stand.battery_wh, ground_s)
        flight = planned.starting(start_s, battery_wh)
        after = stand.after(flight)
        reserve_wh = operation.rules.reserve * flight.drone.aircraft.battery_wh
        if after.battery_wh >= reserve_wh and not validate(operation, situation, [flight]):
            kept.append(planned)
            if operation.sites[after.pad.site].kind is SiteKind.HUB:
                after = replace(after, aboard=())
            gone = {order.id for order in flight.aboard}
            situation = replace(
                situation,
                orders=[order for order in situation.orders if order.id not in gone],
                stands={**situation.stands, name: after},
                airborne=[*situation.airborne, flight],
            )
    return kept, situation


def put_in_force(desk: Desk, kept: Sequence[Flight], plan: Plan) -> tuple[Plan, bool]:
    """Queue as much of a plan as still fits. Returns that part, and whether it is the whole."""
    whole, free, own = True, free_by_id(desk), defaultdict(list)
    for flight in (*(f for f in kept if f in desk.units[f.drone.id].queue), *plan.flights):
        own[flight.drone.id].append(flight)
    for name, unit in desk.units.items():
        flights = own[name]
        unit.queue = deque(fitting(desk, unit, flights, free))
        whole &= len(unit.queue) == len(flights)
    return _record(desk, plan, ""), whole


def carry_on(desk: Desk, reason: str) -> None:
    """No new plan could be made, so the old one is flown as far as it can be."""
    withdraw(desk)
    _record(desk, Plan(desk.now_s, []), reason)


def fitting(
    desk: Desk, unit: Unit, flights: Iterable[Flight], free: Mapping[str, Order]
) -> Iterator[Flight]:
    """The first of a drone's flights, for as long as they fit the facts."""
    pad, flying = bound_for(unit), unit.diversion or unit.flight
    load = tuple(unit.manifest) if desk.at_hub(unit) else ()  # which its first flight must be
    to_hand = {*load, *(flying.carried_on if flying else unit.aboard)}
    for flight in flights:
        stocked = all(order in to_hand or free.get(order.id) == order for order in flight.aboard)
        if unit.defect or flight.origin != pad or not stocked:
            return
        if load and flight.aboard != load:
            return
        yield flight
        pad, load = flight.destination, ()


def _is_set(desk: Desk, unit: Unit) -> bool:
    """Whether its crew has done, and was not so quick that it could leave sooner."""
    return desk.ready(unit) and unit.queue[0].start_s <= max(desk.now_s, unit.free_s) + SOONER_S


def free_by_id(desk: Desk) -> dict[str, Order]:
    return {order.id: order for order in desk.free_orders()}


def _record(desk: Desk, plan: Plan, otherwise: str) -> Plan:
    """Make the ledger say what the queues hold, and why the other orders are in none."""
    queued = (flight for unit in desk.units.values() for flight in unit.queue)
    flights = sorted(queued, key=lambda flight: flight.start_s)
    served = {order.id for flight in flights for order, _ in flight.deliveries}
    unserved = {}
    for order in desk.ledger.at_hubs():
        if order.id not in served:
            entry = desk.ledger[order.id]
            reason = desk.ledger.objection(order) or plan.unserved.get(order.id)
            if reason := reason or (otherwise and (entry.reason or otherwise)):
                unserved[order.id] = reason
            else:
                desk.ledger.move(order, OrderState.WAITING)
    plan = replace(plan, flights=flights, unserved=unserved)
    desk.ledger.follow(plan)
    return plan
