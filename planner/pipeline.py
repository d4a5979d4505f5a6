"""From a problem to routes: the route model builds, and the 2-opt policy and search improve."""

import math
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Floats
from planner.model import decoding
from planner.model.backend import default_backend
from planner.model.proposal import MOST_ROLLOUTS, Effort, propose
from planner.model.shipped import WEIGHTS
from planner.search.budget import Budget
from planner.search.problem import CLOSED, Problem
from planner.search.routes import Routes
from planner.search.solve import solve
from planner.two_opt import walking
from planner.two_opt.sorties import improve

# Shares of a budget become counts by these fixed costs on one CPU core, so that a seed gives the
# search the same start on any machine.
ROLLOUT_S_PER_ORDER, STEP_S, STEP_S_PER_ORDER = 7e-5, 5e-4, 2e-6
ITERATION_S = 5e-5
MOST_TWO_OPT_ORDERS = 1500  # it lays out every pair, which beyond this outlasts its share
HEAT = 0.6  # of the search's usual: hot enough to move orders between teams, and keep the rest


class Shares(NamedTuple):
    """Of a budget. The search has the rest."""

    model: float = 0.2
    two_opt: float = 0.01


USUAL = Shares()


class Solution(NamedTuple):
    routes: Routes
    model_ms: float


def solve_afresh(
    problem: Problem,
    xy: Floats,
    solo_wh: NDArray[np.float32],
    start: Routes,
    budget: Budget,
    seed: int,
    weights: Path = WEIGHTS,
    shares: Shares = USUAL,
) -> Solution:
    """The models' time comes out of the budget. The route model adds its tours to `start`."""
    builder = decoding.Exported(default_backend(), weights)
    orders = max(1, int((solo_wh.min(axis=(0, 1), initial=CLOSED) < CLOSED).sum()))
    seconds = budget.seconds or budget.iterations * ITERATION_S
    rollouts = min(int(shares.model * seconds / (orders * ROLLOUT_S_PER_ORDER)), MOST_ROLLOUTS)
    # Rounded up, so that the first plan of any day compiles what a later one may need.
    steps = math.ceil(shares.two_opt * seconds / (STEP_S + orders * STEP_S_PER_ORDER))
    if orders > MOST_TWO_OPT_ORDERS:
        steps = 0
    improver = walking.Exported(default_backend())

    began_s = time.perf_counter()
    start = propose(builder, problem, xy, solo_wh, start, Effort.of(rollouts), seed)
    start = improve(improver, problem, xy, start, steps, seed)
    model_s = time.perf_counter() - began_s
    # However slow the models were, on first use or a busy machine, the search keeps its share.
    left_s = max(budget.seconds - model_s, budget.seconds / 2)
    routes = solve(problem, solo_wh, start, replace(budget, seconds=left_s), seed, HEAT)
    return Solution(routes, 1000 * model_s)
