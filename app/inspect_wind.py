"""The wind and weather that a forecast or a set of reports gives at a point."""

import math
from functools import partial

from app.inspection import Probe, Subject, print_json, stamp
from app.tables import plain_console, print_notes, print_rows, say
from maps.projection import Projection
from maps.weather_files import read_weather
from maps.wind import Wind

HERE = (0.0, 0.0)
PROFILE_AGL_M = (10.0, 30.0, 80.0, 120.0)
CONDITIONS = {
    "gust_ms": ("Gusts", "m/s"),
    "rain_mm_h": ("Rain", "mm/h"),
    "temperature_c": ("Temperature", "°C"),
    "pressure_hpa": ("Pressure at sea level", "hPa"),
}


def inspect_wind(subject: Subject, probe: Probe) -> None:
    wind = subject.read("wind", partial(read_weather, projection=Projection(probe.lat, probe.lon)))
    speed_ms, from_deg = _blowing(wind, probe.agl_m, probe.time_s)
    conditions = wind.conditions(HERE, probe.time_s)
    values = {name: round(float(getattr(conditions, name)), 2) for name in CONDITIONS}
    known = {name: value for name, value in values.items() if not math.isnan(value)}
    if subject.as_json:
        weather = dict.fromkeys(CONDITIONS) | known
        print_json({"speed_ms": speed_ms, "from_deg": from_deg, **weather, "notes": wind.remarks})
        return
    console = plain_console()
    first, last = (stamp(time_s, probe.timezone) for time_s in wind.span_s)
    say(console, f"{subject.name}: covers {first} to {last}\n", "bold")
    heights_m = sorted({*PROFILE_AGL_M, probe.agl_m}, reverse=True)
    profile = [(agl_m, *_blowing(wind, agl_m, probe.time_s)) for agl_m in heights_m]
    rows = [(f"{agl_m:g} m", f"{ms:.1f} m/s", f"{deg:.0f}°") for agl_m, ms, deg in profile]
    print_rows(console, (">Height", ">Speed", ">From"), rows)
    near_ground = [
        (label, f"{known[name]:.1f} {unit}" if name in known else "not given")
        for name, (label, unit) in CONDITIONS.items()
    ]
    print_rows(console, ("Near the ground", ""), near_ground)
    print_notes(console, wind.remarks)
    say(console, f"{speed_ms:.1f} m/s from {from_deg:.0f}°: {probe}.", "bold")


def _blowing(wind: Wind, agl_m: float, time_s: float) -> tuple[float, float]:
    """The speed, and the bearing that it comes from."""
    east_ms, north_ms = wind.velocity_ms(HERE, agl_m, time_s)
    from_deg = math.degrees(math.atan2(-east_ms, -north_ms))
    return round(math.hypot(east_ms, north_ms), 2), round(from_deg % 360, 1) % 360
