"""The map. It frames the whole operation until the operator pans, zooms or follows a drone."""

import math
from dataclasses import replace
from typing import ClassVar

from textual import events
from textual.binding import BindingType

from app.console.backdrop import Backdrop, Land
from app.console.fleet_table import describe_drone
from app.console.pane import Pane, Zoomable, at_once
from app.console.picture import Picture
from app.console.spans import Line
from app.console.traffic import Spotlight, Traffic
from app.console.viewport import Viewport
from fleet.view import Point

ZOOM_STEP = 1.5
PAN_STEP = 1 / 8  # of the pane
_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
CLICK_CELLS = 3  # how near a click must be


class MapPane(Zoomable, can_focus=True):
    SUBJECT = "map"
    BINDINGS: ClassVar[list[BindingType]] = [
        at_once("left", "pan(-1, 0)"),
        at_once("right", "pan(1, 0)"),
        at_once("up,k", "pan(0, -1)"),
        at_once("down,j", "pan(0, 1)"),
    ]
    _land: ClassVar[Land | None] = None  # every map shows the same chart

    def __init__(self) -> None:
        super().__init__()
        self.following = False
        self._chosen: Viewport | None = None
        self._backdrop: Backdrop | None = None
        self._backdrop_of: object = None
        self._dragged = False

    @property
    def viewport(self) -> Viewport | None:
        return self._chosen or (self._backdrop.viewport if self._backdrop else None)

    def title(self, picture: Picture) -> str:
        if layer := picture.value_layer:
            worths = [each.worth for each in layer.hexagons]
            return f"Map · a full drone is worth {min(worths):.1f} to {max(worths):.1f} (lightest)"
        if self.following:
            return f"Map · following {self.drone_id(picture)}"
        if self._chosen is None or not picture.chart.sites:
            return "Map"
        x, y = self._chosen.centre
        site = min(picture.chart.sites, key=lambda site: math.dist(site.pads[0], (x, y)))
        east_m, north_m = x - site.pads[0][0], y - site.pads[0][1]
        bearing = _COMPASS[round(math.degrees(math.atan2(east_m, north_m)) / 45) % 8]
        distance = picture.settings.units.distance(math.hypot(east_m, north_m))
        return f"Map · {distance} {bearing} of {site.id}"

    def inputs(self, picture: Picture) -> object:
        return self.spotlight(picture), self._chosen, self.following

    def describe(self, picture: Picture) -> Line:
        drone = picture.drone(self.drone_id(picture))
        return describe_drone(drone, picture) if drone else []

    def spotlight(self, picture: Picture) -> Spotlight:
        """What is selected in the pane that has the focus."""
        focused = self.screen.focused
        subject = focused.SUBJECT if isinstance(focused, Pane) else ""
        if subject == "order":
            return Spotlight(self.drone_id(picture), picture.selection.get("order"))
        if subject == "zone":
            zones = [
                each for each in picture.chart.zones if each.id == picture.selection.get("zone")
            ]
            return Spotlight(path=next((ring for zone in zones for ring in zone.rings), None))
        return Spotlight(self.drone_id(picture), crosshair=self.has_focus and not self.following)

    def framed(self, picture: Picture) -> list[Point]:
        west, south, east, north = picture.chart.bounds
        addresses = (order.position for order in picture.snapshot.orders)
        charted = [(x, y) for x, y in addresses if west <= x <= east and south <= y <= north]
        pads = [pad for site in picture.chart.sites for pad in site.pads]
        return pads + charted if charted else [(west, south), (east, north)]

    def draw(self, picture: Picture, width: int, height: int) -> list[Line]:
        if MapPane._land is None or MapPane._land.chart is not picture.chart:
            MapPane._land = Land(picture.chart)
        viewport, blocks = self._wanted(picture, width, height), picture.settings.blocks
        inputs = MapPane._land, viewport, picture.wording, picture.value_layer, blocks
        if self._backdrop is None or inputs != self._backdrop_of:
            self._backdrop = Backdrop(*inputs[:-1], blocks=blocks)
            self._backdrop_of = inputs
        return Traffic(self._backdrop, picture, self.spotlight(picture)).draw().lines()

    def zoom(self, steps: int) -> None:
        if self.viewport:
            self._choose(self.viewport.zoomed(ZOOM_STEP**steps))

    def frame_all(self) -> None:
        self.following = False
        self._choose(None)

    def follow(self) -> None:
        self.following = not self.following
        self.zoom(2 if self.following and self._chosen is None else 0)

    def action_pan(self, right: int, down: int) -> None:
        width, height = self.size
        self._pan(right * math.ceil(PAN_STEP * width), down * math.ceil(PAN_STEP * height))

    def on_mouse_down(self) -> None:
        self._dragged = False

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button and (event.delta_x or event.delta_y):
            self._dragged = True
            self._pan(-event.delta_x, -event.delta_y)

    def on_mouse_scroll_up(self) -> None:
        self.zoom(1)

    def on_mouse_scroll_down(self) -> None:
        self.zoom(-1)

    def on_click(self, event: events.Click) -> None:
        if not (self.picture and self.viewport) or self._dragged:
            return
        places = {d.id: d.position for d in self.picture.snapshot.drones if d.position}
        cells = self.viewport.to_cells(list(places.values()))
        gaps = [math.hypot(x - event.x, 2 * (y + 1 - event.y)) for x, y in cells]
        gap, name = min(zip(gaps, places, strict=True), default=(math.inf, ""))
        if gap <= CLICK_CELLS:
            self.picture.selection["drone"] = name
            self.post_message(self.Changed())

    def _pan(self, right_cells: float, down_cells: float) -> None:
        if self.viewport:
            self.following = False
            self._choose(self.viewport.panned(right_cells, down_cells))

    def _choose(self, viewport: Viewport | None) -> None:
        self._chosen = viewport
        self.post_message(self.Changed())

    def _wanted(self, picture: Picture, columns: int, rows: int) -> Viewport:
        if self._chosen is None:
            return Viewport.around(self.framed(picture), columns, rows)
        self._chosen = replace(self._chosen, columns=columns, rows=rows)
        drone = picture.drone(self.drone_id(picture))
        if self.following and drone and drone.position:
            # The ground stays still until the drone strays, which is easier on eye and link.
            ((column, row),) = self._chosen.to_cells(drone.position)
            if max(abs(column / columns - 0.5), abs(row / rows - 0.5)) > 0.2:
                self._chosen = replace(self._chosen, centre=drone.position)
        return self._chosen


class SortieMap(MapPane):
    """Frames the chosen sortie, and shows its whole track."""

    def drone_id(self, picture: Picture) -> str | None:
        return picture.profile.sortie.drone if picture.profile else None

    def sortie_id(self, picture: Picture) -> str | None:
        return picture.selection.get("sortie")

    def framed(self, picture: Picture) -> list[Point]:
        return self.spotlight(picture).path or super().framed(picture)

    def spotlight(self, picture: Picture) -> Spotlight:
        planned = picture.profile.planned if picture.profile else []
        return Spotlight(self.drone_id(picture), path=[point.position for point in planned])
