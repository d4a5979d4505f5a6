"""The day's map, laid out in the pixels of an SVG picture."""

import base64
import io
from collections.abc import Iterable

import numpy as np
import shapely
from numpy.typing import ArrayLike

from app.report.axis import round_step
from fleet.store.day import Day, Flown
from fleet.view import Chart, ZoneView
from maps.arrays import Floats
from maps.projection import Projection

LEAST_SPAN_M = 1500.0
MARGIN = 1.16


class DayMap:
    """It frames the flights and the sites, so that one stray order does not shrink the rest."""

    width, height = 1040, 620

    def __init__(self, day: Day) -> None:
        self._chart = chart = day.chart
        origin = chart.origin if chart else day.flights[0].launch.track[0][1:3]
        self._projection = Projection(*origin)
        pads = [pad for site in chart.sites for pad in site.pads] if chart else []
        self._tracks = {flight.launch.id: self._track_xy(flight) for flight in day.flights}
        points = np.vstack([np.reshape(pads, (-1, 2)), *self._tracks.values()])
        self._centre = (points.min(axis=0) + points.max(axis=0)) / 2
        span_m = np.maximum(np.ptp(points, axis=0), LEAST_SPAN_M) * MARGIN
        self._px_per_m = float(min((self.width, self.height) / span_m))
        self.scale_m = round_step(self.width / self._px_per_m / 12)
        self.scale_px = round(self.scale_m * self._px_per_m)

    def pixel(self, xy: ArrayLike) -> Floats:
        offsets = (np.asarray(xy) - self._centre) * (self._px_per_m, -self._px_per_m)
        return np.asarray(np.add(offsets, (self.width / 2, self.height / 2)).round(1))

    def place(self, lat: float, lon: float) -> Floats:
        return self.pixel(self._projection.to_xy(lat, lon))

    def track(self, flight: Flown) -> str:
        line = shapely.linestrings(self.pixel(self._tracks[flight.launch.id]))
        return _path(
            [shapely.get_coordinates(shapely.simplify(line, 0.3, preserve_topology=False))]
        )

    def zones(self) -> Iterable[tuple[ZoneView, str]]:
        """Those in view, with their outlines."""
        for zone in self._chart.zones if self._chart else []:
            if rings := [self.pixel(ring) for ring in zone.rings if ring]:
                corners = np.vstack(rings)
                low, high = corners.min(axis=0), corners.max(axis=0)
                if (high > 0).all() and (low < (self.width, self.height)).all():
                    yield zone, _path(rings)

    def relief(self) -> dict[str, object] | None:
        """The attributes of an image of the hills, unless the ground is flat or unknown."""
        if not self._chart:
            return None
        ground_m = np.array(self._chart.ground_m, float)[::-1]
        known_m = ground_m[np.isfinite(ground_m)]
        if not (known_m.size and np.ptp(known_m)):
            return None
        west, south, east, north = self._chart.bounds
        (x, y), (right, bottom) = self.pixel([(west, north), (east, south)])
        image = _hillshade(self._chart, np.nan_to_num(ground_m, nan=known_m.min()))
        return {"x": x, "y": y, "width": right - x, "height": bottom - y, "href": image}

    def _track_xy(self, flight: Flown) -> Floats:
        """As measured, or else as sent."""
        lat_lon = flight.measured
        if len(lat_lon) < 2:
            sent = [
                point[1:3]
                for row in flight.missions
                for point in row.track
                if row is flight.last or point[0] <= (row.end_s or 0)
            ]
            lat_lon = np.array(sent)
        return self._projection.to_xy(*lat_lon.T)


def _path(lines: Iterable[Floats]) -> str:
    return "".join("M" + " ".join(f"{x:g},{y:g}" for x, y in line.tolist()) for line in lines)


def _hillshade(chart: Chart, ground_m: Floats) -> str:
    from matplotlib.colors import LightSource  # slow to import, and flat ground does without
    from matplotlib.image import imsave

    west, south, east, north = chart.bounds
    rows, columns = ground_m.shape
    light = LightSource().hillshade(ground_m, 2, (east - west) / columns, (north - south) / rows)
    picture = io.BytesIO()
    imsave(
        picture, light, cmap="gray", vmin=0, vmax=1, format="png", metadata={"Software": "Roost"}
    )
    return f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
