"""Before a plan: which drones can fly, and what can still be done for the parcels aboard them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from planner.flight import Situation, Stand
from planner.formulation import formulate, order_nodes
from planner.network import Network
from planner.operation import Drone, SiteKind
from planner.order import Order
from planner.search.problem import Problem
from planner.search.starts import homeward_routes


def roll_call(network: Network, situation: Situation) -> tuple[Situation, list[Drone]]:
    """The drones that are in service and can get home, if need be without delivering."""
    operation, stands = network.airways.operation, dict(situation.stands)
    out = replace(situation, orders=[], stands=stands)
    drones = [operation.drones[name] for name, stand in stands.items() if stand.in_service]
    while stuck := _stuck(network, out, drones):
        for drone in stuck:
            based_at_hub = operation.sites[drone.home.site].kind is SiteKind.HUB
            if stands[drone.id].to_deliver and based_at_hub:
                stands[drone.id] = replace(stands[drone.id], returning=True)
            else:
                drones.remove(drone)
    return replace(situation, stands=_kept_to_time(network, out, drones)), drones


def _stuck(network: Network, out: Situation, drones: Sequence[Drone]) -> list[Drone]:
    """Each is tried alone, as drones that are out may have to wait for each other's pads."""
    problem, stuck = formulate(network, out, drones), []
    for d, drone in enumerate(drones):
        stand = out.stands[drone.id]
        if (stand.aboard or stand.pad != drone.home) and not _gets_home(network, problem, d, stand):
            stuck.append(drone)
    return stuck


def _kept_to_time(network: Network, out: Situation, drones: Sequence[Drone]) -> dict[str, Stand]:
    """The stands, with each parcel aboard that can be on time, unless that strands a drone."""
    stands = dict(out.stands)
    if not any(stands[drone.id].to_deliver for drone in drones):
        return stands
    aboard = [order_nodes(network, stands[drone.id].to_deliver) for drone in drones]
    problem = formulate(network, out, drones)

    def stranded() -> int:
        return int(np.isinf(homeward_routes(problem, aboard).days["cost"][: len(drones)]).sum())

    before = stranded()
    for d, drone in enumerate(drones):
        if punctual := _punctual(network, problem, d, stands[drone.id]):
            stands[drone.id] = replace(stands[drone.id], punctual=punctual)
    return stands if stranded() <= before else dict(out.stands)


def _punctual(network: Network, problem: Problem, d: int, stand: Stand) -> tuple[Order, ...]:
    """Their due times are left in the problem."""
    due_s, punctual = problem.nodes["due_s"], []
    for order in (each for each in stand.to_deliver if each.due_s < math.inf):
        due_s[node := network.node_of[order.id]] = order.due_s
        if _gets_home(network, problem, d, stand):
            punctual.append(order)
        else:
            due_s[node] = math.inf
    return tuple(punctual)


def _gets_home(network: Network, problem: Problem, d: int, stand: Stand) -> bool:
    alone = problem._replace(drones=problem.drones[d : d + 1])
    routes = homeward_routes(alone, [order_nodes(network, stand.to_deliver)])
    return bool(routes.days[0]["cost"] < math.inf)
