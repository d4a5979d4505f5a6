import numpy as np
import pytest
import shapely
from scipy.ndimage import map_coordinates

from maps.errors import MapError
from maps.projection import Projection
from maps.terrain import Terrain
from maps.terrain_files import read_terrain
from tests.maps.builders import airspace_of

BOUNDS = (-20_000, -20_000, 20_000, 20_000)
VOID = -32768
ZURICH = Projection(47.5, 8.5)


def tile(folder, name, heights_m, cells=1200):
    np.broadcast_to(heights_m, (cells + 1, cells + 1)).astype(">i2").tofile(folder / name)
    return folder / name


def ground_m(paths, centre, lat, lon):
    projection = Projection(*centre)
    return read_terrain(paths, projection, BOUNDS).ground_m(projection.to_xy(lat, lon))


def test_flat_ground_is_level_everywhere():
    assert Terrain.flat(12).ground_m([[0, 0], [5e5, -5e5]]) == pytest.approx([12, 12])
    assert Terrain.flat().ground_m([1, 2]).shape == ()


def test_heights_match_bilinear_interpolation_in_degrees(tmp_path):
    rng = np.random.default_rng(0)
    heights_m = rng.integers(400, 460, (1201, 1201))
    lat, lon = rng.uniform(47.35, 47.65, 2000), rng.uniform(8.3, 8.7, 2000)
    expected = map_coordinates(heights_m * 1.0, [(48 - lat) * 1200, (lon - 8) * 1200], order=1)
    found = ground_m([tile(tmp_path, "N47E008.hgt", heights_m)], (47.5, 8.5), lat, lon)
    assert found == pytest.approx(expected, abs=0.03)


def test_the_first_row_is_north_in_any_hemisphere(tmp_path):
    path = tile(tmp_path, "s34w071.hgt", np.arange(1201)[:, None])
    assert ground_m([path], (-33.4, -70.5), -33.25, -70.5) == pytest.approx(300, abs=0.01)


def test_tiles_of_both_resolutions_join_across_the_date_line(tmp_path):
    paths = [
        tile(tmp_path, "S17E179.hgt", np.arange(1201)),
        tile(tmp_path, "S17W180.hgt", 1200 + np.arange(3601), cells=3600),
    ]
    found = ground_m(paths, (-16.5, 179.95), -16.5, [179.9001, 180, -179.9])
    assert found == pytest.approx([1080.12, 1200, 1560], abs=0.01)


def test_a_small_void_in_gentle_ground_is_filled(tmp_path):
    heights_m = np.tile(np.arange(1201) * 2, (1201, 1))
    heights_m[599:602, 599:602] = VOID
    path = tile(tmp_path, "N47E008.hgt", heights_m)
    assert ground_m([path], (47.5, 8.5), 47.5, 8.5) == pytest.approx(1200)


@pytest.mark.parametrize(("cells", "slope"), [(40, 0), (1, 50)])
def test_a_large_or_steep_void_is_unknown_and_flown_round(tmp_path, cells, slope):
    heights_m = np.tile(900 + slope * np.clip(np.arange(1201) - 600, -1, 1), (1201, 1))
    void = slice(600 - cells // 2, 601 + cells // 2)
    heights_m[void, void] = VOID
    terrain = read_terrain([tile(tmp_path, "N47E008.hgt", heights_m)], ZURICH, BOUNDS)
    assert np.isnan(terrain.ground_m([0, 0]))
    way = shapely.LineString(airspace_of(terrain=terrain).paths([-2500, 0], [2500, 0])[0][:, :2])
    assert np.isfinite(terrain.ground_m(shapely.get_coordinates(way.segmentize(1)))).all()
    assert 5000 < way.length < 7500


def test_ground_beyond_the_tiles_is_unknown(tmp_path):
    paths = [tile(tmp_path, "N47E008.hgt", 500), tile(tmp_path, "N48E009.hgt", 500)]
    found = ground_m(paths, (48, 9), [47.99, 48.01, 47.99, 48.01], [8.99, 9.01, 9.01, 8.99])
    assert found == pytest.approx([500, 500, np.nan, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("name", "heights_m", "cells", "message"),
    [
        ("hills.hgt", 0, 1200, "hills.hgt: .* such as N47E008.hgt"),
        ("N47E008.hgt", 0, 100, "N47E008.hgt: 20,402 bytes is not a whole"),
        ("N47E008.hgt", VOID, 1200, "every height is void"),
        ("N10E010.hgt", 0, 1200, "no tile covers .* add N47E008.hgt"),
    ],
)
def test_an_unusable_tile_is_explained(tmp_path, name, heights_m, cells, message):
    with pytest.raises(MapError, match=message):
        ground_m([tile(tmp_path, name, heights_m, cells)], (47.5, 8.5), 47.5, 8.5)


def test_a_missing_tile_is_named(tmp_path):
    with pytest.raises(MapError, match=r"N47E008\.hgt: cannot read"):
        ground_m([tmp_path / "N47E008.hgt"], (47.5, 8.5), 47.5, 8.5)


def test_the_zurich_tile_keeps_its_alpine_voids_and_loses_its_lowland_ones(shared):
    path, bounds = shared / "data/terrain/N47E008.hgt", (-60e3, -60e3, 60e3, 60e3)
    terrain = read_terrain([path], ZURICH, bounds)
    void = np.isnan(terrain.grid.heights_m)
    assert void.shape == (1201, 1201) and terrain.extremes_m.tolist() == [289, 2854]
    assert not void[500:1000].any() and 2300 < void.sum() < 2352
    assert not any("coarse" in remark for remark in terrain.remarks)


def test_a_basin_is_taken_for_a_sea_bed_unless_a_pad_stands_in_it(tmp_path):
    heights_m = np.full((1201, 1201), -6)
    heights_m[:, :550] = heights_m[:, 650:] = -80
    paths, places = [tile(tmp_path, "N47E008.hgt", heights_m)], [(-9000, 0), (0, 0), (9000, 0)]
    coast = read_terrain(paths, ZURICH, BOUNDS)
    assert coast.ground_m(places) == pytest.approx([np.nan, -6, np.nan], nan_ok=True)
    assert "sea bed" in coast.remarks[-1]
    valley = read_terrain(paths, ZURICH, BOUNDS, pads_xy=[(0, 0), (8000, 500), (9e6, 0)])
    assert valley.ground_m(places) == pytest.approx([np.nan, -6, -80], nan_ok=True)
