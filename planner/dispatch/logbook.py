"""What the drones did in a day of practice, as transitions to learn from.

A drone's states are at its home: as it lands, and every few minutes while it stands. A tour leads
from one to the next. The state at each drop leads to the tour's end too, which gives the rest of
the map its values, but none leads to it.

A drone is credited only with what the fleet would have lost without it. While every order is
served, that is nothing: with full credit, orders would be turned away to spare idle drones.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from maps.arrays import Floats, Ints
from planner.dispatch.values import TRANSITION, states
from planner.hours import DAY_S
from planner.network import Network
from planner.search.problem import Problem, Records
from planner.search.routes import Routes
from planner.search.step import battery_after_wh

STANDING_S = 900.0  # between states
# The share of a delivery that is credited grows with the share of orders being lost, up to a
# half: the orders that one drone fewer would cost are the cheapest, and not the average.
CREDIT_PER_LOSS, MOST_CREDIT = 2.5, 0.5
CHANCE_LOSS = 0.04  # no more than this is put down to luck, and not to a want of drones
LOSS_SPREAD_S = 2700.0

Moment = tuple[int, float, float]  # a node, a time and a charge


class Logbook:
    def __init__(self, network: Network, problem: Problem, weekday: int) -> None:
        self._network, self._problem, self._weekday = network, problem, weekday
        self._midnight_s = float(problem.band_edges_s[0])
        # By drone: the states that its next landing at home will end, and the value since each.
        self._begun: list[list[tuple[Moment, float]]] = [[] for _ in problem.drones]
        self._rows: list[tuple[float, ...]] = []
        self.delivered: list[int] = []  # nodes

    def launch(self, routes: Routes, d: int) -> None:
        """Of a drone's first sortie, before the problem has it gone."""
        drone, sortie = self._problem.drones[d], routes.sorties[d, 0]
        full_wh, end = float(drone["battery_wh"]), int(sortie["end"])
        begun = self._begun[d] or [(self._stand(d, sortie["takeoff_s"]), 0.0)]
        legs = routes.marks[["leg_s", "leg_wh"]][d, :end].tolist()
        for position, node in enumerate(routes.stops[d, 1:end].tolist(), 1):
            value = self._network.order_at(node).value
            self.delivered.append(node)
            seconds, wh = map(sum, zip(*legs[position:], strict=True))
            drop = node, sortie["landed_s"] - seconds, (sortie["landed_wh"] + wh) / full_wh
            begun = [*((moment, since + value) for moment, since in begun), (drop, 0.0)]
        if routes.stops[d, end] == drone["home"]:
            landing = drone["home"], sortie["landed_s"], sortie["landed_wh"] / full_wh
            self._rows += [(*moment, *landing, since) for moment, since in begun]
            begun = []
        self._begun[d] = begun

    def transitions(self, servable: Ints, opens_s: Floats) -> Records:
        """Once all have landed, to stand until midnight. `opens_s` is by node."""
        for d in range(len(self._problem.drones)):
            self._stand(d, self._midnight_s + DAY_S + STANDING_S)
        operation, rows = self._network.airways.operation, np.array(self._rows)
        places = states(
            operation, self._network.xy, self._midnight_s, 0.0, self._midnight_s
        ).ravel()
        transitions = np.zeros(len(rows), TRANSITION)
        for end, (nodes, times_s, charges) in (("left", rows.T[:3]), ("reached", rows.T[3:6])):
            transitions[end] = places[nodes.astype(int)]
            days, transitions[end]["clock_s"] = np.divmod(times_s - self._midnight_s, DAY_S)
            transitions[end]["weekday"] = (self._weekday + days) % 7
            transitions[end]["charge"] = charges.clip(0, 1)
        transitions["seconds"] = rows[:, 4] - rows[:, 1]
        lost = np.setdiff1d(servable, self.delivered)
        losses = self._rate(opens_s[lost], rows[:, 4]) / self._rate(
            opens_s[servable], rows[:, 4]
        ).clip(1e-9)
        credits = (CREDIT_PER_LOSS * (losses - CHANCE_LOSS)).clip(0, MOST_CREDIT)
        transitions["value"] = rows[:, 6] * credits
        return transitions

    def _rate(self, events_s: Floats, at_s: Floats) -> Floats:
        """How many events there are in a slot, about each time."""
        edges_s = self._midnight_s + np.arange(0, DAY_S + 1, STANDING_S)
        counts = np.histogram(events_s, edges_s)[0].astype(float)
        return np.interp(at_s, edges_s[1:], gaussian_filter1d(counts, LOSS_SPREAD_S / STANDING_S))

    def _stand(self, d: int, until_s: float) -> Moment:
        """Log a drone's stay since it landed, and return its last state before a time."""
        drone = self._problem.drones[d]
        node, time_s, full_wh = (
            int(drone["origin"]),
            max(drone["landed_s"], self._midnight_s),
            drone["battery_wh"],
        )
        charge, site = drone["landed_wh"] / full_wh, self._problem.nodes[node]
        while time_s + STANDING_S <= until_s:
            before = node, time_s, charge
            if charge < 1:
                charge = battery_after_wh(site, drone, charge * full_wh, STANDING_S) / full_wh
            time_s += STANDING_S
            self._rows.append((*before, node, time_s, charge, 0.0))
        return node, time_s, charge
