"""Let the model plan the orders that some routes leave out.

It goes on from wherever each drone's day now ends, so it serves a morning's first plan and a
fleet in the air with parcels aboard alike. The search flies each tour again before taking it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Floats
from planner.clusters import Team, form_teams
from planner.model.decoding import Batch, Policy, decode
from planner.model.rollouts import costs, tours
from planner.model.scene import SYMMETRIES, Cluster
from planner.search.kinds import trips_wh
from planner.search.problem import CLOSED, NOBODY, Problem
from planner.search.routes import Routes
from planner.search.starts import adopt

TEMPERATURE = 0.8
MOST_ROLLOUTS = 12  # at each cluster, in planning: beyond it the search makes better use of time
MOST_LEGS = 2_000_000  # in one call of the encoder, which bounds its memory


class Effort(NamedTuple):
    symmetries: int
    starts: int  # in each symmetry

    @classmethod
    def of(cls, rollouts: int) -> "Effort":
        """The best use of at most so many rollouts at each cluster."""
        symmetries = max(1, min(len(SYMMETRIES), rollouts // 4))
        return cls(symmetries, max(1, rollouts // symmetries))


GREEDY, PLANNING = Effort(1, 1), Effort.of(MOST_ROLLOUTS)


def propose(
    policy: Policy,
    problem: Problem,
    xy: Floats,
    solo_wh: NDArray[np.float32],
    routes: Routes,
    effort: Effort,
    seed: int,
) -> Routes:
    """Add the model's tours to `routes`. Orders that it finds no room for stay left out."""
    stranded = np.isinf(routes.days["cost"][:-1])
    # The model takes a team's drones to be alike, so the search places orders that belong to one.
    spoken_for = (routes.drone_of != NOBODY) | (problem.nodes["change_wh"] > 0)
    trip_wh = np.where(stranded[:, None] | spoken_for, CLOSED, trips_wh(problem.drones, solo_wh))
    teams = form_teams(_at_home(problem, routes), xy, trip_wh[:, None])
    rng = np.random.default_rng(seed)
    for number in range(max((len(team.slices) for team in teams), default=0)):
        clusters = _next_clusters(problem, xy, routes, teams, number)
        slots = problem.sites + max((len(cluster.orders) for cluster in clusters), default=0)
        together = max(1, MOST_LEGS // (slots**2 * effort.symmetries))
        for first in range(0, len(clusters), together):
            _extend(policy, problem, routes, clusters[first : first + together], effort, rng)
    return routes


def temperatures(rows: int, starts: int) -> Floats:
    """The first of each symmetry's starts is greedy, so more of them are never worse."""
    return np.asarray(TEMPERATURE * (np.arange(rows) % starts > 0))


def _next_clusters(
    problem: Problem, xy: Floats, routes: Routes, teams: Sequence[Team], number: int
) -> list[Cluster]:
    """Each team's slice of that number, starting as the routes end."""
    at_home, clusters = _at_home(problem, routes), []
    for team in teams:
        drones = [d for d in team.drones if routes.days[d]["sorties"] < problem.terms.most_sorties]
        if drones and number < len(team.slices):
            clusters.append(Cluster(at_home, xy, drones, team.slices[number], routes.busy))
    return clusters


def _at_home(problem: Problem, routes: Routes) -> Problem:
    """The problem once every drone has flown its day so far."""
    drones, days = problem.drones.copy(), routes.days[:-1]
    drones["origin"], drones["returned_kg"] = drones["home"], 0
    drones["landed_s"], drones["landed_wh"] = days["landed_s"], days["battery_wh"]
    return problem._replace(drones=drones)


def _extend(
    policy: Policy,
    problem: Problem,
    routes: Routes,
    clusters: Sequence[Cluster],
    effort: Effort,
    rng: np.random.Generator,
) -> None:
    batch = Batch(clusters, SYMMETRIES[: effort.symmetries], effort.starts)
    decode(policy, batch, temperatures(batch.rows, effort.starts), rng)
    for cluster, rollouts in zip(clusters, batch.rollouts, strict=True):
        # One at a time, so that pads are booked in the order in which the model booked them.
        for d, tour in tours(cluster, rollouts, int(costs(rollouts).argmin())):
            adopt(problem, [*[()] * d, tour], routes)
