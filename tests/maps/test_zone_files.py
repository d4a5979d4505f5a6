"""Telling formats apart, zips, limits of size, and the cache."""

import os
import zipfile

import pytest

from maps import zone_cache, zone_features, zone_files
from maps.errors import MapError
from maps.zone_files import read_zone_file
from tests.maps.builders import ed318, feature, layer
from tests.maps.zone_builders import zipped


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_dir", lambda _: str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def zone_file(tmp_path):
    schedule = [{"day": ["MON"], "startTime": "08:00:00Z", "endTime": "09:00:00Z"}]
    timed = feature(
        {"layer": layer(10, 900, upperReference="AMSL")},
        limitedApplicability=[{"schedule": schedule}],
    )
    path = tmp_path / "zones.json"
    path.write_bytes(ed318(timed, feature({"layer": None})))
    return path


def test_the_cache_gives_back_the_same_zones_without_parsing(cache, zone_file, monkeypatch):
    parsed = read_zone_file(zone_file).zones
    monkeypatch.setattr(zone_files, "read_json", None)
    assert read_zone_file(zone_file).zones == parsed


def test_a_changed_file_is_read_again(cache, zone_file):
    read_zone_file(zone_file)
    zone_file.write_bytes(ed318(feature(identifier="new")))
    assert [zone.id for zone in read_zone_file(zone_file).zones] == ["new"]


@pytest.mark.parametrize("damage", [lambda b: b[:99], lambda b: b.replace(b"900.0", b"100.0")])
def test_a_damaged_cache_is_replaced(cache, zone_file, damage):
    parsed = read_zone_file(zone_file).zones
    (entry,) = (cache / "zones").iterdir()
    damaged = damage(entry.read_bytes())
    entry.write_bytes(damaged)
    assert read_zone_file(zone_file).zones == parsed
    assert entry.read_bytes() != damaged


def test_an_unwritable_cache_is_done_without(cache, zone_file):
    cache.write_text("a file where the folder should be")
    assert len(read_zone_file(zone_file).zones) == 2


def test_a_missing_zone_file_is_named(tmp_path):
    with pytest.raises(MapError, match=r"gone\.json: cannot read"):
        read_zone_file(tmp_path / "gone.json")


def test_the_cache_forgets_old_editions(cache, read, monkeypatch):
    monkeypatch.setattr(zone_cache, "_MOST_ENTRIES", 2)
    for edition in "abcd":
        read(ed318(feature(identifier=edition)))
    assert len(list((cache / "zones").iterdir())) == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(read, encoding):
    text = ed318(feature(name="NAME")).decode().replace("NAME", "Zürich").replace(", ", ",\r\n")
    assert read(text.encode(encoding)) == read(text)
    assert read(text).zones[0].name == "Zürich"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ed318(feature())[:-9], "line 1, column .* cut short"),
        (b"", "is empty"),
        (b"AC P\nAN Bern\n", "not a zone file; use ED-269"),
        (b"\x89PNG\r\n\x1a\n\x00\x81", "not a zone file"),
        (b'{"error": "try later"}', "no list of zones"),
        (b"<html><body>Sign in</body></html>", "not KML"),
        (b"[" * 100_000, "nested too deeply"),
        (zipped({"a.json": ed318(feature())})[:-30], "zip is damaged, cut short"),
        (zipped({"a.json": ed318(feature())}, zipfile.ZIP_BZIP2), "packed unusually"),
        (zipped({"a.kmz": zipped({"doc.kml": b""})}), "zip inside a zip"),
        (zipped({"zones.gml": b"<gml/>"}), "holds no zone file"),
        (b'{"features": [], "exceededTransferLimit": true}', "only the first 0 features"),
        (b'{"features": [], "numberMatched": 7}', "only the first 0 features"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused(read, content, message):
    with pytest.raises(MapError, match=f"download.*: .*{message}"):
        read(content)


def test_every_member_of_a_zip_is_read_or_reported(read):
    members = {f"{name}.json": ed318(feature(identifier=name)) for name in "ab"}
    file = read(zipped({**members, "terms.pdf": b"%PDF", "__MACOSX/._a.json": b"\0\5"}))
    assert [zone.id for zone in file.zones] == ["a", "b"]
    assert file.notes == ("other files in the zip (.pdf), not read: 1",)


def test_a_file_past_the_limit_is_refused(zone_file):
    os.truncate(zone_file, zone_files.LIMIT_MB * 1_000_000 + 1)
    with pytest.raises(MapError, match="limit of 200 MB"):
        read_zone_file(zone_file)


def test_a_zip_that_expands_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(zone_files, "LIMIT_MB", 1)
    with pytest.raises(MapError, match="unzipped: more than the limit of 1 MB"):
        read(zipped({"a.kml": b" " * 600_000, "b.kml": b" " * 600_000}))


@pytest.mark.parametrize("limit", ["MOST_FEATURES", "MOST_VERTICES"])
def test_too_many_shapes_are_refused(cache, read, monkeypatch, limit):
    monkeypatch.setattr(zone_features, limit, 5)
    with pytest.raises(MapError, match="limit of 5"):
        read(ed318(*[feature()] * 6))
