"""Ask Open-Meteo for a forecast, and read its answers. Its data is CC BY 4.0, Open-Meteo.com."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta, timezone
from typing import Any
from urllib.parse import urlencode

import numpy as np

from maps import weather_fields as fields
from maps.arrays import Floats
from maps.atmosphere import pressure_share
from maps.projection import Bounds, Projection
from maps.weather_series import Series
from maps.wind import KNOT_MS, Conditions, Vectors, blowing

FREE_SERVER = "https://api.open-meteo.com"  # for non-commercial use only
CUSTOMER_SERVER = "https://customer-api.open-meteo.com"
ENDPOINT = "/v1/forecast"
# Each place counts as a call, and so do each ten variables. The free limit is 10,000 a day.
VARIABLES = (
    *(f"wind_{what}_{agl_m}m" for agl_m in (10, 80, 120) for what in ("speed", "direction")),
    *("wind_gusts_10m", "precipitation", "temperature_2m", "surface_pressure"),
)
MOST_A_SIDE = 5
SPACING_M = 8000.0
FORECAST_HOURS = 48  # a day's plan, and a day more in case the uplink fails

_BLOCKS = ("hourly", "minutely_15", "current")
_OLD_NAMES = re.compile(r"^wind(?=speed|direction|gusts)")
_WIND_SPEED = re.compile(r"wind_speed_(?P<level>(?P<height>\d+)(?P<unit>m|hPa))(?P<model>_\w+)?")
_SPEED_UNITS = {"km/h": 1 / 3.6, "m/s": 1.0, "kn": KNOT_MS, "mp/h": 0.44704, "mph": 0.44704}
_UNITS: dict[tuple[float, float], dict[str, float]] = {
    fields.SPEED_MS: _SPEED_UNITS,
    fields.BEARING_DEG: {"°": 1.0},
    fields.TEMPERATURE_C: {"°C": 1.0, "°F": 5 / 9},
    fields.PRESSURE_HPA: {"hPa": 1.0},
    fields.RAIN_MM: {"mm": 1.0, "inch": 25.4},
    fields.ALTITUDE_M: {"m": 1.0, "ft": 0.3048},
}


def sample_points(projection: Projection, bounds: Bounds) -> list[tuple[float, float]]:
    """Latitudes and longitudes to ask for: the middles of a coarse grid over the area."""

    def middles(low: float, high: float) -> Floats:
        count = min(MOST_A_SIDE, max(1, math.ceil((high - low) / SPACING_M)))
        return low + (np.arange(count) + 0.5) * (high - low) / count

    west, south, east, north = bounds
    grid = [(x, y) for y in middles(south, north) for x in middles(west, east)]
    lat, lon = projection.to_lat_lon(grid)
    return list(zip(lat.tolist(), lon.tolist(), strict=True))


def request_url(
    points_lat_lon: Iterable[tuple[float, float]], key: str | None = None, server: str | None = None
) -> str:
    """A `key` selects the commercial service, and is part of the URL: do not log it."""
    lat, lon = zip(*points_lat_lon, strict=True)
    query = {
        "latitude": ",".join(f"{each:.3f}" for each in lat),
        "longitude": ",".join(f"{each:.3f}" for each in lon),
        "hourly": ",".join(VARIABLES),
        "wind_speed_unit": "ms",
        "timeformat": "unixtime",
        "cell_selection": "nearest",  # the default avoids water, where the wind is stronger
        "past_hours": 1,
        "forecast_hours": FORECAST_HOURS,
        **({"apikey": key} if key else {}),
    }
    root = (server or (CUSTOMER_SERVER if key else FREE_SERVER)).rstrip("/")
    return f"{root.removesuffix(ENDPOINT)}{ENDPOINT}?{urlencode(query, safe=',')}"


def read_place(response: Mapping[str, Any], remarks: list[str]) -> Series:
    """One place of a response, from the longest-reaching of its blocks that has a wind."""
    for name in _BLOCKS:
        if isinstance(response.get(name), dict) and (block := _Block(response, name)).speed_keys:
            break
    else:
        raise ValueError("it has no wind (ask for hourly=wind_speed_10m,wind_direction_10m)")
    if len(block.models) > 1:
        remarks.append(f"has {len(block.models)} models; each hour is from the first that has it")
    elevation_m = fields.number(response, "elevation", fields.ALTITUDE_M)
    agl_m, air_ms = block.profile(elevation_m)
    lat, lon = fields.position(response, "latitude", "longitude")
    series = Series(lat, lon, block.times_s, agl_m, air_ms, block.conditions(elevation_m))
    return series.observed() if name == "current" else series


class _Block:
    """Columns of values against time. With several models, each name ends in its model's."""

    def __init__(self, response: Mapping[str, Any], name: str) -> None:
        self._name, units = name, response.get(f"{name}_units")
        self._columns = _renamed(response[name])
        self._units = _renamed(units) if isinstance(units, dict) else {}
        self.speed_keys = [key for key in map(_WIND_SPEED.fullmatch, self._columns) if key]
        self.models = list(dict.fromkeys(key["model"] or "" for key in self.speed_keys))
        self.times_s = self._times_s(fields.number(response, "utc_offset_seconds", (-86400, 86400)))

    def profile(self, elevation_m: float) -> tuple[Floats, Vectors]:
        """Heights above ground and winds, as [time, level]. Each time is from one model."""
        agl_m = np.full((len(self.times_s), len(self.speed_keys)), np.nan)
        air_ms = np.full(agl_m.shape, np.nan, complex)
        for model in self.models:
            unfilled = np.isnan(air_ms).all(axis=1)
            for level, heights_m, winds_ms in self._levels(model, elevation_m):
                # Pressure levels are given even where they lie under the ground.
                rows = unfilled & (heights_m >= 1) & np.isfinite(winds_ms)
                agl_m[rows, level], air_ms[rows, level] = heights_m[rows], winds_ms[rows]
        return agl_m, air_ms

    def conditions(self, elevation_m: float) -> Conditions:
        period_s = 900.0  # of `current`
        if self._name != "current":
            period_s = np.diff(self.times_s).min() if len(self.times_s) > 1 else 3600.0
        surface_hpa = self._first(fields.PRESSURE_HPA, "surface_pressure")
        reduced_hpa = surface_hpa / pressure_share(elevation_m)
        sea_level_hpa = self._first(fields.PRESSURE_HPA, "pressure_msl")
        return Conditions(
            self._first(fields.SPEED_MS, "wind_gusts_10m"),
            self._first(fields.RAIN_MM, "precipitation", "rain") * 3600 / period_s,
            self._first(fields.TEMPERATURE_C, "temperature_2m", "temperature_80m"),
            np.where(np.isnan(reduced_hpa), sea_level_hpa, reduced_hpa),
            np.zeros(len(self.times_s)),
        )

    def _levels(self, model: str, elevation_m: float) -> Iterator[tuple[int, Floats, Vectors]]:
        for level, key in enumerate(self.speed_keys):
            if (key["model"] or "") != model:
                continue
            speed_ms = self._column(key[0], fields.SPEED_MS)
            from_deg = self._column(f"wind_direction_{key['level']}{model}", fields.BEARING_DEG)
            heights_m = np.full(len(speed_ms), float(key["height"]))
            if key["unit"] == "hPa":
                name = f"geopotential_height_{key['level']}{model}"
                heights_m = self._column(name, fields.ALTITUDE_M) - elevation_m
            yield level, heights_m, blowing(speed_ms, np.where(speed_ms == 0, 0, from_deg))

    def _first(self, limits: tuple[float, float], *variables: str) -> Floats:
        """At each time, the value from the first variable and model that has one."""
        values = np.full(len(self.times_s), np.nan)
        for key in (variable + model for variable in variables for model in self.models):
            values = np.where(np.isnan(values), self._column(key, limits), values)
        return values

    def _column(self, key: str, limits: tuple[float, float]) -> Floats:
        name, values, unit = f"{self._name}.{key}", self._listed(key), str(self._units.get(key))
        if all(value is None for value in values):  # its unit is then "undefined"
            return np.full(len(self.times_s), np.nan)
        if len(values) != len(self.times_s):
            raise ValueError(f"{name} has {len(values)} values for {len(self.times_s)} times")
        if unit not in _UNITS[limits]:
            expected = " or ".join(_UNITS[limits])
            raise ValueError(f"{self._name}_units must give {key} as {expected}")
        return fields.numbers(name, values, limits, _UNITS[limits][unit], 32 * (unit == "°F"))

    def _times_s(self, offset_s: float) -> Floats:
        name = f"{self._name}.time"
        times = [_posix_s(t, offset_s) if isinstance(t, str) else t for t in self._listed("time")]
        times_s = fields.numbers(name, times, fields.TIME_S)
        if not len(times_s) or not (np.diff(times_s, prepend=-np.inf) > 0).all():
            raise ValueError(f"{name} must list times in increasing order")
        return times_s

    def _listed(self, key: str) -> list[Any]:
        values = self._columns.get(key)
        return values if isinstance(values, list) else [values]


def _renamed(columns: Mapping[str, Any]) -> dict[str, Any]:
    return {_OLD_NAMES.sub("wind_", key): values for key, values in columns.items()}


def _posix_s(text: str, offset_s: float) -> float:
    """One offset holds for a whole response, even past a clock change in its named zone."""
    time = datetime.fromisoformat(text.replace("Z", "+00:00"))
    if time.tzinfo is None:
        if math.isnan(offset_s):
            raise ValueError("utc_offset_seconds is missing, so its times are ambiguous")
        time = time.replace(tzinfo=timezone(timedelta(seconds=offset_s)))
    return time.timestamp()
