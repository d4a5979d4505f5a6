"""Run an unattended day as fast as it will go, with faults at set times."""

import math
import random
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from firmware_bridge.sim.faults import Fault
from fleet.ledger import Entry
from fleet.sim.referee import Verdict
from fleet.sim.simulation import Simulation
from fleet.view import Event
from planner.operation import Operation
from planner.order import Order

RANDOM_FAULT_CHANCE = 0.5  # for each drone
RANDOM_FAULT_WITHIN_S = 1200.0
RANDOM_FAULT_ODDS = {Fault.BATTERY: 4, Fault.LINK: 3, Fault.WIND: 3, Fault.GPS: 1, Fault.MOTOR: 1}


@dataclass(frozen=True)
class TimedFault:
    fault: Fault
    drone: str
    after_s: float  # from the drone's first take-off


@dataclass(frozen=True)
class Scenario:
    start_s: float
    seed: int = 0
    launch_for_s: float = math.inf
    faults: Sequence[TimedFault] = ()
    random_faults: bool = False
    link_loss: float = 0.0


@dataclass(frozen=True)
class Run:
    verdict: Verdict
    simulated_s: float
    replan_ms: list[float]  # diversions, and plans after the first
    events: list[Event]
    orders: list[Entry]
    store: Path


def run_many(
    operation: Operation, orders: Sequence[Order], scenario: Scenario, runs: int
) -> tuple[list[Run], float]:
    """Days with consecutive seeds, on all cores, and the seconds that they took."""
    began_s, day = time.perf_counter(), partial(run, operation, orders)
    if runs == 1:
        return [day(scenario)], time.perf_counter() - began_s
    scenarios = [replace(scenario, seed=scenario.seed + number) for number in range(runs)]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return list(pool.map(day, scenarios)), time.perf_counter() - began_s


def run(operation: Operation, orders: Sequence[Order], scenario: Scenario) -> Run:
    simulation = Simulation(operation, orders, scenario.start_s, scenario.seed, scenario.link_loss)
    station, desk = simulation.station, simulation.station.desk
    pending = [*scenario.faults, *_random_faults(operation, scenario)]
    first_take_off_s: dict[str, float] = {}
    with closing(station):
        station.plan()
        while _goes_on(simulation, scenario):
            if simulation.now_s - scenario.start_s >= scenario.launch_for_s:
                station.hold()
            elif not station.launching and any(unit.queue for unit in desk.units.values()):
                station.launch()
            simulation.advance()
            for timed in pending.copy():
                if simulation.copters[timed.drone].airborne:
                    first_take_off_s.setdefault(timed.drone, simulation.now_s)
                if simulation.now_s - first_take_off_s.get(timed.drone, math.inf) >= timed.after_s:
                    simulation.inject(timed.fault, timed.drone)
                    pending.remove(timed)
    return Run(
        simulation.referee.verdict(desk.ledger, simulation.crew),
        simulation.now_s - scenario.start_s,
        [*station.supervisor.diversion_ms, *station.replanner.plan_ms[1:]],
        desk.events,
        list(desk.ledger),
        desk.store.path,
    )


def _goes_on(simulation: Simulation, scenario: Scenario) -> bool:
    station, units = simulation.station, simulation.station.desk.units.values()
    if station.replanner.busy or any(unit.flight for unit in units):
        return True
    waiting = any(unit.queue or not unit.heard(simulation.now_s) for unit in units)
    in_hours = simulation.now_s - scenario.start_s < scenario.launch_for_s
    return in_hours and (waiting or simulation.crew.busy)


def _random_faults(operation: Operation, scenario: Scenario) -> list[TimedFault]:
    dice, kinds, odds = random.Random(scenario.seed), *zip(*RANDOM_FAULT_ODDS.items(), strict=True)
    return [
        TimedFault(dice.choices(kinds, odds)[0], drone, dice.uniform(0, RANDOM_FAULT_WITHIN_S))
        for drone in operation.drones
        if scenario.random_faults and dice.random() < RANDOM_FAULT_CHANCE
    ]
