"""A few days of overlapping commands, faults and restarts."""

import pytest

from tests.benchmarks.chaos import Chaos


@pytest.mark.parametrize("seed", range(4))
def test_what_must_hold_whatever_happens_holds(seed):
    assert Chaos(seed).play() == []
