"""What a track meets in the air, read from the source at the place and time of each moment."""

from collections.abc import Iterator

import numpy as np

from maps.errors import MapError
from planner.flight import Flight
from planner.operation import Operation
from planner.validator.violation import Rule, Violation

SAMPLE_S = 2.0
ROUNDING = 0.01


def check_weather(operation: Operation, flight: Flight) -> Iterator[Violation]:
    aircraft, track, world = flight.drone.aircraft, flight.track, operation.world
    edges_s = np.union1d(np.arange(0, track.duration_s, SAMPLE_S), track.elapsed_s)
    elapsed_s = (edges_s[:-1] + edges_s[1:]) / 2
    samples, times_s = track.at(elapsed_s), flight.start_s + elapsed_s
    xy, agl_m = samples[:, :2], samples[:, 2] - world.terrain.ground_m(samples[:, :2])
    try:
        wind_ms = world.wind.velocity_ms(xy, agl_m, times_s)
    except MapError:
        yield Violation(Rule.WEATHER, flight, "flies at a time that the forecast does not cover")
        return
    weather, speed_ms = world.wind.conditions(xy, times_s), np.linalg.norm(wind_ms, axis=1)

    ground_ms = np.diff(track.points[:, :2], axis=0) / np.diff(track.elapsed_s)[:, None]
    ground_ms = ground_ms[np.searchsorted(track.elapsed_s[1:-1], elapsed_s)]
    # Wind of no known direction is taken as dead ahead.
    through_air_ms = ground_ms - wind_ms * (1 - weather.variable[:, None])
    airspeed_ms = (np.linalg.norm(through_air_ms, axis=1) + weather.variable * speed_ms).max()
    if not airspeed_ms <= aircraft.airspeed_ms + ROUNDING:
        detail = f"needs an airspeed of {airspeed_ms:.1f} m/s, over its {aircraft.airspeed_ms:g}"
        yield Violation(Rule.FLYABLE if flight.origin else Rule.HEADWAY, flight, detail)

    for name, met, limit, unit in (
        ("wind", speed_ms, aircraft.wind_limit_ms, "m/s"),
        ("gusts", weather.gust_ms, aircraft.strongest_gust_ms, "m/s"),
        ("rain", weather.rain_mm_h, aircraft.rain_limit_mm_h, "mm/h"),
    ):
        if (met > limit + ROUNDING).any():
            detail = f"meets {name} of {np.nanmax(met):.1f} {unit}, over its {limit:g} {unit}"
            yield Violation(Rule.WEATHER, flight, detail)
    if (weather.temperature_c < aircraft.coldest_c - ROUNDING).any():
        coldest_c = np.nanmin(weather.temperature_c)
        detail = f"meets cold of {coldest_c:.1f} °C, below its {aircraft.coldest_c:g} °C"
        yield Violation(Rule.WEATHER, flight, detail)
