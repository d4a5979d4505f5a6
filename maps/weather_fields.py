"""Checked values from the JSON of weather services. What is wrong raises ValueError."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from maps.arrays import Floats

# What each quantity can be on Earth. Anything else is a marker such as -999, or a wrong unit.
SPEED_MS = (0.0, 200.0)
BEARING_DEG = (0.0, 360.0)
TEMPERATURE_C = (-100.0, 70.0)
PRESSURE_HPA = (250.0, 1150.0)
RAIN_MM = (0.0, 2000.0)
ALTITUDE_M = (-2000.0, 60_000.0)
TIME_S = (-2.3e9, 1e10)


def numbers(
    name: str, values: Any, limits: tuple[float, float], scale: float = 1.0, zero: float = 0.0
) -> Floats:
    """`(values - zero) * scale`, with null as NaN."""
    listed = values if isinstance(values, list) else [values]
    result = np.full(len(listed), np.nan)
    for i, value in enumerate(listed):
        if value is None:
            continue
        try:
            result[i] = (float(value) - zero) * scale
        except (TypeError, ValueError, OverflowError):
            result[i] = np.inf
        if isinstance(value, bool) or result[i] < limits[0] or result[i] > limits[1]:
            where = f"{name}[{i}]" if listed is values else name
            raise ValueError(f"{where} cannot be {value!r:.40}")
    return result


def number(
    record: Mapping[str, Any], key: str, limits: tuple[float, float], scale: float = 1.0
) -> float:
    """NaN if it is absent."""
    if isinstance(record.get(key), list):
        raise ValueError(f"{key} cannot be a list")
    return float(numbers(key, record.get(key), limits, scale)[0])


def position(record: Mapping[str, Any], lat_key: str, lon_key: str) -> tuple[float, float]:
    lat, lon = number(record, lat_key, (-90, 90)), number(record, lon_key, (-180, 360))
    if np.isnan(lat + lon):
        raise ValueError(f"{lat_key} or {lon_key} is missing")
    return lat, lon
