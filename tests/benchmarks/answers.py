"""Time the supervisor's answers, to telemetry and to a new zone, with the whole fleet in the air.

python -m tests.benchmarks.answers SITE TIME [--rounds N] [--loss SHARE] [--cpu]

Every parcel is made ready at TIME, so that every drone takes off. In each round, zones appear over
or ahead of a few drones, and then each drone has a fault. An answer to telemetry is timed from
the start of the tick that read it; one to a zone, from before its airways are made.
"""

import argparse
import gc
import time
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from random import Random

import numpy as np

from firmware_bridge.sim.faults import Fault
from fleet.sim import upsets
from fleet.sim.simulation import Simulation
from fleet.site_file import load_site

ZONES = 4
APART_S = 3
CLIMB_OUT_S = (180, 400)
FAULTS = (Fault.BATTERY, Fault.BATTERY, Fault.GAUGE, Fault.SENSOR)


def run(simulation, seconds):
    for _ in range(seconds):
        simulation.advance()


def flying(simulation):
    return [name for name, copter in simulation.copters.items() if copter.airborne]


def one_round(simulation, dice, stopwatch, figures):
    station, supervisor = simulation.station, simulation.station.supervisor
    supervisor.stopwatch = stopwatch
    station.plan()
    while not any(unit.queue for unit in station.desk.units.values()):
        simulation.advance()
    station.launch()
    run(simulation, dice.randint(*CLIMB_OUT_S))
    for drone in dice.sample(flying(simulation), ZONES):
        began_s = stopwatch()
        struck = next(upsets.script(upsets.Upset.ZONE, simulation, drone, dice))
        airways_ms = 1000 * (stopwatch() - began_s)
        supervisor.review_ms.clear()
        run(simulation, APART_S)
        if struck and supervisor.review_ms:
            figures["new zone, ms"].append(airways_ms + max(supervisor.review_ms))
    for drone in flying(simulation):
        figures["drones flying"].append(len(flying(simulation)))
        simulation.inject(dice.choice(FAULTS), drone)
        run(simulation, APART_S)
    run(simulation, 15)
    if errors := [event.text for event in station.desk.events if event.kind == "error"]:
        raise SystemExit(errors[0])
    figures["telemetry, ms"] += supervisor.diversion_ms
    figures["until it turns, s"] += supervisor.turn_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("time", type=datetime.fromisoformat)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--loss", type=float, default=0.1, help="of the radio's packets")
    parser.add_argument("--cpu", action="store_true", help="time the station's thread alone")
    arguments = parser.parse_args()
    gc.set_threshold(100_000)  # as the command line does
    site, start_s = load_site(arguments.site, time.time()), arguments.time.timestamp()
    orders = [replace(order, ready_s=start_s, not_before_s=start_s) for order in site.orders]
    names = "drones flying", "telemetry, ms", "new zone, ms", "until it turns, s"
    figures = {name: [] for name in names}
    stopwatch = time.thread_time if arguments.cpu else time.perf_counter
    for seed in range(arguments.rounds):
        with closing(Simulation(site.operation, orders, start_s, seed, arguments.loss)) as day:
            one_round(day, Random(seed), stopwatch, figures)
    print(f"{'':18}{'count':>7}{'least':>8}{'median':>8}{'p99':>8}{'most':>8}")
    for name, values in figures.items():
        row = "".join(f"{each:8.1f}" for each in np.percentile(values, [0, 50, 99, 100]))
        print(f"{name:18}{len(values):7}{row}")


if __name__ == "__main__":
    main()
