"""Train the 2-opt policy: first on the search's good and bad edges, then by REINFORCE."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.signal import lfilter
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from maps.arrays import Floats, Ints
from planner.model.graph import Array
from planner.model.scene import Cluster, Features, lay_out
from planner.model.shipped import EDGES, MOVES_GRAPH
from planner.training.export import export
from planner.training.imitation import Example, in_batches, labelled
from planner.training.learner import Figures, Learner, Report, processes
from planner.training.lessons import random_turns
from planner.training.network import MASKED
from planner.training.plots import plot_curve
from planner.training.recipe import Recipe
from planner.training.reinforce import normalised
from planner.training.route import FOR_EACH_DAY
from planner.training.synthetic import PRACTICE_SEED, TRIAL_SEED, Case, Kind, made_up
from planner.training.two_opt_network import TwoOptModel
from planner.two_opt.moves import GAIN, Shortlist
from planner.two_opt.neighbourhood import FAR, Edges
from planner.two_opt.walking import Party, random_lines

SHIPPED_RECIPE = Recipe(days=4000, epochs=2, rounds=8)
PRETRAINING_RATE, REINFORCING_RATE = 4e-3, 1e-3
WALKED = 3  # tours of a batch on which moves are taught as well as edges
EDGE_WEIGHT = 4.0  # in the loss, against that of moves
SHARPNESS = 3.0  # of the teacher: the logit of one more good edge
CURRICULUM, REVIEW_SHARE = (10, 20, 50, 100), 0.2
BATCHES_IN_ROUND, TOURS, RESTARTS = 40, 6, 2
STEPS_PER_STOP = 4  # a random tour takes about one step a stop to reach a local optimum
DISCOUNT, LARGEST_REWARD_HOPS = 0.97, 0.5
BASELINE_RATE, BASELINE_POINTS = 0.1, 16  # it moves by this much, at so many points of a walk


class TorchPolicy:
    def __init__(self, learner: Learner[TwoOptModel]) -> None:
        self._learner = learner

    @torch.no_grad()
    def embed(self, edges: Edges) -> Features:
        with self._learner.precision():
            table: Tensor = self._learner.model.edges(*self._learner.tensors(edges))
        return table.cpu().numpy()

    @torch.no_grad()
    def score(self, table: Features, shortlist: Shortlist) -> Features:
        logits: Tensor = self._learner.model.moves(*self._learner.tensors((table, *shortlist)))
        return logits.cpu().numpy()


class _Walked(NamedTuple):
    seen: Shortlist  # a row for each step of each walk, step by step
    choices: Ints
    best_hops: Floats  # [step, walk], from before the first step


def train(folder: Path, recipe: Recipe, report: Report) -> None:
    """Write the policy and its curve to `folder`, going on from whatever that holds."""
    torch.set_num_threads(1)
    with processes():
        learner = Learner(TwoOptModel(recipe.seed), folder, recipe.of_imitation("two-opt"))
        epochs = range(learner.rounds_done("pretrain"), recipe.epochs)
        count = math.ceil(FOR_EACH_DAY[Kind.TOUR] * recipe.days) * bool(epochs)
        examples = labelled(learner, folder, Kind.TOUR, count, report)
        for epoch in epochs:
            rng = np.random.default_rng([recipe.seed, 0, epoch, learner.rank])
            figures = _pretrain(learner, examples, rng, epoch, recipe.epochs) | _standing(learner)
            learner.end_round({"stage": "pretrain", **figures})
            report("pretrain", epoch + 1, recipe.epochs, figures)
        for number in range(learner.rounds_done("reinforce"), recipe.rounds):
            rng = np.random.default_rng([recipe.seed, 1, number, learner.rank])
            figures = _reinforce(learner, rng, number, recipe.rounds) | _standing(learner)
            learner.end_round({"stage": "reinforce", **figures})
            report("reinforce", number + 1, recipe.rounds, figures)
    if learner.rank == 0:
        export(learner.model.cpu().edges, EDGES, folder)
        export(learner.model.moves, MOVES_GRAPH, folder)
        plot_curve(learner.history, ["tour"], folder / "curve.svg")


def curriculum_stops(done: float, rng: np.random.Generator) -> int:
    """The size of a batch's tours once that share of the stage is over."""
    reached = int(done * len(CURRICULUM))
    return CURRICULUM[rng.integers(reached) if reached and rng.random() < REVIEW_SHARE else reached]


def discounted(best_hops: Floats) -> Floats:
    """The return of each [step, walk]. A step is rewarded only for a new best tour."""
    rewards = np.minimum(-np.diff(best_hops, axis=0), LARGEST_REWARD_HOPS)
    return np.asarray(lfilter([1], [1, -DISCOUNT], rewards[::-1], axis=0)[::-1])


def _party(
    learner: Learner[TwoOptModel], cases: Sequence[Case], restarts: int, rng: np.random.Generator
) -> Party:
    layouts = [lay_out(Cluster.whole(*case)) for case in cases]
    lines = [random_lines(len(case.xy), restarts, rng) for case in cases]
    turns = random_turns(rng, len(cases))[:, 0]
    return Party(TorchPolicy(learner), layouts, lines, turns, int(rng.integers(2**31)))


def _walk(party: Party, steps: int) -> _Walked:
    def best_hops() -> Floats:
        return np.concatenate([walks.standing["best_hops"] for walks in party.walks])

    def note(shortlist: Shortlist, choices: Ints) -> None:
        rows.append((*(array.copy() for array in shortlist), choices))
        bests.append(best_hops())

    rows: list[tuple[Array, ...]] = []
    bests = [best_hops()]
    party.walk([1.0] * steps, note)
    *seen, choices = map(np.concatenate, zip(*rows, strict=True))
    return _Walked(Shortlist._make(seen), choices, np.array(bests))


def _standing(learner: Learner[TwoOptModel]) -> Figures:
    cases = [made_up(Kind.TOUR, TRIAL_SEED + seed, 49) for seed in range(12)]
    party = _party(learner, cases, 1, np.random.default_rng(0))
    party.walk([1.0] * 50 * STEPS_PER_STOP)
    return {"tour": float(np.log([walks.standing["best_hops"] for walks in party.walks]).mean())}


def _pretrain(
    learner: Learner[TwoOptModel],
    examples: Sequence[Example],
    rng: np.random.Generator,
    epoch: int,
    epochs: int,
) -> Figures:
    """Edges are good if the search's tour has them, and moves as far as they add good edges."""
    batches, losses = in_batches(examples, rng), []
    for number, batch in enumerate(batches):
        _, table, good = _edges_of(learner, batch, rng)
        edge_loss = binary_cross_entropy_with_logits(table[:, 0], learner.tensors((good,))[0])
        loss = EDGE_WEIGHT * edge_loss + _move_loss(learner, batch[:WALKED], rng)
        learner.learn(loss, PRETRAINING_RATE, (epoch + (number + 0.5) / len(batches)) / epochs)
        losses.append(edge_loss.item())
    return {"loss": float(np.mean(losses))}


def _edges_of(
    learner: Learner[TwoOptModel], batch: Sequence[Example], rng: np.random.Generator
) -> tuple[Party, Tensor, Features]:
    """A walk through each example, their table, and 1 for each of its good edges."""
    party = _party(learner, [example.case for example in batch], 1, rng)
    with learner.precision():
        table = learner.model.edges(*learner.tensors(party.edges))
    good = np.zeros(len(table), np.float32)
    for walks, example in zip(party.walks, batch, strict=True):
        one, other = example.stops, np.roll(example.stops, 1)
        good[walks.neighbourhood.edge_of[np.r_[one, other], np.r_[other, one]]] = 1
    good[FAR] = 0
    return party, table, good


def _move_loss(
    learner: Learner[TwoOptModel], batch: Sequence[Example], rng: np.random.Generator
) -> Tensor:
    """On the policy's own walks, so that it is taught in the states that it gets into."""
    party, table, good = _edges_of(learner, batch, rng)
    seen = _walk(party, 2 * len(batch[0].stops)).seen
    # Each edge is counted at both of its ends.
    won = (good[seen.edges[..., 1]] - good[seen.edges[..., 0]]).sum(axis=2) / 2
    wisdom = np.where(seen.legal, SHARPNESS * won + seen.moves[..., GAIN] / 2, np.float32(MASKED))
    logits = learner.model.moves(table, *learner.tensors(seen))
    return cross_entropy(logits, learner.tensors((wisdom,))[0].softmax(dim=1))


def _reinforce(
    learner: Learner[TwoOptModel], rng: np.random.Generator, number: int, rounds: int
) -> Figures:
    """Only the scorer learns: the edges' likelihoods also rank the shortlist, and must stay so."""
    entropies = []
    for done in (number + (np.arange(BATCHES_IN_ROUND) + 0.5) / BATCHES_IN_ROUND) / rounds:
        stops = curriculum_stops(done, rng)
        seeds = PRACTICE_SEED + rng.integers(10**9, size=TOURS)
        party = _party(learner, [made_up(Kind.TOUR, s, stops - 1) for s in seeds], RESTARTS, rng)
        walked = _walk(party, STEPS_PER_STOP * stops)
        gains = _over_baseline(learner, stops, discounted(walked.best_hops))
        table = TorchPolicy(learner).embed(party.edges)
        odds = learner.model.moves(*learner.tensors((table, *walked.seen))).log_softmax(dim=1)
        choices, advantages = learner.tensors((walked.choices, normalised(gains).ravel()))
        loss = -(advantages * odds.gather(1, choices[:, None])[:, 0]).mean()
        learner.learn(loss, REINFORCING_RATE, float(done))
        entropies.append(-(odds.exp() * odds).sum(dim=1).mean().item())
    return {"entropy": float(np.mean(entropies))}


def _over_baseline(learner: Learner[TwoOptModel], stops: int, returns: Floats) -> Floats:
    """Early steps earn far more than late ones, so the baseline is a curve, one for each size."""
    steps = np.linspace(0, 1, len(returns))
    points = np.linspace(0, 1, BASELINE_POINTS)
    latest = np.interp(points, steps, returns.mean(axis=1))
    baseline = np.array(learner.kept.get(f"baseline {stops}", latest))
    learner.kept[f"baseline {stops}"] = (baseline + BASELINE_RATE * (latest - baseline)).tolist()
    return np.asarray(returns - np.interp(steps, points, baseline)[:, None])
