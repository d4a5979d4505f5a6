"""Reading a zone file of any format. The format is told by content, never by the file's name."""

import gc
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from maps.errors import MapError
from maps.text import decoded
from maps.zone_cache import cached
from maps.zone_features import Layer, zone_file
from maps.zone_json import read_json
from maps.zones import ZoneFile

LIMIT_MB = 200
"""For a file with its companions, and for what a zip expands to."""
MOST_MEMBERS = 10_000

_ZIP, _SHAPEFILE, _GEOPACKAGE = b"PK\x03\x04", b"\0\0\x27\x0a", b"SQLite format 3\0"
_COMPANIONS = (".shx", ".dbf", ".prj", ".cpg")
_ZONE_SUFFIXES = (".geojson", ".gpkg", ".json", ".kml", ".kmz", ".plan", ".shp", ".zip")
_FORMATS = "ED-269, ED-318, GeoJSON, KML, KMZ, shapefile, GeoPackage or a QGroundControl plan"


def read_zone_file(path: Path) -> ZoneFile:
    """The zones of a file, with its format, their published number and what else it holds.

    A well-formed file may have no zones; whether that can be right is for the caller to say.
    """
    try:
        content = _read(path, 0)
        files = {"": content}
        for suffix, companion in _companions(path, content).items():
            files[suffix] = _read(companion, sum(map(len, files.values())))
    except OSError as error:
        raise MapError(
            f"{error.filename or path}: cannot read this zone file ({error.strerror}); "
            "check the path"
        ) from error
    return cached(files, lambda: _parse(files, str(path)))


def files_of(path: Path) -> list[Path]:
    """The file and its companions: all that must be watched to notice a change in its zones."""
    try:
        with path.open("rb") as file:
            return [path, *_companions(path, file.read(len(_GEOPACKAGE))).values()]
    except OSError:
        return [path]


def _companions(path: Path, head: bytes) -> dict[str, Path]:
    if head.startswith(_SHAPEFILE):
        names = {(path.stem + suffix).lower(): suffix for suffix in _COMPANIONS}
    elif head.startswith(_GEOPACKAGE):
        names = {f"{path.name}-wal".lower(): ".gpkg-wal"}  # edits saved by a running QGIS
    else:
        return {}
    # Windows mixes cases. Where two files differ only in theirs, the exact stem wins.
    siblings = sorted(path.parent.iterdir(), key=lambda each: (each.stem == path.stem, each))
    return {names[each.name.lower()]: each for each in siblings if each.name.lower() in names}


def _read(path: Path, bytes_so_far: int) -> bytes:
    _check_size(str(path), bytes_so_far + path.stat().st_size)
    with path.open("rb") as file:
        content = file.read(LIMIT_MB * 1_000_000 + 1)  # a pipe has no size
    _check_size(str(path), len(content))
    return content


def _check_size(source: str, size_bytes: int) -> None:
    if size_bytes > LIMIT_MB * 1_000_000:
        raise MapError(f"{source}: more than the limit of {LIMIT_MB} MB; export only your region")


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Parsing makes a list for every vertex and no cycles; looking for some is wasted time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


@_collector_paused()
def _parse(files: dict[str, bytes], source: str) -> ZoneFile:
    companions = {suffix: content for suffix, content in files.items() if suffix}
    if not files[""].startswith(_ZIP):
        return zone_file(_layers(files[""], companions, source, []))
    members, unread = _unzipped(files[""], source)
    lowered = {name.lower(): content for name, content in members.items()}
    mains = [name for name in members if name.lower().endswith(_ZONE_SUFFIXES)]
    if not mains:
        raise MapError(f"{source}: the zip holds no zone file; use {_FORMATS}")
    layers = []
    for name in mains:
        stem = name.lower().rpartition(".")[0]
        beside = {end: lowered[stem + end] for end in _COMPANIONS if stem + end in lowered}
        others = [other for other in mains if other != name]
        layers += _layers(members[name], beside, f"{source} ({name})", others)
    kinds = ", ".join(sorted({PurePosixPath(name).suffix or "no suffix" for name in unread}))
    notes = [f"other files in the zip ({kinds}), not read: {len(unread)}"] if unread else []
    file = zone_file(layers, notes)
    return replace(file, format="KMZ") if file.format == "KML" else file


def _unzipped(content: bytes, source: str) -> tuple[dict[str, bytes], list[str]]:
    """The members that may hold zones, and the names of the rest."""
    members, unread = {}, []
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        entries = archive.infolist()
        if len(entries) > MOST_MEMBERS:
            raise MapError(f"{source}: more than the limit of {MOST_MEMBERS:,} files; unzip it")
        _check_size(f"{source}, unzipped", sum(entry.file_size for entry in entries))
        for entry in entries:
            name = entry.filename
            if entry.is_dir() or PurePosixPath(name).name.startswith("._"):  # macOS metadata
                continue
            if not name.lower().endswith(_ZONE_SUFFIXES + _COMPANIONS):
                unread.append(name)
            elif name in members or entry.compress_type > zipfile.ZIP_DEFLATED:
                # One would hide the other; and only deflate can be expanded a bit at a time.
                raise zipfile.BadZipFile(name)
            else:
                with archive.open(entry) as member:
                    members[name] = member.read(entry.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise MapError(
            f"{source}: the zip is damaged, cut short, encrypted or packed unusually; "
            "download it again or unzip it"
        ) from error
    return members, unread


def _layers(
    content: bytes, beside: dict[str, bytes], source: str, others: list[str]
) -> list[Layer]:
    if content.startswith((_SHAPEFILE, _GEOPACKAGE)):
        from maps import gis_layers  # GDAL is slow to load

        if content.startswith(_SHAPEFILE):
            return gis_layers.read_shapefile({".shp": content, **beside}, source)
        return gis_layers.read_geopackage({".gpkg": content, **beside}, source)
    if content.startswith(_ZIP):
        raise MapError(f"{source}: a zip inside a zip is not opened; unzip the outer one")
    text = decoded(content) or ""
    opening = text.lstrip()[:1]
    if opening in ("{", "["):
        return [read_json(text, source)]
    if opening == "<":
        from maps.kml import read_kml

        return [read_kml(text, source, others)]
    what = "not a zone file" if content.strip() else "the file is empty"
    raise MapError(f"{source}: {what}; use {_FORMATS}")
