"""What a drone would be worth in each hexagon round the hubs."""

import h3
import numpy as np

from planner.dispatch.table import RESOLUTION, Table
from planner.dispatch.values import Values, states
from planner.dispatch.views import Hexagon, ValueMap
from planner.operation import Operation, SiteKind

RINGS = 5  # of hexagons round each hub
STEP_S = 300.0  # so that a console redraws it no oftener


def value_map(operation: Operation, values: Values | None, now_s: float, charge: float) -> ValueMap:
    time_s, projection = now_s - now_s % STEP_S, operation.world.projection
    radius_m = 1.15 * h3.average_hexagon_edge_length(RESOLUTION, "m")
    cells: set[str] = set()
    for site in operation.sites.values():
        if values and site.kind is SiteKind.HUB:
            lat, lon = map(float, projection.to_lat_lon(site.pads[0]))
            cells.update(h3.grid_disk(h3.latlng_to_cell(lat, lon, RESOLUTION), RINGS))
    if values and isinstance(values.estimate, Table):
        cells &= set(map(h3.int_to_str, values.estimate.cells.tolist()))
    if not (values and cells):
        return ValueMap(time_s, charge, radius_m, [])
    names = sorted(cells)
    xy = projection.to_xy(*np.transpose([h3.cell_to_latlng(name) for name in names]))
    worths = values.worth(states(operation, xy, time_s, charge, now_s).ravel()).round(2)
    rows = zip(names, xy.round().tolist(), worths.tolist(), strict=True)
    return ValueMap(time_s, charge, radius_m, [Hexagon(c, (x, y), w) for c, (x, y), w in rows])
