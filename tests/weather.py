"""Open-Meteo responses made to order. They start at the town's noon and are in m/s."""

import numpy as np

from maps.forecast import Forecast
from maps.open_meteo import read_place
from tests.town import NOON, PROJECTION

UNITS = {"speed": "m/s", "gusts": "m/s", "direction": "°", "temperature": "°C"}
UNITS |= {"precipitation": "mm", "pressure": "hPa"}


def response(xy=(0, 0), **columns):
    """One value an hour in each column; a lone value is repeated."""
    hours = max(np.size(values) for values in columns.values())
    hourly = {key: v if isinstance(v, list) else [v] * hours for key, v in columns.items()}
    units = {key: next(unit for word, unit in UNITS.items() if word in key) for key in columns}
    lat, lon = map(float, PROJECTION.to_lat_lon(xy))
    return {
        "latitude": lat,
        "longitude": lon,
        "elevation": 200.0,
        "utc_offset_seconds": 0,
        "hourly_units": units,
        "hourly": {"time": [NOON + 3600 * hour for hour in range(hours)], **hourly},
    }


def uniform(speed_ms, from_deg, xy=(0, 0), **columns):
    """The same wind at every height that is flown."""
    for agl_m in (10, 180):
        columns |= {f"wind_speed_{agl_m}m": speed_ms, f"wind_direction_{agl_m}m": from_deg}
    return response(xy, **columns)


def forecast(*responses):
    return Forecast("forecast", [read_place(each, []) for each in responses], PROJECTION, [])


def unsettled_response(dice, hours, xy=(0, 0), strongest_ms=6.0):
    """Wind and showers that are drawn afresh for each height and hour."""

    def column(low, high):
        return dice.uniform(low, high, hours).round(1).tolist()

    columns = {"temperature_2m": column(-5, 25), "wind_gusts_10m": column(3, 10.1)}
    for agl_m in (10, 80, 120):
        columns[f"wind_speed_{agl_m}m"] = column(0, strongest_ms * (agl_m / 80) ** 0.2)
        columns[f"wind_direction_{agl_m}m"] = column(0, 360)
    return response(xy, precipitation=dice.choice([0.0] * 49 + [0.4], hours).tolist(), **columns)
