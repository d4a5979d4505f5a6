"""A few seeded bad days. `python -m tests.benchmarks.bad_days` flies hundreds."""

import pytest

from fleet.sim.scenario import Scenario, run
from fleet.station import Station
from maps.wind import ConstantWind
from tests.town import NOON, order, site, town, zone

TOWN = town(
    3,
    [site("mast", "charger", 1500, 1500), site("field", "alternate", -1200, 600)],
    [zone("wall", 700, -200, 900, 200)],
    ConstantWind(4, 250),
)
PLACES = [(2000, 0), (-1500, -900), (300, 2100), (1400, -1300)]
ORDERS = [order(f"o{n}", *xy, kg=2.0) for n, xy in enumerate(PLACES)]


def bad_day(seed):
    return run(TOWN, ORDERS, Scenario(NOON, seed, launch_for_s=300, random_faults=True))


@pytest.mark.parametrize("seed", [2, 3])
def test_a_bad_day_does_no_harm(seed):
    day = bad_day(seed)
    assert any(event.kind == "simulation" for event in day.events)
    assert day.verdict.failures == []


def test_a_bad_day_replays_exactly_from_its_seed():
    first, second = bad_day(1), bad_day(1)
    assert (first.events, first.verdict) == (second.events, second.verdict)
    assert first.verdict.failures == []


def test_a_station_that_breaks_down_is_a_failure_and_ends_only_its_own_run(monkeypatch):
    monkeypatch.setattr(Station, "launch", lambda _: 1 / 0)
    (failure,) = bad_day(0).verdict.failures
    assert (failure.kind, failure.who[:17]) == ("breakdowns", "ZeroDivisionError")
