"""One thread's scratch, and what it knows about the problem beforehand."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maps.compiler import inline
from planner.search.dice import Dice, new_dice
from planner.search.kinds import solo_rows, twins
from planner.search.problem import CLOSED, Problem, Records, Stops

SHORTLIST = 12

PLACE = np.dtype(
    [
        ("estimate", "f8"),
        ("drone", "i4"),
        ("after", "i4"),  # position in the itinerary
        ("hub", "i4"),  # where a new sortie loads; NOBODY to join an existing one
    ],
    align=True,
)

SEAT = np.dtype(
    [
        ("twin", "i4"),  # the first drone that is just like it
        ("kind", "i4"),  # its row of `solo_wh`
        ("seen", "i4"),  # stamp of the last insertion that looked at it
        ("idle_seen", "i4"),  # and at an idle twin of it
        ("mine", "?"),  # this thread may change its day
        ("touched", "?"),  # in this iteration
        ("dirty", "?"),  # since the best solution was copied
    ],
    align=True,
)

TICKET = np.dtype(
    [
        ("solo_wh", "f8"),  # the cheapest sortie for this order alone
        ("absences", "f8"),  # iterations that it has spent unserved
        ("key", "f8"),  # for sorting
        ("spared", "i4"),  # stamp of the last ruin that took a string beside it
    ],
    align=True,
)

COUNTS = np.dtype(
    [(name, "i4") for name in ("stamp", "pending", "touched", "unserved", "unblinking")]
)


class Workbench(NamedTuple):
    solo_wh: NDArray[np.float32]  # [kind, hub, order]
    dice: Dice
    counts: Records  # COUNTS: one record, mostly the lengths of the lists below
    places: Records  # PLACE, best first
    seats: Records  # SEAT, by drone
    tickets: Records  # TICKET, by node
    pending: Stops  # orders to insert
    touched: Stops  # drones whose day has changed
    unserved: Stops


def new_workbench(
    problem: Problem, solo_wh: NDArray[np.float32], seed: int, stream: int
) -> Workbench:
    seats, tickets = np.zeros(len(problem.drones), SEAT), np.zeros(len(problem.nodes), TICKET)
    seats["twin"], seats["mine"] = twins(problem.drones), True
    seats["kind"] = solo_rows(problem.drones, solo_wh)
    tickets["solo_wh"] = solo_wh.min(axis=(0, 1), initial=CLOSED)
    return Workbench(
        solo_wh,
        new_dice(seed, stream),
        np.zeros(1, COUNTS),
        np.zeros(SHORTLIST if problem.terms.coupled else 1, PLACE),
        seats,
        tickets,
        np.zeros(len(problem.nodes), np.int32),
        np.zeros(len(problem.drones), np.int32),
        np.zeros(len(problem.nodes), np.int32),
    )


@inline
def touch(bench: Workbench, d: int) -> None:
    counts = bench.counts[0]
    if not bench.seats[d]["touched"]:
        bench.seats[d]["touched"], bench.touched[counts["touched"]] = True, d
        counts["touched"] += 1


@inline
def add_pending(bench: Workbench, order: int) -> None:
    counts = bench.counts[0]
    bench.pending[counts["pending"]] = order
    bench.tickets[order]["spared"] = counts["stamp"]
    counts["pending"] += 1
