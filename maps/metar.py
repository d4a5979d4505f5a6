"""Read airfield reports, in the JSON of aviationweather.gov."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from maps import weather_fields as fields
from maps.weather_series import Series
from maps.wind import KNOT_MS, Conditions, blowing

ANEMOMETER_AGL_M = 10.0
# A report gives only a class of intensity: light, moderate or heavy. These are the tops of them.
RAIN_MM_H = {"-": 2.5, "": 7.6, "+": 50.0}
_FALLING = re.compile("DZ|RA|SN|SG|PL|GR|GS|UP")


class _Report(NamedTuple):
    time_s: float
    speed_ms: float
    from_deg: float  # NaN if it is variable
    gust_ms: float
    rain_mm_h: float
    temperature_c: float
    pressure_hpa: float


def read_stations(records: Sequence[Mapping[str, Any]], remarks: list[str]) -> list[Series]:
    stations: dict[tuple[float, float], dict[float, _Report]] = defaultdict(dict)
    for number, record in enumerate(records, 1):
        name = f"report {number} ({record.get('icaoId')!s:.8})"
        try:
            report, place = _report(record), fields.position(record, "lat", "lon")
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
        if math.isnan(report.speed_ms):
            remarks.append(f"{name} has no wind, and is left out")
            continue
        if math.isnan(report.from_deg) and report.speed_ms:
            remarks.append(f"{name} has a variable wind, which is taken as against every leg")
        stations[place].setdefault(report.time_s, report)  # newest first, so a correction wins
    by_time = {place: sorted(reports.values()) for place, reports in stations.items()}
    winds = [blowing(each.speed_ms, each.from_deg) for day in by_time.values() for each in day]
    upwind = -np.nansum(winds)
    prevailing_deg = math.degrees(math.atan2(upwind.real, upwind.imag))
    return [_series(*place, reports, prevailing_deg) for place, reports in by_time.items()]


def _report(record: Mapping[str, Any]) -> _Report:
    time_s = fields.number(record, "obsTime", fields.TIME_S)
    if math.isnan(time_s):
        raise ValueError("obsTime is missing")
    speed_ms = fields.number(record, "wspd", fields.SPEED_MS, KNOT_MS)
    variable = str(record.get("wdir")).strip().upper() == "VRB"
    from_deg = math.nan if variable else fields.number(record, "wdir", fields.BEARING_DEG)
    return _Report(
        time_s,
        speed_ms,
        from_deg or math.nan,  # north is 360, and 0 stands for calm or variable
        # Gusts are reported only when they stand out from the mean.
        float(np.fmax(speed_ms, fields.number(record, "wgst", fields.SPEED_MS, KNOT_MS))),
        max(map(_rain_mm_h, str(record.get("wxString") or "").split()), default=0.0),
        fields.number(record, "temp", fields.TEMPERATURE_C),
        fields.number(record, "altim", fields.PRESSURE_HPA),
    )


def _rain_mm_h(group: str) -> float:
    if "TS" in group:  # a thunderstorm, even nearby or dry, is no weather to fly in
        return RAIN_MM_H["+"]
    return RAIN_MM_H.get(group[0], RAIN_MM_H[""]) if _FALLING.search(group) else 0.0


def _series(lat: float, lon: float, reports: Sequence[_Report], prevailing_deg: float) -> Series:
    times_s, speed_ms, from_deg, gust_ms, rain_mm_h, temperature_c, hpa = np.array(reports).T
    # A variable wind keeps its speed and is marked. It goes with the others, so as to cancel none.
    air_ms = blowing(speed_ms, np.nan_to_num(from_deg, nan=prevailing_deg))[:, None]
    variable = (np.isnan(from_deg) & (speed_ms > 0)).astype(float)
    conditions = Conditions(gust_ms, rain_mm_h, temperature_c, hpa, variable)
    agl_m = np.full(air_ms.shape, ANEMOMETER_AGL_M)
    return Series(lat, lon, times_s, agl_m, air_ms, conditions).observed()
