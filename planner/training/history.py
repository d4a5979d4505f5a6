"""Fine-tune a site's route model on its own past orders, and adopt the result only if it wins."""

import copy
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from planner.clusters import form_teams
from planner.errors import PlannerError
from planner.model.scene import Cluster
from planner.model.shipped import own_folder, weights_for
from planner.operation import Operation
from planner.order import Order
from planner.planning import Planner, morning
from planner.search.starts import solo_costs
from planner.site_folders import replacing
from planner.training import weights
from planner.training.evaluation import greedy_scores, wins
from planner.training.learner import Learner, Report
from planner.training.plots import plot_curve
from planner.training.policy import TorchPolicy
from planner.training.recipe import Baseline, Recipe
from planner.training.reinforce import promote, reinforce
from planner.training.verdict import Verdict, split_days

KEPT_SHARE = 0.85  # of a cluster's orders in each showing, so that a few days go a long way
BATCH = 4  # clusters


def fine_tune(
    operation: Operation,
    days: Sequence[Sequence[Order]],
    start_s: float,
    folder: Path,
    recipe: Recipe,
    report: Report,
) -> Verdict:
    """The `days` are in their order, each moved to start at `start_s`. The last are held out."""
    if recipe.rounds < 1:
        raise PlannerError("fine-tuning needs at least one round")
    torch.set_num_threads(1)
    clustered: list[list[Cluster]] = []
    for done, orders in enumerate(days, 1):
        clustered += filter(None, [_clusters(operation, orders, start_s)])
        report("price days", done, len(days), {})
    learned, held_out = split_days(clustered)
    lessons = [each for day in learned for each in day]

    def source(rng: np.random.Generator) -> list[Cluster]:
        return [_thinned(lessons[index], rng) for index in rng.integers(len(lessons), size=BATCH)]

    present = weights.load(weights_for(operation.key))
    run = {"site": operation.name, "days": len(days), "seed": recipe.seed}
    learner = Learner(copy.deepcopy(present), folder, run)
    for number in range(learner.rounds_done("reinforce"), recipe.rounds):
        rng = np.random.default_rng([recipe.seed, number])
        figures = reinforce(learner, source, recipe.baseline, rng, number, recipe.rounds)
        if recipe.baseline is Baseline.ROLLOUT:
            figures |= promote(learner, lessons)
        figures["history"] = float(greedy_scores(TorchPolicy(learner), lessons).mean())
        learner.end_round({"stage": "reinforce", **figures})
        report("reinforce", number + 1, recipe.rounds, figures)

    tuned, before = (
        np.array([greedy_scores(TorchPolicy(learner, model), day).mean() for day in held_out])
        for model in (learner.model, present.to(learner.device))
    )
    weights.save(learner.model, folder)
    plot_curve(learner.history, ["history"], folder / "curve.svg")
    if adopted := wins(tuned, before):
        with replacing(own_folder(operation.key)) as staged:
            weights.copy(folder, staged)
    change = float(np.expm1(np.mean(tuned - before)))
    return Verdict(len(learned), len(held_out), "route model", change, adopted)


def _clusters(operation: Operation, orders: Sequence[Order], start_s: float) -> list[Cluster]:
    """As planning would cut the day, each slice with its team at home as its first order opens."""
    problem, xy = Planner(operation, orders, start_s).state(morning(operation, orders, start_s))
    clusters = []
    for team in form_teams(problem, xy, solo_costs(problem)):
        for part in team.slices:
            drones = problem.drones.copy()
            drones["earliest_s"] = problem.nodes["not_before_s"][part].min()
            clusters.append(Cluster(problem._replace(drones=drones), xy, team.drones, part))
    return clusters


def _thinned(cluster: Cluster, rng: np.random.Generator) -> Cluster:
    count = max(1, round(KEPT_SHARE * len(cluster.orders)))
    return cluster._replace(orders=rng.choice(cluster.orders, count, replace=False).tolist())
