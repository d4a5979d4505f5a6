"""Energy error on real flights of a DJI Matrice 100, through the product's readers and fit.

    python -m tests.benchmarks.energy FOLDER [--cross-validate]

The data is Rodrigues, Patrikar, Choudhry et al., "Data Collected with Package Delivery
Quadcopter Drone", Carnegie Mellon University, doi:10.1184/R1/12683453. The fit has the paper's
120 training flights and is tested on the other 76 route flights. `--cross-validate` scores
the 120 alone, in ten folds: choices are made on that.

Errors are against all the energy in a recording, time on the ground included.
"""

import argparse
import csv
import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from fleet.flight_logs import Logbook
from fleet.log_csv import read_csv_log, read_payloads
from fleet.log_table import read_log_table
from maps.arrays import Floats
from maps.atmosphere import density_kg_m3
from maps.projection import Projection
from planner.calibration.fit import FOLDS, fit
from planner.calibration.flights import FlownFlight
from planner.energy import Segments, energy_wh, fitted_j
from planner.motion import add_columns, pace
from planner.operation import Aircraft, Rules
from planner.outlook import Extremes

LOG = "flights_all_reduced.csv.gz"
FIELD_M = 270.0  # above sea level
CORNER_M = 15.0

# Mass and rotors are the authors'. The descent rate, which is not published, was chosen on the 120.
MATRICE = Aircraft(
    name="m100",
    mass_kg=3.715,
    payload_kg=0.5,
    battery_wh=130,
    hover_w=470,
    rotors=4,
    rotor_diameter_m=0.3,
    airspeed_ms=12,
    climb_ms=3.0,
    descent_ms=2.25,
    wind_limit_ms=10,
)


@dataclass(frozen=True)
class Trial:
    flown: FlownFlight
    planned: Segments
    used_wh: float


def planned(corners_xy: Floats, sheet: dict[str, str]) -> Segments:
    """The planner's timing of the waypoints, at the commanded speed and heights, in calm air."""
    heights_m = [float(each) for each in sheet["altitude"].split("-")]
    along = np.linspace(0, len(heights_m) - 1, len(corners_xy))
    path = np.column_stack([corners_xy, np.interp(along, range(len(heights_m)), heights_m)])
    points, offsets = add_columns(path, np.array([0, len(path)]), np.zeros(1), np.zeros(1))
    aircraft = replace(MATRICE, airspeed_ms=float(sheet["speed"]))
    calm = Extremes(*np.zeros((len(Extremes._fields), len(points)), np.float32))
    seconds = pace(aircraft, points, offsets, calm).seconds[1:]
    steps = np.diff(points, axis=0)
    speed_ms = np.linalg.norm(steps[:, :2], axis=1) / seconds
    standard_kg_m3 = density_kg_m3(FIELD_M + points[1:, 2], np.nan, np.nan)
    return Segments(seconds, steps[:, 2], speed_ms, standard_kg_m3)


def waypoints(folder: Path) -> dict[str, Floats]:
    """The missions are not published, so their waypoints are the corners of the ground tracks."""
    rows = np.loadtxt(folder / LOG, delimiter=",", skiprows=1, usecols=(0, 7, 6))
    corners = {}
    for track in np.split(rows, 1 + np.flatnonzero(np.diff(rows[:, 0]))):
        label, lat, lon = track.T
        line = shapely.LineString(Projection(lat[0], lon[0]).to_xy(lat, lon))
        route = line.simplify(CORNER_M, preserve_topology=False)
        corners[f"{label[0]:.0f}"] = shapely.get_coordinates(route)
    return corners


def read_trials(folder: Path) -> dict[str, Trial]:
    logbook = Logbook(MATRICE, {}, read_payloads(folder / "parameters.csv", MATRICE))
    logbook.read(folder / LOG)
    flown = {flight.name.removeprefix(f"{LOG} "): flight for flight in logbook.flights}
    power_w = {label: log.power_w for label, log, _ in read_csv_log(folder / LOG, MATRICE)}
    corners = waypoints(folder)
    with (folder / "parameters.csv").open(newline="") as file:
        sheets = {row["flight"]: row for row in csv.DictReader(file) if row["route"][0] == "R"}
    return {
        label: Trial(
            flown[label],
            planned(corners[label], sheet),
            float(power_w[label].integrals([-np.inf, np.inf])[0] / 3600),
        )
        for label, sheet in sheets.items()
    }


def predictions(training: list[Trial], tested: list[Trial]) -> Floats:
    """By flight, over its measured energy: flown and planned, bare and then with margins."""
    calibration = fit(MATRICE, [trial.flown for trial in training]).calibration
    aircraft, rows = replace(MATRICE, calibration=calibration), []
    for trial in tested:
        both, payload_kg = (trial.flown.segments, trial.planned), trial.flown.payload_kg[0]
        bare_wh = [fitted_j(aircraft, calibration, each, payload_kg).sum() / 3600 for each in both]
        allowed_wh = [energy_wh(aircraft, Rules(), each, payload_kg).sum() for each in both]
        rows.append(np.array([*bare_wh, *allowed_wh]) / trial.used_wh)
    return np.array(rows)


def benchmark(folder: Path, cross_validate: bool) -> dict[str, dict[str, float]]:
    trials = read_trials(folder)
    listed = read_log_table(folder / "paper_training_flights.csv").columns["flight"].cells
    training = [trials.pop(label) for label in listed]
    if cross_validate:
        splits = [
            ([t for i, t in enumerate(training) if i % FOLDS != fold], training[fold::FOLDS])
            for fold in range(FOLDS)
        ]
    else:
        splits = [(training, list(trials.values()))]
    ratios = np.concatenate([predictions(*split) for split in splits]).T
    return {
        name: {
            "flights": len(bare),
            "mean_error_pct": round(100 * np.abs(bare - 1).mean(), 2),
            "bias_pct": round(100 * (bare.mean() - 1), 2),
            "covered": int((allowed >= 1).sum()),
            "least_spare_pct": round(100 * (allowed.min() - 1), 1),
            "mean_spare_pct": round(100 * (allowed.mean() - 1), 1),
        }
        for name, bare, allowed in zip(("flown", "planned"), ratios[:2], ratios[2:], strict=True)
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Energy error on the CMU Matrice 100 flights.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cross-validate", action="store_true")
    print(json.dumps(benchmark(**vars(parser.parse_args()))))
