"""Reading zone files, through a cache.

A cache entry is named by the hash of the file's content, so it cannot go stale. It is a zip of
JSON and WKB: checksummed, and with nothing in it that runs. The cache is only ever a shortcut;
when it cannot be read or written, the file is parsed again.
"""

import hashlib
import json
import tempfile
import zipfile
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

import platformdirs
import shapely
from shapely.geometry.base import BaseGeometry

from maps.ed318 import parse_ed318
from maps.errors import MapError
from maps.schedule import Period, WeeklySlot
from maps.zones import Limit, Reference, Zone, ZoneFile

_CACHE_VERSION = 1  # raise it whenever the same file would be read or stored differently


def read_zone_file(path: Path) -> ZoneFile:
    """The zones of a file, with its format, their published number and what else it holds."""
    zones = read_zones(path)
    return ZoneFile("ED-318", len({zone.id for zone in zones}), tuple(zones))


def read_zones(path: Path) -> list[Zone]:
    """Every zone in the file, in longitude and latitude."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise MapError(
            f"{path}: cannot read this zone file ({error.strerror}); check the path"
        ) from error
    name = f"{hashlib.sha256(content).hexdigest()}-{_CACHE_VERSION}.zip"
    entry = Path(platformdirs.user_cache_dir("roost")) / "zones" / name
    with suppress(Exception):  # damage can surface as almost any error, and none matters
        return _load(entry)
    zones = parse_ed318(content, str(path))
    with suppress(OSError):
        _store(entry, zones)
    return zones


def _store(entry: Path, zones: list[Zone]) -> None:
    entry.parent.mkdir(parents=True, exist_ok=True)
    outlines = shapely.GeometryCollection([zone.shape for zone in zones])
    with tempfile.TemporaryDirectory(dir=entry.parent) as folder:
        draft = Path(folder) / entry.name
        with zipfile.ZipFile(draft, "w") as archive:
            archive.writestr("shapes.wkb", outlines.wkb)
            archive.writestr("zones.json", json.dumps([_record(zone) for zone in zones]))
        draft.replace(entry)


def _load(entry: Path) -> list[Zone]:
    with zipfile.ZipFile(entry) as archive:
        outlines = shapely.get_parts(shapely.from_wkb(archive.read("shapes.wkb")))
        records = json.loads(archive.read("zones.json"))
    return [_zone(record, shape) for record, shape in zip(records, outlines, strict=True)]


def _record(zone: Zone) -> list[Any]:
    limits = [(limit.height_m, limit.reference) for limit in (zone.floor, zone.ceiling)]
    return [zone.id, zone.name, limits, [astuple(period) for period in zone.periods], zone.remarks]


def _zone(record: list[Any], shape: BaseGeometry) -> Zone:
    zone_id, name, limits, windows, remarks = record
    floor, ceiling = (Limit(height_m, Reference(reference)) for height_m, reference in limits)
    periods = tuple(
        Period(start_s, end_s, tuple(WeeklySlot(*slot) for slot in slots))
        for start_s, end_s, slots in windows
    )
    return Zone(zone_id, name, shape, floor, ceiling, periods, tuple(remarks))
