"""The part of the map that changes only with the viewport: zones, and shaded terrain or values."""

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
from planner.dispatch.views import ValueMap

_BANDS = 8


def _papers(low: Color, high: Color) -> NDArray[np.object_]:
    """In the open and under a zone, for each band and then for what is unknown."""
    shades = [low.blend(high, band / (_BANDS - 1)) for band in range(_BANDS)]
    shades.append(Color.parse(legend.PAPER))
    zoned = [shade.blend(Color(200, 60, 60), 0.14) for shade in shades]
    return np.array([[f"on {shade.hex}" for shade in each] for each in (shades, zoned)], object)


_PAPER = _papers(Color(16, 24, 30), Color(72, 78, 66))
_WORTH_PAPER = _papers(Color(28, 22, 52), Color(30, 96, 104))
_STIPPLE = np.array([*"   ░░░▒▒ "], object)  # where there are too few colours to shade with
_ZONE_INK = "#c9706b"
_SPECK_DOTS = 1.5  # a smaller zone is one dot
_LEAST_RELIEF_M = 100.0  # so that flat country looks flat

Ints = NDArray[np.intp]


class Caption(NamedTuple):
    cell: Cell
    words: str
    ink: str


class Land:
    """A chart as arrays, made once however often it is drawn."""

    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self._ground_m = np.array(chart.ground_m, float)
        rings = [ring for zone in chart.zones for ring in zone.rings]
        corners = np.array([point for ring in rings for point in ring], float).reshape(-1, 2)
        owners = np.repeat(np.arange(len(rings)), [len(ring) for ring in rings])
        self.areas = np.empty(0, object)
        if rings:
            self.areas = np.asarray(shapely.polygons(shapely.linearrings(corners, indices=owners)))
        self.zone_of = np.repeat(np.arange(len(chart.zones)), [len(z.rings) for z in chart.zones])
        self.boxes = shapely.bounds(self.areas).reshape(-1, 2, 2)

    def rings_near(self, points: Floats) -> NDArray[np.bool_]:
        low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
        return np.asarray(((self.boxes[:, 1] >= low) & (self.boxes[:, 0] <= high)).all(axis=1))

    def ground_m(self, grid: Floats) -> Floats:
        """Bilinear in the chart's grid, and NaN beyond it."""
        west, south, east, north = self.chart.bounds
        columns_m = _resample(self._ground_m, south, north, grid[:, 0, 1])
        return _resample(columns_m.T, west, east, grid[0, :, 0]).T


class Backdrop:
    """Its `captions` are left unwritten, so that traffic has first claim on the space."""

    def __init__(
        self,
        land: Land,
        viewport: Viewport,
        wording: Wording,
        values: ValueMap | None,
        *,
        blocks: bool,
    ) -> None:
        self.viewport = viewport
        self.canvas = Canvas(viewport.columns, viewport.rows)
        self.captions: list[Caption] = []
        self._wording = wording
        centres = viewport.cell_centres()
        closed = self._draw_zones(land, centres)
        if values:
            bands, (open_paper, zone_paper) = self._worth_bands(values, centres), _WORTH_PAPER
        else:
            bands, (open_paper, zone_paper) = self._height_bands(land.ground_m(centres)), _PAPER
        if blocks:
            self.canvas.stipple(_STIPPLE[bands], legend.RULE)
        else:
            self.canvas.paper = np.where(closed, zone_paper[bands], open_paper[bands])

    def _draw_zones(self, land: Land, centres: Floats) -> NDArray[np.bool_]:
        """Gives the cells that they cover."""
        viewport, near = self.viewport, land.rings_near(centres)
        specks = np.ptp(land.boxes, axis=1).max(axis=1) < _SPECK_DOTS * viewport.dot_m
        self.canvas.dots(viewport.to_dots(land.boxes[near & specks].mean(axis=1)), _ZONE_INK)
        areas, zones = land.areas[near & ~specks], land.zone_of[near & ~specks]
        self.canvas.shapes(shapely.transform(shapely.boundary(areas), viewport.to_dots), _ZONE_INK)
        closed = np.zeros(centres.shape[:2], bool)
        index = shapely.STRtree(np.asarray(shapely.points(centres.reshape(-1, 2))))
        ring, cell = index.query(areas, "contains")
        pairs, rings = np.unique(zones[ring] * closed.size + cell, return_counts=True)
        zone, cell = np.divmod(pairs[rings % 2 == 1], closed.size)  # holes cancel
        closed.flat[cell] = True
        counts = np.bincount(zone)
        for at in np.flatnonzero(counts > 1).tolist():
            if counts[at] >= 2 * len((view := land.chart.zones[at]).name):
                self._caption_zone(view, *np.divmod(cell[zone == at], viewport.columns))
        return closed

    def _caption_zone(self, zone: ZoneView, rows: Ints, columns: Ints) -> None:
        middle = round(columns.mean()), round(rows.mean())
        self.captions.append(Caption(middle, zone.name, _ZONE_INK))
        if len(rows) >= 4 * len(zone.limits):
            self.captions.append(Caption(middle, self._wording.prose(zone.limits), _ZONE_INK))

    def _worth_bands(self, values: ValueMap, centres: Floats) -> Ints:
        """Each cell takes the shade of the hexagon that it is in, and the best has a caption."""
        places = np.array([each.position for each in values.hexagons])
        worths = np.array([each.worth for each in values.hexagons])
        (best,) = self.viewport.to_cells(places[worths.argmax()])
        self.captions.append(Caption(best, f"worth {worths.max():.1f}", legend.WHITE))
        index = shapely.STRtree(np.asarray(shapely.points(places)))
        cell, hexagon = index.query_nearest(shapely.points(centres.reshape(-1, 2)), values.radius_m)
        shares = (worths - worths.min()) / (np.ptp(worths) or 1)
        bands = np.full(centres.shape[:2], _BANDS, np.intp)
        bands.flat[cell] = np.round(shares[hexagon] * (_BANDS - 1))
        return bands

    def _height_bands(self, ground_m: Floats) -> Ints:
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
