"""Train the route model: label made-up problems, imitate the search, then reinforce."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from planner.model.backend import OnnxRuntime
from planner.model.decoding import Exported
from planner.model.scene import Cluster
from planner.training import weights
from planner.training.evaluation import greedy_scores
from planner.training.imitation import imitate, labelled
from planner.training.learner import Figures, Learner, Report, processes
from planner.training.network import RouteModel
from planner.training.plots import plot_attention, plot_curve
from planner.training.policy import TorchPolicy
from planner.training.recipe import Baseline, Recipe
from planner.training.reinforce import promote, reinforce
from planner.training.synthetic import PRACTICE_SEED, TRIAL_SEED, Kind, made_up

FOR_EACH_DAY = {Kind.DAY: 1.0, Kind.TOUR: 1.5, Kind.FLEET: 0.75}  # problems to imitate
PRACTICE = [Kind.DAY, Kind.DAY, Kind.DAY, Kind.FLEET, Kind.TOUR, Kind.TOUR, Kind.TOUR]  # a batch
PICTURED_SEED, PICTURED_ORDERS = TRIAL_SEED, 30
TRIALS_FOR_EACH_DAY = 1 / 32  # of each kind
SHIPPED_RECIPE = Recipe(days=4000, epochs=10, rounds=14)


def train(folder: Path, recipe: Recipe, report: Report) -> None:
    """Write the model and its curve to `folder`, going on from whatever that holds."""
    torch.set_num_threads(1)  # more gain little on matrices this small: use torchrun
    with processes():
        learner = Learner(RouteModel(recipe.seed), folder, recipe.of_imitation("route"))
        trials = _trials(learner, recipe)
        _imitate(learner, folder, recipe, trials, report)
        _reinforce(learner, recipe, trials, report)
    if learner.rank == 0:
        _publish(learner, folder)


def _publish(learner: Learner[RouteModel], folder: Path) -> None:
    weights.save(learner.model, folder)
    plot_curve(learner.history, [kind.value for kind in Kind], folder / "curve.svg")
    day = Cluster.whole(*made_up(Kind.DAY, PICTURED_SEED, PICTURED_ORDERS))
    plot_attention(learner.model, Exported(OnnxRuntime(), folder), day, folder / "attention.svg")


def _trials(learner: Learner[RouteModel], recipe: Recipe) -> dict[Kind, list[Cluster]]:
    count = max(2 * learner.peers, round(TRIALS_FOR_EACH_DAY * recipe.days))
    seeds = range(TRIAL_SEED, TRIAL_SEED + count)[learner.rank :: learner.peers]
    return {kind: [Cluster.whole(*made_up(kind, seed)) for seed in seeds] for kind in Kind}


def _standing(learner: Learner[RouteModel], trials: dict[Kind, list[Cluster]]) -> Figures:
    policy = TorchPolicy(learner)
    return {
        kind.value: float(learner.gather(greedy_scores(policy, own)).mean())
        for kind, own in trials.items()
    }


def _imitate(
    learner: Learner[RouteModel],
    folder: Path,
    recipe: Recipe,
    trials: dict[Kind, list[Cluster]],
    report: Report,
) -> None:
    epochs = range(learner.rounds_done("imitate"), recipe.epochs)
    examples = []
    for kind, share in FOR_EACH_DAY.items() if epochs else ():
        examples += labelled(learner, folder, kind, math.ceil(share * recipe.days), report)
    for epoch in epochs:
        rng = np.random.default_rng([recipe.seed, 0, epoch, learner.rank])
        span = epoch / recipe.epochs, (epoch + 1) / recipe.epochs
        figures = imitate(learner, examples, rng, span) | _standing(learner, trials)
        learner.end_round({"stage": "imitate", **figures})
        report("imitate", epoch + 1, recipe.epochs, figures)


def _reinforce(
    learner: Learner[RouteModel], recipe: Recipe, trials: dict[Kind, list[Cluster]], report: Report
) -> None:
    for number in range(learner.rounds_done("reinforce"), recipe.rounds):
        rng = np.random.default_rng([recipe.seed, 1, number, learner.rank])
        figures = reinforce(learner, _practice, recipe.baseline, rng, number, recipe.rounds)
        if recipe.baseline is Baseline.ROLLOUT:
            figures |= promote(learner, [each for own in trials.values() for each in own])
        figures |= _standing(learner, trials)
        learner.end_round({"stage": "reinforce", **figures})
        report("reinforce", number + 1, recipe.rounds, figures)


def _practice(rng: np.random.Generator) -> Sequence[Cluster]:
    seeds = PRACTICE_SEED + rng.integers(10**9, size=len(PRACTICE))
    return [Cluster.whole(*made_up(*each)) for each in zip(PRACTICE, seeds.tolist(), strict=True)]
