"""The command."""

import json
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from app import options
from app.output_file import file_name, write_output
from fleet.errors import InputError


def report(
    records: Annotated[
        Path | None,
        typer.Argument(
            metavar="[SITE|STORE]", help="A site file or a store. Default: the latest store."
        ),
    ] = None,
    day: Annotated[
        str | None, typer.Option(metavar="DATE", help="Default: that of the last take-off.")
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Default: this one.", show_default=False)
    ] = Path(),
    as_json: options.Json = False,
) -> None:
    """Write a day's report as a web page and as CSV."""
    from app.report.page import page
    from app.report.sheets import sheets
    from app.report.summary import summarise
    from fleet.store.day import read_day
    from fleet.store.places import find_store

    store = find_store(records)
    found = read_day(store, None if day is None else _date(day))
    summary = summarise(found)
    texts = {".html": page(found, summary)}
    texts |= {f"-{name}.csv": text for name, text in sheets(found).items()}
    stem = _stem(
        found.chart.name if found.chart else "", bool(found.chart and found.chart.simulated)
    )
    files = [write_output(out / f"{stem}-{found.date}{end}", text) for end, text in texts.items()]
    if as_json:
        about = {"store": str(store), "day": str(found.date), "files": list(map(str, files))}
        print(json.dumps(about | summary._asdict()))
    else:
        print(f"{found.date}, from {store}: {summary.sentence}", *files, sep="\n")


def _stem(site: str, simulated: bool) -> str:
    """So that neither another site's report nor a rehearsal's replaces that of a real day."""
    return f"{file_name(site.lower()) or 'roost'}{'-simulated' * simulated}"


def _date(text: str) -> date:
    try:
        if (day := date.fromisoformat(text.strip())).year in options.YEARS:
            return day
    except ValueError:
        pass
    raise InputError(f"--day: {text!r} is not a date; write it like 2027-03-01")
