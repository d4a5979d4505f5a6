"""Why an order is not in the plan, in words that tell the operator what would have to change."""

import math

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Ints
from planner.hazards import Hazard, describe
from planner.network import Network
from planner.order import Order
from planner.search.leg_index import leg_between
from planner.search.problem import CLOSED, NOBODY, Problem
from planner.search.starts import solo_costs

DATED = "%Y-%m-%d %H:%M"


class Reasons:
    def __init__(self, network: Network, problem: Problem, solo_wh: NDArray[np.float32]) -> None:
        self._network, self._problem = network, problem
        self._operation = network.airways.operation
        self._in_time = solo_wh.min(axis=(0, 1), initial=CLOSED) < CLOSED
        # What stands in an order's way shows when its limits are lifted, one kind at a time.
        eased = problem._replace(nodes=problem.nodes.copy())
        eased.nodes["prize"][self._in_time] = eased.nodes["most_aboard_s"] = 0
        self._too_long_aboard = solo_costs(eased).min(axis=(0, 1), initial=CLOSED) < CLOSED
        eased.nodes["due_s"], eased.nodes["ready_s"], eased.nodes["not_before_s"] = math.inf, 0, 0
        self._in_range = solo_costs(eased).min(axis=(0, 1), initial=CLOSED) < CLOSED
        self._in_range |= self._in_time

    def explain(self, order: Order, now_s: float) -> str:
        node, clock = self._network.node_of[order.id], self._operation.clock
        opens_s, end_s = max(order.ready_s, order.not_before_s), self._problem.band_edges_s[-1]
        weather, throughout = self._weather(order, node, max(opens_s, now_s), order.due_s)
        cause = f"; for part of that time {weather}" if weather else ""
        airways = self._network.airways
        cut_short = airways.forecast_cuts_day and order.due_s > end_s
        horizon = (
            f"the forecast ends at {clock(airways.outlook.until_s, DATED)}, "
            f"so nothing takes off after {clock(end_s)}"
        )
        if cut_short and now_s > end_s:
            return horizon
        if self._in_time[node] and not throughout:
            by = f"by {clock(order.due_s)}" if order.due_s < math.inf else "today"
            cause = f": {horizon}" if cut_short else cause
            return f"no drone that can reach it is free to deliver {by}{cause}"
        if not self._in_range[node]:
            return self._out_of_reach(order, node, weather if throughout else "")
        if order.due_s < now_s:
            return f"was due at {clock(order.due_s, DATED)}, which has passed"
        if throughout:
            return weather
        if self._too_long_aboard[node]:
            return f"cannot be reached within {order.most_aboard_s / 60:g} min of leaving a hub"
        if cut_short:
            return horizon
        if opens_s > end_s or order.due_s == math.inf:
            return f"cannot leave before this plan ends at {clock(end_s, DATED)}"
        if closed := self._closures(node):
            cause = f", being {closed[0]} for part of the day"
        return f"cannot be reached by {clock(order.due_s)}{cause}"

    def _weather(self, order: Order, node: int, from_s: float, until_s: float) -> tuple[str, bool]:
        """The mildest weather that bars the way from the hubs, and whether some always does."""
        network, edges_s = self._network, self._problem.band_edges_s
        able = np.flatnonzero([each.payload_kg >= order.weight_kg for each in network.aircraft])
        bands = np.flatnonzero((edges_s[:-1] <= until_s) & (edges_s[1:] > from_s))
        hubs = self._hubs(node)
        there, back = (
            np.ix_(able, bands, legs)
            for legs in (
                leg_between(network.leg_index, hubs, node),
                leg_between(network.leg_index, node, hubs),
            )
        )
        bars = np.concatenate([network.bars[there], network.bars[back]], axis=2)
        if not (barred := bars["hazard"] > 0).any():
            return "", False
        severity = np.where(bars["hazard"] == Hazard.COLD, -bars["figure"], bars["figure"])
        mildest = np.where(barred, severity, np.inf)
        # Among equals, the hardiest aircraft's limit is the one that would have to be met.
        hardiest = np.argsort([-network.aircraft[i].wind_limit_ms for i in able], kind="stable")
        rank, band, leg = np.unravel_index(mildest[hardiest].argmin(), mildest.shape)
        words = describe(network.aircraft[able[hardiest[rank]]], bars[hardiest[rank], band, leg])
        out, home = ((network.legs["wh"][way] < CLOSED).any(axis=2) for way in (there, back))
        return words, not (out & home).any()

    def _hubs(self, node: int) -> Ints:
        hub = self._problem.nodes[node]["hub"]
        return np.flatnonzero(self._problem.nodes["loads"]) if hub == NOBODY else np.array([hub])

    def _out_of_reach(self, order: Order, node: int, weather: str) -> str:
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
        if weather:
            return weather
        hub, hubs = problem.nodes[node]["hub"], self._hubs(node)
        if hub != NOBODY and not (problem.nodes[hub]["spare_pads"] or hub in strong["home"]):
            return f"no drone that can carry it has a pad at {order.hub}"
        if (problem.legs["wh"][:, :, leg_between(problem.leg_index, hubs, node)] >= CLOSED).all():
            closed = self._closures(hubs[0])
            cause = (
                f": {network.sites[hubs[0]].id} is {closed[0]}" if closed else " round the zones"
            )
            return f"no way from a hub{cause}"
        return self._out_of_range(node)

    def _out_of_range(self, node: int) -> str:
        network = self._network
        powered = [i for i, site in enumerate(network.sites) if site.replenishes] or [0]
        distances_km = np.linalg.norm(network.xy[powered] - network.xy[node], axis=1) / 1000
        site = network.sites[powered[distances_km.argmin()]]
        gap = f"{distances_km.min():.1f} km"
        return f"out of battery range, {gap} from the nearest charger ({site.id})"

    def _closures(self, node: int) -> list[str]:
        return [why for each in self._network.obstructions.values() if (why := each[node])]
