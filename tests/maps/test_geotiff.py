import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from rasterio.transform import Affine

from maps.errors import MapError
from maps.projection import Projection
from maps.terrain_files import read_terrain
from tests.maps.builders import BOUNDS
from tests.maps.test_terrain import ZURICH, tile

pytestmark = pytest.mark.filterwarnings("ignore:Use `@` matmul")  # which affine 2 lacks

PLACES = np.random.default_rng(0).uniform(-1400, 1400, (300, 2))


def slope_m(xy):
    return 500 + xy[..., 0] / 20 - xy[..., 1] / 50


def geotiff(path, crs="EPSG:32632", step=30.0, centre=ZURICH, shift=0, turn=0, edit=None, **more):
    """200 pixels square, of `slope_m`, moved east by `shift` pixels."""
    to_crs = pyproj.Transformer.from_crs(4326, pyproj.CRS(crs).to_2d(), always_xy=True)
    middle = Affine.translation(*to_crs.transform(centre.lon, centre.lat)) * Affine.rotation(turn)
    place = middle * Affine.scale(step, -step) * Affine.translation(shift - 100, -100)
    lon, lat = to_crs.transform(
        *place * np.meshgrid(*[np.arange(200) + 0.5] * 2), direction="INVERSE"
    )
    heights = slope_m(centre.to_xy(lat, lon))
    profile = {"count": 1, "dtype": "float32", "crs": crs, "transform": place, **more}
    with rasterio.open(path, "w", "GTiff", 200, 200, **profile) as raster:
        if edit:
            edit(raster, heights)
        raster.write(heights.astype(profile["dtype"]), 1)
    return path


def ground_m(*paths, centre=ZURICH, at=PLACES):
    return read_terrain(paths, centre, BOUNDS).ground_m(at)


@pytest.mark.parametrize(
    ("crs", "step", "lat", "lon", "turn"),
    [
        ("EPSG:4326", 1 / 3600, 47.5, 8.5, 0),
        ("EPSG:2056", 25, 47.5, 8.5, 0),
        ("EPSG:31467", 25, 47.5, 8.5, 30),  # northing first, and a rotated grid
        ("EPSG:3857", 40, -33.9, 151.2, 0),
        ("EPSG:4326", 1 / 3600, -16.5, 179.999, 0),
        ("EPSG:32760", 30, -16.5, -179.999, 0),
        ("EPSG:3031", 30, -89.995, 40, 0),
    ],
)
def test_heights_land_in_the_right_place_in_any_crs(tmp_path, crs, step, lat, lon, turn):
    centre = Projection(lat, lon)
    path = geotiff(tmp_path / "download", crs, step, centre, turn=turn)
    terrain = read_terrain([path], centre, BOUNDS)
    assert terrain.ground_m(PLACES) == pytest.approx(slope_m(PLACES), abs=0.02)
    assert shapely.contains_xy(terrain.coverage, *PLACES.T).all()


def test_samples_marked_as_points_are_not_shifted(tmp_path):
    path = geotiff(tmp_path / "a.tif", edit=lambda file, _: file.update_tags(AREA_OR_POINT="Point"))
    assert ground_m(path) == pytest.approx(slope_m(PLACES), abs=0.02)


@pytest.mark.parametrize(("step", "shift", "error_m"), [(30, 100, 0.02), (47, 100, 1.3)])
def test_neighbouring_files_leave_no_seam(tmp_path, step, shift, error_m):
    west = geotiff(tmp_path / "w.tif", shift=-100)
    east = geotiff(tmp_path / "e.tif", step=step, shift=shift)
    across = np.column_stack([np.arange(-200.0, 200), np.zeros(400)])
    assert ground_m(east, west, at=across) == pytest.approx(slope_m(across), abs=error_m)


def test_a_finer_file_wins_and_a_coarser_fills_its_voids(tmp_path):
    path = geotiff(tmp_path / "a.tif", edit=lambda _, heights: heights[:, 120:].fill(np.nan))
    found = ground_m(tile(tmp_path, "N47E008.hgt", 700), path, at=[[0, 0], [2000, 0]])
    assert found == pytest.approx([500, 700], abs=0.02)


@pytest.mark.parametrize(
    ("value", "nodata"), [(-3.4e38, -3.4e38), (np.nan, None), (-9999, None), (0, 0), (0, None)]
)
def test_no_data_is_never_a_height_however_it_is_written(tmp_path, value, nodata):
    path = geotiff(tmp_path / "a.tif", nodata=nodata, edit=lambda _, h: h[:, 120:].fill(value))
    terrain = read_terrain([path], ZURICH, BOUNDS)
    places = np.column_stack([np.arange(-2900.0, 2900), np.zeros(5800)])
    found_m = terrain.ground_m(places)
    known = np.isfinite(found_m)
    assert found_m[known] == pytest.approx(slope_m(places[known]), abs=0.02)
    assert places[known, 0].max() == pytest.approx(585, abs=2)
    assert (shapely.contains_xy(terrain.coverage, *places.T) == known).all()


def test_the_sea_beside_a_shore_is_at_sea_level(tmp_path):
    path = geotiff(tmp_path / "a.tif", edit=lambda _, h: np.maximum(h - 500, 0, out=h))
    assert ground_m(path, at=[[-2000, 0], [2000, 0]]) == pytest.approx([0, 100], abs=0.02)


def test_speckled_voids_stay_outside_the_coverage(tmp_path, monkeypatch):
    monkeypatch.setattr("maps.terrain_files._MOST_VOID_EDGES", 50)
    path = geotiff(tmp_path / "a.tif", step=400, edit=lambda _, h: h[::5, 100::5].fill(np.nan))
    terrain = read_terrain([path], ZURICH, (-9000, -9000, 9000, 9000))
    covered = shapely.contains_xy(terrain.coverage, *PLACES.T * 6)
    assert covered.any() and np.isfinite(terrain.ground_m(PLACES * 6)[covered]).all()


def test_feet_scale_and_offset_are_applied(tmp_path):
    def pack(raster, heights):
        raster.units, raster.scales, raster.offsets = ["ft"], [0.1], [1000]
        heights[:] = np.round((heights / 0.3048 - 1000) * 10)

    path = geotiff(tmp_path / "a.tif", dtype="int16", edit=pack)
    assert ground_m(path) == pytest.approx(slope_m(PLACES), abs=0.04)


def test_the_unit_of_a_vertical_crs_is_applied(tmp_path):
    centre = Projection(40.7, -74)
    path = geotiff(tmp_path / "a.tif", "EPSG:2263+6360", 100, centre)
    assert ground_m(path, centre=centre) == pytest.approx(slope_m(PLACES) * 0.3048, abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 3}, "a picture"),
        ({"crs": "EPSG:2263"}, "US survey foot, and its heights have none"),
        ({"crs": "EPSG:4979", "step": 0.001}, "above the ellipsoid"),
        ({"centre": Projection(50, 9)}, "no tile covers"),
    ],
)
def test_a_doubtful_file_is_refused(tmp_path, options, message):
    with pytest.raises(MapError, match=f"a.tif: .*{message}"):
        ground_m(geotiff(tmp_path / "a.tif", **options))


@pytest.mark.parametrize("kept", [6, 80_000])
def test_a_file_cut_short_is_refused(tmp_path, kept):
    path = geotiff(tmp_path / "a.tif")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(MapError, match="cut short"):
        ground_m(path)


def test_a_sidecar_is_not_read(tmp_path):
    path = geotiff(tmp_path / "a.tif")
    band = '<PAMRasterBand band="1"><Offset>-300</Offset></PAMRasterBand>'
    (tmp_path / "a.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    assert ground_m(path, at=[0, 0]) == pytest.approx(500, abs=0.02)


def test_too_many_heights_are_refused_unread(tmp_path):
    place = Affine(0.1, 0, 460_000, 0, -0.1, 5_263_000)
    profile = {"crs": "EPSG:32632", "transform": place, "tiled": True, "sparse_ok": True}
    rasterio.open(
        tmp_path / "a.tif", "w", "GTiff", 40_000, 40_000, 1, dtype="int16", **profile
    ).close()
    with pytest.raises(MapError, match="over the limit"):
        ground_m(tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("name", "centre", "shape", "voids", "extremes_m", "spacing"),
    [
        ("luxembourg_elev.tif", (49.8, 6.1), (90, 95), 3942, (141, 547), "927 m"),
        ("vinschgau_elev.tif", (46.66, 10.7), (194, 252), 445, (388, 3863), "250 m"),
    ],
)
def test_published_files_load_and_are_called_coarse(
    shared, name, centre, shape, voids, extremes_m, spacing
):
    path, bounds = shared / "data/terrain" / name, (-60e3, -60e3, 60e3, 60e3)
    terrain = read_terrain([path], Projection(*centre), bounds)
    assert terrain.grid.heights_m.shape == shape
    assert np.isnan(terrain.grid.heights_m).sum() == voids
    assert terrain.extremes_m == pytest.approx(extremes_m, abs=1)
    assert f"{spacing} apart are too coarse" in terrain.remarks[0]
