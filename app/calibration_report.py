"""What `roost calibrate` shows: the held-out error, its plot, and the table to paste."""

import json
import re
from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_data_path

from app.tables import plain_console, table
from app.words import counted
from fleet.errors import InputError
from fleet.flight_logs import Logbook
from planner.calibration.fit import Fit
from planner.energy import trusted

NAMES_SHOWN = 3


def as_json(logbook: Logbook, fit: Fit, plot: Path) -> dict[str, Any]:
    return {
        "aircraft": logbook.aircraft.name,
        "calibration": asdict(fit.calibration),
        "toml": _toml(logbook.aircraft.name, fit),
        "mean_error": float(np.abs(fit.errors).mean()),
        "flights": [
            {"name": flight.name, "measured_wh": flight.measured_wh, "held_out_wh": held_out_wh}
            for flight, held_out_wh in zip(fit.flights, fit.held_out_wh.tolist(), strict=True)
        ],
        "set_aside": [{"name": name, "reason": reason} for name, reason in logbook.set_aside],
        "notes": _notes(logbook, fit),
        "plot": str(plot),
    }


def print_report(logbook: Logbook, fit: Fit, plot: Path) -> None:
    console, listing = plain_console(), table("Flights held out of the fit", ">")
    minutes = sum(flight.duration_s for flight in fit.flights) / 60
    listing.add_row(f"{counted(len(fit.flights), 'flight')}, in all", f"{minutes:.0f} min")
    listing.add_row("Mean energy error", f"{np.abs(fit.errors).mean():.1%}")
    listing.add_row("Range", f"{fit.errors.min():+.1%} to {fit.errors.max():+.1%}")
    listing.add_row("Margin that plans will add", f"{fit.calibration.margin:.1%}")
    console.print(listing, "")
    for line in [*set_aside(logbook), *_notes(logbook, fit), f"Plot: {plot}"]:
        console.print(line, soft_wrap=True)
    print(f"\nPaste into the site file:\n\n{_toml(logbook.aircraft.name, fit)}")


def set_aside(logbook: Logbook) -> list[str]:
    """A line for each reason."""
    by_reason = defaultdict(list)
    for name, reason in logbook.set_aside:
        by_reason[reason].append(repr(name))
    return [
        f"Set aside {', '.join(names[:NAMES_SHOWN])}"
        + (f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else "")
        + f": {reason}"
        for reason, names in by_reason.items()
    ]


def save_plot(name: str, fit: Fit, path: Path | None) -> Path:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 4), layout="constrained")
    figure.suptitle(f"{name}: each flight, by a fit that had not seen it", parse_math=False)
    against = {
        "measured energy (Wh)": [flight.measured_wh for flight in fit.flights],
        "cruise speed (m/s)": [flight.cruise_ms for flight in fit.flights],
        "payload at take-off (kg)": [flight.payload_kg[0] for flight in fit.flights],
    }
    for axes, (label, values) in zip(
        figure.subplots(1, 3, sharey=True), against.items(), strict=True
    ):
        axes.axhline(0, color="grey", linewidth=0.5)
        covered = 1 / (1 + fit.calibration.margin) - 1
        axes.axhline(100 * covered, color="tab:red", linestyle="--", label="covered by the margin")
        axes.scatter(values, 100 * fit.errors, s=14, alpha=0.7)
        axes.set_xlabel(label)
    figure.axes[0].set_ylabel("predicted over measured (%)")
    figure.axes[0].legend()
    try:
        if path is None:
            stem = re.sub(r"\W", "_", name)
            path = user_data_path("roost", ensure_exists=True) / f"calibration-{stem}.png"
        figure.savefig(path, format=path.suffix[1:])
    except (OSError, ValueError) as error:
        raise InputError(f"--plot {path}: {error}; choose another file") from None
    return path


def _toml(name: str, fit: Fit) -> str:
    key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)
    lines = (f"{field} = {value}" for field, value in asdict(fit.calibration).items())
    return "\n".join([f"[aircraft.{key}.calibration]", *lines])


def _notes(logbook: Logbook, fit: Fit) -> list[str]:
    aircraft, seen = replace(logbook.aircraft, calibration=fit.calibration), fit.calibration
    if not trusted(aircraft, 0.0):
        return [
            f"The logs hold payloads of {seen.lightest_kg:g} to {seen.heaviest_kg:g} kg, so the "
            "fit can raise energy but never lower it. Add flights both empty and with "
            f"{aircraft.payload_kg:g} kg, and state them with --payloads."
        ]
    if not trusted(aircraft, aircraft.airspeed_ms):
        return [
            f"The logs cruise at up to {seen.fastest_ms:g} m/s, so at {aircraft.airspeed_ms:g} m/s "
            "the fit can raise energy but never lower it. Add long flights at that speed."
        ]
    return []
