"""The policy on a fleet's routes, where a move reverses part of a sortie or swaps between two.

The policy sees all the routes as one line, and their legs as if empty. Wind, payload, charging and
windows make the true price of a move differ, so each is flown by `fly_day` before it is kept.
"""

import math
from itertools import accumulate, groupby

import numpy as np

from maps.arrays import Floats
from planner.model.scene import SYMMETRIES, Cluster, lay_out
from planner.search.changes import copy_routes, keep_scratch
from planner.search.day import fly_day
from planner.search.problem import NOBODY, Problem
from planner.search.routes import Routes, empty_routes
from planner.two_opt.moves import remember
from planner.two_opt.walking import Party, Policy, annealed

TRIES = 6  # moves flown in one step, until one is kept
FIRST_RISE_HOPS = 0.1  # the most that a kept move may cost. It falls to nothing by the end


def improve(
    policy: Policy, problem: Problem, xy: Floats, routes: Routes, steps: int, seed: int
) -> Routes:
    """The cheapest routes seen in so many steps. They serve the same orders as these."""
    day = _Day(problem, routes)
    orders = [node for node in day.line if node >= problem.sites]
    if len(orders) < 3 or not steps:
        return routes
    layout = lay_out(Cluster(problem, xy, day.drones[:1], orders))
    slot_of = np.zeros(len(xy), np.int32)  # a home that neither loads nor charges has no slot
    slot_of[layout.members] = np.arange(len(layout.members))
    party = Party(policy, [layout], [slot_of[day.line][None]], SYMMETRIES[:1], seed)
    best, standing = empty_routes(problem), party.walks[0].standing[0]
    copy_routes(problem, routes, best)
    for done in np.arange(1, steps + 1) / steps:
        walks = party.walks[0] = party.walks[0]._replace(lines=slot_of[day.line][None])
        logits = party.weigh()
        for _ in range(TRIES):
            if (move := party.draw(logits, annealed(done))[0]) == NOBODY:
                break
            party.shortlist.legal[0, move], (p, q) = False, walks.cuts[0, move]
            rise_wh = day.make(p, q, FIRST_RISE_HOPS * (1 - done) * layout.hop_wh)
            remember(walks, 0, p, q)  # kept or not, so that the policy goes on to others
            if rise_wh is not None:
                standing["hops"] += rise_wh / layout.hop_wh
                break
        if standing["hops"] < standing["best_hops"]:
            standing["best_hops"], standing["best_step"] = standing["hops"], standing["step"]
            copy_routes(problem, day.routes, best)
    return best


class _Day:
    """Routes, and the line through the parts of them that may change."""

    def __init__(self, problem: Problem, routes: Routes) -> None:
        self._problem, self.routes, self._before = problem, *(empty_routes(problem) for _ in "ab")
        copy_routes(problem, routes, self.routes)
        self._fixed: dict[int, list[int]] = {}
        self._free: dict[int, list[int]] = {}
        for d in np.flatnonzero(routes.days["cost"][:-1] < math.inf).tolist():
            # Parcels aboard are where they are until the drone is next at home.
            stops, home = routes.itinerary(d), problem.drones["home"][d]
            aboard = [n >= problem.sites and not problem.nodes["prize"][n] for n in stops]
            start = stops.index(home, sum(aboard) + any(aboard))
            if len(stops) - start > 1:
                self._fixed[d], self._free[d] = stops[:start], stops[start:]
        self.drones = list(self._free)

    @property
    def line(self) -> list[int]:
        return [node for stops in self._free.values() for node in stops]

    def make(self, p: int, q: int, most_wh: float) -> float | None:
        """Make the move at these cuts and return its price, if it can be flown for so little."""
        problem, routes, scratch = self._problem, self.routes, len(self._problem.drones)
        changes = self._changes(p, q)
        if not changes:
            return None
        copy_routes(problem, routes, self._before)
        price_wh = -routes.days["cost"][list(changes)].sum()
        for d, free in changes.items():
            stops = self._fixed[d] + free
            if len(stops) > routes.stops.shape[1]:
                price_wh = math.inf
            elif price_wh < math.inf:
                routes.write(scratch, stops)
                price_wh += fly_day(problem, routes, d, scratch)
                keep_scratch(problem, routes, d)
        if price_wh > most_wh:
            copy_routes(problem, self._before, routes)
            return None
        self._free |= changes
        return float(price_wh)

    def _changes(self, p: int, q: int) -> dict[int, list[int]]:
        """The free stops of the drones that the move changes; none if a cut is between two."""
        line, sites = self.line, self._problem.sites
        starts = list(accumulate(map(len, self._free.values()), initial=0))
        if p + 1 in starts or q + 1 in starts:
            return {}
        tagged = [(d, node) for d, stops in self._free.items() for node in stops]
        (one, _), (other, _) = tagged[p], tagged[q]
        end = next(i for i in range(p + 1, len(line)) if line[i] < sites)
        start = next(i for i in range(q, -1, -1) if line[i] < sites)
        if end > q:
            tagged[p + 1 : q + 1] = tagged[q:p:-1]
        else:  # the first sortie's tail and the second's head change places, both reversed
            head, tail = line[q:start:-1], line[end - 1 : p : -1]
            between = tagged[end : start + 1]
            tagged[p + 1 : q + 1] = [
                *((one, n) for n in head),
                *between,
                *((other, n) for n in tail),
            ]
        # A sortie that is left with no orders, and ends where it starts, goes.
        return {
            d: [n for n, _ in groupby(n for own, n in tagged if own == d)] for d in (one, other)
        }
