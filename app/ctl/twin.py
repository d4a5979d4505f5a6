"""What the twins share: finding the station, and printing its answer as text or as JSON."""

import inspect
import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Protocol
from zoneinfo import ZoneInfo

import typer

from app import options
from app.words import other_day

POLL_S = 0.1
QUIET_S = 2.0

ctl = typer.Typer(help="Look at a running station, and command it.", no_args_is_help=True)

Answer = tuple[dict[str, Any], str]  # as JSON, and as text
Station = Annotated[
    Path | None,
    typer.Option(
        envvar="ROOST_STATION", metavar="SITE", help="A site file or a socket, if several run."
    ),
]
_SHARED = [
    inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
    for name, default, kind in (("station", None, Station), ("as_json", False, options.Json))
]


class Line(Protocol):
    """An `app.caller.Line`, which no other command should have to load."""

    path: Path

    def ask(self, method: str, route: str, body: object = None, **query: object) -> Any: ...
    def lines(self, route: str, **query: object) -> Iterator[str]: ...


def twin(
    name: str, group: typer.Typer = ctl
) -> Callable[[Callable[..., Answer]], Callable[..., Answer]]:
    """Make a command of a function that takes a `Line` first, adding --station and --json."""

    def register(function: Callable[..., Answer]) -> Callable[..., Answer]:
        @wraps(function)
        def command(station: Path | None, as_json: bool, **arguments: Any) -> None:
            from app import caller

            found, text = function(caller.Line(station), **arguments)
            print(json.dumps(found) if as_json else "\n".join(map(printable, text.split("\n"))))

        _, *own = inspect.signature(function).parameters.values()
        vars(command)["__signature__"] = inspect.Signature([*own, *_SHARED])
        command.__annotations__ = {each.name: each.annotation for each in (*own, *_SHARED)}
        group.command(name)(command)
        return function

    return register


def done(text: str) -> Answer:
    return {"done": text}, text


def printable(text: str) -> str:
    """An order's id must not be able to drive the terminal."""
    return "".join(each if each.isprintable() else "?" for each in text)


def table(headings: str, rows: Iterable[Sequence[object]], empty: str) -> str:
    cells = [[printable("" if cell is None else str(cell)) for cell in row] for row in rows]
    if not cells:
        return empty
    cells.insert(0, headings.upper().split())
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def clock(line: Line, form: str = "%H:%M") -> Callable[[float | None], str]:
    """Times as the site's clocks show them, with the day unless it is today."""
    now = line.ask("GET", "/status")
    zone, now_s = ZoneInfo(now["timezone"]), now.get("time_s", time.time())  # 0.2 gives none

    def show(time_s: float | None) -> str:
        if time_s is None:
            return ""
        day = other_day(time_s, now_s, zone)
        return f"{day} {datetime.fromtimestamp(time_s, zone):{form}}".lstrip()

    return show


def wait_for_plan(line: Line) -> None:
    """A long wait is explained on standard error, which leaves the answer as it is."""
    quiet_until_s, told = time.monotonic() + QUIET_S, {""}
    while (now := line.ask("GET", "/status"))["planning"] and now["speed"]:
        stage, _, _ = now.get("stage", "").partition(",")  # after which comes a running count
        if time.monotonic() >= quiet_until_s and stage not in told:
            told.add(stage)
            print(f"The station is {stage}…", file=sys.stderr)
        time.sleep(POLL_S)
