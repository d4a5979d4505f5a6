"""Follow a vehicle onto another route, in the ledger, the store and the fleet's plan."""

from dataclasses import replace

import numpy as np

from fleet.arrivals import ON_PAD_M
from fleet.decisions import Trigger
from fleet.flight_plan import points_of
from fleet.supervision.attendant import yield_control
from fleet.supervision.concern import Concern
from fleet.supervision.watch import Watch
from fleet.view import OrderState
from planner.diversion import Aim
from planner.escapes import LANDING_POINTS, ending_by
from planner.flight import Flight


def take_up_diversion(watch: Watch, landing: bool) -> None:
    assert watch.unit.diversion
    watch.forsaken, watch.standby = watch.flight if landing else None, None
    _take_up(watch, watch.unit.diversion)


def follow_landing(watch: Watch) -> None:
    """A pilot who breaks off a landing has only the old mission to hand it back to."""
    vehicle, flight = watch.unit.vehicle, watch.forsaken
    flying = vehicle.telemetry and vehicle.telemetry.armed and not vehicle.telemetry.on_ground
    if flight and flying and not vehicle.in_land_mode:
        watch.forsaken = None
        _take_up(watch, flight)
        watch.raise_(Concern(Trigger.FAILSAFE, "its landing was broken off", {}, Aim.SHELTER, True))


def take_up_return(watch: Watch) -> None:
    """The autopilot's own failsafe has taken a return path, which the vehicle knows."""
    desk, unit, vehicle = watch.desk, watch.unit, watch.unit.vehicle
    if not unit.failsafe:
        faulty = bool(vehicle.telemetry and vehicle.telemetry.faults)
        yield_control(watch, "its autopilot's failsafe has taken its return path", faulty)
    watch.forsaken = None
    route = points_of(vehicle.route, desk.operation.world.projection)
    ahead = route[min(vehicle.waypoint, len(route) - LANDING_POINTS) :]
    rest = replace(watch.rest(), destination=desk.operation.pad_near(route[-1, :2], ON_PAD_M))
    points = np.vstack([rest.track.points[0], ahead])
    _take_up(watch, ending_by(desk.airways, rest, points, unit.aboard))
    watch.returning = True


def lighten(watch: Watch) -> None:
    """A parcel can leave while a route that would have kept it is on its way to the vehicle."""
    unit = watch.unit
    if not watch.flight.track.drops:
        unit.flight = replace(watch.flight, aboard=tuple(unit.aboard))
    if unit.diversion and not unit.diversion.track.drops:
        unit.diversion = replace(unit.diversion, aboard=tuple(unit.aboard))


def _take_up(watch: Watch, flight: Flight) -> None:
    desk, unit, before = watch.desk, watch.unit, watch.flight
    unit.diversion, unit.escapes = None, ()
    watch.follow(flight)
    if telemetry := unit.vehicle.telemetry:  # it may have come far since the route was made
        watch.look(telemetry, battery_is_fresh=False)
    desk.store.end_flight(unit.id, "diverted", desk.now_s, unit.battery_wh)
    desk.store.start_flight(flight)
    if (flight.destination, flight.carried_on) != (before.destination, before.carried_on):
        unit.queue.clear()
        for order in flight.carried_on:
            reason = f"aboard {unit.id}, which was diverted"
            desk.ledger.move(order, OrderState.ABOARD, unit.id, reason=reason)
    desk.replan(f"{unit.id} was diverted")
