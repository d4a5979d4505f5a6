"""From a situation to a validated plan: model, search, schedule, validator."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Floats
from planner.airways import Airways
from planner.capacity import beyond_capacity
from planner.dispatch.round import Round
from planner.dispatch.values import Values
from planner.dispatch.window import WAITS
from planner.errors import PlannerError
from planner.flight import Flight, Plan, Situation, Stand
from planner.formulation import PIN_WH, formulate, order_nodes, read_hops
from planner.model.backend import default_backend, why_no_models
from planner.model.shipped import weights_for
from planner.network import Network
from planner.operation import Drone, Operation, SiteKind
from planner.order import Order
from planner.pipeline import solve_afresh
from planner.reasons import Reasons
from planner.roll_call import roll_call
from planner.scheduler import Schedule, Scheduler
from planner.search import head_start
from planner.search.budget import Budget
from planner.search.problem import NOBODY, Problem
from planner.search.routes import Routes
from planner.search.solve import solve
from planner.search.starts import adopt, homeward_routes
from planner.track_book import TrackBook
from planner.validator import validate

HORIZON_S = 24 * 3600.0
HOMECOMING_S = 4 * 3600.0  # after the last order is due
HORIZON_SLACK_S = 3600.0  # a day that grows by less is not worth new airways
REPAIRS = 3
REPAIR_SHARE = 0.1  # of the search's budget
WARM_HEAT = 0.2  # a search that starts from a plan should not stray far from it
LATE_MARGIN_S = 120.0


def usual_seconds(orders: int) -> float:
    """How long a first plan searches unless told otherwise."""
    return min(max(0.5, orders / 150), 30.0)


def morning(operation: Operation, orders: Sequence[Order], now_s: float) -> Situation:
    """Every drone at home, full, and ready to go."""
    landed_s = now_s - operation.rules.turnaround_s
    stands = {
        name: Stand(drone.home, landed_s, drone.aircraft.battery_wh)
        for name, drone in operation.drones.items()
    }
    return Situation(now_s, orders, stands)


def _end_s(orders: Sequence[Order], start_s: float) -> float:
    last_due_s = max([start_s, *(order.due_s for order in orders)])
    return min(start_s + HORIZON_S, last_due_s + HOMECOMING_S)


class Planner:
    """Plans and replans one day's orders. The legs are priced once, when first needed."""

    def __init__(
        self,
        operation: Operation,
        orders: Sequence[Order],
        start_s: float,
        aboard: Sequence[Order] = (),
    ) -> None:
        self.airways = Airways(operation, start_s, _end_s([*orders, *aboard], start_s))
        self._beyond = beyond_capacity(self.airways, orders, start_s)
        self._first_orders = [*self._taken_on(orders), *aboard]
        self._tracks = TrackBook(self.airways)

    @cached_property
    def _network(self) -> Network:
        head_start.begin()
        return Network(self.airways, self._first_orders)

    @property
    def operation(self) -> Operation:
        return self.airways.operation

    def following(self, airways: Airways, situation: Situation) -> "Planner":
        """A planner for the day as it now is, which prices only what this one has not."""
        aboard = [order for stand in situation.stands.values() for order in stand.aboard]
        now_s = situation.now_s
        if (end_s := _end_s([*situation.orders, *aboard], now_s)) > airways.end_s + HORIZON_SLACK_S:
            airways = Airways(airways.operation, now_s, end_s)
        network, planner = self._network, copy(self)
        planner.airways, planner._tracks = airways, TrackBook(airways, self._tracks)
        planner._beyond = beyond_capacity(airways, situation.orders, now_s)
        orders = [*planner._taken_on(situation.orders), *aboard]
        if airways is not self.airways or not set(orders) <= set(network.orders):
            planner._network = Network(airways, list(dict.fromkeys(orders)), network)
        return planner

    def plan(
        self,
        situation: Situation,
        budget: Budget,
        seed: int,
        previous: Sequence[Flight] = (),
        modelled: bool = True,
        values: Values | None = None,
    ) -> Plan:
        """Match new orders to the `previous` flights, or with none start from the route model."""
        beyond = {o.id: self._beyond[o.id] for o in situation.orders if o.id in self._beyond}
        situation, drones = self._roll_call(replace(situation, keep_outs=()))
        round_ = Round(self._network, situation, drones, previous, values)
        problem, solo_wh = round_.problem, round_.solo_wh
        backend, why_not, model_ms = "none", "", 0.0
        suggested = [self._itinerary(problem, drone, previous) for drone in drones]
        warm = any(suggested)
        start = self._start(problem, situation, drones, suggested)
        if modelled and not warm and not (why_not := why_no_models()):
            xy, weights = self._network.xy, weights_for(self.operation.key)
            routes, model_ms = solve_afresh(problem, xy, solo_wh, start, budget, seed, weights)
            backend, why_not = default_backend().name, default_backend().why_not
        else:
            round_.match(start)
            routes = solve(problem, solo_wh, start, budget, seed, WARM_HEAT if warm else 1.0)
        round_.reconsider(routes)
        schedule, routes = self._schedule(problem, solo_wh, situation, drones, routes, budget, seed)
        round_.conclude(routes)
        flights = schedule.flights

        if violations := validate(self.operation, situation, flights):
            raise PlannerError(f"the plan failed validation and was discarded: {violations[0]}")
        unserved = self._unserved(round_, situation, flights) | beyond
        return Plan(situation.now_s, flights, unserved, backend, model_ms, why_not, round_)

    def state(self, situation: Situation) -> tuple[Problem, Floats]:
        """The problem that `plan` would solve, and where its nodes are."""
        return formulate(self._network, *self._roll_call(situation)), self._network.xy

    def _taken_on(self, orders: Sequence[Order]) -> list[Order]:
        return [order for order in orders if order.id not in self._beyond]

    def _roll_call(self, situation: Situation) -> tuple[Situation, list[Drone]]:
        return roll_call(self._network, replace(situation, orders=self._taken_on(situation.orders)))

    def _unserved(
        self, round_: Round, situation: Situation, flights: Sequence[Flight]
    ) -> dict[str, str]:
        served = {order.id for flight in flights for order, _ in flight.deliveries}
        if not (left := [order for order in situation.orders if order.id not in served]):
            return {}
        reasons = Reasons(self._network, round_.problem, round_.solo_wh)
        unserved = {
            order.id: WAITS
            if order.id in round_.waiting
            else reasons.explain(order, situation.now_s)
            for order in left
        }
        for name in unserved.keys() & situation.pins.keys():
            unserved[name] = f"it is pinned to {situation.pins[name]}, which cannot take it"
        return unserved

    def _start(
        self,
        problem: Problem,
        situation: Situation,
        drones: Sequence[Drone],
        suggested: Sequence[Sequence[int]],
    ) -> Routes:
        aboard = [
            order_nodes(self._network, situation.stands[drone.id].to_deliver) for drone in drones
        ]
        nodes = problem.nodes
        owners = np.where(nodes["change_wh"] == PIN_WH, nodes["drone"], NOBODY).tolist()
        suggested = [[n for n in s if owners[n] in (NOBODY, d)] for d, s in enumerate(suggested)]
        return adopt(problem, suggested, homeward_routes(problem, aboard))

    def _itinerary(self, problem: Problem, drone: Drone, flights: Sequence[Flight]) -> list[int]:
        """From home to home, the drone's tours with those of their orders that still wait."""
        sites, node_of = list(self.operation.sites), self._network.node_of
        home = sites.index(drone.home.site)
        itinerary, tour = [home], []
        for flight in flights:
            if flight.drone.id == drone.id and flight.destination:
                nodes = (node_of[o.id] for o, _ in flight.deliveries if o.id in node_of)
                tour += [node for node in nodes if problem.nodes["prize"][node]]
                site = self.operation.sites[flight.destination.site]
                if site.kind is SiteKind.HUB or flight.destination == drone.home:
                    tour.append(sites.index(site.id))
                if flight.destination == flight.drone.home:
                    if max(tour, default=0) >= len(sites):
                        itinerary += tour
                    tour = []
        return itinerary if len(itinerary) > 1 else []

    def _schedule(
        self,
        problem: Problem,
        solo_wh: NDArray[np.float32],
        situation: Situation,
        drones: Sequence[Drone],
        routes: Routes,
        budget: Budget,
        seed: int,
    ) -> tuple[Schedule, Routes]:
        """Schedule the routes. Orders that delays make late are due sooner in another search."""
        problem = problem._replace(nodes=problem.nodes.copy())
        attempts, repair = [], replace(budget.share(REPAIR_SHARE), report=None)
        while True:
            hops = {
                drone.id: read_hops(self._network, routes, d, situation.stands[drone.id])
                for d, drone in enumerate(drones)
            }
            schedule = Scheduler(self._tracks, situation).schedule(hops)
            attempts.append((schedule, routes))
            if not schedule.late_s or len(attempts) > REPAIRS:
                return max(attempts, key=lambda each: self._prizes(problem, each[0]))
            for order_id, late_s in schedule.late_s.items():
                problem.nodes["due_s"][self._network.node_of[order_id]] -= late_s + LATE_MARGIN_S
            suggested = [self._itinerary(problem, drone, schedule.flights) for drone in drones]
            start = self._start(problem, situation, drones, suggested)
            routes = solve(problem, solo_wh, start, repair, seed, WARM_HEAT)

    def _prizes(self, problem: Problem, schedule: Schedule) -> float:
        served = (order for flight in schedule.flights for order, _ in flight.deliveries)
        return float(problem.nodes["prize"][order_nodes(self._network, served)].sum())
