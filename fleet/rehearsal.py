"""Fly a minute of a made-up day, so that no code is compiled or loaded once aircraft are up.

A site's first plan may need no detour, no charging stop or no search at all, and never needs a
way out of a zone. The rehearsal needs each of them.
"""

from contextlib import closing
from dataclasses import replace
from zoneinfo import ZoneInfo

import shapely

from fleet.decisions import Command
from fleet.sim.simulation import Simulation
from maps.projection import Projection
from maps.terrain import Terrain
from maps.wind import ConstantWind
from maps.world import World
from maps.zones import Zone, Zones
from planner.operation import Aircraft, Drone, Operation, Pad, Site, SiteKind
from planner.order import Order

START_S = 1.8e9
LONGEST_S = 200
ALOFT_S = 45.0

_AIRCRAFT = Aircraft("understudy", 10.0, 3.0, 800.0, 1200.0, 4, 0.56, 16.0, 3.0, 2.0, 10.0, 2)
_WALL = Zone("wall", "wall", shapely.box(600, -150, 700, 150))
_ADDRESSES = ((1200, 0), (1300, 200), (650, 0), (-1500, 0), (30_000, 0))


def rehearse() -> None:
    plane = Projection(50.0, 10.0)
    world = World(plane, Terrain.flat(), Zones([_WALL]), ConstantWind(2, 270))
    hub = Site("hub", SiteKind.HUB, ((0.0, 0.0),), charger_w=2400.0)
    drone = Drone("d1", _AIRCRAFT, 1, Pad(hub.id, 0))
    operation = Operation("Rehearsal", ZoneInfo("UTC"), world, {hub.id: hub}, {drone.id: drone})
    places = (plane.to_lat_lon(xy) for xy in _ADDRESSES)
    orders = [Order(f"o{n}", float(lat), float(lon), 1.0) for n, (lat, lon) in enumerate(places)]
    with closing(Simulation(operation, orders, START_S, seed=0)) as simulation:
        _act_out(simulation, world)
    simulation.station.desk.store.path.unlink()


def _act_out(simulation: Simulation, world: World) -> None:
    station, unit = simulation.station, simulation.station.unit("d1")
    station.plan()
    for _ in range(LONGEST_S):
        simulation.advance()
        if unit.queue and not station.launching:
            station.launch()
        if (flight := unit.flight) and simulation.now_s > flight.start_s + ALOFT_S:
            here = shapely.Point(flight.track.at(simulation.now_s - flight.start_s)[:2])
            zones = Zones([_WALL, Zone("overhead", "overhead", here.buffer(60))])
            airways = station.desk.airways.changed(replace(world, zones=zones), simulation.now_s)
            station.change_world(airways)
            break
    for _ in range(10):
        simulation.advance()
    station.command(Command.RETURN)
    for _ in range(10):
        simulation.advance()
