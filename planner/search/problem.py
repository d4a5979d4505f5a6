"""The routing problem as flat arrays, free of geography.

Nodes are the sites, then the orders. A leg runs from the ground at one node to the ground
at another, so its time ends at the release or the touchdown. It uses
`wh + wh_per_kg * payload`, and depends on the aircraft type and on the time band in which
its flight takes off. Leg 0 is closed, and stands for every pair that has no leg.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Floats

Records = NDArray[np.void]
Stops = NDArray[np.int32]

CLOSED = 1e9  # finite, so that sums and products of closed legs stay comparable
NOBODY = -1

LEG = np.dtype([("seconds", "f4"), ("wh", "f4"), ("wh_per_kg", "f4")])

NODE = np.dtype(
    [
        # Orders
        ("weight_kg", "f8"),
        ("ready_s", "f8"),
        ("not_before_s", "f8"),  # finite and no earlier than `ready_s`: waiting counts from it
        ("due_s", "f8"),
        ("prize", "f8"),  # the cost of leaving it unserved; 0 if it is not to be planned
        ("wait_wh_per_s", "f8"),
        ("hub", "i4"),  # NOBODY if any hub may load it
        # Sites
        ("spare_pads", "i4"),  # for drones whose home is elsewhere
        ("charge_wh_per_s", "f8"),
        ("loads", "?"),
    ],
    align=True,
)

DRONE = np.dtype(
    [
        ("aircraft", "i4"),
        ("origin", "i4"),
        ("home", "i4"),
        ("parcels", "i4"),
        ("payload_kg", "f8"),
        ("battery_wh", "f8"),
        ("reserve_wh", "f8"),
        ("turnaround_s", "f8"),
        ("landed_s", "f8"),  # when it is on the ground at its origin
        ("landed_wh", "f8"),  # and what its battery then holds
        ("earliest_s", "f8"),  # for its first take-off
    ],
    align=True,
)


class Problem(NamedTuple):
    sites: int
    nodes: Records  # NODE
    drones: Records  # DRONE
    leg_between: NDArray[np.int32]  # [from, to] -> leg
    legs: Records  # LEG, as [aircraft, band, leg]
    band_edges_s: Floats  # one more than there are bands; nothing takes off after the last
    neighbours: NDArray[np.int32]  # [node, rank] -> order: itself, then the nearest
