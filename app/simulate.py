"""The `roost simulate` command."""

import json
import math
import time
from pathlib import Path
from typing import Annotated

import typer

from app import options
from app.progress import working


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
    autopilot: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="An ArduCopter SITL binary, to fly instead of the built-in vehicles.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Fly the day with simulated aircraft over MAVLink, as fast as possible."""
    from app.simulation_report import print_report, report
    from app.source_report import inputs_json, warn_about
    from fleet.sim.scenario import Scenario, run_many
    from fleet.site_file import load_site

    with working("Flying"):
        now_s = time.time()
        loaded = load_site(site, now_s)
        operation, orders = loaded.operation, loaded.orders
        faults = [options.timed_fault(text, operation.drones) for text in fault or []]
        launch_for_s = math.inf if hours is None else hours * 3600
        start_s = options.moment_s(at, operation.timezone)
        scenario = Scenario(
            start_s,
            seed,
            launch_for_s,
            faults,
            random_faults,
            autopilot=autopilot,
            tlog=autopilot is not None,
        )
        days, wall_s = run_many(operation, orders, scenario, runs)
    warn_about(loaded, now_s)
    if as_json:
        print(json.dumps(report(days, wall_s) | inputs_json(loaded, now_s)))
    else:
        print_report(operation, days, wall_s)
