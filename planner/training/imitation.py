"""First stage: learn to make the search's choices."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from maps.arrays import Ints
from planner.model.scene import Cluster
from planner.training.labels import labels
from planner.training.learner import Figures, Learner, Report
from planner.training.lessons import from_elsewhere, random_turns, replay
from planner.training.network import RouteModel
from planner.training.policy import judge
from planner.training.synthetic import Case, Kind, made_up

BATCH = 12  # problems
PEAK_RATE = 4e-3


class Example(NamedTuple):
    kind: Kind
    case: Case
    stops: Sequence[int]  # the search's


def labelled(
    learner: Learner[Any], folder: Path, kind: Kind, count: int, report: Report
) -> list[Example]:
    """This process's share of so many examples. Every process has as many."""
    each = math.ceil(count / learner.peers)
    seeds, examples = range(learner.rank, each * learner.peers, learner.peers), []
    path = folder / f"{kind.value}-labels-{learner.rank + 1}-of-{learner.peers}.jsonl"
    for stops, seed in zip(labels(path, kind, seeds), seeds, strict=True):
        examples.append(Example(kind, made_up(kind, seed), stops))
        report(f"label {kind.value}s", len(examples), each, {})
    return examples


def imitate(
    learner: Learner[RouteModel],
    examples: Sequence[Example],
    rng: np.random.Generator,
    span: tuple[float, float],
) -> Figures:
    """Go through the examples once, as the part `span` of the whole stage."""
    batches, losses, entropies = in_batches(examples, rng), [], []
    for batch, done in zip(batches, np.linspace(*span, 2 * len(batches) + 1)[1::2], strict=True):
        answers = [_answer(example, rng) for example in batch]
        likelihood, entropy = judge(learner, replay(answers, random_turns(rng, len(batch))))
        loss = -likelihood.sum() / max(1, len(likelihood))
        learner.learn(loss, PEAK_RATE, float(done))
        losses.append(loss.item())
        entropies.append(torch.nan_to_num(entropy.mean()).item())
    return {"loss": float(np.mean(losses)), "entropy": float(np.mean(entropies))}


def _answer(example: Example, rng: np.random.Generator) -> tuple[Cluster, Sequence[int] | Ints]:
    kind, case, stops = example
    if kind is Kind.TOUR:
        tour, ring = from_elsewhere(case, stops, rng)
        return Cluster.whole(*tour), ring
    return Cluster.whole(*case), stops


def in_batches(examples: Sequence[Example], rng: np.random.Generator) -> list[list[Example]]:
    """Shuffled batches of problems of about one size, which need little padding."""
    sizes = [len(example.case.xy) for example in examples] + rng.uniform(0, 4, len(examples))
    ranked = [examples[index] for index in np.argsort(sizes)]
    firsts = rng.permutation(np.arange(0, len(ranked), BATCH))
    return [ranked[first : first + BATCH] for first in firsts]
