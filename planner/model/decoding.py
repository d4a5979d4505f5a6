"""Build the tours of a batch of clusters stop by stop: every symmetry and attempt at once."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from maps.arrays import Floats, Ints
from planner.model.backend import Backend
from planner.model.choice import choose
from planner.model.rollouts import BEGIN, Rollouts, advance, new_rollouts
from planner.model.scene import Cluster, Features, Scene, describe, lay_out
from planner.model.shipped import ENCODER, STEP, WEIGHTS
from planner.model.view import View, empty_view
from planner.search.dice import new_dice

Watcher = Callable[[Ints, View, Features, Ints], object]  # rows going: view, logits and choices


class Policy(Protocol):
    def encode(self, scene: Scene) -> Any:
        """The memory: a row for each slot of each sheet. Only `step` reads it."""

    def step(self, memory: Any, view: View) -> Features:
        """Logits, as [row, option]."""


class Exported:
    """The route model's two graphs on a back end."""

    def __init__(self, backend: Backend, folder: Path = WEIGHTS) -> None:
        self._encoder, self._step = backend.load(ENCODER.at(folder)), backend.load(STEP.at(folder))

    def encode(self, scene: Scene) -> Features:
        return self._encoder(scene._asdict())[0]

    def step(self, memory: Features, view: View) -> Features:
        return self._step({"memory": memory, **view._asdict()})[0]


class Batch:
    """Its rows run over clusters, then their `turns`, then attempts."""

    def __init__(self, clusters: Sequence[Cluster], turns: Floats, attempts: int) -> None:
        turns = np.broadcast_to(turns, (len(clusters), *turns.shape[-3:]))
        layouts = [lay_out(cluster) for cluster in clusters]
        self.scene = describe(clusters, layouts, turns)
        homes = np.arange(0, self.scene.present.size, self.scene.present.shape[1])
        sheets = homes.repeat(attempts).reshape(len(clusters), -1)
        self.rollouts: list[Rollouts] = [
            new_rollouts(cluster, layout, own.repeat(attempts, axis=0), rows)
            for cluster, layout, own, rows in zip(clusters, layouts, turns, sheets, strict=True)
        ]
        self.rows = sheets.size


def decode(
    policy: Policy,
    batch: Batch,
    temperatures: Floats,
    rng: np.random.Generator,
    watch: Watcher | None = None,
) -> None:
    """Finish the batch's rollouts. A row whose temperature is 0 is greedy."""
    memory, view = policy.encode(batch.scene), empty_view(batch.rows)
    choices, live = np.full(batch.rows, BEGIN), np.arange(batch.rows)
    each, dice = batch.rows // len(batch.rollouts), new_dice(int(rng.integers(2**31)), stream=0)
    while going := sum(
        advance(own, choices, view, n * each) for n, own in enumerate(batch.rollouts)
    ):
        if going < len(live):
            live = np.flatnonzero(view.legal.any(axis=1))
        seen = view if going == batch.rows else View._make(array[live] for array in view)
        logits = policy.step(memory, seen)
        choose(logits, seen.legal, temperatures, live, dice, choices)
        if watch:
            watch(live, seen, logits, choices[live])
