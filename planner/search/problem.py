"""The routing problem as flat arrays, free of geography.

Nodes are the sites, then the orders. A leg runs from the ground at one node to the ground
at another, so its time ends at the release or the touchdown. It uses
`wh + wh_per_kg * payload`, and depends on the aircraft type and on the time band in which
its flight takes off. Leg 0 is closed, and stands for every pair that has no leg.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Floats
from planner.search.leg_index import LegIndex

Records = NDArray[np.void]
Stops = NDArray[np.int32]

CLOSED = 1e9  # finite, so that sums and products of closed legs stay comparable
NOBODY = -1
PLENTY = 1_000_000  # of pads, sorties or room in the air: no limit
NO_HORIZON = np.zeros((0, 0, 0))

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
        ("most_aboard_s", "f8"),  # from leaving the hub to the release; 0 for no limit
        ("change_wh", "f8"),  # the price of giving it to any drone but `drone`
        ("drone", "i4"),
        ("hub", "i4"),  # NOBODY if any hub may load it
        # Sites
        ("charge_wh_per_s", "f8"),
        ("swap_s", "f8"),
        ("loading_s", "f8"),  # for each parcel
        ("spare_pads", "i4"),  # for drones whose home is elsewhere
        ("swaps", "?"),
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
        ("taper_wh", "f8"),  # the top of the battery, which charges slowly
        ("turnaround_s", "f8"),
        ("landed_s", "f8"),  # when it is on the ground at its origin
        ("landed_wh", "f8"),  # and what its battery then holds
        ("earliest_s", "f8"),  # for its first take-off
        ("returned_kg", "f8"),  # aboard at its origin, to be taken home and not delivered
    ],
    align=True,
)


class Terms(NamedTuple):
    """What holds for the whole fleet. The defaults are those of drones."""

    most_airborne: int = PLENTY
    most_sorties: int = PLENTY  # for one drone
    home_by_s: float = math.inf
    # Separation holds flights back a little, so a plan pays for each second of slack under this.
    comfortable_slack_s: float = 600.0
    tight_wh_per_s: float = 0.1
    waits_at_stops: bool = False  # for `not_before_s`; otherwise only on the ground
    always_fills: bool = False  # no partial charges
    discount_s: float = math.inf  # over which the horizon's worth falls by a factor of e

    # What the search may assume, to go faster. Routes are flown exactly before they count.
    timed: bool = True
    reversible: bool = False  # every leg costs the same both ways, and nothing is timed
    coupled: bool = True  # charging, pads or waiting bear on whether an order can be on time
    plain: bool = False  # but only charging does, and energy is the only cost


class Problem(NamedTuple):
    sites: int
    nodes: Records  # NODE
    drones: Records  # DRONE
    leg_index: LegIndex
    legs: Records  # LEG, as [aircraft, band, leg]
    band_edges_s: Floats  # one more than there are bands; nothing takes off after the last
    neighbours: NDArray[np.int32]  # [node, rank] -> order: itself, then the nearest
    terms: Terms = Terms()
    horizon: Floats = NO_HORIZON  # Wh that a drone is worth, as [site, slot, level of charge]
