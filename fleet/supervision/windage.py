"""Have plans and launches allow for the worst wind that any drone has lately measured."""

import math
from collections.abc import Sequence

from fleet.desk import WIND_HOLDS_S, Desk
from fleet.supervision.watch import BIAS_STEP, Watch
from fleet.unit import Unit

REPLAN_S = 60.0  # at the most often, while it is changing. Launches allow for it at once


class Windage:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._measured: dict[Unit, tuple[float, float]] = {}  # each with when it was measured
        self._planned_for, self._planned_s = desk.windage, -math.inf

    def allow_for(self, watches: Sequence[Watch]) -> None:
        desk = self._desk
        for watch in watches:
            unit = watch.unit
            if watch.anemometer.speed_ms:
                windage = watch.anemometer.windage(unit.drone.aircraft.airspeed_ms)
                self._measured[unit] = windage, unit.wind_s
        since_s = desk.now_s - WIND_HOLDS_S
        windage = max([1.0, *(each for each, at_s in self._measured.values() if at_s > since_s)])
        if abs(windage - desk.windage) > BIAS_STEP or windage == 1:
            desk.windage = windage
        if desk.windage != self._planned_for and abs(desk.now_s - self._planned_s) >= REPLAN_S:
            self._planned_for, self._planned_s = desk.windage, desk.now_s
            more = desk.windage - 1
            text = f"Plans allow {more:.0%} more energy for the wind that drones measure"
            desk.log("wind", text if more else "Plans go by the forecast wind again")
            desk.replan("the measured wind changed")
