"""What the map shows over its backdrop: routes, orders, sites, drones, the scale and the wind."""

import math

from app.console import legend
from app.console.backdrop import Backdrop
from app.console.canvas import Canvas
from app.console.viewport import DOTS_PER_CELL
from fleet.view import Chart, DroneView, Phase, Snapshot, WindView

_ROUTE_INK = "#4f86b8"
_LABELLED_ORDERS_DOT_M = 60.0  # every order is named from this scale inwards


def draw_traffic(
    backdrop: Backdrop, chart: Chart, snapshot: Snapshot, drone_id: str | None, order_id: str | None
) -> Canvas:
    """The whole map, with the selected drone and order picked out."""
    canvas = backdrop.canvas.copy()
    drones = sorted(snapshot.drones, key=lambda drone: drone.id == drone_id)
    for drone in drones:
        ink = legend.WHITE if drone.id == drone_id else _ROUTE_INK
        canvas.line(drone.route, ink, dotted=drone.phase not in legend.AIRBORNE)
    for order in sorted(snapshot.orders, key=lambda order: order.id == order_id):
        symbol, colour = legend.ORDERS[order.state]
        canvas.mark(order.position, symbol, _picked(colour, order.id == order_id))
    # A site hides the drones resting on its pads, and is hidden by those passing over.
    _mark_drones(canvas, [drone for drone in drones if _is_resting(drone)], drone_id)
    for site in chart.sites:
        symbol, colour = legend.SITES[site.kind]
        canvas.mark(site.pads[0], symbol, f"bold reverse {colour}")
    _mark_drones(canvas, [drone for drone in drones if not _is_resting(drone)], drone_id)
    _draw_scale_and_wind(canvas, snapshot.wind)
    _label(canvas, chart, snapshot, drone_id, order_id)
    for caption in backdrop.captions:
        canvas.label(*caption, centred=True)
    return canvas


def _is_resting(drone: DroneView) -> bool:
    return drone.phase in (Phase.PARKED, Phase.CHARGING)


def _picked(colour: str, selected: bool) -> str:
    return f"bold reverse {colour}" if selected else f"bold {colour}"


def _mark_drones(canvas: Canvas, drones: list[DroneView], selected: str | None) -> None:
    for drone in drones:
        if drone.position is not None:
            symbol, colour = legend.drone_mark(drone)
            canvas.mark(drone.position, symbol, _picked(colour, drone.id == selected))


def _draw_scale_and_wind(canvas: Canvas, wind: WindView | None) -> None:
    viewport = canvas.viewport
    cell_m = viewport.dot_m * DOTS_PER_CELL[0]
    longest_m = cell_m * max(viewport.columns / 4, 5)
    decade_m = 10 ** math.floor(math.log10(longest_m))
    length_m = max(step * decade_m for step in (1, 2, 5) if step * decade_m <= longest_m)
    length = f"{length_m / 1000:g} km" if length_m >= 1000 else f"{length_m} m"
    bar = "├" + "─" * (round(length_m / cell_m) - 1) + "┤"
    canvas.write(1, viewport.rows - 1, f"{bar} {length}", legend.GREY)
    if wind is None:
        canvas.write(1, 0, "no forecast for now", legend.RED)
        return
    blowing = f"{legend.arrow(wind.from_deg + 180)} {wind.speed_ms:.0f} m/s"
    words = f"wind {blowing} from {wind.from_deg:03.0f}°" if wind.speed_ms else "no wind"
    canvas.write(1, 0, words, legend.GREY)


def _label(
    canvas: Canvas, chart: Chart, snapshot: Snapshot, drone_id: str | None, order_id: str | None
) -> None:
    """The most important first, since a label with no room is left out."""
    for drone in snapshot.drones:
        if drone.position is not None and not _is_resting(drone):
            ink = _picked(legend.drone_mark(drone).colour, drone.id == drone_id)
            canvas.label(drone.position, drone.id, ink)
    for site in chart.sites:
        canvas.label(site.pads[0], site.id, legend.SITES[site.kind].colour)
    for order in sorted(snapshot.orders, key=lambda order: order.id != order_id):
        if order.id == order_id or canvas.viewport.dot_m < _LABELLED_ORDERS_DOT_M:
            canvas.label(order.position, order.id, legend.ORDERS[order.state].colour)
