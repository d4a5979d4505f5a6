"""`roost train`: make a route model, or learn from a site's own history."""

import os
import sys
import time
from dataclasses import replace
from enum import Enum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app import options
from fleet.errors import InputError
from planner.training.recipe import Baseline, Recipe

if TYPE_CHECKING:
    from planner.operation import Operation

SHOWN_EVERY = 250  # labels, where output is no terminal


class Model(str, Enum):
    ROUTE = "route"
    TWO_OPT = "two-opt"
    VALUES = "values"


def _count(least: int, meaning: str) -> Any:
    return typer.Option(min=least, metavar="N", help=meaning)


def train(
    folder: Annotated[
        Path | None,
        typer.Argument(help="For the checkpoints, model and plots. By default, in the cache."),
    ] = None,
    history: Annotated[
        Path | None,
        typer.Option(
            "--from-history",
            metavar="SITE",
            help="Learn from the orders that this site's station has stored.",
        ),
    ] = None,
    store: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take the history from this store instead.")
    ] = None,
    model: Annotated[Model, typer.Option(help="Which to train.")] = Model.ROUTE,
    days: Annotated[int | None, _count(1, "Made-up days to imitate, or to practise on.")] = None,
    epochs: Annotated[int | None, _count(1, "Of imitation.")] = None,
    rounds: Annotated[int | None, _count(0, "Of REINFORCE.")] = None,
    baseline: Annotated[Baseline, typer.Option(help="The route model's.")] = Baseline.SHARED,
    seed: options.Seed = 0,
) -> None:
    """Train a model, by default as the shipped one was. Run it again to resume."""
    if find_spec("torch") is None:
        raise InputError("training needs PyTorch; install Roost with its train extra")
    if store and not history:
        raise InputError("--store needs --from-history SITE, for the fleet and the map")
    if history and model is Model.TWO_OPT:
        raise InputError("the 2-opt policy does not learn from a history; leave out --model")
    if model is Model.VALUES:
        if not history:
            raise InputError("values are a site's own; add --from-history SITE")
        if epochs is not None or rounds is not None:
            raise InputError("values take only --days; leave out --epochs and --rounds")
        _learn_values(history, store, folder, days, seed)
        return
    from planner.training import route, two_opt

    trainer = route if model is Model.ROUTE else two_opt
    counts = {"days": days, "epochs": epochs, "rounds": rounds}
    given: dict[str, Any] = {name: count for name, count in counts.items() if count is not None}
    recipe = replace(trainer.SHIPPED_RECIPE, **given, baseline=baseline, seed=seed)
    if history:
        _fine_tune(history, store, folder, recipe)
        return
    folder = folder or _cached(model.value)
    trainer.train(folder, recipe, _show)
    _say(f"The model and its plots are in {folder}")


def _fine_tune(site: Path, store: Path | None, folder: Path | None, recipe: Recipe) -> None:
    from fleet.store.past_days import past_days
    from fleet.store.places import find_store
    from planner.model.shipped import own_folder
    from planner.training.history import fine_tune

    now_s = time.time()
    operation = _operation_of(site)
    days = past_days(find_store(store or site), operation, now_s)
    folder = folder or _cached(f"{operation.key}-{sum(map(len, days))}-orders")
    verdict = fine_tune(operation, days, now_s, folder, recipe, _show)
    _say(
        f"Learned from {verdict.learned_days} days. On the {verdict.held_out_days} held out,"
        f" routes cost {verdict.change:+.1%} against the model in use."
    )
    if verdict.adopted:
        _say(f"That is a clear win, so {operation.name} plans with the new model from now on.")
        _say(f"To go back, remove {own_folder(operation.key)}")
    else:
        _say("That is no clear win, so the model in use stays.")


def _learn_values(
    site: Path, store: Path | None, folder: Path | None, days: int | None, seed: int
) -> None:
    from fleet.store.past_days import midnight_before, practice_days
    from fleet.store.places import find_store
    from planner.dispatch.adopted import folder_of
    from planner.training.values import DAYS, learn_from_history

    operation = _operation_of(site)
    midnight_s = midnight_before(operation, time.time()).timestamp()
    history = practice_days(find_store(store or site), operation, midnight_s)
    folder = folder or _cached(f"{operation.key}-values")
    verdict = learn_from_history(operation, history, midnight_s, folder, days or DAYS, seed, _show)
    _say(
        f"Learned from {verdict.learned_days} days. On the {verdict.held_out_days} held out, the"
        f" {verdict.form} delivers {verdict.change:+.1%} in value against the dispatch in use."
    )
    if verdict.adopted:
        _say(f"That is a clear win, so {operation.name} dispatches by it from its next plan.")
        _say(f"To go back, remove {folder_of(operation.key)}")
    else:
        _say("That is no clear win, so dispatch stays as it is.")


def _operation_of(site: Path) -> "Operation":
    """Enrolled, so that the site keeps what it learns if it is renamed."""
    from fleet.site_file import load_site
    from fleet.store.places import site_key

    operation = load_site(site, time.time()).operation
    site_key(site, enrol=True)
    return operation


def _cached(name: str) -> Path:
    import platformdirs

    return platformdirs.user_cache_path("roost") / "training" / name


def _show(stage: str, done: int, total: int, figures: dict[str, Any]) -> None:
    """A round gets a line. A count is written over itself on a terminal."""
    line = ", ".join([f"{stage} {done}/{total}", *(f"{k} {v:.4g}" for k, v in figures.items())])
    if figures or done == total:
        _say(line)
    elif sys.stdout.isatty():
        _say(line, end="\r")
    elif done % SHOWN_EVERY == 0:
        _say(line)


def _say(line: str, end: str = "\n") -> None:
    """Under torchrun, the first process speaks for all."""
    if os.environ.get("RANK", "0") == "0":
        print(line, end=end, flush=True)
