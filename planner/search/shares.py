"""Split a large day between cores by drone, and put the results together again."""

from collections.abc import Sequence

import numpy as np

from planner.search.anneal import Chain
from planner.search.problem import NOBODY, Problem, Stops
from planner.search.routes import Routes
from planner.search.starts import adopt, homeward_routes


def share_out(
    problem: Problem,
    routes: Routes,
    orders: Stops,
    chains: Sequence[Chain],
    dice: np.random.Generator,
) -> list[Stops]:
    """Give each chain drones that work near each other, and about as many orders as the rest."""
    drones, owner = len(problem.drones), routes.drone_of[orders]
    served = orders[owner != NOBODY]
    contact = np.zeros((drones, drones + 1))  # the last column takes unserved neighbours
    np.add.at(
        contact, (routes.drone_of[served, None], routes.drone_of[problem.neighbours[served]]), 1
    )
    load = np.bincount(routes.drone_of[served], minlength=drones)
    share_of = dice.integers(len(chains), size=drones)  # which stands for the idle ones
    free, loads = load > 0, np.zeros(len(chains))
    pull = dice.random((len(chains), drones))
    while free.any():
        share = int(loads.argmin())
        d = int(np.where(free, pull[share], -1).argmax())
        share_of[d], free[d], loads[share] = share, False, loads[share] + load[d]
        pull[share] += contact[d, :drones]
    for share, chain in enumerate(chains):
        chain.bench.seats["mine"] = share_of == share
    shares = np.where(
        owner == NOBODY, dice.integers(len(chains), size=len(orders)), share_of[owner]
    )
    return [orders[shares == share] for share in range(len(chains))]


def merge(problem: Problem, chains: Sequence[Chain]) -> Routes:
    """Take each drone's day from the chain that had it, less any tour that now has no pad."""
    itineraries: list[list[int]] = [[] for _ in problem.drones]
    for chain in chains:
        for d in np.flatnonzero(chain.bench.seats["mine"]).tolist():
            itineraries[d] = chain.current.itinerary(d)
        chain.bench.seats["mine"] = True
    fixed = problem.nodes["prize"] == 0
    aboard = [
        [node for node in each if node >= problem.sites and fixed[node]] for each in itineraries
    ]
    return adopt(problem, itineraries, homeward_routes(problem, aboard))
