"""The command."""

import json
import time
from pathlib import Path
from typing import Annotated

import typer

from app import options
from app.doctor.finding import Finding, Verdict
from app.progress import working

_STYLES = {Verdict.OK: "green", Verdict.WARN: "yellow", Verdict.FAIL: "bold red"}


def doctor(
    site: Annotated[
        Path | None,
        typer.Argument(metavar="[SITE]", help="A site file, to check its sources and links too."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Check this computer, and build its TensorRT engines. Exits 1 if a check fails."""
    from app.doctor import computer, models, site_checks

    with working("Checking") as say:
        about_site = site_checks.check(site, time.time()) if site else []
        findings = [*computer.check(time.time()), *about_site, *models.check(say)]
    fit = all(finding.verdict is not Verdict.FAIL for finding in findings)
    if as_json:
        print(json.dumps({"fit": fit, "findings": [finding._asdict() for finding in findings]}))
    else:
        _print(findings)
        if not site:
            print("\nGive a site file to check its sources and links too.")
    raise typer.Exit(0 if fit else 1)


def _print(findings: list[Finding]) -> None:
    from rich.text import Text

    from app.tables import plain_console, printable, table

    listing = table("", "Check", "Found")
    for check, verdict, found, remedy in findings:
        words = Text.assemble(
            printable(found), (f"\n{printable(remedy)}" if remedy else "", "bold")
        )
        listing.add_row(Text(verdict.value, _STYLES[verdict]), check, words)
    plain_console().print(listing)
