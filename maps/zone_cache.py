"""Parsed zone files, kept in the user's cache folder.

An entry is named by the hash of all the bytes it was parsed from, so it cannot go stale. It is a
zip of JSON and WKB: checksummed, and with nothing in it that runs. The cache is only ever a
shortcut; when it cannot be read or written, the file is parsed again.
"""

import hashlib
import json
import tempfile
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

import platformdirs
import shapely
from shapely.geometry.base import BaseGeometry

from maps.schedule import Period, WeeklySlot
from maps.zones import Limit, Reference, Zone, ZoneFile

_VERSION = 5  # raise it whenever the same file would be read or stored differently
_MOST_ENTRIES = 32  # a feed that changes daily must not fill the disk


def cached(files: Mapping[str, bytes], parse: Callable[[], ZoneFile]) -> ZoneFile:
    digests = [(name, hashlib.sha256(content).hexdigest()) for name, content in files.items()]
    key = hashlib.sha256(json.dumps([_VERSION, sorted(digests)]).encode()).hexdigest()
    entry = Path(platformdirs.user_cache_dir("roost")) / "zones" / f"{key}.zip"
    with suppress(Exception):  # damage can surface as almost any error, and none matters
        return _load(entry)
    parsed = parse()
    with suppress(OSError):
        _store(entry, parsed)
        entries = sorted(entry.parent.glob("*.zip"), key=lambda each: each.stat().st_mtime)
        for old in entries[:-_MOST_ENTRIES]:
            old.unlink()
    return parsed


def _store(entry: Path, file: ZoneFile) -> None:
    entry.parent.mkdir(parents=True, exist_ok=True)
    outlines = shapely.GeometryCollection([zone.shape for zone in file.zones])
    records = [_record(zone) for zone in file.zones]
    with tempfile.TemporaryDirectory(dir=entry.parent) as folder:
        draft = Path(folder) / entry.name
        with zipfile.ZipFile(draft, "w") as archive:
            archive.writestr("shapes.wkb", outlines.wkb)
            archive.writestr(
                "zones.json", json.dumps([file.format, file.count, records, file.notes])
            )
        draft.replace(entry)


def _load(entry: Path) -> ZoneFile:
    with zipfile.ZipFile(entry) as archive:
        outlines = shapely.get_parts(shapely.from_wkb(archive.read("shapes.wkb")))
        name, count, records, notes = json.loads(archive.read("zones.json"))
    zones = tuple(_zone(record, shape) for record, shape in zip(records, outlines, strict=True))
    return ZoneFile(name, count, zones, tuple(notes))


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
