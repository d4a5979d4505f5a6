import numpy as np
import pytest

from maps.wind import ConstantWind


@pytest.mark.parametrize(("from_deg", "velocity"), [(0, [0, -4]), (270, [4, 0]), (360, [0, -4])])
def test_air_moves_away_from_where_the_wind_comes_from(from_deg, velocity):
    assert ConstantWind(4, from_deg).velocity_ms([0, 0], 50, 0) == pytest.approx(velocity)


def test_places_heights_and_times_broadcast():
    velocity = ConstantWind(4, 0).velocity_ms(np.zeros((5, 2)), 50, np.zeros((3, 1)))
    assert velocity.shape == (3, 5, 2)
