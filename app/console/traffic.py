"""What the map shows over its backdrop: tracks, orders, sites, drones, the scale and the wind."""

import math
from typing import NamedTuple

import numpy as np

from app.console import legend
from app.console.backdrop import Backdrop
from app.console.canvas import DOTS_PER_CELL, Canvas, Cell
from app.console.picture import Picture
from fleet.view import DroneView, OrderState, OrderView, Phase, Point

_ROUTE_INK, _TRAIL_INK = "#4f86b8", "#4c7a5b"
_LABELLED_ORDERS_DOT_M = 60.0  # every order is named from this scale inwards
_CELLS_PER_ORDER = 16  # with less room than this, routine orders shrink to dots
_CELLS_PER_ROUTE = 150  # and with less than this, other drones' tracks are left out
_ROUTINE = (OrderState.DELIVERED, OrderState.WAITING, OrderState.PLANNED)


class Spotlight(NamedTuple):
    """What to pick out."""

    drone: str | None = None
    order: str | None = None
    path: list[Point] | None = None  # a sortie's track or a zone's outline
    crosshair: bool = False


class Traffic:
    def __init__(self, backdrop: Backdrop, picture: Picture, spotlight: Spotlight) -> None:
        self._backdrop, self._viewport = backdrop, backdrop.viewport
        self._picture, self._spotlight = picture, spotlight
        self._canvas = backdrop.canvas.copy()
        self._area = self._canvas.columns * self._canvas.rows
        self._labels: list[tuple[int, Cell, str, str]] = []  # the lowest rank has first claim

    def draw(self) -> Canvas:
        drones = [drone for drone in self._picture.snapshot.drones if drone.position]
        drones.sort(key=lambda drone: drone.id == self._spotlight.drone)
        self._draw_orders()
        self._draw_tracks(drones)
        # A site hides the drones resting on its pads, and is hidden by those passing over.
        self._draw_drones([drone for drone in drones if drone.phase in legend.RESTING])
        self._draw_sites()
        self._draw_drones([drone for drone in drones if drone.phase not in legend.RESTING])
        self._draw_scale()
        self._draw_wind()
        for _, cell, words, ink in sorted(self._labels, key=lambda label: label[0]):
            self._canvas.label(cell, words, ink)
        for caption in self._backdrop.captions:
            self._canvas.label(*caption, centred=True)
        return self._canvas

    def _draw_tracks(self, drones: list[DroneView]) -> None:
        def draw(paths: list[list[Point]], ink: str, every: int = 1) -> None:
            self._canvas.paths([self._viewport.to_dots(p) for p in paths if p], ink, every=every)

        chosen = [drone for drone in drones if drone.id == self._spotlight.drone]
        cells = self._viewport.to_cells([drone.position for drone in drones if drone.position])
        crowded = sum(map(self._canvas.holds, cells)) * _CELLS_PER_ROUTE > self._area
        for group, ahead, behind in (
            ([] if crowded else drones, _ROUTE_INK, _TRAIL_INK),
            (chosen, legend.WHITE, legend.GREEN),
        ):
            draw([each.route for each in group if each.phase not in legend.AIRBORNE], ahead, 4)
            draw([each.trail for each in group], behind, 2)
            draw([each.route for each in group if each.phase in legend.AIRBORNE], ahead)
        draw([self._spotlight.path or []], legend.WHITE)
        if self._spotlight.crosshair:
            middle = self._canvas.columns // 2, self._canvas.rows // 2
            self._canvas.write(middle, "┼", legend.WHITE)

    def _draw_orders(self) -> None:
        orders = self._picture.snapshot.orders
        dots = self._viewport.to_dots([order.position for order in orders])
        in_view = np.flatnonzero(self._canvas.covers(dots)).tolist()
        crowded = len(in_view) * _CELLS_PER_ORDER > self._area
        cells = (dots // DOTS_PER_CELL).astype(int).tolist()
        specks: dict[OrderState, list[int]] = {state: [] for state in _ROUTINE}
        for at in sorted(in_view, key=lambda at: orders[at].id == self._spotlight.order):
            order = orders[at]
            if order.id == self._spotlight.order:
                self._draw_order(order, cells[at], crowded)
            elif crowded and order.state in specks:
                specks[order.state].append(at)
            elif order.state is not OrderState.CANCELLED:
                self._draw_order(order, cells[at], crowded)
        for state, ink in zip(specks, (_TRAIL_INK, legend.GREY, _ROUTE_INK), strict=True):
            self._canvas.dots(dots[specks[state]], ink)

    def _draw_order(self, order: OrderView, cell: Cell, crowded: bool) -> None:
        symbol, colour = legend.ORDERS[order.state]
        chosen = order.id == self._spotlight.order
        ink = legend.inverse(colour) if chosen else colour
        self._canvas.write(cell, symbol, ink)
        if chosen or (self._viewport.dot_m < _LABELLED_ORDERS_DOT_M and not crowded):
            self._labels.append((0 if chosen else 3, cell, order.id, ink))

    def _draw_drones(self, drones: list[DroneView]) -> None:
        cells = self._viewport.to_cells([drone.position for drone in drones if drone.position])
        for drone, cell in zip(drones, cells, strict=True):
            symbol, colour = legend.drone_mark(drone)
            chosen = drone.id == self._spotlight.drone
            ink = legend.inverse(colour) if chosen else f"bold {colour}"
            self._canvas.write(cell, symbol, ink)
            state = legend.drone_state(drone)
            if state in (Phase.FLYING, Phase.LAUNCHING):
                self._labels.append((0 if chosen else 2, cell, drone.id, ink))
            elif drone.phase not in legend.RESTING:  # trouble is spelt out, as well as coloured
                self._labels.append((0, cell, f"{drone.id} {state}", ink))

    def _draw_sites(self) -> None:
        closures = self._picture.snapshot.closures
        closed = {each.site for each in closures if each.pad is None and not each.charger}
        sites = self._picture.chart.sites
        cells = self._viewport.to_cells([site.pads[0] for site in sites])
        for site, cell in zip(sites, cells, strict=True):
            symbol, colour = legend.SITES[site.kind]
            name, colour = (
                (f"{site.id} closed", legend.RED) if site.id in closed else (site.id, colour)
            )
            self._canvas.write(cell, symbol, legend.inverse(colour))
            self._labels.append((1, cell, name, colour))

    def _draw_scale(self) -> None:
        units = self._picture.settings.units
        cell_m = self._viewport.dot_m * DOTS_PER_CELL[0]
        longest_m = cell_m * max(self._viewport.columns / 4, 5)
        unit = units.distance if longest_m >= units.distance.si else units.height
        decade_m = 10 ** math.floor(math.log10(longest_m / unit.si)) * unit.si
        length_m = max(
            step * decade_m for step in (1, 2, 5) if step * decade_m <= longest_m * 1.001
        )
        bar = "├" + "─" * (round(length_m / cell_m) - 1) + "┤"
        self._canvas.write((1, self._viewport.rows - 1), f"{bar} {unit(length_m)}", legend.GREY)

    def _draw_wind(self) -> None:
        wind = self._picture.snapshot.wind
        if wind is None:
            self._canvas.write((1, 0), "no forecast for now", legend.RED)
            return
        speed = self._picture.settings.units.speed(wind.speed_ms)
        blowing = f"wind {legend.arrow(wind.from_deg + 180)} {speed} from {wind.from_deg:03.0f}°"
        self._canvas.write((1, 0), blowing if wind.speed_ms else "no wind", legend.GREY)
