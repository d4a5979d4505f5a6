"""Run unattended days as fast as they will go, each exactly repeatable from its seed."""

import gc
import math
import os
import time
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path

from fleet.entry import Entry
from fleet.errors import FleetError
from fleet.sim.mishaps import Mishaps, TimedFault
from fleet.sim.referee import Verdict
from fleet.sim.simulation import Simulation
from fleet.view import Event
from planner.operation import Operation
from planner.order import Order
from planner.planning import HORIZON_S

__all__ = ["Run", "Scenario", "TimedFault", "fly", "run", "run_each", "run_many"]

LAST_LANDING_S = 2 * 3600.0  # after launching ends; a run that goes on longer is stuck


@dataclass(frozen=True)
class Scenario:
    start_s: float
    seed: int = 0
    launch_for_s: float = math.inf
    faults: Sequence[TimedFault] = ()
    random_faults: bool = False
    link_loss: float = 0.0
    autopilot: Path | None = None  # a SITL binary to fly instead of the built-in copters
    tlog: bool = False  # record the link beside the store
    troubled_s: float = math.inf  # random faults are drawn for no longer than this


@dataclass(frozen=True)
class Run:
    seed: int
    verdict: Verdict
    simulated_s: float
    answer_ms: list[float]  # from each event to a validated mission for the drone that it befell
    plan_ms: list[float]  # for the fleet's plans after the first
    events: list[Event]
    orders: list[Entry]
    store: Path


def run_many(
    operation: Operation, orders: Sequence[Order], scenario: Scenario, runs: int
) -> tuple[list[Run], float]:
    """The days of `run_each`, and the seconds that they took."""
    began_s = time.perf_counter()
    return list(run_each(operation, orders, scenario, runs)), time.perf_counter() - began_s


def run_each(
    operation: Operation, orders: Sequence[Order], scenario: Scenario, runs: int
) -> Iterator[Run]:
    """Days with consecutive seeds, flown on all cores and yielded in turn as they end."""
    if runs == 1:
        yield run(operation, orders, scenario)
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers, day = min(runs, cores or 1), (operation, orders, scenario)
    with ProcessPoolExecutor(workers, get_context("spawn"), _settle_in, day) as pool:
        yield from pool.map(_run_seed, range(scenario.seed, scenario.seed + runs))


def run(operation: Operation, orders: Sequence[Order], scenario: Scenario) -> Run:
    simulation = Simulation(
        operation,
        orders,
        scenario.start_s,
        scenario.seed,
        scenario.link_loss,
        scenario.autopilot,
        scenario.tlog,
    )
    return fly(simulation, scenario)


def fly(simulation: Simulation, scenario: Scenario) -> Run:
    """On a random day, a station that breaks down is a result like any other: a bad one."""
    station, desk = simulation.station, simulation.station.desk
    with closing(simulation):
        try:
            _fly(simulation, scenario)
        except Exception as error:
            if not scenario.random_faults:
                raise
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(place.filename).name}:{place.lineno}"
            simulation.record.breakdown = simulation.now_s, f"{error!r} at {where}"
    # The station survives an error in its supervisor or its solver, but the run has still failed.
    if errors := [event for event in desk.events if event.kind == "error"]:
        simulation.record.breakdown = simulation.record.breakdown or (
            errors[0].time_s,
            errors[0].text,
        )
    return Run(
        scenario.seed,
        simulation.verdict(),
        simulation.now_s - scenario.start_s,
        list(station.supervisor.diversion_ms),
        station.replanner.plan_ms[1:],
        desk.events,
        list(desk.ledger),
        desk.store.path,
    )


def _fly(simulation: Simulation, scenario: Scenario) -> None:
    station, units = simulation.station, simulation.station.desk.units.values()
    mishaps = Mishaps(simulation, scenario.seed, scenario.faults)
    closes_s = scenario.start_s + min(scenario.launch_for_s, HORIZON_S)
    station.plan()
    if scenario.random_faults:
        while station.replanner.busy:
            simulation.advance()
        ends_s = [simulation.now_s, *(unit.queue[-1].end_s for unit in units if unit.queue)]
        planned_s = max(ends_s) - scenario.start_s
        mishaps.spoil_day(min(scenario.launch_for_s, scenario.troubled_s, planned_s))
    while _goes_on(simulation, mishaps, simulation.now_s < closes_s):
        if simulation.now_s > closes_s + LAST_LANDING_S:
            raise FleetError("The run never ended: a flight or a plan is still unfinished.")
        if simulation.now_s >= closes_s:
            station.hold()
        elif not station.launching and any(unit.queue for unit in units):
            station.launch()
        simulation.advance()
        mishaps.tick()


def _goes_on(simulation: Simulation, mishaps: Mishaps, in_hours: bool) -> bool:
    station, units = simulation.station, simulation.station.desk.units.values()
    flying = any(copter.airborne for copter in simulation.copters.values())
    if flying or station.replanner.busy or any(unit.flight for unit in units):
        return True
    waiting = any(unit.queue or not unit.heard(simulation.now_s) for unit in units)
    waiting |= station.replanner.rounds.waiting
    return in_hours and (waiting or simulation.crew.busy or mishaps.passing)


_days: list[tuple[Operation, Sequence[Order], Scenario]] = []  # a worker's one, sent to it once


def _settle_in(operation: Operation, orders: Sequence[Order], scenario: Scenario) -> None:
    gc.set_threshold(100_000)
    _days.append((operation, orders, scenario))


def _run_seed(seed: int) -> Run:
    """Its story is left in its store, as thousands would not fit in memory."""
    ((operation, orders, scenario),) = _days
    return replace(run(operation, orders, replace(scenario, seed=seed)), events=[], orders=[])
