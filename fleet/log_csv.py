"""Recordings from CSV logs, and the payloads that a flight sheet gives them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from firmware_bridge.logs.recording import Recording, Series
from fleet.errors import InputError
from fleet.log_table import LogTable, read_log_table
from maps.arrays import Floats
from planner.operation import Aircraft

OVERLOAD = 3.0  # times `payload_kg`, which no aircraft lifts


def read_csv_log(path: Path, aircraft: Aircraft) -> Iterator[tuple[str, Recording, Series]]:
    """Each label in the flight column, with its recording and any payloads that rows give."""
    table = read_log_table(path)
    has = table.columns.keys()
    electrical = ["power"] if "power" in has else ["voltage", "current"]
    moving = next((each for each in (["airspeed"], ["vx", "vy"]) if has >= set(each)), ["speed"])
    table.require("time", *electrical, "altitude", *moving)
    time_s, altitude_m = table.numbers("time"), table.numbers("altitude")
    power_w = np.prod([table.numbers(name) for name in electrical], axis=0)
    speed_ms = np.linalg.norm([table.numbers(name) for name in moving], axis=0)
    payload_kg = _payloads_kg(table, aircraft) if "payload" in has else np.full(len(time_s), np.nan)

    rows = defaultdict(list)
    labels = table.columns["flight"].cells if "flight" in has else [""] * len(time_s)
    for row, label in enumerate(labels):
        rows[label].append(row)
    for label, own in rows.items():
        _check_clock(table, time_s, own)
        power, altitude, speed, payload = (
            Series.of(time_s[own], values[own])
            for values in (power_w, altitude_m, speed_ms, payload_kg)
        )
        yield label, Recording(power, altitude, speed), payload


def read_payloads(path: Path, aircraft: Aircraft) -> dict[str, float]:
    """Kilograms by a flight's label or by a log's file name."""
    table = read_log_table(path)
    table.require("flight", "payload")
    payloads_kg = _payloads_kg(table, aircraft).tolist()
    listed = zip(table.columns["flight"].cells, payloads_kg, strict=True)
    return {label: payload_kg for label, payload_kg in listed if not np.isnan(payload_kg)}


def _payloads_kg(table: LogTable, aircraft: Aircraft) -> Floats:
    payloads, most_kg = table.numbers("payload"), OVERLOAD * aircraft.payload_kg
    # With no unit they are kilograms, unless every load can only be grams.
    if table.columns["payload"].scale is None and (payloads[payloads > 0] > most_kg).all():
        payloads = payloads / 1000
    if len(wrong := np.flatnonzero((payloads < 0) | (payloads > most_kg))):
        raise InputError(
            f"{table.path}, row {table.row_numbers[wrong[0]]}: {aircraft.name} cannot carry "
            f"{payloads[wrong[0]]:g} kg; correct it, or name the column payload_g or payload_lb"
        )
    return payloads


def _check_clock(table: LogTable, time_s: Floats, rows: list[int]) -> None:
    """Sorting a clock that restarts would shuffle separate flights into one."""
    steps_s = np.diff(time_s[rows])
    if (steps_s > 0).any() and len(back := np.flatnonzero(steps_s < -1)):
        raise InputError(
            f"{table.path}, row {table.row_numbers[rows[back[0] + 1]]}: time goes back; "
            "sort the rows, or tell the flights apart in a column named flight"
        )
