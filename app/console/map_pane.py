"""The map widget. It frames the whole operation until the operator pans or zooms."""

from dataclasses import replace
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.strip import Strip
from textual.widget import Widget

from app.console.backdrop import Backdrop
from app.console.traffic import draw_traffic
from app.console.viewport import Viewport
from fleet.view import Chart, Snapshot

ZOOM_STEP = 1.5
PAN_STEP = 1 / 8  # of the pane


class MapPane(Widget, can_focus=True):
    ALLOW_SELECT = False
    BORDER_TITLE = "Map"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "pan(-1, 0)", show=False),
        Binding("right", "pan(1, 0)", show=False),
        Binding("up", "pan(0, -1)", show=False),
        Binding("down", "pan(0, 1)", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._scene: tuple[Chart, Snapshot, str | None, str | None] | None = None
        self._chosen: Viewport | None = None
        self._backdrop: Backdrop | None = None
        self._strips: list[Strip] = []

    @property
    def viewport(self) -> Viewport | None:
        return self._backdrop.canvas.viewport if self._backdrop else None

    def show(
        self, chart: Chart, snapshot: Snapshot, drone_id: str | None, order_id: str | None
    ) -> None:
        if self._scene and self._scene[0].revision != chart.revision:
            self._backdrop = None
        self._scene = chart, snapshot, drone_id, order_id
        self._draw()

    def zoom(self, steps: int) -> None:
        if self.viewport:
            self._choose(self.viewport.zoomed(ZOOM_STEP**steps))

    def frame_all(self) -> None:
        self._choose(None)

    def action_pan(self, right: int, down: int) -> None:
        self._pan(right * PAN_STEP * self.size.width, down * PAN_STEP * self.size.height)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button:
            self._pan(-event.delta_x, -event.delta_y)

    def on_mouse_scroll_up(self) -> None:
        self.zoom(1)

    def on_mouse_scroll_down(self) -> None:
        self.zoom(-1)

    def on_resize(self) -> None:
        self._draw()

    def render_line(self, y: int) -> Strip:
        if y < len(self._strips):
            return self._strips[y]
        return Strip.blank(self.size.width, self.rich_style)

    def _pan(self, right_cells: float, down_cells: float) -> None:
        if self.viewport:
            self._choose(self.viewport.panned(right_cells, down_cells))

    def _choose(self, viewport: Viewport | None) -> None:
        self._chosen = viewport
        self._draw()

    def _draw(self) -> None:
        if self._scene is None or not self.size.area:
            return
        chart, snapshot, *_ = self._scene
        viewport = self._wanted_viewport(chart, snapshot)
        if self._backdrop is None or viewport != self.viewport:
            self._backdrop = Backdrop(chart, viewport)
        self._strips = draw_traffic(self._backdrop, *self._scene).strips()
        self.refresh()

    def _wanted_viewport(self, chart: Chart, snapshot: Snapshot) -> Viewport:
        columns, rows = self.size
        if self._chosen:
            return replace(self._chosen, columns=columns, rows=rows)
        west, south, east, north = chart.bounds
        addresses = (order.position for order in snapshot.orders)
        charted = [(x, y) for x, y in addresses if west <= x <= east and south <= y <= north]
        pads = [pad for site in chart.sites for pad in site.pads]
        return Viewport.around(pads + charted, columns, rows)
