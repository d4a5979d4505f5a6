"""What must hold from one flight to the next: place, charge, load, and each order once."""

from collections.abc import Iterator, Sequence

from planner.flight import Flight, Situation, Stand
from planner.hours import in_hours
from planner.operation import Operation, SiteKind
from planner.validator.violation import Rule, Violation

ROUNDING = 1e-3


def check_day(
    operation: Operation, situation: Situation, day: Sequence[Flight]
) -> Iterator[Violation]:
    stand = situation.stands.get(day[0].drone.id)
    for flight in day:
        if flight.origin is not None:  # a diversion goes on with what it has
            if stand is None or stand.pad != flight.origin or not stand.in_service:
                yield Violation(Rule.FLYABLE, flight, f"is not ready on {flight.origin}")
            else:
                yield from _check_take_off(operation, stand, flight)
                yield from _check_load(operation, stand, flight)
        pad = flight.destination
        stand = Stand(pad, flight.end_s, flight.battery_end_wh, flight.carried_on) if pad else None


def _check_take_off(operation: Operation, stand: Stand, flight: Flight) -> Iterator[Violation]:
    ground_s = flight.start_s - stand.landed_s
    if ground_s < -ROUNDING:
        yield Violation(Rule.FLYABLE, flight, "takes off before it has landed")
    if not in_hours(operation, flight.start_s):
        yield Violation(Rule.HOURS, flight, "takes off outside the operating hours")
    aircraft, site = flight.drone.aircraft, operation.sites[stand.pad.site]
    knee_wh = aircraft.taper_from * aircraft.battery_wh
    tapered_wh = max(0.0, flight.battery_start_wh - max(knee_wh, stand.battery_wh))
    drawn_wh = flight.battery_start_wh - stand.battery_wh + tapered_wh
    swapped = site.swap_s is not None and ground_s >= site.swap_s - ROUNDING
    charged = swapped or drawn_wh <= site.charger_w * ground_s / 3600 + ROUNDING
    if not charged or flight.battery_start_wh > aircraft.battery_wh + ROUNDING:
        yield Violation(Rule.FLYABLE, flight, "counts on charge that it will not have")


def _check_load(operation: Operation, stand: Stand, flight: Flight) -> Iterator[Violation]:
    aircraft, site = flight.drone.aircraft, operation.sites[stand.pad.site]
    load_kg = sum(order.weight_kg for order in flight.aboard)
    if load_kg > aircraft.payload_kg + 1e-6 or len(flight.aboard) > aircraft.parcels:
        detail = f"is overloaded with {len(flight.aboard)} parcels, {load_kg:.2f} kg"
        yield Violation(Rule.FLYABLE, flight, detail)
    for order, at_s in flight.deliveries:
        if at_s < order.not_before_s - ROUNDING:
            yield Violation(Rule.ORDER, flight, f"delivers {order.id} too early")
    if site.kind is not SiteKind.HUB:
        if flight.aboard != stand.aboard:
            yield Violation(Rule.ORDER, flight, f"changes its load at {site.id}, which is no hub")
        return
    for order in flight.aboard:
        if order.ready_s + site.loading_s * len(flight.aboard) > flight.start_s + ROUNDING:
            yield Violation(Rule.ORDER, flight, f"loads {order.id} before it is ready")
        if order.hub not in (None, site.id):
            yield Violation(Rule.ORDER, flight, f"loads {order.id} away from {order.hub}")


def check_orders(situation: Situation, flights: Sequence[Flight]) -> Iterator[Violation]:
    waiting = {order.id for order in situation.orders}
    carrier = {order.id: name for name, stand in situation.stands.items() for order in stand.aboard}
    loaded_s: dict[str, float] = {}
    for flight in sorted(flights, key=lambda each: each.start_s):
        for order in flight.aboard:
            loaded_s.setdefault(order.id, flight.start_s)
        for order, at_s in flight.deliveries if flight.origin else ():
            if order.id in waiting:
                waiting.remove(order.id)
                if at_s > order.due_s + ROUNDING:
                    yield Violation(Rule.ORDER, flight, f"delivers {order.id} late")
                if at_s - loaded_s[order.id] > order.most_aboard_s + ROUNDING:
                    yield Violation(Rule.ORDER, flight, f"keeps {order.id} aboard too long")
            elif carrier.pop(order.id, None) != flight.drone.id:
                yield Violation(Rule.ORDER, flight, f"delivers {order.id}, which is not its own")
