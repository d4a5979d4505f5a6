"""The wind that one drone measures, against the forecast and its limit."""

import math

import numpy as np

from firmware_bridge.readings import Wind
from maps.arrays import Floats
from maps.errors import MapError
from maps.world import World

SAMPLE_S = 4.0
SMOOTHING = 0.3  # the weight of each sample, so that a gust is not taken for the wind
LEAST_SAMPLES = 4
ERROR_STEP_MS = 2.0  # a smaller change is within what an autopilot can measure
MOST_WIND = 0.7  # of the airspeed. Beyond that it is for the aircraft's limit to stop launches.


class Anemometer:
    def __init__(self) -> None:
        self.error_ms = (0.0, 0.0)  # measured less forecast, east and north; it moves in steps
        self._means_ms = np.zeros(4)  # of the wind, and of its error
        self._samples, self._sampled_s = 0, -math.inf

    @property
    def speed_ms(self) -> float:
        """Zero until enough is known."""
        return math.hypot(*self._means_ms[:2]) if self._samples >= LEAST_SAMPLES else 0.0

    def windage(self, airspeed_ms: float) -> float:
        """How much longer a round trip takes in this wind than in the forecast's."""
        if not any(self.error_ms):
            return 1.0
        winds_ms = math.hypot(*(self._means_ms[:2] - self._means_ms[2:])), self.speed_ms
        forecast, measured = (1 - min(each / airspeed_ms, MOST_WIND) ** 2 for each in winds_ms)
        return max(1.0, forecast / measured)

    def read(self, wind: Wind | None, world: World, position: Floats, now_s: float) -> None:
        if wind is None or abs(now_s - self._sampled_s) < SAMPLE_S:
            return
        xy, measured_ms = position[:2], np.array(wind.velocity_ms)
        try:
            forecast_ms = world.wind.velocity_ms(
                xy, position[2] - world.terrain.ground_m(xy), now_s
            )
        except MapError:
            forecast_ms = measured_ms
        self._samples, self._sampled_s = self._samples + 1, now_s
        sample_ms = np.append(measured_ms, np.nan_to_num(measured_ms - forecast_ms))
        self._means_ms += max(SMOOTHING, 1 / self._samples) * (sample_ms - self._means_ms)
        east_ms, north_ms = self._means_ms[2:].tolist()
        moved = math.dist((east_ms, north_ms), self.error_ms) > ERROR_STEP_MS
        if moved and self._samples >= LEAST_SAMPLES:
            self.error_ms = east_ms, north_ms
