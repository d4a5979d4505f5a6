import pytest

from app.console.scanner import Bursts


@pytest.mark.parametrize(("gap_s", "ignored"), [(0.005, "ausanne"), (0.2, "")])
def test_the_very_first_label_cannot_land_the_fleet_and_fingers_still_can(gap_s, ignored):
    bursts, keys = Bursts(), enumerate("Lausanne")
    stray = [key for n, key in keys if bursts.is_stray(9 + n * gap_s, False, False, key == "L")]
    assert "".join(stray) == ignored
