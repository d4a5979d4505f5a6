"""Fit the terms of `planner.energy` by non-negative least squares, and judge the fit.

Every error here is of a whole flight that its fit had not seen, since neighbouring samples of
one flight would vouch for each other. No coefficient is negative, which keeps energy convex in
payload.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.stats import t as student

from maps.arrays import Floats
from planner.calibration.flights import FlownFlight
from planner.energy import SEA_LEVEL_KG_M3, Terms, terms
from planner.errors import PlannerError
from planner.operation import Aircraft, Calibration

FEWEST_FLIGHTS = 5
LEAST_FLYING_S = 600.0
FOLDS = 10
COVERAGE = 0.99  # of flights, by the margin
LARGEST_MARGIN = 0.25
CREDIBLE_POWER = (0.7, 2.0)  # of laden hover power by the site file
FLIGHT_SCATTER = 0.03  # between like flights, which weighs the logs against the prior
WITNESSES = 2  # flights that must have been as fast, as light or as heavy


class UnfitLogsError(PlannerError):
    """The flights cannot support a fit. The message says why, and what would."""


@dataclass(frozen=True, eq=False)
class Fit:
    calibration: Calibration
    flights: Sequence[FlownFlight]
    held_out_wh: Floats  # each flight's energy, by a fit to the others

    @property
    def errors(self) -> Floats:
        """As shares of the measured energy; negative where the fit expected too little."""
        return self.held_out_wh / [flight.measured_wh for flight in self.flights] - 1


def fit(aircraft: Aircraft, flights: Sequence[FlownFlight]) -> Fit:
    _check_evidence(aircraft, flights)
    tables = [_table(aircraft, flight) for flight in flights]
    held_out_wh = np.empty(len(flights))
    for fold in range(min(FOLDS, len(flights))):
        others = [table for i, table in enumerate(tables) if i % FOLDS != fold]
        unseen = np.array([table[:, :-1].sum(axis=0) for table in tables[fold::FOLDS]])
        held_out_wh[fold::FOLDS] = unseen @ _solve(aircraft, others) / 3600

    shortfalls = np.array([flight.measured_wh for flight in flights]) / held_out_wh - 1
    if (margin := _margin(shortfalls)) > LARGEST_MARGIN:
        worst = int(np.abs(shortfalls).argmax())
        raise UnfitLogsError(
            f"the flights disagree too much: the margin would be {margin:.0%}, and "
            f"{flights[worst].name} took {shortfalls[worst]:+.0%} against the others; "
            "check the payloads, and leave out other aircraft and flights with a fault"
        )
    coefficients = dict(zip(Terms._fields, _solve(aircraft, tables).round(4).tolist(), strict=True))
    margin = math.ceil(margin * 1000) / 1000
    calibration = Calibration(**coefficients, margin=margin, **_ranges(aircraft, flights))
    return Fit(calibration, flights, held_out_wh)


def _check_evidence(aircraft: Aircraft, flights: Sequence[FlownFlight]) -> None:
    flying_s = sum(flight.duration_s for flight in flights)
    if len(flights) < FEWEST_FLIGHTS or flying_s < LEAST_FLYING_S:
        raise UnfitLogsError(
            f"too little flying (flights: {len(flights)}, minutes: {flying_s / 60:.1f}); "
            f"to be tested on flights it has not seen, a fit needs {FEWEST_FLIGHTS} flights "
            f"and {LEAST_FLYING_S / 60:.0f} minutes"
        )
    hover_s = sum(terms(aircraft, f.segments, f.payload_kg).profile_w.sum() for f in flights)
    hover_w = sum(flight.measured_j.sum() for flight in flights) / hover_s
    if not CREDIBLE_POWER[0] <= hover_w / aircraft.hover_w <= CREDIBLE_POWER[1]:
        raise UnfitLogsError(
            f"the logs show about {hover_w:.0f} W with no payload, but {aircraft.name} has "
            f"hover_w = {aircraft.hover_w:g}; check that they are this aircraft's and that its "
            "current sensor is calibrated, or correct hover_w"
        )


def _table(aircraft: Aircraft, flight: FlownFlight) -> Floats:
    """A row for each measurement: its terms, and then its joules."""
    parts = np.column_stack(terms(aircraft, flight.segments, flight.payload_kg))
    if len(flight.measured_j) == 1:
        parts = parts.sum(axis=0, keepdims=True)
    return np.column_stack([parts, flight.measured_j])


def _solve(aircraft: Aircraft, tables: Sequence[Floats]) -> Floats:
    # Each flight counts once, however many rows it has.
    rows = [table * math.sqrt(len(table)) / table[:, -1].sum() for table in tables]
    system = np.vstack([np.vstack(rows) / FLIGHT_SCATTER, _prior(aircraft)])
    return np.asarray(nnls(system[:, :-1], system[:, -1])[0])


def _prior(aircraft: Aircraft) -> Floats:
    """Weak pulls toward the uncalibrated model, which settle what the logs cannot tell apart."""
    hover_w = aircraft.hover_w
    cruise_w_per_m2 = SEA_LEVEL_KG_M3 * aircraft.airspeed_ms**3 / 2
    beliefs = {
        "fixed_w": (0.0, 0.05 * hover_w),
        "profile_w": (hover_w, hover_w),
        "induced_w": (0.0, 0.2 * hover_w),
        "drag_m2": (0.0, 0.2 * hover_w / cruise_w_per_m2),
        "climb_cost": (1.0, 0.5),
    }
    expected, spread = np.transpose([beliefs[name] for name in Terms._fields])
    return np.column_stack([np.diag(1 / spread), expected / spread])


def _margin(shortfalls: Floats) -> float:
    """The worst shortfall, or Student's bound on the next, which is the wider for few flights."""
    count = len(shortfalls)
    reach = student.ppf(COVERAGE, count - 1) * math.sqrt(1 + 1 / count)
    return float(max(shortfalls.max(), shortfalls.mean() + reach * shortfalls.std(ddof=1), 0.0))


def _ranges(aircraft: Aircraft, flights: Sequence[FlownFlight]) -> dict[str, float]:
    fastest_ms = sorted(flight.cruise_ms for flight in flights)[-WITNESSES]
    lightest_kg = sorted(flight.payload_kg.min() for flight in flights)[WITNESSES - 1]
    heaviest_kg = sorted(flight.payload_kg.max() for flight in flights)[-WITNESSES]
    return {
        # Most logs give ground speed, and what exceeds the cruise airspeed may be a tailwind.
        "fastest_ms": round(min(fastest_ms, aircraft.airspeed_ms), 1),
        "lightest_kg": round(float(lightest_kg), 3),
        "heaviest_kg": round(float(heaviest_kg), 3),
    }
