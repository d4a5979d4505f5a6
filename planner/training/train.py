"""Train the route model to imitate the search, and export it.

The work folder holds the labels and a checkpoint of the last whole epoch. A run that is
stopped and started again ends with the same weights as one that never stopped.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from scipy.stats import ortho_group

from planner.errors import PlannerError
from planner.model.shipped import ENCODER, STEP
from planner.training.export import export
from planner.training.labels import labels
from planner.training.lessons import NO_ANSWER, Lesson, collate, replay
from planner.training.network import RouteModel
from planner.training.synthetic import instance

BATCH = 32
PEAK_RATE, WARM_UP_SHARE = 3e-3, 0.05
WEIGHT_DECAY = 0.1
LARGEST_GRADIENT = 1.0


@dataclass(frozen=True)
class Recipe:
    """The defaults made the shipped model."""

    days: int = 9000
    epochs: int = 20
    seed: int = 0


@dataclass(frozen=True)
class Progress:
    stage: Literal["label", "train"]  # counting days, or epochs
    done: int
    total: int
    loss: float | None = None  # the epoch's mean cross-entropy for a stop


def train(
    folder: Path,
    recipe: Recipe = Recipe(),
    report: Callable[[Progress], None] = lambda progress: None,
    threads: int = 1,
) -> RouteModel:
    """Label, train and write the two graphs to `folder`, going on from whatever it holds."""
    if min(recipe.days, recipe.epochs, threads) < 1 or recipe.seed < 0:
        raise PlannerError("days, epochs and threads must be at least 1, and the seed at least 0")
    torch.set_num_threads(threads)
    folder.mkdir(parents=True, exist_ok=True)
    model, checkpoint = RouteModel(recipe.seed), folder / "checkpoint.pt"
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    done = _restore(checkpoint, recipe, model, optimiser)
    lessons = list(_lessons(folder, recipe, report)) if done < recipe.epochs else []
    for epoch in range(done, recipe.epochs):
        loss = _study(model, optimiser, lessons, recipe, epoch)
        _save(checkpoint, recipe, model, optimiser, epoch + 1)
        report(Progress("train", epoch + 1, recipe.epochs, loss))
    export(model.encoder, ENCODER, folder)
    export(model.decoder, STEP, folder)
    return model


def _lessons(folder: Path, recipe: Recipe, report: Callable[[Progress], None]) -> Iterator[Lesson]:
    for day, itinerary in enumerate(labels(folder / "labels.jsonl", range(recipe.days))):
        if lesson := replay(instance(day), itinerary):
            yield lesson
        report(Progress("label", day + 1, recipe.days))


def _study(
    model: RouteModel,
    optimiser: torch.optim.Optimizer,
    lessons: Sequence[Lesson],
    recipe: Recipe,
    epoch: int,
) -> float:
    """Go through the lessons once, and return the mean loss."""
    rng = np.random.default_rng([recipe.seed, epoch])
    batches, losses = _batches(lessons, rng), []
    for number, batch in enumerate(batches):
        share = (epoch + (number + 0.5) / len(batches)) / recipe.epochs
        optimiser.param_groups[0]["lr"] = PEAK_RATE * min(share / WARM_UP_SHARE, 1 - share)
        scene, view, answers = collate(batch)
        # Legs carry the wind, so turning the map changes no answer.
        turn = ortho_group.rvs(2, size=len(batch), random_state=rng)
        scene.nodes[..., :2] = scene.nodes[..., :2] @ turn
        loss = torch.nn.functional.cross_entropy(
            model(scene, view).flatten(0, 1),
            torch.from_numpy(answers).flatten(),
            ignore_index=NO_ANSWER,
        )
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(model.parameters(), LARGEST_GRADIENT)
        optimiser.step()
        losses.append(loss.item())
    return float(np.mean(losses))


def _batches(lessons: Sequence[Lesson], rng: np.random.Generator) -> list[list[Lesson]]:
    """Shuffled batches of lessons of about one size, which need little padding."""
    sizes = [lesson.scene.present.size for lesson in lessons] + rng.uniform(0, 2, len(lessons))
    ranked = [lessons[index] for index in np.argsort(sizes)]
    return [
        ranked[first : first + BATCH] for first in rng.permutation(np.arange(0, len(ranked), BATCH))
    ]


def _restore(
    path: Path, recipe: Recipe, model: RouteModel, optimiser: torch.optim.Optimizer
) -> int:
    """Load the checkpoint if there is one, and return how many epochs it has had."""
    if not path.exists():
        return 0
    saved = torch.load(path)
    if saved["recipe"] != asdict(recipe):
        raise PlannerError(f"{path} was made with {saved['recipe']}: ask for that, or delete it")
    model.load_state_dict(saved["model"])
    optimiser.load_state_dict(saved["optimiser"])
    return int(saved["epochs"])


def _save(
    path: Path, recipe: Recipe, model: RouteModel, optimiser: torch.optim.Optimizer, epochs: int
) -> None:
    states = {"model": model.state_dict(), "optimiser": optimiser.state_dict()}
    partial = path.with_suffix(".partial")
    torch.save({"recipe": asdict(recipe), "epochs": epochs, **states}, partial)
    partial.replace(path)
