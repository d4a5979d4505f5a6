"""Options that commands share, and how their text becomes values."""

from __future__ import annotations

import math
import time
from collections.abc import Collection
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from firmware_bridge.sim.faults import Fault
from fleet.errors import InputError, suggest
from fleet.time_zones import time_zone_named

if TYPE_CHECKING:
    from fleet.sim.scenario import TimedFault

Site = Annotated[Path, typer.Argument(metavar="SITE", help="The site file.", show_default=False)]
At = Annotated[
    str | None,
    typer.Option(
        metavar="T", help="An ISO time, local to the site unless it has an offset. Default: now."
    ),
]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="Seeds every random choice.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]

YEARS = range(1971, 3000)
HIGHEST_M = 100_000


def moment_s(text: str | None, timezone: tzinfo) -> float:
    if text is None:
        return float(math.ceil(time.time()))
    from dateutil.parser import isoparse

    try:
        moment = isoparse(text.strip())
    except ValueError:
        moment = None
    if moment is None or moment.year not in YEARS:
        raise InputError(f"--at: {text!r} is not a time; write it like 2027-03-01T08:00+01:00")
    return moment.replace(tzinfo=moment.tzinfo or timezone).timestamp()


def time_zone(name: str) -> ZoneInfo:
    try:
        return time_zone_named(name)
    except ValueError as error:
        raise InputError(f"--timezone: {error}") from None


def lat_lon(option: str, text: str) -> tuple[float, float]:
    try:
        lat, lon = map(float, text.strip("[]() ").split(","))
    except ValueError:
        raise InputError(f"{option}: {text!r} is not LAT,LON; write it like 47.378,8.540") from None
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        raise InputError(f"{option}: {text!r} is not on Earth; give degrees, latitude first")
    return lat, lon


def metres(option: str, height_m: float | None) -> float | None:
    if height_m is not None and not abs(height_m) <= HIGHEST_M:
        raise InputError(f"{option}: {height_m:g} is not a height; give metres")
    return height_m


def timed_fault(text: str, drones: Collection[str]) -> TimedFault:
    from fleet.sim.scenario import TimedFault
    from fleet.sim.upsets import Upset

    kind, _, rest = text.partition(":")
    drone, _, seconds = rest.rpartition(":")
    kinds: dict[str, Fault | Upset] = {each.value: each for each in (*Fault, *Upset)}
    try:
        after_s = float(seconds)
    except ValueError:
        after_s = math.nan
    if not (drone and 0 <= after_s < math.inf):
        raise InputError(f"--fault {text}: write KIND:DRONE:SECONDS, like battery:d1:120")
    if kind.lower() not in kinds:
        raise InputError(f"--fault {text}: unknown kind {kind!r}; {suggest(kind, kinds)}")
    if drone not in drones:
        raise InputError(f"--fault {text}: unknown drone {drone!r}; {suggest(drone, drones)}")
    return TimedFault(kinds[kind.lower()], drone, after_s)
