from dataclasses import replace

import numpy as np
import pytest

from planner.calibration.fit import UnfitLogsError, fit
from planner.calibration.flights import FlownFlight
from planner.energy import Segments, fitted_j
from tests.benchmarks.energy import benchmark
from tests.planner.test_energy import COURIER, THRIFTY


def flights(count, scatter=0.0, scale=1.0, seed=0):
    rng, flown = np.random.default_rng(seed), []
    for number in range(count):
        speed_ms = np.repeat([0.0, rng.uniform(8, 16), 0.0], [5, 40, 5])
        segments = Segments(np.full(50, 5.0), np.repeat([12.0, 0, -12], [5, 40, 5]), speed_ms, 1.15)
        payload_kg = np.full(50, 3.0 * (number % 2))
        joules = fitted_j(COURIER, THRIFTY, segments, payload_kg) * rng.normal(scale, scatter)
        flown.append(FlownFlight(f"f{number}", segments, payload_kg, joules))
    return flown


def test_a_fit_recovers_the_aircraft_and_what_the_logs_held():
    result = fit(COURIER, flights(40))
    assert np.abs(result.errors).max() < 0.01  # the prior leaves a little
    assert result.calibration.induced_w == pytest.approx(THRIFTY.induced_w, rel=0.15)
    assert (result.calibration.lightest_kg, result.calibration.heaviest_kg) == (0, 3)
    assert 15 < result.calibration.fastest_ms <= 16


def test_whole_flight_totals_are_enough():
    totals = [replace(f, measured_j=f.measured_j.sum(keepdims=True)) for f in flights(30)]
    assert np.abs(fit(COURIER, totals).errors).mean() < 0.01


@pytest.mark.parametrize("count", [6, 60])
def test_the_margin_covers_later_flights(count):
    calibration = fit(COURIER, flights(count, scatter=0.03)).calibration
    covered = [
        fitted_j(COURIER, calibration, f.segments, f.payload_kg).sum() * (1 + calibration.margin)
        >= f.measured_j.sum()
        for f in flights(300, scatter=0.03, seed=1)
    ]
    assert np.mean(covered) >= 0.97


def test_a_flight_is_scored_by_a_fit_that_has_not_seen_it():
    first, *others = flights(6)
    hungry = replace(first, measured_j=1.04 * first.measured_j)
    assert fit(COURIER, [hungry, *others]).held_out_wh[0] == pytest.approx(
        fit(COURIER, [first, *others]).held_out_wh[0]
    )


def test_one_heavy_flight_does_not_vouch_for_heavy_loads():
    flown = flights(12)
    assert fit(COURIER, [flown[1], *flown[::2]]).calibration.heaviest_kg == 0


@pytest.mark.parametrize(
    ("flown", "reason"),
    [
        (flights(4), "needs 5 flights"),
        (flights(8, scale=0.5), "current sensor"),
        (flights(8, scatter=0.2), "disagree"),
    ],
)
def test_flights_that_cannot_support_a_fit_are_refused(flown, reason):
    with pytest.raises(UnfitLogsError, match=reason):
        fit(COURIER, flown)


def test_the_matrice_100_flights_meet_their_targets(shared):
    scores = benchmark(shared / "data/energy/cmu_m100", cross_validate=False)
    assert scores["flown"]["flights"] == 76
    assert scores["flown"]["mean_error_pct"] <= 2.4
    assert scores["planned"]["mean_error_pct"] <= 6
    assert min(each["covered"] for each in scores.values()) >= 75
