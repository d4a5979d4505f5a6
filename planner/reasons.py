"""Why an order is not in the plan, in words that tell the operator what would have to change."""

import math

import numpy as np
from numpy.typing import NDArray

from planner.network import Network
from planner.order import Order
from planner.search.problem import CLOSED, NOBODY, Problem
from planner.search.recreate import solo_costs

DATED = "%Y-%m-%d %H:%M"


class Reasons:
    def __init__(self, network: Network, problem: Problem, solo_wh: NDArray[np.float32]) -> None:
        self._network, self._problem = network, problem
        self._operation = network.airways.operation
        self._in_time = solo_wh.min(axis=(0, 1), initial=CLOSED) < CLOSED
        untimed = problem.nodes.copy()
        untimed["prize"][self._in_time] = 0
        untimed["due_s"], untimed["ready_s"], untimed["not_before_s"] = math.inf, 0, 0
        untimed_wh = solo_costs(problem._replace(nodes=untimed))
        self._in_range = self._in_time | (untimed_wh.min(axis=(0, 1), initial=CLOSED) < CLOSED)

    def explain(self, order: Order, now_s: float) -> str:
        node, clock = self._network.node_of[order.id], self._operation.clock
        if self._in_time[node]:
            by = f"by {clock(order.due_s)}" if order.due_s < math.inf else "today"
            return f"no drone that can reach it is free to deliver {by}"
        if not self._in_range[node]:
            return self._out_of_reach(order, node)
        if order.due_s < now_s:
            return f"was due at {clock(order.due_s, DATED)}, which has passed"
        opens_s, end_s = max(order.ready_s, order.not_before_s), self._problem.band_edges_s[-1]
        if opens_s > end_s or order.due_s == math.inf:
            return f"cannot leave before this plan ends at {clock(end_s, DATED)}"
        closed = self._closures(node)
        cause = f", being {closed[0]} for part of the day" if closed else ""
        return f"cannot be reached by {clock(order.due_s)}{cause}"

    def _out_of_reach(self, order: Order, node: int) -> str:
        network, problem = self._network, self._problem
        west, south, east, north = self._operation.world.bounds
        x, y = network.xy[node]
        if not (west < x < east and south < y < north):
            return self._out_of_range(node)
        if len(self._closures(node)) == len(network.obstructions):
            return self._closures(node)[0]
        if not len(problem.drones):
            return "no drone is in service"
        strong = problem.drones[problem.drones["payload_kg"] >= order.weight_kg]
        if not len(strong):
            most_kg = problem.drones["payload_kg"].max()
            return (
                f"weighs {order.weight_kg:g} kg, and no drone in service carries over {most_kg:g}"
            )
        limit_ms = max(network.aircraft[number].wind_limit_ms for number in strong["aircraft"])
        winds_ms = self._operation.world.wind.velocity_ms((x, y), 60.0, problem.band_edges_s[:-1])
        if (wind_ms := np.linalg.norm(winds_ms, axis=-1).min()) > limit_ms:
            return f"the wind, {wind_ms:.1f} m/s, is over the aircraft's limit of {limit_ms:g} m/s"
        hub = problem.nodes[node]["hub"]
        hubs = np.flatnonzero(problem.nodes["loads"]) if hub == NOBODY else [hub]
        if hub != NOBODY and not (problem.nodes[hub]["spare_pads"] or hub in strong["home"]):
            return f"no drone that can carry it has a pad at {order.hub}"
        if (problem.legs["wh"][:, :, problem.leg_between[hubs, node]] >= CLOSED).all():
            closed = self._closures(hubs[0])
            cause = (
                f": {network.sites[hubs[0]].id} is {closed[0]}" if closed else " round the zones"
            )
            return f"no way from a hub{cause}"
        return self._out_of_range(node)

    def _out_of_range(self, node: int) -> str:
        network = self._network
        powered = [i for i, site in enumerate(network.sites) if site.charger_w] or [0]
        distances_km = np.linalg.norm(network.xy[powered] - network.xy[node], axis=1) / 1000
        site = network.sites[powered[distances_km.argmin()]]
        gap = f"{distances_km.min():.1f} km"
        return f"out of battery range, {gap} from the nearest charger ({site.id})"

    def _closures(self, node: int) -> list[str]:
        return [why for each in self._network.obstructions.values() if (why := each[node])]
