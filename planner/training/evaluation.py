"""How close a back end's days come to the search's, on days that no training has seen.

`python -m planner.training.evaluation` prints the table in the model card.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from planner.model.backend import OnnxRuntime
from planner.model.decoding import Exported, Policy, decode
from planner.model.proposal import ATTEMPTS
from planner.model.rollouts import DELAY, LEG_WH, View
from planner.model.scene import Features, Scene
from planner.search.problem import NOBODY
from planner.search.routes import Routes
from planner.search.starts import adopt, homeward_routes
from planner.training.labels import ITERATIONS_PER_ORDER, search
from planner.training.network import RouteModel
from planner.training.synthetic import Instance, instance

UNSEEN_SEED = 10**9  # training counts its days from 0
REFERENCE_ITERATIONS_PER_ORDER = 100


class Score(NamedTuple):
    served: int
    cost: float  # energy and the price of waiting, in Wh

    def gap_to(self, other: "Score") -> float:
        """In cost for each order served, so that leaving orders out is no saving."""
        return (self.cost / self.served) / (other.cost / other.served) - 1


class NearestNeighbour:
    """A baseline: the legal stop that is nearest, counting both energy and waiting."""

    SHARPNESS = 4.0  # so that sampled attempts stay near the rule

    def encode(self, scene: Scene) -> None:
        return None

    def step(self, memory: None, view: View) -> Features:
        return -self.SHARPNESS * (view.choices[..., LEG_WH] + view.choices[..., DELAY])


def unseen(days: int) -> list[Instance]:
    return [instance(UNSEEN_SEED + day) for day in range(days)]


def score_model(backend: Policy, days: Sequence[Instance], attempts: int) -> Score:
    rng, solutions = np.random.default_rng(0), []
    for day in days:
        (built,) = decode(backend, day.problem, day.xy, [day.cluster], attempts, rng)
        solutions.append(adopt(day.problem, [built.itinerary], homeward_routes(day.problem, [[]])))
    return _score(days, solutions)


def score_search(days: Sequence[Instance], iterations_per_order: int) -> Score:
    return _score(days, [search(day.problem, iterations_per_order) for day in days])


def _score(days: Sequence[Instance], solutions: Sequence[Routes]) -> Score:
    served = sum(
        int((routes.drone_of[day.cluster.orders] != NOBODY).sum())
        for day, routes in zip(days, solutions, strict=True)
    )
    return Score(served, sum(float(routes.days[0]["cost"]) for routes in solutions))


def main() -> None:
    days = unseen(200)
    reference = score_search(days, REFERENCE_ITERATIONS_PER_ORDER)
    scores = {
        "Search": reference,
        "Search, as it labelled": score_search(days, ITERATIONS_PER_ORDER),
        "Search's first insertion alone": score_search(days, 0),
    }
    backends: dict[str, Policy] = {
        "Shipped model": Exported(OnnxRuntime()),
        "Untrained weights": RouteModel(seed=0),
        "Nearest neighbour": NearestNeighbour(),
    }
    for name, backend in backends.items():
        scores[f"{name}, greedy"] = score_model(backend, days, 1)
        scores[f"{name}, best of {ATTEMPTS}"] = score_model(backend, days, ATTEMPTS)
    for name, score in scores.items():
        print(
            f"| {name} | {score.served / reference.served:.1%} | {score.gap_to(reference):+.1%} |"
        )


if __name__ == "__main__":
    main()
