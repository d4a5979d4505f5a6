"""A solution under construction: each drone's itinerary, and the log of flying it.

An itinerary lists orders and the sites between sorties, from the drone's origin to its
home: `[hub, order, order, hub, order, hub]`. Charging stops and times are not in it; they
follow from it, and `survey` and `fly_day` write them to the log. Row `d` is drone `d`, and
the last row is scratch for trying a change.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from planner.search.problem import NOBODY, PLENTY, Problem, Records, Stops

MOST_SORTIES = 128  # in one drone's day
MOST_LABELS = 32  # ways to have reached one stop, or the chargers before it
SLOT_S = 30.0  # pads and room in the air are booked in slots this long
OVERRUN_S = 6 * 3600.0  # bookings may run this far past the last take-off

DAY = np.dtype(
    [
        ("stops", "i4"),
        ("sorties", "i4"),
        ("flights", "i4"),
        ("booked", "?"),  # its flights are counted in `Routes.busy`
        ("landed_s", "f8"),
        ("battery_wh", "f8"),
        ("cost", "f8"),
    ],
    align=True,
)

# A stop of an itinerary, and the leg that leaves it, as if there were no need to charge.
MARK = np.dtype(
    [
        ("earliest_s", "f8"),  # to leave
        ("latest_s", "f8"),  # to arrive, with the rest of the day still on time
        ("aboard_kg", "f8"),
        ("leg_wh", "f8"),
        ("leg_s", "f4"),
        ("leg_wh_per_kg", "f4"),
    ],
    align=True,
)

SORTIE = np.dtype(
    [
        ("start", "i4"),  # positions of its two sites in the itinerary
        ("end", "i4"),
        ("load_kg", "f8"),
        ("ready_s", "f8"),
        ("wait_wh_per_s", "f8"),
        ("last_takeoff_s", "f8"),  # for the rest of the day to be on time
        ("direct_wh", "f8"),  # with no charging stop
        ("wh", "f8"),
        ("takeoff_s", "f8"),
        ("slack_s", "f8"),  # how much later it could be flown, taken alone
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
        ("landed_s", "f8"),
    ],
    align=True,
)

# A flight that has left a site and not yet landed. Its take-off is still a window, since
# what it must charge for, and so when it can leave, depends on where it goes on to.
LABEL = np.dtype(
    [
        ("site", "i4"),
        ("band", "i4"),
        ("trail", "i4"),  # the charging stop before it, or NOBODY
        ("landed_s", "f8"),  # at `site`
        ("landed_wh", "f8"),
        ("loaded_s", "f8"),  # when the sortie left its hub; infinite on its first flight
        ("earliest_s", "f8"),
        ("latest_s", "f8"),
        ("seconds", "f8"),
        ("wh", "f8"),
        ("wait_wh_per_s", "f8"),
        ("cost", "f8"),  # so far, for a take-off at `earliest_s`
        ("range_wh", "f8"),  # how much more it could use
        ("refilled_s", "f8"),  # when it would be full again, were it to charge where it is
    ],
    align=True,
)

TRAIL = np.dtype([("site", "i4"), ("position", "i4"), ("trail", "i4")])
DETOUR = np.dtype([("site", "i4"), ("out_wh", "f4"), ("on_wh", "f4")])


class Routes(NamedTuple):
    stops: Stops  # [row, position] -> node
    marks: Records  # MARK, as [row, position]
    days: Records  # DAY, as [row]
    sorties: Records  # SORTIE, as [row, number]
    flights: Records  # FLIGHT, as [row, number]
    drone_of: Stops  # [node] -> drone, or NOBODY
    busy: NDArray[np.int16]  # [site, slot] -> spare pads held; the last row is aircraft aloft
    labels: Records  # LABEL, as [pool, number]: scratch for placing charging stops
    trails: Records  # TRAIL: likewise
    detours: Records  # DETOUR: likewise

    def itinerary(self, row: int) -> list[int]:
        return [int(node) for node in self.stops[row, : self.days[row]["stops"]]]

    def write(self, row: int, itinerary: Sequence[int]) -> None:
        self.stops[row, : len(itinerary)] = itinerary
        self.days[row]["stops"] = len(itinerary)


def empty_routes(problem: Problem) -> Routes:
    rows, orders = len(problem.drones) + 1, len(problem.nodes) - problem.sites
    sorties = min(problem.terms.most_sorties, MOST_SORTIES, 3 * orders + 2)
    stops = min(orders, sorties * int(problem.drones["parcels"].max(initial=1))) + sorties + 4
    scarce = min(problem.terms.most_airborne, problem.nodes["spare_pads"][: problem.sites].min())
    span_s = np.ptp(problem.band_edges_s) + OVERRUN_S if scarce < PLENTY else 0
    return Routes(
        stops=np.zeros((rows, stops), np.int32),
        marks=np.zeros((rows, stops), MARK),
        days=np.zeros(rows, DAY),
        sorties=np.zeros((rows, sorties + 1), SORTIE),
        flights=np.zeros((rows, stops + 4 * problem.sites), FLIGHT),
        drone_of=np.full(len(problem.nodes), NOBODY, np.int32),
        busy=np.zeros((problem.sites + 1, int(span_s / SLOT_S)), np.int16),
        labels=np.zeros((4, MOST_LABELS + 1), LABEL),
        trails=np.zeros(MOST_LABELS * stops, TRAIL),
        detours=np.zeros(problem.sites, DETOUR),
    )
