"""Second stage: REINFORCE, which also teaches the model to recover from its own mistakes."""

import copy
from collections.abc import Callable, Sequence

import numpy as np
import torch
from scipy.special import softmax

from maps.arrays import Floats, Ints
from planner.model.decoding import Batch, decode
from planner.model.graph import Array
from planner.model.scene import Cluster, Features
from planner.model.view import View, empty_view
from planner.training.evaluation import greedy_scores, scores, wins
from planner.training.learner import Figures, Learner
from planner.training.lessons import Lesson, random_turns
from planner.training.network import RouteModel
from planner.training.policy import TorchPolicy, judge
from planner.training.recipe import Baseline

ATTEMPTS = 8  # sampled at each problem
BATCHES_IN_ROUND = 100
PEAK_RATE = 3e-4
SURE = 0.97  # a choice made with this probability has next to no gradient, and is left out
LARGEST_ADVANTAGE = 3.0  # in standard deviations, so that one missed order is not the whole step

Source = Callable[[np.random.Generator], Sequence[Cluster]]  # of fresh batches


def reinforce(
    learner: Learner[RouteModel],
    source: Source,
    baseline: Baseline,
    rng: np.random.Generator,
    number: int,
    rounds: int,
) -> Figures:
    """The round of that number, out of so many in the stage."""
    policy, champion = TorchPolicy(learner), _champion(learner)
    entropies = []
    for done in (number + (np.arange(BATCHES_IN_ROUND) + 0.5) / BATCHES_IN_ROUND) / rounds:
        clusters = source(rng)
        lesson, rows, results = _practise(policy, clusters, rng)
        if baseline is Baseline.ROLLOUT:
            gains = greedy_scores(champion, clusters)[:, None] - results
        else:
            gains = results.mean(axis=1, keepdims=True) - results
        (advantages,) = learner.tensors((normalised(gains).ravel()[rows].astype(np.float32),))
        likelihood, entropy = judge(learner, lesson)
        learner.learn(-(advantages * likelihood).sum() / max(1, len(rows)), PEAK_RATE, float(done))
        entropies.append(torch.nan_to_num(entropy.mean()).item())
    return {"entropy": float(np.mean(entropies))}


def normalised(gains: Floats) -> Floats:
    """Centred, and scaled by a spread that a few disasters do not set."""
    centred = gains - np.median(gains)
    clipped = np.clip(
        centred / (np.abs(centred).mean() + 1e-6), -LARGEST_ADVANTAGE, LARGEST_ADVANTAGE
    )
    return np.asarray(clipped - clipped.mean())


def promote(learner: Learner[RouteModel], trials: Sequence[Cluster]) -> Figures:
    """Make the model the champion if it beats it on the trials."""
    challenger = learner.gather(greedy_scores(TorchPolicy(learner), trials))
    holder = learner.gather(greedy_scores(_champion(learner), trials))
    if promoted := wins(challenger, holder):
        learner.kept["champion"] = copy.deepcopy(learner.model.state_dict())
    return {"promoted": promoted}


def _champion(learner: Learner[RouteModel]) -> TorchPolicy:
    model = copy.deepcopy(learner.model)
    model.load_state_dict(learner.kept.setdefault("champion", copy.deepcopy(model.state_dict())))
    return TorchPolicy(learner, model)


def _practise(
    policy: TorchPolicy, clusters: Sequence[Cluster], rng: np.random.Generator
) -> tuple[Lesson, Ints, Floats]:
    """Sample attempts. Return their choices, the attempt that made each, and their scores."""
    batch = Batch(clusters, random_turns(rng, len(clusters)), ATTEMPTS)
    nothing = np.zeros(0, np.int64)
    steps: list[tuple[Array, ...]] = [(nothing, *empty_view(0), nothing)]

    def note(rows: Ints, view: View, logits: Features, choices: Ints) -> None:
        unsure = softmax(logits, axis=1)[np.arange(len(rows)), choices] < SURE
        steps.append(tuple(array[unsure] for array in (rows, *view, choices)))

    decode(policy, batch, np.ones(batch.rows), rng, note)
    rows, *seen, choices = map(np.concatenate, zip(*steps, strict=True))
    return Lesson(batch.scene, View._make(seen), choices), rows, scores(batch)
