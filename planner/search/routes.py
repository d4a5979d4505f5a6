"""A solution under construction: each drone's itinerary, and the log of flying it.

An itinerary lists orders and the sites between sorties, from the drone's origin to its
home: `[hub, order, order, hub, order, hub]`. Charging stops and times are not in it; they
follow from it, and `fly_day` writes them to the log. Row `d` is drone `d`, and the last
row is scratch for trying a change.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maps.compiler import kernel
from planner.search.problem import NOBODY, Problem, Records, Stops

MOST_STOPS = 512  # in one drone's day

DAY = np.dtype(
    [
        ("stops", "i4"),
        ("sorties", "i4"),
        ("flights", "i4"),
        ("visits", "i4"),  # flights that land away from home
        ("landed_s", "f8"),
        ("battery_wh", "f8"),
        ("cost", "f8"),
    ],
    align=True,
)

SORTIE = np.dtype(
    [
        ("start", "i4"),  # positions of its two sites in the itinerary
        ("end", "i4"),
        ("load_kg", "f8"),
        ("wh", "f8"),
        ("wait_wh_per_s", "f8"),
        ("takeoff_s", "f8"),
        ("slack_s", "f8"),  # how much later it could be flown
        ("landed_s", "f8"),
        ("landed_wh", "f8"),
    ],
    align=True,
)

FLIGHT = np.dtype(
    [
        ("origin", "i4"),
        ("destination", "i4"),
        ("first", "i4"),  # its drops are stops[first:last]
        ("last", "i4"),
        ("takeoff_s", "f8"),
        ("vacated_s", "f8"),  # when the drone has left the destination again
    ],
    align=True,
)

LABEL = np.dtype([("wh", "f8"), ("served", "i4"), ("site", "i4")], align=True)


class Routes(NamedTuple):
    stops: Stops  # [row, position] -> node
    days: Records  # DAY, as [row]
    sorties: Records  # SORTIE, as [row, number]
    flights: Records  # FLIGHT, as [row, number]
    drone_of: Stops  # [node] -> drone, or NOBODY
    labels: Records  # LABEL, as [orders served, site]: scratch for placing charging stops

    def clone(self) -> "Routes":
        return Routes._make(array.copy() for array in self)

    def itinerary(self, row: int) -> list[int]:
        return [int(node) for node in self.stops[row, : self.days[row]["stops"]]]

    def write(self, row: int, itinerary: Sequence[int]) -> None:
        self.stops[row, : len(itinerary)] = itinerary
        self.days[row]["stops"] = len(itinerary)


def empty_routes(problem: Problem) -> Routes:
    rows = len(problem.drones) + 1
    width = min(MOST_STOPS, 4 * len(problem.nodes) + 8)
    most_parcels = int(problem.drones["parcels"].max(initial=1))
    return Routes(
        stops=np.zeros((rows, width), np.int32),
        days=np.zeros(rows, DAY),
        sorties=np.zeros((rows, width), SORTIE),
        flights=np.zeros((rows, width), FLIGHT),
        drone_of=np.full(len(problem.nodes), NOBODY, np.int32),
        labels=np.zeros((most_parcels + 1, problem.sites), LABEL),
    )


@kernel
def copy_day(source: Routes, source_row: int, target: Routes, drone: int) -> None:
    """Make a row of `source`, with its log, the day of a drone in `target`."""
    old, new = target.days[drone], source.days[source_row]
    for position in range(old["stops"]):
        if target.drone_of[target.stops[drone, position]] == drone:
            target.drone_of[target.stops[drone, position]] = NOBODY
    for position in range(new["stops"]):
        target.stops[drone, position] = source.stops[source_row, position]
        target.drone_of[target.stops[drone, position]] = drone
    for number in range(new["sorties"]):
        target.sorties[drone, number] = source.sorties[source_row, number]
    for number in range(new["flights"]):
        target.flights[drone, number] = source.flights[source_row, number]
    target.days[drone] = new


@kernel
def total_cost(problem: Problem, routes: Routes) -> float:
    cost = 0.0
    for drone in range(len(problem.drones)):
        cost += routes.days[drone]["cost"]
    for order in range(problem.sites, len(problem.nodes)):
        if routes.drone_of[order] == NOBODY:
            cost += problem.nodes[order]["prize"]
    return cost
