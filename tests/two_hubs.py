"""The test town with a second hub, and values that can be worked by hand."""

from dataclasses import replace

import h3
import numpy as np

from planner.dispatch.table import CHARGES, RESOLUTION, TIMES, Table
from planner.dispatch.values import Values
from tests.town import PROJECTION, site, town

EAST_M = 2500.0


def two_hubs(drones=2, east_pads=3, name="Two hubs"):
    """The drones live at `depot`, and nobody at `east`."""
    return replace(town(drones, [site("east", "hub", EAST_M, pads=east_pads)]), key=name)


def worth(depot, east=0.0):
    """What a drone is worth at each hub, at any time and charge."""
    places = (PROJECTION.to_lat_lon((x, 0.0)) for x in (0.0, EAST_M))
    cells = [h3.str_to_int(h3.latlng_to_cell(*place, RESOLUTION)) for place in places]
    rank = np.argsort(cells)
    worths = np.array([depot, east])[rank, None, None] * np.ones((TIMES, CHARGES))
    return Values(Table(np.array(cells)[rank], worths), order_value=1.0)
