"""Describe the station to its clients."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from fleet.charts import points, wind_view
from fleet.control.control import Control
from fleet.decisions import Decision
from fleet.desk import Desk
from fleet.entry import Entry
from fleet.recorder import landing_charge, phase_of
from fleet.shift.custody import Links
from fleet.unit import Unit
from fleet.view import Alert, DroneView, Event, OrderView, Point, Severity, Snapshot
from maps.projection import Projection

TRAIL_POINTS = 40
MOST_ALERTS = 200
NOW = "now"  # a cursor that leaves out every order


def snapshot(
    control: Control, after_event: int, since: str, speed: float
) -> tuple[Snapshot, Callable[[], list[OrderView]]]:
    """Its orders may be many, so the caller describes those once the station can go on."""
    station, desk = control.station, control.desk
    # A cursor from another run, or from an earlier hour, gets every order that is still shown.
    epoch = f"{control.run}.{desk.now_s // 3600:.0f}"
    known, _, revision = since.rpartition(".")
    if since == NOW:
        whole, entries = False, []
    elif whole := known != epoch or not (revision.isdecimal() and len(revision) < 16):
        entries = control.shown()
    else:
        entries = desk.ledger.since(int(revision))
    first = desk.events[0].number if desk.events else 1
    links = station.shift.settling.links
    orders = partial(order_views, entries, desk.operation.world.projection, dict(desk.pins), links)
    now = Snapshot(
        desk.now_s,
        speed,
        station.replanner.busy,
        station.launching,
        sum(len(unit.queue) for unit in desk.units.values()),
        station.replanner.model_backend,
        [_drone(control, unit) for unit in desk.units.values()],
        [],
        desk.events[max(after_event + 1 - first, 0) :],
        wind_view(desk.operation.world, desk.now_s),
        station.intake.sources,
        station.recorder.chart.revision,
        alerts=ranked(desk.alerts.values(), desk.decisions),
        progress=control.progress,
        plan_revision=control.revision,
        unapproved=control.unapproved,
        closures=list(desk.closures),
        cursor=f"{epoch}.{desk.ledger.revision}",
        whole=whole,
        model_why_not=station.replanner.model_why_not,
        duty=control.overview.duty(),
    )
    return now, orders


def order_views(
    entries: Sequence[Entry], projection: Projection, pins: Mapping[str, str], links: Links
) -> list[OrderView]:
    def view(entry: Entry, position: Point) -> OrderView:
        order = entry.asked
        due_s, ready_s, not_before_s = (
            time_s if math.isfinite(time_s) else None
            for time_s in (order.due_s, order.ready_s, order.not_before_s)
        )
        progress = entry.state, entry.drone, entry.delivery_s, entry.reason
        terms = order.lat, order.lon, ready_s, not_before_s, order.value, order.hub
        parcel = order.id, position, order.weight_kg, order.urgent, due_s
        fields = (*parcel, *progress, *terms)
        left_at = entry.order.hub if entry.order.hub != order.hub else None
        origins = order.source, *links.of(order.id)
        return OrderView(*fields, pins.get(order.id), *origins, entry.point, left_at or "")

    lat, lon = np.reshape([(each.order.lat, each.order.lon) for each in entries], (-1, 2)).T
    return list(map(view, entries, points(projection.to_xy(lat, lon))))


def ranked(events: Iterable[Event], decisions: Mapping[int, Decision]) -> list[Alert]:
    gravest = sorted(
        events, key=lambda event: (event.severity is not Severity.ALARM, -event.number)
    )
    return [Alert(event, decisions.get(event.number)) for event in gravest[:MOST_ALERTS]]


def thinned(trail: list[Point]) -> list[Point]:
    return trail[:: math.ceil(len(trail) / TRAIL_POINTS) or 1]


def _drone(control: Control, unit: Unit) -> DroneView:
    desk, telemetry, flying = control.desk, unit.vehicle.telemetry, unit.flight
    position, agl_m = None, 0.0
    if telemetry:
        world = desk.operation.world
        xy = world.projection.to_xy(telemetry.lat, telemetry.lon)
        position, agl_m = (
            points(xy[None])[0],
            telemetry.alt_amsl_m - float(world.terrain.ground_m(xy)),
        )
    route, next_stop = [], ""
    if flight := flying or next(iter(unit.queue), None):
        ahead = points(flight.track.points[unit.heading_for if flying else 1 :, :2])
        route = [position, *ahead] if position else ahead
        stops = [order.id for order, _ in flight.deliveries if not flying or order in unit.aboard]
        next_stop = [*stops, flight.destination.site if flight.destination else "ground"][0]
    return DroneView(
        unit.id,
        unit.drone.aircraft.name,
        phase_of(desk, unit),
        position,
        round(agl_m, 1) if math.isfinite(agl_m) else 0.0,
        telemetry.heading_deg if telemetry else 0.0,
        telemetry.charge if telemetry else None,
        landing_charge(unit),
        round(desk.now_s - telemetry.heard_s, 1) if telemetry else None,
        [order.id for order in unit.aboard],
        next_stop,
        unit.queue[0].start_s if unit.queue else None,
        route,
        unit.defect,
        telemetry.mode if telemetry else "",
        unit.excluded,
        thinned(control.station.recorder.trails.get(unit.id, [])),
        _sortie(desk, unit),
    )


def _sortie(desk: Desk, unit: Unit) -> str:
    if unit.flight:
        return desk.store.sorties.get(unit.id) or ""
    return next((sortie.id for sortie in desk.sorties(unit)), "")
