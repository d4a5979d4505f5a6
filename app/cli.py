"""The `roost` command. Each command imports what it needs when it runs, so help is instant."""

import json
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from app import options
from fleet.errors import FleetError, InputError
from maps.errors import MapError
from planner.errors import PlannerError

roost = typer.Typer(
    help="Plan, fly and replan drone deliveries.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@roost.command()
def plan(
    site: options.Site,
    at: options.At = None,
    seconds: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=3600,
            metavar="S",
            help="How long to search. By default 1 s, or more for over 150 orders.",
        ),
    ] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Plan the day's flights and print them."""
    from app.plan_json import plan_json
    from fleet.site_file import load_site
    from planner.planning import Planner, morning, usual_seconds
    from planner.search.solve import Budget

    with _working("Planning"):
        loaded = load_site(site, time.time())
        operation, orders = loaded.operation, loaded.orders
        for row in loaded.rejected:
            print(f"roost: {row}", file=sys.stderr)
        start_s = options.moment_s(at, operation.timezone)
        budget = Budget(seconds=usual_seconds(len(orders)) if seconds is None else seconds)
        planner = Planner(operation, orders, start_s)
        result = planner.plan(morning(operation, orders, start_s), budget, seed)
    if as_json:
        print(json.dumps(plan_json(operation, result)))
    else:
        from app.plan_text import print_plan

        print_plan(operation, result)


@roost.command()
def simulate(
    site: options.Site,
    at: options.At = None,
    seed: options.Seed = 0,
    hours: Annotated[
        float | None,
        typer.Option(min=0, metavar="H", help="Launch nothing after this long."),
    ] = None,
    fault: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND:DRONE:SECONDS",
            help="A battery, gps, motor, link or wind fault, that long after the drone's "
            "first take-off. May be repeated.",
        ),
    ] = None,
    random_faults: Annotated[
        bool, typer.Option("--random-faults", help="Give about half the drones a fault.")
    ] = False,
    runs: Annotated[
        int, typer.Option(min=1, max=100_000, metavar="N", help="Fly N days, with a seed each.")
    ] = 1,
    as_json: options.Json = False,
) -> None:
    """Fly the day with simulated aircraft over MAVLink, as fast as possible."""
    from app.simulation_report import print_report, report
    from fleet.sim.scenario import Scenario, run_many
    from fleet.site_file import load_site

    with _working("Flying"):
        loaded = load_site(site, time.time())
        operation, orders = loaded.operation, loaded.orders
        for row in loaded.rejected:
            print(f"roost: {row}", file=sys.stderr)
        faults = [options.timed_fault(text, operation.drones) for text in fault or []]
        launch_for_s = math.inf if hours is None else hours * 3600
        start_s = options.moment_s(at, operation.timezone)
        scenario = Scenario(start_s, seed, launch_for_s, faults, random_faults)
        days, wall_s = run_many(operation, orders, scenario, runs)
    if as_json:
        print(json.dumps(report(days, wall_s)))
    else:
        print_report(operation, days, wall_s)


@roost.command()
def demo() -> None:
    """Open the console on a simulated fleet in a made-up town."""
    from app.demo.run import run_demo

    run_demo()


@roost.command()
def train(
    folder: Annotated[Path, typer.Argument(help="For the labels, checkpoints and ONNX graphs.")],
    days: Annotated[int, typer.Option(min=1, metavar="N", help="Synthetic days to learn.")] = 9000,
    epochs: Annotated[int, typer.Option(min=1, metavar="N")] = 20,
    seed: options.Seed = 0,
) -> None:
    """Train a route model by imitating the search. Run it again to resume."""
    if find_spec("torch") is None:
        raise InputError("training needs PyTorch; install Roost with its train extra")
    from planner.training import train as training

    def report(progress: training.Progress) -> None:
        loss = f", loss {progress.loss:.3f}" if progress.stage == "train" else ""
        print(f"{progress.stage} {progress.done}/{progress.total}{loss}", flush=True)

    training.train(folder, training.Recipe(days=days, epochs=epochs, seed=seed), report)
    print(f"The model is in {folder}")


@contextmanager
def _working(doing: str) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console

    with Console(stderr=True).status(f"{doing} (the first run also compiles, for about a minute)"):
        yield


def main() -> None:
    try:
        roost()
    except (FleetError, MapError, PlannerError) as error:
        print(f"roost: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError | MapError) else 1)
