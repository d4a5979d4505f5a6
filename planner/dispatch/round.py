"""One round of dispatch, as a station's plan makes it: before the search, and after it."""

from collections.abc import Mapping, Sequence

import numpy as np

from planner.dispatch.edges import edge_bench, price_edges
from planner.dispatch.explanation import explain
from planner.dispatch.matching import best_pairs, match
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
WAITS = "it waits, as the drones that could take it are worth more to the orders that are expected"


class Round:
    def __init__(
        self,
        network: Network,
        situation: Situation,
        drones: Sequence[Drone],
        previous: Sequence[Flight],
        heard_s: Mapping[str, float],
        values: Values | None,
    ) -> None:
        """`heard_s` says, by order, since when it has been known."""
        self._network, self._drones, self._values = network, drones, values
        self._wh_per_value = wh_per_value(situation.orders)
        self.problem = formulate(network, situation, drones, previous)
        self.solo_wh = solo_costs(self.problem)
        self._waited_s = np.zeros(len(self.problem.nodes))
        for order in situation.orders:
            opened_s = max(
                order.ready_s, order.not_before_s, heard_s.get(order.id, situation.now_s)
            )
            self._waited_s[network.node_of[order.id]] = situation.now_s - opened_s
        if values:
            sheet, nodes = values.sheet(network.airways, situation.now_s), self.problem.nodes
            self.problem = with_horizon(self.problem, sheet, self._wh_per_value)
            self._order_wh = values.order_value * self._wh_per_value
            pinned = nodes["change_wh"] == PIN_WH
            nodes["prize"][pinned & (nodes["prize"] > 0)] += MOST_WORTH_WH  # it is not to wait
            nodes["change_wh"][~pinned & (nodes["change_wh"] > 0)] += STEADINESS * self._order_wh
        self._bench = edge_bench(self.problem, self.solo_wh)
        self.orders = [order.id for order in situation.orders]
        self.waiting: set[str] = set()  # by choice
        self.moves: list[Move] = []  # best first, of which one at most is to be made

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
