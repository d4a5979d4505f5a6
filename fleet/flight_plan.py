"""A validated flight in the bridge's terms, with all that it carries.

Waypoint `i` of a route is point `i + 1` of its track, with nothing added or left out.
"""

from collections.abc import Collection, Sequence

import numpy as np
import shapely

from firmware_bridge import route
from firmware_bridge.autopilots.arducopter import MAX_ITEMS
from firmware_bridge.route import Action, FlightPlan, Place, Waypoint
from fleet.unit import Unit
from maps.arrays import Floats
from maps.projection import Projection
from planner.airways import Airways
from planner.escapes import Escape, ending_by, escapes
from planner.fences import fences
from planner.flight import Flight
from planner.operation import Drone, Operation, Pad
from planner.order import Order

BRANCH_POINTS = 40  # in all: each costs a round trip or two to upload, and again to read back


def parcel_shares(drone: Drone, aboard: Sequence[Order]) -> list[float]:
    """Each parcel's share of the all-up mass, when its turn comes."""
    weights_kg = [order.weight_kg for order in aboard]
    mass_kg = drone.aircraft.mass_kg
    return [each / (mass_kg + sum(weights_kg[n:])) for n, each in enumerate(weights_kg)]


def route_of(flight: Flight, projection: Projection) -> tuple[Waypoint, ...]:
    track = flight.track
    actions = dict.fromkeys(track.drops, Action.DROP) | {len(track.points) - 1: Action.LAND}
    shares = dict(zip(track.drops, parcel_shares(flight.drone, flight.aboard), strict=False))
    rows = flight.geographic_track(projection).tolist()
    return tuple(
        Waypoint(
            lat,
            lon,
            alt_m,
            float(track.speed_ms[i]),
            actions.get(i, Action.FLY),
            shares.get(i, 0.0),
        )
        for i, (_, lat, lon, alt_m) in enumerate(rows)
        if i
    )


def points_of(waypoints: Sequence[Waypoint], projection: Projection) -> Floats:
    """Rows of east, north and height, as a track has them."""
    lat, lon, alt_m = np.array([(each.lat, each.lon, each.alt_amsl_m) for each in waypoints]).T
    return np.column_stack([projection.to_xy(lat, lon), alt_m])


def provisioned(
    airways: Airways, flight: Flight, taken: Collection[Pad] = (), branches: bool = True
) -> tuple[FlightPlan, tuple[Escape, ...]]:
    """What to load, and its escapes in the same order. Other drones may be on the `taken` pads."""
    operation, projection = airways.operation, airways.operation.world.projection
    # A point takes up to two items. The route is stored twice, and a diversion needs as much again.
    room = MAX_ITEMS // 2 - 4 * len(flight.track.points)
    ways = escapes(airways, flight, taken, min(room, BRANCH_POINTS) if branches else 0)
    carried = [route.Escape(each.leaves_at - 1, route_of(each.flight, projection)) for each in ways]
    outlines = fences(airways, flight, [each.flight for each in ways])
    # An autopilot cannot know whether a pad is free, so it is told only of those kept for it.
    own_pads = dict.fromkeys(pad for pad in (flight.destination, flight.drone.home) if pad)
    rally = (pad for pad in own_pads if operation.is_open(pad))
    plan = FlightPlan(
        route_of(flight, projection),
        tuple(carried),
        next((each.route for each in carried if each.leaves_at == 0), ()),
        tuple(_polygon(corners, projection) for corners in outlines),
        tuple(_place(operation, pad) for pad in rally if not _fenced(operation, pad, outlines)),
    )
    return plan, ways


def escape_from_here(airways: Airways, unit: Unit, index: int, now_s: float) -> Flight | None:
    """The rest of a flight if it took one of its escapes now, with the parcels now aboard.

    `unit.flight` must be set to start so that it is now where it is. None if the escape
    is behind it, or beyond its next drop.
    """
    flight, vehicle, escape = unit.flight, unit.vehicle, unit.escapes[index]
    assert flight
    track, elapsed_s = flight.track, now_s - flight.start_s
    if any(unit.heading_for <= drop < escape.leaves_at for drop in track.drops):
        return None
    onward = track.points[unit.heading_for : escape.leaves_at]
    entry = 0 if len(onward) else vehicle.escapes[index].entry(vehicle.route, vehicle.waypoint)
    if entry is None:
        return None
    points = np.vstack([track.at(elapsed_s), onward, escape.flight.track.points[entry + 1 :]])
    battery_wh = flight.battery_start_wh - track.used_at_wh(elapsed_s)
    return ending_by(airways, escape.flight.starting(now_s, battery_wh), points, unit.aboard)


def _fenced(operation: Operation, pad: Pad, outlines: list[Floats]) -> bool:
    """ArduCopter would hover short of such a pad until its battery failed."""
    xy = shapely.Point(operation.pad_xy(pad))
    return any(shapely.Polygon(corners).covers(xy) for corners in outlines)


def _polygon(corners: Floats, projection: Projection) -> route.Polygon:
    lat, lon = projection.to_lat_lon(corners)
    return tuple(zip(lat.tolist(), lon.tolist(), strict=True))


def _place(operation: Operation, pad: Pad) -> Place:
    world, xy = operation.world, operation.pad_xy(pad)
    lat, lon = world.projection.to_lat_lon(xy)
    return Place(float(lat), float(lon), float(world.terrain.ground_m(xy)))
