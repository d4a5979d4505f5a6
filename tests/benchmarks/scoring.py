"""Check and cost a solution from the instance alone, whichever solver it came from."""

import math
from itertools import pairwise

import numpy as np

ROUNDING = 1e-6


def score(instance, routes):
    """The distance, and how many customers are left out. An infeasible route is an error."""
    served = [node for route in routes for node in route if node and node not in instance.chargers]
    _require(len(served) == len(set(served)), "a customer is served twice")
    _require(len(routes) <= (instance.vehicles or math.inf), "too many vehicles")
    return sum(_drive(instance, route) for route in routes), len(instance.customers) - len(served)


def _drive(instance, route):
    """Charging is put off: `spare` is what could still have been charged at the last stop, and
    `slack` how much later the vehicle could have left it."""
    nodes = [0, *route, 0]
    _require(instance.reloads or 0 not in route, "reloading is not allowed")
    total = clock = 0.0
    for index, (here, there) in enumerate(pairwise(nodes)):
        if here == 0:
            trip = nodes[index + 1 : nodes.index(0, index + 1)]
            load, clock = instance.demand[trip].sum(), max([clock, *instance.release[trip]])
            _require(load <= instance.capacity + ROUNDING, "overloaded")
            charge, spare, slack = instance.battery, 0.0, math.inf
        elif here in instance.chargers:
            spare, slack = instance.battery - charge, math.inf
            if instance.full_recharge:
                clock, charge, spare = clock + spare * instance.charge_time, instance.battery, 0.0
        distance = float(instance.rounded(np.linalg.norm(instance.xy[here] - instance.xy[there])))
        total, clock = total + distance, clock + instance.service[here] + distance / instance.speed
        charge -= distance * (1 + instance.drain_per_load * load)
        load -= instance.demand[there]

        wait = max(0.0, instance.opens[there] - clock)
        free = min(spare, min(wait, slack) / instance.charge_time) if instance.charge_time else 0.0
        taken = max(free, -charge)
        charge, spare = charge + taken, spare - taken
        slack, clock = slack - taken * instance.charge_time, clock + taken * instance.charge_time
        clock = max(clock, instance.opens[there])
        slack = min(slack, instance.closes[there] - clock)
        _require(spare >= -ROUNDING, f"out of charge before node {there}")
        _require(slack >= -ROUNDING, f"late at or before node {there}")
    return total


def _require(holds, otherwise):
    if not holds:
        raise ValueError(f"infeasible solution: {otherwise}")
