"""Describe the station to its clients."""

import math

import numpy as np
import shapely

from fleet.desk import Desk
from fleet.ledger import Entry
from fleet.station import Station
from fleet.unit import Unit
from fleet.view import (
    Chart,
    DroneView,
    OrderView,
    Phase,
    Point,
    SiteView,
    Snapshot,
    WindView,
    ZoneView,
)
from maps.arrays import Floats
from maps.errors import MapError
from maps.zones import Zone
from planner.operation import Operation

CRUISE_AGL_M = 60.0
GROUND_CELLS = 200
OUTLINE_TOLERANCE_M = 5.0


def chart(operation: Operation, now_s: float, simulated: bool, revision: int) -> Chart:
    world = operation.world
    west, south, east, north = world.bounds
    axes = np.linspace(west, east, GROUND_CELLS), np.linspace(south, north, GROUND_CELLS)
    ground_m = world.terrain.ground_m(np.stack(np.meshgrid(*axes), axis=-1)).round(1)
    return Chart(
        operation.name,
        operation.timezone.key,
        simulated,
        world.bounds,
        [[None if math.isnan(cell) else cell for cell in row] for row in ground_m.tolist()],
        [_zone(zone) for zone in world.zones if zone.active(now_s, now_s + 24 * 3600)],
        [SiteView(site.id, site.kind.value, list(site.pads)) for site in operation.sites.values()],
        revision,
    )


def snapshot(station: Station, after_event: int, speed: float, chart_revision: int) -> Snapshot:
    desk = station.desk
    entries = list(desk.ledger)
    lat, lon = np.reshape([(each.order.lat, each.order.lon) for each in entries], (-1, 2)).T
    return Snapshot(
        desk.now_s,
        speed,
        station.replanner.busy,
        station.launching,
        sum(len(unit.queue) for unit in desk.units.values()),
        station.replanner.model_backend,
        [_drone(desk, unit) for unit in desk.units.values()],
        list(map(_order, entries, _points(desk.operation.world.projection.to_xy(lat, lon)))),
        desk.events[after_event:],
        _wind(desk),
        station.intake.sources,
        chart_revision,
        model_why_not=station.replanner.model_why_not,
    )


def _wind(desk: Desk) -> WindView | None:
    try:
        velocity_ms = desk.operation.world.wind.velocity_ms((0.0, 0.0), CRUISE_AGL_M, desk.now_s)
    except MapError:
        return None
    east_ms, north_ms = velocity_ms.tolist()
    from_deg = round(math.degrees(math.atan2(-east_ms, -north_ms))) % 360
    return WindView(round(math.hypot(east_ms, north_ms), 1), from_deg)


def _zone(zone: Zone) -> ZoneView:
    rings = shapely.get_rings(shapely.get_parts(zone.shape.simplify(OUTLINE_TOLERANCE_M)))
    outlines = [_points(shapely.get_coordinates(ring)) for ring in rings]
    return ZoneView(zone.id, zone.name, f"{zone.floor} to {zone.ceiling}", outlines)


def _order(entry: Entry, position: Point) -> OrderView:
    order = entry.order
    due_s = order.due_s if math.isfinite(order.due_s) else None
    progress = entry.state, entry.drone, entry.delivery_s, entry.reason
    return OrderView(order.id, position, order.weight_kg, order.urgent, due_s, *progress)


def _drone(desk: Desk, unit: Unit) -> DroneView:
    world, telemetry, flying = desk.operation.world, unit.vehicle.telemetry, unit.flight
    position, agl_m = None, 0.0
    if telemetry:
        xy = world.projection.to_xy(telemetry.lat, telemetry.lon)
        position = _points(xy[None])[0]
        agl_m = float(np.nan_to_num(telemetry.alt_amsl_m - world.terrain.ground_m(xy)))
    route, next_stop = [], ""
    if flight := flying or next(iter(unit.queue), None):
        ahead = _points(flight.track.points[unit.vehicle.waypoint + 1 :, :2])
        route = [position, *ahead] if position else ahead
        stops = [order.id for order, _ in flight.deliveries if not flying or order in unit.aboard]
        next_stop = [*stops, flight.destination.site if flight.destination else "ground"][0]
    return DroneView(
        unit.id,
        unit.drone.aircraft.name,
        _phase(desk, unit),
        position,
        agl_m,
        telemetry.heading_deg if telemetry else 0.0,
        telemetry.charge if telemetry else None,
        flying.battery_end_wh / unit.drone.aircraft.battery_wh if flying else None,
        desk.now_s - telemetry.heard_s if telemetry else None,
        [order.id for order in unit.aboard],
        next_stop,
        unit.queue[0].start_s if unit.queue else None,
        route,
        unit.defect,
    )


def _phase(desk: Desk, unit: Unit) -> Phase:
    telemetry = unit.vehicle.telemetry
    if unit.failsafe:
        return Phase.FAILSAFE
    if unit.flight:
        if unit.diversion or unit.flight.origin is None:
            return Phase.DIVERTING
        return Phase.LAUNCHING if unit.vehicle.busy else Phase.FLYING
    if unit.defect:
        return Phase.GROUNDED
    powered = unit.pad and desk.operation.sites[unit.pad.site].replenishes
    return Phase.CHARGING if powered and telemetry and telemetry.charge < 1 else Phase.PARKED


def _points(xy: Floats) -> list[Point]:
    return [(x, y) for x, y in xy.round(1).tolist()]
