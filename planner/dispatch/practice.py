"""A day of dispatch with no aircraft: the station's window, matching, search and moves.

Flights go exactly as the search planned them, from 90 s before they leave. There are no tracks, so
nothing is held back for separation. A day takes a fraction of a second.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Floats
from maps.wind import ConstantWind
from planner.airways import Airways
from planner.dispatch.edges import edge_bench
from planner.dispatch.logbook import Logbook
from planner.dispatch.matching import Rule, best_pairs, match, promote_starving
from planner.dispatch.moves import berth, rebased, worthwhile_moves
from planner.dispatch.values import Values, with_horizon
from planner.dispatch.window import LEAVING_S, Window
from planner.formulation import formulate, wh_per_value
from planner.hours import DAY_S
from planner.network import Network
from planner.operation import Operation
from planner.order import Order
from planner.planning import HOMECOMING_S, morning
from planner.search.anneal import FILL, IMPROVE, Chain, anneal
from planner.search.changes import copy_routes, keep_scratch
from planner.search.day import fly_day
from planner.search.problem import CLOSED, NOBODY, Problem, Records, Stops
from planner.search.routes import empty_routes
from planner.search.starts import homeward_routes, solo_costs
from planner.search.workbench import new_workbench

ITERATIONS = 12  # of the search in each round, which follow each other closely
TEMPERATURE_WH = 5.0


class Day(NamedTuple):
    """Times are those of its ground's date, whatever its weekday."""

    orders: Sequence[Order]
    placed_s: Floats  # when the station hears of each
    weekday: int
    wind: ConstantWind


@dataclass(frozen=True)
class Policy:
    values: Values | None = None
    rule: Rule = best_pairs
    moves: bool = True
    iterations: int = ITERATIONS
    # Batteries gain or lose up to this share as they land. Otherwise only drones with little to
    # do would be seen full, and charge would seem to be worth nothing.
    exploration: float = 0.0


class Outcome(NamedTuple):
    value: float  # delivered, all of it on time
    delivered: int
    moves: int
    transitions: Records


class Ground:
    """A site with legs between all of some addresses. An order is flown to the nearest of them."""

    def __init__(self, operation: Operation, addresses: Sequence[Order], midnight_s: float) -> None:
        self.operation, self.midnight_s, self._addresses = operation, midnight_s, addresses
        self._networks: dict[ConstantWind, Network] = {}
        self._pricing = Lock()

    def network(self, day: Day) -> Network:
        with self._pricing:
            if day.wind not in self._networks:
                self._networks[day.wind] = self._priced(day.wind)
        return self._networks[day.wind].standing_in(day.orders)

    def _priced(self, wind: ConstantWind) -> Network:
        operation = replace(self.operation, world=replace(self.operation.world, wind=wind))
        airways = Airways(operation, self.midnight_s, self.midnight_s + DAY_S + HOMECOMING_S)
        return Network(airways, self._addresses, None, len(self._addresses))


def practise(ground: Ground, day: Day, policy: Policy, seed: int = 0) -> Outcome:
    practice, window = _Practice(ground, day, policy, seed), Window()

    def run_until(time_s: float) -> None:
        while (now_s := window.closes_s) < time_s:
            window.close()
            window.review(now_s, practice.round(now_s))

    window.review(ground.midnight_s, waiting=False)
    for number in np.argsort(day.placed_s, kind="stable").tolist():
        run_until(day.placed_s[number])
        practice.place(number)
        window.add(day.placed_s[number], day.orders[number].urgent)
    run_until(ground.midnight_s + DAY_S)
    return practice.finish()


class _Practice:
    """One problem holds the whole day. An order has no prize until it is placed, nor once gone."""

    def __init__(self, ground: Ground, day: Day, policy: Policy, seed: int) -> None:
        network, self._policy = ground.network(day), policy
        self._orders, self._dice = day.orders, np.random.default_rng(seed)
        self._operation = operation = network.airways.operation
        drones, sites = list(operation.drones.values()), len(operation.sites)
        problem = formulate(network, morning(operation, day.orders, ground.midnight_s), drones)
        self._wh_per_value = wh_per_value(day.orders)
        self._solo_wh = _solo_costs_by_home(problem)
        if policy.values:
            sheet = policy.values.sheet(network.airways, ground.midnight_s, day.weekday)
            problem = with_horizon(problem, sheet, self._wh_per_value)
        self._problem, self._xy, self._as_placed = problem, network.xy, problem.nodes.copy()
        self._own_sites = problem.drones["home"].copy()
        self._opens_s = np.maximum(problem.nodes["not_before_s"], [*[0] * sites, *day.placed_s])
        problem.nodes["prize"] = 0
        self._open = np.zeros(len(problem.nodes), bool)

        solo_wh = self._solo_wh[self._own_sites, np.arange(len(drones))]
        self._bench = new_workbench(problem, solo_wh, seed, 0)
        self._edges = edge_bench(problem, solo_wh)
        for bench in (self._bench, self._edges):
            bench.seats["twin"] = np.arange(len(drones))  # they do not stay alike
            bench.tickets["solo_wh"] = self._solo_wh.min(axis=(0, 1, 2))
        self._routes = homeward_routes(problem, [[]] * len(drones))
        self._spare_routes = [empty_routes(problem), empty_routes(problem)]
        self._logbook, self._moves = Logbook(network, problem, day.weekday), 0

    def place(self, number: int) -> None:
        node = self._problem.sites + number
        self._open[node] = self._bench.tickets[node]["solo_wh"] < CLOSED

    def round(self, now_s: float) -> bool:
        """Returns whether any order is left waiting."""
        problem, nodes, routes = self._problem, self._problem.nodes, self._routes
        self._launch_until(now_s + LEAVING_S)
        problem.drones["earliest_s"] = now_s
        self._open &= (nodes["due_s"] > now_s) | (routes.drone_of != NOBODY)
        nodes["prize"] = self._as_placed["prize"] * self._open
        nodes["wait_wh_per_s"] = self._as_placed["wait_wh_per_s"]
        if len(orders := np.flatnonzero(self._open).astype(np.int32)):
            problem = problem._replace(neighbours=self._neighbours(orders))
            waited_s = now_s - self._opens_s
            promote_starving(problem, self._edges, waited_s, nodes["due_s"] == math.inf)
            match(problem, routes, self._edges, waited_s, self._policy.rule)
            self._search(problem, orders)
        if self._policy.values and self._policy.moves:
            self._move(self._policy.values.order_value * self._wh_per_value)
        return bool((routes.drone_of[orders] == NOBODY).any())

    def finish(self) -> Outcome:
        self._launch_until(math.inf)
        delivered, sites = self._logbook.delivered, self._problem.sites
        value = sum(self._orders[node - sites].value for node in delivered)
        servable = np.flatnonzero(self._bench.tickets["solo_wh"] < CLOSED)
        transitions = self._logbook.transitions(servable, self._opens_s)
        return Outcome(value, len(delivered), self._moves, transitions)

    def _neighbours(self, orders: Stops) -> Stops:
        places = self._xy[orders] @ (1, 1j)
        neighbours = np.zeros((len(self._xy), len(orders)), np.int32)
        neighbours[orders] = orders[np.argsort(np.abs(places[:, None] - places), axis=1)]
        return neighbours

    def _search(self, problem: Problem, orders: Stops) -> None:
        current, trial = self._spare_routes
        copy_routes(problem, self._routes, current)
        copy_routes(problem, self._routes, trial)
        chain = Chain(current, trial, self._routes, self._bench)
        anneal(problem, chain, orders, 1, 0.0, FILL)
        if len(orders) > 1:
            anneal(problem, chain, orders, self._policy.iterations, TEMPERATURE_WH, IMPROVE)

    def _launch_until(self, time_s: float) -> None:
        routes, drones = self._routes, self._problem.drones
        counts, takeoffs_s = routes.days["sorties"][:-1], routes.sorties["takeoff_s"][:-1, 0]
        while (leaving := (counts > 0) & (takeoffs_s < time_s)).any():
            d = int(np.where(leaving, takeoffs_s, math.inf).argmin())
            self._logbook.launch(routes, d)
            sortie, itinerary, drone = routes.sorties[d, 0], routes.itinerary(d), drones[d]
            self._open[itinerary[: sortie["end"]]] = False
            drone["origin"] = itinerary[sortie["end"]]
            drone["landed_s"], drone["landed_wh"] = sortie["landed_s"], sortie["landed_wh"]
            if self._policy.exploration and drone["origin"] == drone["home"]:
                self._jolt(drone)
            if not self._follow(d, itinerary[sortie["end"] :]):
                self._send_home(d)

    def _jolt(self, drone: np.void) -> None:
        jolt_wh = self._policy.exploration * drone["battery_wh"] * self._dice.uniform(-1, 1)
        drone["landed_wh"] = min(max(drone["landed_wh"] + jolt_wh, 0), drone["battery_wh"])

    def _follow(self, d: int, itinerary: Sequence[int]) -> bool:
        problem, routes, scratch = self._problem, self._routes, len(self._problem.drones)
        routes.write(scratch, itinerary)
        flyable = fly_day(problem, routes, d, scratch) < math.inf
        keep_scratch(problem, routes, d)
        return flyable

    def _send_home(self, d: int) -> None:
        """One that cannot get there stays where it is."""
        origin, home = self._problem.drones[["origin", "home"]][d].tolist()
        if origin == home or not self._follow(d, [origin, home]):
            self._follow(d, [origin])

    def _move(self, order_wh: float) -> None:
        problem, names, sites = self._problem, [*self._operation.drones], [*self._operation.sites]
        for d, hub, _ in worthwhile_moves(problem, self._routes, self._own_sites, order_wh):
            if pad := berth(self._operation, names[d], sites[hub]):
                self._operation = rebased(self._operation, {names[d]: pad})
                self._send_home(d)
                problem.nodes["spare_pads"][[problem.drones[d]["home"], hub]] += (1, -1)
                problem.drones[d]["home"], self._bench.solo_wh[d] = hub, self._solo_wh[hub, d]
                self._send_home(d)
                self._spare_routes = [empty_routes(problem), empty_routes(problem)]
                self._moves += 1
                return


def _solo_costs_by_home(problem: Problem) -> NDArray[np.float32]:
    """As [home, drone, hub, order], for every home that a drone has or could move to."""
    shape = problem.sites, len(problem.drones), problem.sites, len(problem.nodes)
    solo_wh = np.full(shape, CLOSED, np.float32)
    for home in {*np.flatnonzero(problem.nodes["loads"]), *problem.drones["home"]}:
        drones = problem.drones.copy()
        drones["home"] = home
        solo_wh[home] = solo_costs(problem._replace(drones=drones))
    return solo_wh
