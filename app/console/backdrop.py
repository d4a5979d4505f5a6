"""The part of the map that changes only with the viewport: shaded terrain and zones."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from textual.color import Color

from app.console import legend
from app.console.canvas import Canvas
from app.console.viewport import Floats, Viewport
from fleet.view import Chart, Point, ZoneView

_LOWLAND, _HIGHLAND, _UNKNOWN = Color(14, 21, 27), Color(72, 78, 66), Color(0, 0, 0)
_BANDS = 10
_SHADES = [*(_LOWLAND.blend(_HIGHLAND, band / (_BANDS - 1)) for band in range(_BANDS)), _UNKNOWN]
_OPEN_PAPER = np.array([shade.hex for shade in _SHADES])
_ZONE_PAPER = np.array([shade.blend(Color(200, 60, 60), 0.14).hex for shade in _SHADES])
_ZONE_INK = "#c9706b"
_LEAST_RELIEF_M = 100.0  # so that flat country looks flat


class Caption(NamedTuple):
    point: Point
    words: str
    ink: str


class Backdrop:
    """Its `captions` are left unwritten, so that traffic has first claim on the space."""

    def __init__(self, chart: Chart, viewport: Viewport) -> None:
        self.canvas = Canvas(viewport)
        self.captions: list[Caption] = []
        self._centres = viewport.cell_centres()
        closed = np.zeros(self._centres.shape[:2], bool)
        for zone in chart.zones:
            closed |= self._draw_zone(zone)
        bands = self._height_bands(_ground_m(chart, self._centres))
        self.canvas.paper = np.where(closed, _ZONE_PAPER[bands], _OPEN_PAPER[bands])

    def _draw_zone(self, zone: ZoneView) -> NDArray[np.bool_]:
        """Outline and caption a zone, and return the cells inside it."""
        inside = np.zeros(self._centres.shape[:2], bool)
        for ring in zone.rings:
            self.canvas.line(ring, _ZONE_INK)
            inside ^= shapely.contains_xy(shapely.Polygon(ring), *self._centres.T).T  # holes cancel
        if (cells := inside.sum()) >= 2 * len(zone.name):
            x, y = self._centres[inside].mean(axis=0)
            self.captions.append(Caption((x, y), zone.name, _ZONE_INK))
            if cells >= 4 * len(zone.limits):
                self.captions.append(Caption((x, y), zone.limits, _ZONE_INK))
        return inside

    def _height_bands(self, ground_m: Floats) -> NDArray[np.intp]:
        """Shades span the heights in view, and a caption on the summit gives their scale."""
        if np.isnan(ground_m).all():
            return np.full(ground_m.shape, _BANDS)
        lowest_m, highest_m = np.nanmin(ground_m), np.nanmax(ground_m)
        if highest_m - lowest_m >= 1:
            x, y = self._centres.reshape(-1, 2)[np.nanargmax(ground_m)]
            self.captions.append(Caption((x, y), f"△ {highest_m:.0f} m", legend.WHITE))
        relief = (ground_m - lowest_m) / max(highest_m - lowest_m, _LEAST_RELIEF_M)
        return np.asarray(np.nan_to_num(np.round(relief * (_BANDS - 1)), nan=_BANDS), np.intp)


def _ground_m(chart: Chart, points: Floats) -> Floats:
    """Bilinear in the chart's grid, and NaN beyond it."""
    west, south, east, north = chart.bounds

    def resample(rows_m: Floats, start_m: float, end_m: float, at_m: Floats) -> Floats:
        posts_m = np.linspace(start_m, end_m, rows_m.shape[1])
        return np.array([np.interp(at_m, posts_m, row, np.nan, np.nan) for row in rows_m]).T

    columns_m = resample(np.array(chart.ground_m, float), west, east, points[0, :, 0])
    return resample(columns_m, south, north, points[:, 0, 1])
