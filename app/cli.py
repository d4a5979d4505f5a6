"""The `roost` command. Each command imports what it needs when it runs, so help is instant."""

import atexit
import gc
import json
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from app import options, station_commands
from app.calibrate import calibrate
from app.ctl import ctl
from app.doctor.command import doctor
from app.inspect_commands import inspect
from app.progress import watched, working
from app.report.command import report
from app.simulate import simulate
from app.train import train
from app.vehicle import vehicle
from firmware_bridge.errors import SitlError
from fleet.errors import FleetError, InputError
from maps.errors import MapError
from planner.errors import PlannerError

roost = typer.Typer(
    help="Plan, fly and replan drone deliveries. With no command, open the console.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"roost {version('roost')}")
        raise typer.Exit


@roost.callback(invoke_without_command=True)
def attach(
    context: typer.Context,
    read_only: station_commands.ReadOnly = False,
    imperial: station_commands.Imperial = False,
    blocks: station_commands.Blocks = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    if context.invoked_subcommand is None:
        station_commands.console(None, read_only, imperial, blocks)
    elif read_only or imperial or blocks:
        raise InputError(f"put options after the command: roost {context.invoked_subcommand} --...")


def plan(
    site: options.Site,
    at: options.At = None,
    seconds: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=3600,
            metavar="S",
            help="How long to search. By default 1 s for every 150 orders.",
        ),
    ] = None,
    seed: options.Seed = 0,
    export: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Also write a .geojson or .kml, or for each flight a QGroundControl .plan or "
            ".waypoints. May repeat.",
        ),
    ] = None,
    px4: Annotated[bool, typer.Option("--px4", help="Export missions for PX4.")] = False,
    as_json: options.Json = False,
) -> None:
    """Plan the day's flights and print them."""
    from app.plan_export import check_formats, export_plan
    from app.plan_json import plan_json
    from app.source_report import inputs_json, warn_about
    from fleet.site_file import load_site
    from planner.planning import Planner, morning, usual_seconds

    check_formats(export or [])
    with working("Planning") as say:
        now_s = time.time()
        loaded = load_site(site, now_s)
        operation, orders = loaded.operation, loaded.orders
        start_s = options.moment_s(at, operation.timezone)
        seconds = usual_seconds(len(orders)) if seconds is None else seconds
        planner = Planner(operation, orders, start_s)
        with watched(seconds, say) as budget:
            result = planner.plan(morning(operation, orders, start_s), budget, seed)
        files = [
            str(f) for to in export or [] for f in export_plan(to, planner.airways, result, px4)
        ]
    warn_about(loaded, now_s)
    if as_json:
        print(
            json.dumps(plan_json(operation, result) | inputs_json(loaded, now_s) | {"files": files})
        )
    else:
        from app.plan_text import print_plan

        print_plan(loaded, result, now_s)
        for file in files:
            print(f"Wrote {file}")


def demo(
    site: Annotated[
        Path | None, typer.Argument(metavar="[SITE]", help="A site file. Default: a made-up town.")
    ] = None,
    at: options.At = None,
    manual_crew: station_commands.ManualCrew = False,
    read_only: station_commands.ReadOnly = False,
    imperial: station_commands.Imperial = False,
    blocks: station_commands.Blocks = False,
) -> None:
    """Open the console on a simulated fleet."""
    from app.demo.run import run_demo

    start_s = None
    if site or at:  # so that bad input is told here, and not from inside the console
        from app.demo.town import site_path
        from fleet.site_file import load_site

        operation = load_site(site or site_path(), time.time()).operation
        start_s = options.moment_s(at, operation.timezone)
    looks = {"read_only": read_only, "imperial": imperial, "blocks": blocks or None}
    run_demo(site, start_s, manual_crew, **looks)


def init(
    folder: Annotated[
        Path, typer.Argument(metavar="[FOLDER]", help="Where to write roost.toml.")
    ] = Path(),
    name: Annotated[str | None, typer.Option(help="Default: the folder's name.")] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="NAME", help="Like Europe/Zurich.")
    ] = None,
    hub: Annotated[str | None, typer.Option(metavar="LAT,LON", help="The first pad.")] = None,
    drones: Annotated[str | None, typer.Option(metavar="N", help="Default: 2.")] = None,
    orders: Annotated[
        str | None, typer.Option(metavar="FILE", help="A file or URL. Default: three examples.")
    ] = None,
    zones: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="A file, a URL or none. May repeat.")
    ] = None,
    terrain: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="A file, a URL or flat. May repeat.")
    ] = None,
    wind: Annotated[
        str | None, typer.Option(metavar="FILE", help="A file, a URL, open-meteo, or like 4@250.")
    ] = None,
) -> None:
    """Write a commented site file. It asks for whatever the options leave out."""
    from app.init_site import init_site

    places = {"name": name, "timezone": timezone, "hub": hub, "drones": drones}
    init_site(
        folder, {**places, "orders": orders, "zones": zones, "terrain": terrain, "wind": wind}
    )


# In the order of the help, which is that in which a newcomer meets them.
_FLYING = demo, init, plan, simulate, station_commands.station, station_commands.console
_RECORDS = report, station_commands.replay, station_commands.backup
for _command in (*_FLYING, *_RECORDS, doctor, calibrate, train, vehicle):
    roost.command()(_command)
roost.add_typer(inspect, name="inspect")
roost.add_typer(ctl, name="ctl")
roost.add_typer(station_commands.token, name="token")


def main() -> None:
    # Numba and SciPy load with a great many objects, and scanning them again and again is slow.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        roost()
    except (FleetError, MapError, PlannerError, SitlError) as error:
        print(f"roost: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError | MapError | SitlError) else 1)
