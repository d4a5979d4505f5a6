"""The `roost simulate` command."""

import json
import math
import os
import signal
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from app import options
from app.progress import working
from fleet.errors import InputError


def simulate(
    site: Annotated[
        Path | None,
        typer.Argument(metavar="SITE", help="The site file, unless a scenario has its own."),
    ] = None,
    at: options.At = None,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Seeds every random choice. Default: 0.")
    ] = None,
    hours: Annotated[
        float | None,
        typer.Option(min=0, metavar="H", help="Launch nothing after this long."),
    ] = None,
    fault: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND:DRONE:SECONDS",
            help="A fault, such as battery, gps, motor, link or wind, that long after the "
            "drone's first take-off. May be repeated.",
        ),
    ] = None,
    random_faults: Annotated[
        bool, typer.Option("--random-faults", help="Make a bad day of it, drawn from the seed.")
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
    scenario: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Faults and expected outcomes, or an example's name. Exits 1 if unmet.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Fly the day with simulated aircraft, as fast as possible."""
    from app.scenario_file import Script
    from app.simulation_report import print_report, report
    from app.source_report import inputs_json, warn_about
    from fleet.sim.scenario import Scenario, run_many
    from fleet.site_file import load_site

    if scenario and runs > 1:
        raise InputError("--scenario judges one run; leave out --runs, and vary --seed instead")
    if autopilot:
        _prepare_for(autopilot)
    script = Script(scenario, site)
    with working("Flying"):
        now_s = time.time()
        loaded = load_site(script.site, now_s)
        operation, orders, file = loaded.operation, loaded.orders, script.file
        script.check_names(operation.drones, [order.id for order in orders])
        faults = [options.timed_fault(text, operation.drones) for text in fault or []]
        hours = file.hours if hours is None else hours
        day = Scenario(
            script.start_s(operation) if at is None else options.moment_s(at, operation.timezone),
            file.seed if seed is None else seed,
            math.inf if hours is None else hours * 3600,
            [*script.faults(operation.drones), *faults],
            random_faults,
            file.link_loss,
            autopilot=autopilot,
            tlog=bool(autopilot or scenario),
        )
        days, wall_s = run_many(operation, orders, day, runs)
    warn_about(loaded, now_s)
    figures = report(days, wall_s)
    tlogs = [str(each.store.with_suffix(".tlog")) for each in days if day.tlog]
    unmet = list(file.unmet(days[0], figures)) if scenario else []
    if as_json:
        print(json.dumps(figures | {"tlogs": tlogs, "unmet": unmet} | inputs_json(loaded, now_s)))
    else:
        print_report(operation, day.start_s, days, wall_s)
        if len(tlogs) == 1:
            print(f"MAVLink: {tlogs[0]}")
        if scenario and not unmet:
            print("Every expectation was met.")
    for each in unmet:
        print(f"roost: {script.path}: {each}", file=sys.stderr)
    if unmet:
        raise typer.Exit(1)


def _prepare_for(autopilot: Path) -> None:
    if not (autopilot.is_file() and os.access(autopilot, os.X_OK)):
        raise InputError(f"--autopilot {autopilot}: not a program; give the arducopter SITL binary")
    # An orderly exit removes SITL's files, and writes out the .tlog.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
