"""A file of zones, and why a point is open or closed."""

from pathlib import Path

import shapely
from rich.console import Console

from app.inspection import Probe, Subject, print_json
from app.tables import plain_console, print_notes, print_rows, say
from app.words import counted
from maps.errors import MapError
from maps.zone_files import read_zone_file
from maps.zone_notes import remarks_on
from maps.zones import Reference, Zone, ZoneFile

LISTED = 20


def inspect_zones(subject: Subject, probe: Probe | None, ground_m: float | None) -> None:
    file = subject.read("zones", _read_some if subject.is_feed else read_zone_file)
    over, closing = list(file.zones), []
    if probe:
        over = [zone for zone in over if shapely.intersects_xy(zone.shape, probe.lon, probe.lat)]
        closing = file.closing(probe.lat, probe.lon, probe.agl_m, probe.time_s, ground_m)
    notes = [*file.notes, *remarks_on(over)]
    if ground_m is None and (unjudged := _ids([z for z in closing if _is_above_sea_level(z)])):
        notes.append(
            f"limits above sea level in {', '.join(unjudged)} were taken to apply; "
            "give --ground to judge them"
        )
    if subject.as_json:
        verdict = {"closed": bool(closing), "zones": _ids(closing)} if probe else {}
        print_json({**verdict, "count": file.count, "format": file.format, "notes": notes})
        return
    console = plain_console()
    say(console, f"{subject.name}: {file.format}, {counted(file.count, 'zone')}\n", "bold")
    if probe:
        rows = [(*_cells(zone), _verdict(zone, closing, probe, ground_m)) for zone in over]
        print_rows(console, ("Zone", "Name", "Floor", "Ceiling", "Here"), rows)
    else:
        _print_overview(console, file)
    print_notes(console, notes)
    if probe:
        answer = f"Closed by {', '.join(_ids(closing))}" if closing else "Open"
        say(console, f"{answer}: {probe}.", "bold")
        say(console, "No margin is applied here; a plan keeps further away.")


def _read_some(path: Path) -> ZoneFile:
    file = read_zone_file(path)
    if not file.zones:
        raise MapError(f"{path}: the answer holds no zones")
    return file


def _ids(zones: list[Zone]) -> list[str]:
    return list(dict.fromkeys(zone.id for zone in zones))


def _is_above_sea_level(zone: Zone) -> bool:
    return Reference.AMSL in (zone.floor.reference, zone.ceiling.reference)


def _cells(zone: Zone) -> tuple[str, ...]:
    return zone.id, zone.name, str(zone.floor), str(zone.ceiling)


def _verdict(zone: Zone, closing: list[Zone], probe: Probe, ground_m: float | None) -> str:
    if zone in closing:
        return "closes it"
    if not zone.periods:
        return "restricts nothing"
    if not zone.active(probe.time_s, probe.time_s):
        return "not active then"
    return "starts higher" if probe.agl_m < zone.floor.agl_m(ground_m) else "ends lower"


def _print_overview(console: Console, file: ZoneFile) -> None:
    print_rows(console, ("Zone", "Name", "Floor", "Ceiling"), map(_cells, file.zones[:LISTED]))
    if (more := len(file.zones) - LISTED) > 0:
        say(console, f"And {more} more. To see those over a place, give --point and --agl.\n")
