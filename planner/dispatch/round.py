"""One round of dispatch, as a station's plan makes it: before the search, and after it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Bools, Floats
from planner.dispatch.edges import edge_bench, price_edges
from planner.dispatch.explanation import explain
from planner.dispatch.matching import best_pairs, match, promote_starving
from planner.dispatch.moves import Move, worths_by_site_wh, worthwhile_moves
from planner.dispatch.values import MOST_WORTH_WH, Values, with_horizon
from planner.dispatch.views import Explanation
from planner.flight import Flight, Situation
from planner.formulation import PIN_WH, formulate, wh_per_value
from planner.network import Network
from planner.operation import Drone
from planner.search.problem import NOBODY
from planner.search.routes import Routes
from planner.search.starts import solo_costs

STEADINESS = 0.02  # of an order's value: what a horizon must gain for an order to change drones


class Round:
    def __init__(
        self,
        network: Network,
        situation: Situation,
        drones: Sequence[Drone],
        previous: Sequence[Flight],
        values: Values | None,
    ) -> None:
        self._network, self._drones, self._values = network, drones, values
        self._wh_per_value = wh_per_value(situation.orders)
        self.problem = formulate(network, situation, drones, previous)
        self.solo_wh = solo_costs(self.problem)
        self._waited_s, never_due = _waits(network, situation, len(self.problem.nodes))
        if values:
            sheet, nodes = values.sheet(network.airways, situation.now_s), self.problem.nodes
            self.problem = with_horizon(self.problem, sheet, self._wh_per_value)
            self._order_wh = values.order_value * self._wh_per_value
            pinned = nodes["change_wh"] == PIN_WH
            nodes["prize"][pinned & (nodes["prize"] > 0)] += MOST_WORTH_WH  # it is not to wait
            nodes["change_wh"][~pinned & (nodes["change_wh"] > 0)] += STEADINESS * self._order_wh
        self._bench = edge_bench(self.problem, self.solo_wh)
        promote_starving(self.problem, self._bench, self._waited_s, never_due)
        self.orders = [order.id for order in situation.orders]
        self.waiting: set[str] = set()  # by choice
        self.moves: list[Move] = []  # best first, of which one at most is to be made

    @property
    def tables(self) -> list[NDArray[Any]]:
        """What takes up its memory, once it is concluded. Rounds may share some."""
        network = self._network
        own = self.problem.nodes, self.solo_wh, *self._routes
        return [network.legs, network.bars, network.neighbours, *network.leg_index, *own]

    def match(self, routes: Routes) -> None:
        match(self.problem, routes, self._bench, self._waited_s)

    def reconsider(self, routes: Routes) -> None:
        """After the search, which may have left a drone idle and an order waiting."""
        if self._values:
            offered = match(self.problem, routes, self._bench, self._waited_s)
            waiting = offered[routes.drone_of[offered] == NOBODY].tolist()
            self.waiting = {self._network.order_at(node).id for node in waiting}

    def conclude(self, routes: Routes) -> None:
        """With the routes that are to be flown."""
        self._routes = routes
        if self._values and self._drones:
            sites = [site.id for site in self._network.sites]
            own = np.array([sites.index(drone.own_pad.site) for drone in self._drones])
            self.moves = [
                Move(self._drones[d].id, sites[hub], gain_wh / self._wh_per_value)
                for d, hub, gain_wh in worthwhile_moves(self.problem, routes, own, self._order_wh)
            ]

    def compile(self) -> None:
        """What later rounds may need, and this one did not."""
        price_edges(self.problem, self._routes, self._bench, np.zeros(0, np.int32))
        best_pairs(np.ones((1, 1)))
        worths_by_site_wh(self.problem, np.zeros(0, np.int64))

    def explain(self, order_id: str) -> Explanation:
        """From any thread, once the round is concluded."""
        node, names = self._network.node_of[order_id], [drone.id for drone in self._drones]
        bench, order = edge_bench(self.problem, self.solo_wh), self._network.order_at(node)
        return explain(self.problem, self._routes, bench, order, node, names, self._wh_per_value)


def _waits(network: Network, situation: Situation, nodes: int) -> tuple[Floats, Bools]:
    """By node: how long it has waited, and whether it is never due.

    Both are as it was asked for, as each opening of its drop point would start the wait afresh.
    """
    now_s, waited_s, never_due = situation.now_s, np.zeros(nodes), np.zeros(nodes, bool)
    for order in situation.orders:
        asked, node = situation.asked.get(order.id, order), network.node_of[order.id]
        since_s = max(asked.ready_s, asked.not_before_s, situation.taken_s.get(order.id, now_s))
        waited_s[node] = now_s - since_s if order.not_before_s <= now_s else 0.0
        never_due[node] = asked.due_s == math.inf
    return waited_s, never_due
