"""The weather over the sites for the hours ahead, against the fleet's limits."""

import math
from itertools import pairwise

import numpy as np

from fleet.charts import CRUISE_AGL_M
from fleet.shift_view import WeatherHour
from maps.arrays import Floats
from maps.errors import MapError
from planner.hazards import bars, describe
from planner.operation import Operation
from planner.outlook import Extremes

HOURS = 8
SAMPLES = 5  # in each hour, both ends included


def hours_ahead(operation: Operation, now_s: float) -> list[WeatherHour]:
    """The rest of this hour, and then whole ones, for as long as the forecast lasts."""
    try:
        until_s = operation.world.wind.covered_until_s(now_s)
    except MapError:
        return []
    minutes, seconds = map(int, operation.clock(now_s, "%M %S").split())
    edges_s = math.floor(now_s) - 60 * minutes - seconds + 3600.0 * np.arange(HOURS + 1)
    edges_s = np.unique(edges_s.clip(now_s, until_s)).tolist()
    return [weather(operation, *span_s) for span_s in pairwise(edges_s)]


def weather(operation: Operation, from_s: float, until_s: float) -> WeatherHour:
    """Raises MapError if the forecast does not cover it."""
    wind = operation.world.wind
    xy = np.array([site.pads[0] for site in operation.sites.values()])[:, None]
    times_s = np.linspace(from_s + min(1.0, until_s - from_s), until_s, SAMPLES)
    near = wind.conditions(xy, times_s)
    speeds_ms = np.linalg.norm(wind.velocity_ms(xy, CRUISE_AGL_M, times_s), axis=-1)
    met = speeds_ms, -near.temperature_c, near.gust_ms, near.rain_mm_h
    wind_ms, cold_c, gust_ms, rain_mm_h = (np.fmax.reduce(each, axis=1) for each in met)
    unused = np.zeros(len(xy), np.float32)
    by_site = Extremes(*[unused] * len(Extremes._fields))._replace(
        wind_ms=wind_ms, minus_temperature_c=cold_c, gust_ms=gust_ms, rain_mm_h=rain_mm_h
    )
    barred, why = [], ""
    for aircraft in dict.fromkeys(drone.aircraft for drone in operation.drones.values()):
        found = bars(aircraft, by_site, np.arange(len(xy) + 1))
        barred.append(found["hazard"].all())
        if found["hazard"].any():
            why = why or describe(aircraft, found[found["hazard"] > 0][0])
    gust, rain, cold = (_worst(each) for each in (gust_ms, rain_mm_h, cold_c))
    coldest_c = None if cold is None else -cold
    return WeatherHour(from_s, _worst(wind_ms) or 0.0, gust, rain, coldest_c, why, all(barred))


def _worst(figures: Floats) -> float | None:
    worst = float(np.fmax.reduce(figures))
    return None if math.isnan(worst) else round(worst, 1)
