"""`roost calibrate`: fit an aircraft's power to its logs. The site file is read, never written."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from app import options
from fleet.errors import InputError, suggest


def calibrate(
    site: options.Site,
    name: Annotated[str, typer.Argument(metavar="AIRCRAFT", help="Its name in the site file.")],
    logs: Annotated[
        list[Path],
        typer.Argument(metavar="LOG...", help=".tlog, .bin, .ulg, CSV or a station's store."),
    ],
    payload: Annotated[
        float,
        typer.Option(min=0, metavar="KG", help="Carried from take-off to landing of each flight."),
    ] = 0.0,
    payloads: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Columns flight (a label or file name) and payload_kg."),
    ] = None,
    temperature: Annotated[
        float | None,
        typer.Option(min=-60, max=60, metavar="C", help="Of the air. Default: standard."),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="PNG, SVG or PDF. Default: in Roost's data folder."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Fit an aircraft's power to flight logs. Prints a table for the site file."""
    from app import calibration_report as report
    from fleet.flight_logs import Logbook
    from fleet.log_csv import read_payloads
    from fleet.site_schema import IF_MISSING, SiteFile
    from fleet.toml_tables import read_table
    from planner.calibration.fit import UnfitLogsError, fit

    file = read_table(site, SiteFile, IF_MISSING)
    if name not in file.aircraft:
        raise InputError(f"{site}: unknown aircraft {name!r}; {suggest(name, file.aircraft)}")
    aircraft = file.aircraft[name].aircraft(name)
    if not payload <= aircraft.mass_kg + aircraft.payload_kg:
        raise InputError(f"--payload {payload:g}: {name} cannot lift that; give it in kilograms")
    drones = [drone for drone in file.drones if drone.aircraft == name]
    logbook = Logbook(
        aircraft,
        sysids={drone.id: drone.sysid for drone in drones},
        payloads_kg=read_payloads(payloads, aircraft) if payloads else {},
        payload_kg=payload,
        temperature_c=math.nan if temperature is None else temperature,
        real=any(drone.link and not drone.simulated for drone in drones),
    )
    for log in logs:
        logbook.read(log)
    try:
        result = fit(aircraft, logbook.flights)
    except UnfitLogsError as error:
        where = logs[0] if len(logs) == 1 else f"{logs[0]} and {len(logs) - 1} more"
        raise InputError(". ".join([f"{where}: {error}", *report.set_aside(logbook)])) from None
    plot = report.save_plot(name, result, plot)
    if as_json:
        print(json.dumps(report.as_json(logbook, result, plot)))
    else:
        report.print_report(logbook, result, plot)
