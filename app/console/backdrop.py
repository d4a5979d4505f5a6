"""The part of the map that changes only with the viewport: shaded terrain and zones."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from textual.color import Color

from app.console import legend
from app.console.canvas import Canvas, Cell, Floats
from app.console.viewport import Viewport
from app.console.wording import Wording
from fleet.view import Chart, ZoneView

_LOWLAND, _HIGHLAND, _UNKNOWN = Color(16, 24, 30), Color(72, 78, 66), Color.parse(legend.PAPER)
_BANDS = 8
_SHADES = [*(_LOWLAND.blend(_HIGHLAND, band / (_BANDS - 1)) for band in range(_BANDS)), _UNKNOWN]
_OPEN_PAPER = np.array([f"on {shade.hex}" for shade in _SHADES], object)
_ZONE_PAPER = np.array([f"on {s.blend(Color(200, 60, 60), 0.14).hex}" for s in _SHADES], object)
_STIPPLE = np.array([*"   ░░░▒▒ "], object)  # where there are too few colours to shade with
_ZONE_INK = "#c9706b"
_LEAST_RELIEF_M = 100.0  # so that flat country looks flat


class Caption(NamedTuple):
    cell: Cell
    words: str
    ink: str


class Land:
    """A chart as arrays, made once however often it is drawn."""

    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self._ground_m = np.array(chart.ground_m, float)
        self.rings = [[np.array(ring, float) for ring in zone.rings] for zone in chart.zones]
        self.areas = [[shapely.Polygon(ring) for ring in rings] for rings in self.rings]
        self._index = shapely.STRtree([shapely.MultiPolygon(areas) for areas in self.areas])

    def zones_near(self, points: Floats) -> list[int]:
        box = shapely.box(*points.min(axis=(0, 1)), *points.max(axis=(0, 1)))
        return sorted(self._index.query(box).tolist())

    def ground_m(self, grid: Floats) -> Floats:
        """Bilinear in the chart's grid, and NaN beyond it."""
        west, south, east, north = self.chart.bounds
        columns_m = _resample(self._ground_m, south, north, grid[:, 0, 1])
        return _resample(columns_m.T, west, east, grid[0, :, 0]).T


class Backdrop:
    """Its `captions` are left unwritten, so that traffic has first claim on the space."""

    def __init__(self, land: Land, viewport: Viewport, wording: Wording, *, blocks: bool) -> None:
        self.viewport = viewport
        self.canvas = Canvas(viewport.columns, viewport.rows)
        self.captions: list[Caption] = []
        self._wording = wording
        centres = viewport.cell_centres()
        closed = np.zeros(centres.shape[:2], bool)
        near = land.zones_near(centres)
        for at in near:
            inside = np.zeros_like(closed)
            for area in land.areas[at]:
                inside ^= shapely.contains_xy(
                    area, centres[..., 0], centres[..., 1]
                )  # holes cancel
            self._caption_zone(land.chart.zones[at], inside)
            closed |= inside
        outlines = [viewport.to_dots(ring) for at in near for ring in land.rings[at]]
        self.canvas.paths(outlines, _ZONE_INK)
        bands = self._height_bands(land.ground_m(centres))
        if blocks:
            self.canvas.stipple(_STIPPLE[bands], legend.RULE)
        else:
            self.canvas.paper = np.where(closed, _ZONE_PAPER[bands], _OPEN_PAPER[bands])

    def _caption_zone(self, zone: ZoneView, inside: NDArray[np.bool_]) -> None:
        if (cells := inside.sum()) >= max(2 * len(zone.name), 1):
            row, column = np.argwhere(inside).mean(axis=0).round().astype(int).tolist()
            self.captions.append(Caption((column, row), zone.name, _ZONE_INK))
            if cells >= 4 * len(zone.limits):
                limits = self._wording.prose(zone.limits)
                self.captions.append(Caption((column, row), limits, _ZONE_INK))

    def _height_bands(self, ground_m: Floats) -> NDArray[np.intp]:
        """Shades span the heights in view, and a caption on the summit gives their scale."""
        if np.isnan(ground_m).all():
            return np.full(ground_m.shape, _BANDS)
        lowest_m, highest_m = np.nanmin(ground_m), np.nanmax(ground_m)
        if highest_m - lowest_m >= 1:
            row, column = divmod(int(np.nanargmax(ground_m)), ground_m.shape[1])
            summit = f"△ {self._wording.units.height(float(highest_m))}"
            self.captions.append(Caption((column, row), summit, legend.GREY))
        relief = (ground_m - lowest_m) / max(highest_m - lowest_m, _LEAST_RELIEF_M)
        return np.asarray(np.nan_to_num(np.round(relief * (_BANDS - 1)), nan=_BANDS), np.intp)


def _resample(rows: Floats, first_m: float, last_m: float, at_m: Floats) -> Floats:
    """Rows at `at_m`, from rows evenly spaced between `first_m` and `last_m`."""
    places = (at_m - first_m) / (last_m - first_m) * (len(rows) - 1)
    below = np.clip(places, 0, len(rows) - 2).astype(int)
    shares = np.where((places < 0) | (places > len(rows) - 1), np.nan, places - below)[:, None]
    return np.asarray(rows[below] * (1 - shares) + rows[below + 1] * shares)
