"""A small flat town whose figures can be worked by hand. Places are metres from the first hub."""

import math
from dataclasses import replace
from datetime import datetime, timezone
from zoneinfo import ZoneInfo

import shapely

from maps.projection import Projection
from maps.terrain import Terrain
from maps.wind import ConstantWind
from maps.world import World
from maps.zones import Zone, Zones
from planner.operation import Aircraft, Drone, Operation, Pad, Rules, Site, SiteKind
from planner.order import Order
from planner.planning import Planner, morning
from planner.search.budget import Budget

NOON = datetime(2027, 6, 1, 12, tzinfo=timezone.utc).timestamp()
PROJECTION = Projection(50.0, 10.0)
GROUND_M = 200.0
BUDGET = Budget(iterations=1000, chains=2)
CALM = ConstantWind(0, 0)

# Empty, it can fly for 30 minutes above its reserve: some 12 km out and back.
COURIER = Aircraft("courier", 10.0, 3.0, 800.0, 1200.0, 4, 0.56, 16.0, 3.0, 2.0, 10.0, parcels=3)


def site(name, kind, x, y=0.0, pads=2):
    power_w = 0.0 if kind == "alternate" else 2400.0
    return Site(name, SiteKind(kind), tuple((x, y - 50.0 * n) for n in range(pads)), power_w)


def zone(name, west, south, east, north, **rest):
    return Zone(name, name, shapely.box(west, south, east, north), **rest)


def order(name, x, y=0.0, kg=1.0, ready_min=-math.inf, due_min=math.inf, **rest):
    lat, lon = PROJECTION.to_lat_lon((x, y))
    times = {"ready_s": NOON + 60 * ready_min, "due_s": NOON + 60 * due_min}
    return Order(name, float(lat), float(lon), kg, **times, **rest)


def town(drones=1, sites=(), zones=(), wind=CALM, aircraft=COURIER, **rules):
    """Drones d1, d2... live at the hub `depot`, which has no spare pad."""
    places = [site("depot", "hub", 0.0, pads=drones), *sites]
    fleet = [Drone(f"d{n + 1}", aircraft, n + 1, Pad("depot", n)) for n in range(drones)]
    bounds = (-60_000.0, -60_000.0, 60_000.0, 60_000.0)
    return Operation(
        "Town",
        ZoneInfo("UTC"),
        World(PROJECTION, Terrain.flat(GROUND_M), Zones(zones), wind, bounds),
        {place.id: place for place in places},
        {drone.id: drone for drone in fleet},
        replace(Rules(), **rules),
    )


def plan_for(operation, orders, seed=0):
    planner = Planner(operation, orders, NOON)
    return planner.plan(morning(operation, orders, NOON), BUDGET, seed)


def stops(plan, drone="d1"):
    """Where a drone goes, as one line: orders, and the sites that it lands at."""
    flights = [flight for flight in plan.flights if flight.drone.id == drone]
    names = [[*(o.id for o, _ in f.deliveries), f.destination.site] for f in flights]
    return " ".join(name for each in names for name in each)
