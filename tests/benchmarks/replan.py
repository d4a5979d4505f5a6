"""Time the fleet's replan, after a new order and after a new zone, with every drone in the air.

python -m tests.benchmarks.replan SITE TIME [--trials N]

Every parcel is made ready at TIME, so that the whole fleet takes off and the whole day is open.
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
import shapely

from fleet.sim.simulation import Simulation
from fleet.site_file import load_site
from maps.zones import Zone, Zones

ZONE_RADIUS_M = 300.0
CLIMB_OUT_S = 240


def new_order(simulation, dice, number):
    desk = simulation.station.desk
    model = dice.choice([entry.order for entry in desk.ledger])
    lat, lon = model.lat + dice.uniform(-0.003, 0.003), model.lon + dice.uniform(-0.003, 0.003)
    simulation.station.intake.take_orders([replace(model, id=f"new{number}", lat=lat, lon=lon)])
    return 0.0, 0.0


def new_zone(simulation, dice, number):
    """Across a planned flight. Returns the wall and CPU seconds that its airways took."""
    desk = simulation.station.desk
    track = dice.choice([flight for unit in desk.units.values() for flight in unit.queue]).track
    middle = shapely.Point(track.at(track.duration_s / 4)[:2])
    zone = Zone(f"new{number}", "", middle.buffer(ZONE_RADIUS_M))
    began_s, used_s = time.perf_counter(), time.thread_time()
    world = replace(desk.operation.world, zones=Zones([*desk.operation.world.zones, zone]))
    airways = desk.airways.changed(world, desk.now_s)
    spent_s = time.perf_counter() - began_s, time.thread_time() - used_s
    simulation.station.change_world(airways)
    return spent_s


def trial(simulation, change, dice, number):
    """The aircraft flying, and the wall and CPU milliseconds until there is a validated plan."""
    replanner = simulation.station.replanner
    while replanner.busy:
        simulation.advance()
    flying = sum(copter.airborne for copter in simulation.copters.values())
    plans, background_s = len(replanner.plan_ms), time.process_time() - time.thread_time()
    wall_s, cpu_s = change(simulation, dice, number)
    while len(replanner.plan_ms) == plans:
        simulation.advance()
    cpu_s += time.process_time() - time.thread_time() - background_s
    return flying, 1000 * wall_s + replanner.plan_ms[plans], 1000 * cpu_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("time", type=datetime.fromisoformat)
    parser.add_argument("--trials", type=int, default=10)
    arguments = parser.parse_args()
    gc.set_threshold(100_000)  # as the command line does
    start_s, dice = arguments.time.timestamp(), Random(0)
    site = load_site(arguments.site, start_s)
    orders = [replace(order, ready_s=start_s) for order in site.orders]
    simulation = Simulation(site.operation, orders, start_s, seed=0)
    with closing(station := simulation.station):
        station.plan()
        while station.replanner.busy:
            simulation.advance()
        station.launch()
        for _ in range(CLIMB_OUT_S):
            simulation.advance()
        for change in (new_order, new_zone):
            trials = [trial(simulation, change, dice, n) for n in range(arguments.trials)]
            flying, wall_ms, cpu_ms = np.transpose(trials)
            print(
                f"{change.__name__}: {flying.min():.0f} to {flying.max():.0f} flying; "
                f"median {np.median(wall_ms):.0f} ms, worst {wall_ms.max():.0f}; "
                f"CPU median {np.median(cpu_ms):.0f} ms, worst {cpu_ms.max():.0f}"
            )


if __name__ == "__main__":
    main()
