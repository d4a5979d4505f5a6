"""The faults that one flight reports, and a fall, which an autopilot reports only after impact."""

import math

from firmware_bridge.telemetry import GPS_LOST, NO_ESTIMATE, Telemetry
from fleet.decisions import Trigger
from fleet.supervision.concern import Concern, Debounce
from planner.diversion import Aim
from planner.operation import Aircraft

FAULTY_S = 2.0
BLIND = frozenset({GPS_LOST, NO_ESTIMATE})
FAILING = "propulsion failed"
FALLING_MS = 3.0  # faster than the aircraft is ever told to descend
RECOVERY_S = 5.0
DOWN_M = 3.0


class Health:
    def __init__(self, aircraft: Aircraft) -> None:
        self.fallen = False  # it is falling, or lies where it fell
        self._falling_ms = aircraft.descent_ms + FALLING_MS
        self._faulty, self._faults = Debounce(FAULTY_S), frozenset[str]()
        self._fell_s = -math.inf

    @property
    def stricken(self) -> bool:
        return FAILING in self._faults or self._fell_s > -math.inf

    def faults(self, telemetry: Telemetry, now_s: float) -> Concern | None:
        news = sorted(set(telemetry.faults) - self._faults)
        if not (self._faulty.holds(bool(news), now_s) or FAILING in news):
            return None
        self._faults |= set(news)
        aim = Aim.DOWN if FAILING in news else Aim.SHELTER
        return Concern(Trigger.FAULT, f"it reports {' and '.join(map(repr, news))}", {}, aim, True)

    def fall(self, telemetry: Telemetry, now_s: float) -> Concern | None:
        """To be answered if it recovers. A pilot may dive as they like."""
        if -telemetry.up_ms < self._falling_ms or not telemetry.in_mission:
            return None
        self._fell_s, sink_ms = now_s, -telemetry.up_ms
        cause = f"it was seen falling at {sink_ms:.0f} m/s"
        return Concern(Trigger.FAULT, cause, {"sink_ms": sink_ms}, Aim.SHELTER, True)

    def settle(self, agl_m: float, now_s: float) -> None:
        """For one that is stricken."""
        self.fallen = now_s < self._fell_s + RECOVERY_S or agl_m < DOWN_M
