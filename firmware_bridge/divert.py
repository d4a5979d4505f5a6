"""Changing route in the air: append, read back, then switch with one command.

Whenever the link dies, the vehicle is on a complete route that ends in a landing. No step
changes the flight mode, so none can override a failsafe or a pilot.

Once the switch has been sent, only the vehicle's own progress report says whether it was
made, so the exchange waits for one, however long that takes. It never repeats the switch
without such a report, which would send a diverted vehicle back to its first waypoint.
"""

from collections.abc import Callable

from firmware_bridge.codec import mavlink
from firmware_bridge.dialogue import ATTEMPTS, RETRY_S, Dialogue, Exchange, guarded
from firmware_bridge.errors import RequestError
from firmware_bridge.flight import Flight
from firmware_bridge.mission import Section, lay_out
from firmware_bridge.route import Action, Route
from firmware_bridge.transfer import append

_FRESH_REPORT_S = 1.5

# A report that comes sooner than this after the switch may have crossed it on the way.
_ROUND_TRIP_S = 1.0


def divert(
    dialogue: Dialogue, flight: Flight, route: Route, in_mission: Callable[[], bool]
) -> Exchange[None]:
    section = lay_out(route, flight.end_seq)
    drops = flight.drops
    delivers = any(waypoint.action is Action.DROP for waypoint in route)

    def check() -> None:
        if not in_mission():
            raise RequestError("the vehicle is not flying its mission")
        # Parcels leave in order, so the route's drops would each get the wrong one.
        if delivers and flight.drops != drops:
            raise RequestError("the vehicle made a drop that the new route does not allow for")

    yield from guarded(_prepare(dialogue, flight, section), check)
    flight.expect(section)
    for _ in range(ATTEMPTS):
        if (yield from _switch(dialogue, flight, section)):
            return
        check()
    raise RequestError("the vehicle stayed on its old route")


def _prepare(dialogue: Dialogue, flight: Flight, section: Section) -> Exchange[None]:
    yield from append(dialogue, section.items)
    # The old route's drops must be accounted for up to the moment of the switch.
    fresh = yield from dialogue.until(
        lambda: dialogue.now_s - flight.reported_s < _FRESH_REPORT_S, ATTEMPTS * RETRY_S
    )
    if not fresh:
        raise RequestError("the vehicle is not reporting its progress")


def _switch(dialogue: Dialogue, flight: Flight, section: Section) -> Exchange[bool]:
    dialogue.tell(mavlink.MAV_CMD_DO_SET_MISSION_CURRENT, section.first_seq)
    arrived_s = dialogue.now_s + _ROUND_TRIP_S
    yield from dialogue.until(
        lambda: flight.section is section or flight.reported_s > arrived_s or flight.landed
    )
    return flight.section is section
