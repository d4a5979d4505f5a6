"""Plan in the background, so that solving never delays a heartbeat, an answer or a launch.

The last plan stays in force until the next is taken up, whatever befalls the solver. Flights
that are about to leave are kept as they are, and planned round. A plan that events have
overtaken is taken up as far as it still fits, and another follows it.
"""

import math
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from threading import Event

from fleet import succession, warm_up
from fleet.desk import Desk
from fleet.rounds import REVIEW, Adopted, Rounds
from fleet.shift.loaded_first import plan_loaded
from fleet.shift.loading import end_manifest
from fleet.unit import Unit
from fleet.view import OrderState, Severity
from maps.errors import MapError
from planner.airways import Airways
from planner.errors import PlannerError
from planner.flight import Flight, Plan, Situation
from planner.planning import Planner
from planner.search.budget import Budget, Progress

SOLVING_S = 2.0  # a plan is taken up no sooner than this after it was asked for
WARM_SECONDS = 0.08  # of search, when there is a plan to start from
WARM_ITERATIONS = 384
MANY_ORDERS = 12  # more new ones than this are worth the search that a first plan gets
OVERRUN_S = 60.0  # beyond its budget, after which a solver is given up for lost
RETRIES_S = (0.0, 30.0, 120.0)  # after each failure in a row


@dataclass(frozen=True)
class _Outcome:
    planner: Planner
    adopted: Adopted
    kept: Sequence[Flight]
    plan: Plan
    milliseconds: float
    stuck: Sequence[str]  # the drones whose loads cannot be delivered


@dataclass(frozen=True)
class _Job:
    cause: str
    airways: Airways
    situation: Situation
    result: Future[_Outcome]
    stop: Event
    reports: list[Progress]
    overrun_s: float


class Replanner:
    def __init__(self, desk: Desk, planner: Planner, budget: Budget, seed: int) -> None:
        self._desk, self._planner, self._budget, self._seed = desk, planner, budget, seed
        self._threads = ThreadPoolExecutor(2, "planner")  # one to spare, should a solver hang
        self._job: _Job | None = None
        self._previous: Sequence[Flight] = ()  # the last plan, which the next starts from
        self._considered: set[str] = set()  # the orders that the last plan knew of
        self._failures, self._retry_s = 0, math.inf
        self._unheard: list[Unit] = []  # the plan does without these, until they are heard
        self._stranded: set[str] = set()
        self.rounds = Rounds(desk)
        self.plan_ms: list[float] = []
        self.model_backend = self.model_why_not = ""

    @property
    def busy(self) -> bool:
        asked = self._desk.replan_cause or self._desk.window.collecting
        return bool(self._job or asked or self._retry_s < math.inf)

    @property
    def progress(self) -> float | None:
        """From 0 to 1, while a plan is being made."""
        job = self._job
        return max((each.done for each in job.reports), default=0.0) if job else None

    def tick(self, launching: bool) -> None:
        """Call before dispatching: it withdraws the flights whose orders have changed."""
        desk, job = self._desk, self._job
        if job and job.result.done() and desk.now_s >= job.situation.now_s:
            self._finish(job)
        elif job and desk.now_s >= job.overrun_s:
            job.stop.set()
            job.result.cancel()
            self._fail("the solver did not answer in time", "error")
        for unit in self._unheard:
            if unit.heard(desk.now_s):
                desk.replan(f"{unit.id} is heard again")
        if desk.now_s >= self._retry_s:
            desk.replan("the last attempt failed")
        if not self._job:
            self.rounds.tick()
        if desk.replan_cause:
            succession.withdraw(desk)
            changing = (u.diversion and u.heard(desk.now_s) for u in desk.units.values())
            if not self._job and not any(changing):
                self._start(launching)

    def wait(self, timeout_s: float | None = None) -> bool:
        """Wait for a plan that is due, so that a virtual clock stays repeatable. False if late."""
        job = self._job
        if job is None or self._desk.now_s + 1 < job.situation.now_s:
            return True
        return bool(wait([job.result], timeout_s).done)

    def cancel(self) -> None:
        """Stop searching, and take up the best plan found so far."""
        if self._job:
            self._job.stop.set()

    def close(self) -> None:
        self.cancel()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _start(self, launching: bool) -> None:
        desk, stop, reports = self._desk, Event(), list[Progress]()
        situation = desk.situation_to_plan(desk.now_s + SOLVING_S)
        self._unheard = [u for u in desk.units.values() if u.pad and not u.heard(desk.now_s)]
        leaving = succession.about_to_leave(desk) if launching else []
        budget = replace(self._budget_for(situation), stop=stop, report=reports.append)
        desk.window.close()
        inputs = desk.airways, situation, self._previous, leaving, budget
        result = self._threads.submit(self._solve, *inputs)
        # Nothing flies before the first plan, which may have the search to compile.
        overrun_s = desk.now_s + budget.seconds + OVERRUN_S if self._considered else math.inf
        self._job = _Job(
            desk.replan_cause, desk.airways, situation, result, stop, reports, overrun_s
        )
        desk.replan_cause, self._retry_s = "", math.inf

    def _budget_for(self, situation: Situation) -> Budget:
        budget = self._budget
        if not self._considered or self._is_backlog(situation):
            return budget
        seconds = min(budget.seconds, WARM_SECONDS)
        return replace(budget, seconds=seconds, iterations=min(budget.iterations, WARM_ITERATIONS))

    def _is_backlog(self, situation: Situation) -> bool:
        return len({order.id for order in situation.orders} - self._considered) > MANY_ORDERS

    def _solve(
        self,
        airways: Airways,
        situation: Situation,
        previous: Sequence[Flight],
        leaving: Sequence[Flight],
        budget: Budget,
    ) -> _Outcome:
        warm_up.wait()
        began_s, seed = time.perf_counter(), self._seed + len(self.plan_ms) + self._failures
        planner = self._planner.following(airways, situation)
        kept, situation = succession.planned_round(airways.operation, situation, leaving)
        loaded, situation, stuck = plan_loaded(planner, situation)
        # The model may need a GPU that has failed, or an engine that takes minutes to build.
        modelled = not (self._failures or situation.airborne)
        modelled &= not self.plan_ms or self._is_backlog(situation)
        adopted = Adopted.read(airways.operation.key)
        values = None if self._failures else adopted.values
        plan = planner.plan(situation, budget, seed, previous, modelled, values)
        if plan.round and not self.plan_ms:
            plan.round.compile()
        plan = replace(plan, flights=[*loaded, *plan.flights])
        return _Outcome(planner, adopted, kept, plan, 1000 * (time.perf_counter() - began_s), stuck)

    def _finish(self, job: _Job) -> None:
        desk = self._desk
        if error := job.result.exception():
            explained = isinstance(error, PlannerError | MapError)
            reason = str(error) if explained else f"the solver crashed ({error!r})"
            self._fail(reason, "plan" if isinstance(error, MapError) else "error")
            return
        outcome, self._job, self._failures = job.result.result(), None, 0
        self._planner, self._considered = outcome.planner, {o.id for o in job.situation.orders}
        self.rounds.take_up(outcome.adopted)
        if desk.airways is job.airways:
            desk.airways = outcome.planner.airways  # they span the orders now known
        self._previous = [*outcome.kept, *outcome.plan.flights]
        for name in outcome.stuck:
            end_manifest(desk, desk.units[name], 0, f"no flight can deliver the load of {name}")
        plan, whole = succession.put_in_force(desk, outcome.kept, outcome.plan)
        desk.store.add_plan(plan, job.cause, desk.now_s)
        if not whole:
            desk.replan("events overtook the plan")
        served = sum(len(flight.deliveries) for flight in plan.flights)
        counts = f"{served} to deliver, {len(plan.unserved)} unserved"
        if job.cause != REVIEW:
            verb = "Replanned" if self.plan_ms else "Planned"
            desk.log("plan", f"{verb} ({job.cause}): {counts}")
        if plan.round:
            self.rounds.follow(plan.round)
        if not desk.replan_cause:
            self._report_stranded(job.situation)
        self.plan_ms.append(outcome.milliseconds)
        if plan.model_backend != "none":
            self.model_backend, self.model_why_not = plan.model_backend, plan.model_why_not

    def _fail(self, reason: str, kind: str) -> None:
        desk, self._job = self._desk, None
        if not self._failures:
            text = f"Planning failed, and the last plan stays in force: {reason}"
            desk.log(kind, text, severity=Severity.ALARM)
        if self._failures < len(RETRIES_S):
            self._retry_s = desk.now_s + RETRIES_S[self._failures]
        self._failures += 1
        succession.carry_on(desk, reason)

    def _report_stranded(self, situation: Situation) -> None:
        """A plan says nothing of a drone that it cannot move, nor of the parcels aboard."""
        desk, before, self._stranded = self._desk, self._stranded, set()
        for name, stand in situation.stands.items():
            unit = desk.units[name]
            grounded = bool(unit.defect) and not desk.is_hub(stand.pad)
            idle = not unit.queue and (stand.in_service or grounded)
            if not idle or succession.bound_for(unit) != stand.pad:
                continue
            why = "is out of service, with no way" if grounded else "has no way"
            for order in stand.aboard:
                reason = f"aboard {name}, which {why} on from {stand.pad.site}"
                if desk.ledger[order.id].state is OrderState.ABOARD:
                    desk.ledger.move(order, OrderState.ABOARD, name, reason=reason)
            if not grounded and (stand.aboard or stand.pad != unit.drone.home):
                self._stranded.add(name)
                if name not in before:
                    text = f"{name} has no way on from {stand.pad}, and stays there"
                    desk.log("plan", text, unit, Severity.ALARM)
