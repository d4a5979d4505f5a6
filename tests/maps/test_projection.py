import numpy as np
import pytest

from maps.projection import Projection


def test_a_minute_of_latitude_is_a_nautical_mile_north():
    assert Projection(45, 8).to_xy(45 + 1 / 60, 8) == pytest.approx([0, 1852.2], abs=0.1)


def test_points_come_back_in_the_shape_they_went_in():
    projection = Projection(-33.9, 151.2)
    xy = np.random.default_rng(0).uniform(-1e5, 1e5, (4, 3, 2))
    assert projection.to_xy(*projection.to_lat_lon(xy)) == pytest.approx(xy, abs=1e-3)


def test_the_date_line_is_no_seam():
    projection = Projection(0, 179.99)
    assert projection.to_xy(0, -179.99) == pytest.approx([2226.4, 0], abs=0.1)
    west, _, east, _ = projection.window_deg((-5000, -5000, 5000, 5000))
    assert 179.9 < west < 180 < east < 180.1


def test_a_window_round_the_pole_has_every_longitude():
    west, south, east, north = Projection(89.99, 30).window_deg((-5000, -5000, 5000, 5000))
    assert (west, east, north) == (-180, 180, 90) and 89.9 < south < 89.95
