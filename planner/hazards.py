"""The weather that an aircraft is not launched into, and the words for it."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Ints
from planner.operation import Aircraft
from planner.outlook import Extremes

ROUNDING = 1e-4


class Hazard(IntEnum):
    NONE = 0
    WIND = 1
    GUSTS = 2
    RAIN = 3
    COLD = 4
    HEADWIND = 5  # within the limit, but leaving no headway
    HOURS = 6  # no weather, but it closes legs in the same way


BAR = np.dtype([("hazard", "u1"), ("figure", "f2")])
"""What closes a leg, and how bad it is in that hazard's unit."""

_WORDS = {
    Hazard.WIND: "the wind, {:.1f} m/s, is over the aircraft's limit of {:g} m/s",
    Hazard.GUSTS: "gusts of {:.1f} m/s are over the aircraft's limit of {:g} m/s",
    Hazard.RAIN: "rain of {:.1f} mm/h is over the aircraft's limit of {:g} mm/h",
    Hazard.COLD: "the cold, {:.1f} °C, is below the aircraft's limit of {:g} °C",
    Hazard.HEADWIND: "the wind, {:.1f} m/s, leaves no headway at an airspeed of {:g} m/s",
}


def bars(aircraft: Aircraft, weather: Extremes, offsets: Ints) -> NDArray[np.void]:
    """For each chain of segments, the first limit that its weather is beyond."""
    found = np.zeros(len(offsets) - 1, BAR)
    for hazard, met, sign in (
        (Hazard.COLD, weather.minus_temperature_c, -1),
        (Hazard.RAIN, weather.rain_mm_h, 1),
        (Hazard.GUSTS, weather.gust_ms, 1),
        (Hazard.WIND, weather.wind_ms, 1),
    ):
        if (beyond := met > sign * _limit(aircraft, hazard) + ROUNDING).any():
            barred = np.logical_or.reduceat(beyond, offsets[:-1])
            found["hazard"][barred] = hazard
            found["figure"][barred] = sign * np.fmax.reduceat(met, offsets[:-1])[barred]
    return found


def describe(aircraft: Aircraft, bar: np.void) -> str:
    if (hazard := Hazard(bar["hazard"])) is Hazard.HOURS:
        return "it is outside the operating hours"
    return _WORDS[hazard].format(float(bar["figure"]), _limit(aircraft, hazard))


def _limit(aircraft: Aircraft, hazard: Hazard) -> float:
    return {
        Hazard.WIND: aircraft.wind_limit_ms,
        Hazard.GUSTS: aircraft.strongest_gust_ms,
        Hazard.RAIN: aircraft.rain_limit_mm_h,
        Hazard.COLD: aircraft.coldest_c,
        Hazard.HEADWIND: aircraft.airspeed_ms,
    }[hazard]
