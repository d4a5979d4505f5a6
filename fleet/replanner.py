"""Plan in the background, so that solving never delays a heartbeat or a telemetry event.

Nothing launches while a plan is being made, and a plan that events have overtaken is
thrown away unseen. When the orders or the world change, the legs are priced again in the
same background thread.
"""

import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from threading import Event

from fleet.desk import Desk
from fleet.unit import Unit
from fleet.view import OrderState, Severity
from maps.errors import MapError
from planner.errors import PlannerError
from planner.flight import Flight, Plan, Situation
from planner.operation import Operation
from planner.order import Order
from planner.planning import Planner
from planner.search.budget import Budget

SOLVING_S = 2.0  # a plan is taken up no sooner than this after it was asked for
WARM_SHARE = 0.15  # of the budget, when there is a plan to start from


@dataclass(frozen=True)
class _Job:
    cause: str
    situation: Situation
    result: Future[tuple[Plan, float]]
    stop: Event


class Replanner:
    def __init__(self, desk: Desk, planner: Planner, budget: Budget, seed: int) -> None:
        self._desk, self._planner, self._budget, self._seed = desk, planner, budget, seed
        self._priced = {entry.order for entry in desk.ledger}
        self._thread = ThreadPoolExecutor(1, "planner")
        self._job: _Job | None = None
        self._unheard: list[Unit] = []  # the plan does without these, until they are heard
        self._stranded: set[str] = set()
        self.plan_ms: list[float] = []
        self.model_backend = ""

    @property
    def busy(self) -> bool:
        return bool(self._job or self._desk.replan_cause)

    def tick(self) -> None:
        desk, job = self._desk, self._job
        if job and desk.replan_cause:
            job.stop.set()
        if job and job.result.done() and desk.now_s >= job.situation.now_s:
            self._job = None
            if self._planner.operation is desk.operation:
                desk.airways = self._planner.airways  # they span the orders now known
            if not desk.replan_cause:
                self._take_up(job)
        for unit in self._unheard:
            if unit.heard(desk.now_s):
                desk.replan(f"{unit.id} is heard again")
        changing_course = any(unit.diversion for unit in desk.units.values())
        if desk.replan_cause and not self._job and not changing_course:
            self._start()

    def wait(self, timeout_s: float | None = None) -> bool:
        """Wait for a plan that is due, so that a virtual clock stays repeatable. False if late."""
        job = self._job
        if job is None or self._desk.now_s + 1 < job.situation.now_s:
            return True
        return bool(wait([job.result], timeout_s).done)

    def close(self) -> None:
        if self._job:
            self._job.stop.set()
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _start(self) -> None:
        desk = self._desk
        situation = desk.situation(desk.now_s + SOLVING_S)
        previous = [flight for unit in desk.units.values() for flight in unit.queue]
        self._unheard = [u for u in desk.units.values() if u.pad and not u.heard(desk.now_s)]
        open_orders = [e.order for e in desk.ledger if e.state is not OrderState.DELIVERED]
        stop, inputs = Event(), (desk.operation, open_orders, situation, previous)
        result = self._thread.submit(self._solve, *inputs, stop)
        self._job, desk.replan_cause = _Job(desk.replan_cause, situation, result, stop), ""

    def _solve(
        self,
        operation: Operation,
        orders: list[Order],
        situation: Situation,
        previous: list[Flight],
        stop: Event,
    ) -> tuple[Plan, float]:
        began_s = time.perf_counter()
        if operation is not self._planner.operation or not self._priced.issuperset(orders):
            self._planner, self._priced = Planner(operation, orders, situation.now_s), set(orders)
        budget = replace(self._budget.share(WARM_SHARE if self.plan_ms else 1), stop=stop)
        plan = self._planner.plan(situation, budget, self._seed + len(self.plan_ms), previous)
        return plan, 1000 * (time.perf_counter() - began_s)

    def _take_up(self, job: _Job) -> None:
        desk = self._desk
        try:
            plan, milliseconds = job.result.result()
        except (PlannerError, MapError) as error:
            desk.log("plan", f"Nothing more will launch: {error}", severity=Severity.ALARM)
            reasons = {order.id: str(error) for order in job.situation.orders}
            plan, milliseconds = Plan(job.situation.now_s, [], reasons), 0.0
        for unit in desk.units.values():
            unit.queue = deque(flight for flight in plan.flights if flight.drone == unit.drone)
        desk.ledger.follow(plan)
        desk.store.add_plan(plan, job.cause, desk.now_s)
        served = sum(len(flight.deliveries) for flight in plan.flights)
        outcome = f"{served} to deliver, {len(plan.unserved)} unserved"
        desk.log("plan", f"{'Replanned' if self.plan_ms else 'Planned'} ({job.cause}): {outcome}")
        self._report_stranded(job.situation)
        self.plan_ms.append(milliseconds)
        if plan.model_backend != "none":
            self.model_backend = plan.model_backend

    def _report_stranded(self, situation: Situation) -> None:
        """A plan says nothing of a drone that it cannot move, nor of the parcels aboard."""
        desk, before, self._stranded = self._desk, self._stranded, set()
        for name, stand in situation.stands.items():
            unit = desk.units[name]
            if unit.queue or not stand.in_service:
                continue
            for order in stand.aboard:
                reason = f"aboard {name}, which has no way on from {stand.pad.site}"
                if desk.ledger[order.id].state is OrderState.ABOARD:
                    desk.ledger.move(order, OrderState.ABOARD, name, reason=reason)
            if stand.aboard or stand.pad != unit.drone.home:
                self._stranded.add(name)
                if name not in before:
                    text = f"{name} has no way on from {stand.pad}, and stays there"
                    desk.log("plan", text, unit, Severity.ALARM)
