import sqlite3
from contextlib import closing as closed_after

import numpy as np
import pyogrio
import pyproj
import pytest
import shapely

from maps.errors import MapError
from maps.zone_files import files_of, read_zone_file
from tests.maps.zone_builders import closing, zipped

STATION = (47.3779, 8.5403)
STATION_LV95 = shapely.box(2683190, 1248030, 2683200, 1248040)


def write(path, shape=STATION_LV95, crs="EPSG:2056", layer=None, **fields):
    fields = {"name": "Zürich", **fields}
    columns = [np.array([v], object if isinstance(v, str) else None) for v in fields.values()]
    options = {"crs": crs, "layer": layer, "geometry_type": shape.geom_type}
    pyogrio.raw.write(path, np.array([shape.wkb], object), columns, list(fields), **options)
    return path


@pytest.fixture
def shp(tmp_path):
    return write(tmp_path / "zones.shp", lower="GND", upper="100 m AGL")


def test_a_projected_shapefile_is_read_with_its_attributes(shp):
    file = read_zone_file(shp)
    assert [closing(file, *STATION, agl_m) for agl_m in (99, 101)] == [["Zürich"], []]


def test_a_shapefile_reads_the_same_zipped_or_in_capitals(shp, read):
    file, parts = read_zone_file(shp), files_of(shp)
    assert read(zipped({f"data/{part.name}": part.read_bytes() for part in parts})) == file
    for part in parts:
        part.rename(part.with_name(part.name.upper()))
    assert read_zone_file(shp.with_name("ZONES.SHP")) == file


def test_the_cache_notices_a_changed_companion(shp):
    assert closing(read_zone_file(shp), *STATION, 150) == []
    table = shp.with_suffix(".dbf")
    table.write_bytes(table.read_bytes().replace(b"100 m", b"200 m"))
    assert closing(read_zone_file(shp), *STATION, 150) == ["Zürich"]
    shp.with_suffix(".prj").write_text(pyproj.CRS(3857).to_wkt("WKT1_ESRI"))
    assert closing(read_zone_file(shp), *STATION, 150) == []


@pytest.mark.parametrize("suffix", [".prj", ".shx"])
def test_a_missing_companion_is_named(shp, suffix):
    shp.with_suffix(suffix).unlink()
    with pytest.raises(MapError, match=f"has no {suffix} file"):
        read_zone_file(shp)


@pytest.mark.parametrize("suffix", [".shp", ".shx", ".dbf", ".prj"])
def test_a_part_that_is_cut_short_is_refused(shp, suffix):
    part = shp.with_suffix(suffix)
    part.write_bytes(part.read_bytes()[:-20])
    with pytest.raises(MapError, match=r"cut short|coordinate system"):
        read_zone_file(shp)


def test_a_long_projected_edge_stays_where_it_was_drawn(tmp_path):
    path = write(tmp_path / "utm.shp", shapely.box(450e3, 6600e3, 550e3, 6700e3), "EPSG:32632")
    to_degrees = pyproj.Transformer.from_crs(32632, 4326)
    edge = [to_degrees.transform(500e3, 6700e3 + north_m) for north_m in (-0.1, 0.1)]
    assert [closing(read_zone_file(path), *place) for place in edge] == [["Zürich"], []]


def test_an_unknown_datum_is_not_taken_for_wgs84(tmp_path):
    path = write(tmp_path / "old.shp", crs="+proj=tmerc +lon_0=9 +ellps=bessel")
    with pytest.raises(MapError, match="cannot be converted to WGS 84"):
        read_zone_file(path)


def test_every_layer_of_a_geopackage_is_read_in_its_own_system(tmp_path, read):
    path = write(tmp_path / "zones.gpkg", layer="parks", radius=np.nan)
    write(path, shapely.Point(STATION[::-1]), "EPSG:4326", "masts", name="mast", radius=50.0)
    file = read(path.read_bytes())
    assert (file.format, sorted(closing(file, *STATION))) == ("GeoPackage", ["Zürich", "mast"])
    with pytest.raises(MapError, match="damaged, cut short"):
        read(path.read_bytes()[:20_000])


def test_edits_still_in_a_geopackages_journal_are_seen(tmp_path):
    path = write(tmp_path / "zones.gpkg", layer="parks")
    with closed_after(sqlite3.connect(path, isolation_level=None)) as editor:
        editor.execute("PRAGMA journal_mode = WAL")
        assert read_zone_file(path).count == 1
        editor.execute("DELETE FROM parks")
        assert read_zone_file(path).count == 0
