"""Build the days of a batch of clusters stop by stop, and keep the cheapest attempt at each."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from maps.arrays import Floats
from planner.model.backend import Backend
from planner.model.rollouts import Rollouts, View
from planner.model.scene import Cluster, Features, Scene, describe, seat
from planner.model.shipped import ENCODER, STEP, WEIGHTS
from planner.search.problem import Problem

TEMPERATURE = 0.7


class Policy(Protocol):
    def encode(self, scene: Scene) -> Any: ...

    def step(self, memory: Any, view: View) -> Features:
        """Logits, as [cluster, rollout, slot]."""


class Exported:
    """The route model's two graphs on a back end."""

    def __init__(self, backend: Backend, folder: Path = WEIGHTS) -> None:
        self._encoder, self._step = backend.load(ENCODER.at(folder)), backend.load(STEP.at(folder))

    def encode(self, scene: Scene) -> Features:
        return self._encoder(scene._asdict())[0]

    def step(self, memory: Features, view: View) -> Features:
        return self._step({"memory": memory, **view._asdict()})[0]


class Day(NamedTuple):
    itinerary: list[int]  # from home to home; just `[home]` if nothing could be served
    drone: np.void  # DRONE, as it ends the day


def decode(
    policy: Policy,
    problem: Problem,
    xy: Floats,
    clusters: Sequence[Cluster],
    attempts: int,
    rng: np.random.Generator,
) -> list[Day]:
    """The first attempt is greedy and the others are sampled, so more are never worse."""
    drones = np.array([cluster.drone for cluster in clusters], np.int32)
    members = seat(problem, clusters)
    memory = policy.encode(describe(problem, xy, drones, members))
    rollouts = Rollouts(problem, drones, members, attempts)
    view = rollouts.view
    while view.legal.any():
        noise = rng.gumbel(0, TEMPERATURE, view.legal.shape)
        noise[:, 0] = 0
        # Masked again here, so that no output of the graph, NaN included, can pick an illegal slot.
        logits = np.nan_to_num(policy.step(memory, view)) + noise
        rollouts.take(np.where(view.legal, logits, -np.inf).argmax(axis=2))
    best = rollouts.costs().argmin(axis=1)
    return [Day(*rollouts.result(cluster, rollout)) for cluster, rollout in enumerate(best)]
