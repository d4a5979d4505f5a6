"""When the simulated autopilot's failsafes strike, and what its parameters make them do.

Each acts once, as its cause begins. Nothing stops a station from overriding it afterwards.
"""

import math
from collections.abc import Callable, Iterator
from enum import Enum

from firmware_bridge.autopilots import PX4, Firmware
from firmware_bridge.sim.copter import SimulatedCopter
from firmware_bridge.sim.faults import Fault
from firmware_bridge.sim.fence import Fence
from firmware_bridge.sim.reports import State

_ESTIMATE_TIMEOUT_S = 8.0
_POLYGONS = 4  # In FENCE_TYPE.
_ON_IN_MISSION, _ON_IN_LANDING, _ON_WITH_PILOT = 2, 8, 16  # In FS_OPTIONS.


class Response(Enum):
    RETURN = "return"
    RETURN_PATH = "return path"
    LAND = "land"


_ON_LINK = {1: Response.RETURN, 3: Response.RETURN, 5: Response.LAND, 6: Response.RETURN_PATH}
_ON_BATTERY = {1: Response.LAND, 2: Response.RETURN, 3: Response.RETURN, 6: Response.RETURN_PATH}
_ON_FENCE = {1: Response.RETURN, 2: Response.LAND}
_PX4_ON_LINK = {2: Response.RETURN, 3: Response.LAND}
_PX4_ON_FENCE = {3: Response.RETURN, 5: Response.LAND}

Strike = tuple[str, Response | None]  # What it announces, and does.


class Failsafes:
    def __init__(
        self,
        firmware: Firmware,
        copter: SimulatedCopter,
        state: State,
        parameters: dict[str, float],
        is_landing: Callable[[], bool],
    ) -> None:
        self.station_s = math.inf  # When a station was last heard. None is missed before that.
        self._firmware, self._copter, self._state = firmware, copter, state
        self._parameters, self._is_landing = parameters, is_landing
        self._px4 = firmware is PX4
        self._sighted_s = math.inf
        self._battery_stage = 0

    @property
    def fenced(self) -> bool:
        values = self._parameters
        if self._px4:
            return bool(values["GF_ACTION"])
        return bool(values["FENCE_ENABLE"] and int(values["FENCE_TYPE"]) & _POLYGONS)

    def check(self, now_s: float, fence: Fence) -> Iterator[Strike]:
        """The gravest comes last, and so prevails."""
        yield from self._link(now_s)
        yield from self._fence(fence)
        yield from self._battery()
        yield from self._estimator(now_s)

    def rest(self) -> None:
        """On the ground. A battery failsafe lasts until the pack is charged or changed."""
        state = self._state
        state.failsafe, state.fence_breached, state.has_estimate = False, False, True
        self._sighted_s = math.inf
        if state.battery_failsafe and not self._stage():
            state.battery_failsafe, self._battery_stage = False, 0

    def _link(self, now_s: float) -> Iterator[Strike]:
        state, values = self._state, self._parameters
        lost = now_s - self.station_s > values["COM_DL_LOSS_T" if self._px4 else "FS_GCS_TIMEOUT"]
        if lost == state.failsafe:
            return
        if self._px4:
            exempt = state.mode == PX4.mission_mode and int(values["COM_DLL_EXCEPT"]) & 1
            exempt = exempt or state.mode in (PX4.land_mode, PX4.return_mode)
            response = _PX4_ON_LINK.get(int(values["NAV_DLL_ACT"]))
        else:
            exempt = int(values["FS_OPTIONS"]) & self._exemptions()
            response = _ON_LINK.get(int(values["FS_GCS_ENABLE"]))
        state.failsafe = lost and response is not None
        if state.failsafe:
            yield "GCS Failsafe", None if exempt else response

    def _exemptions(self) -> int:
        mode, firmware = self._state.mode, self._firmware
        return (
            _ON_IN_MISSION * (mode == firmware.mission_mode)
            | _ON_IN_LANDING * self._is_landing()
            | _ON_WITH_PILOT * (Fault.PILOT in self._copter.faults)
        )

    def _fence(self, fence: Fence) -> Iterator[Strike]:
        inside = fence.contains(*self._copter.position[:2]) and self.fenced
        was_inside, self._state.fence_breached = self._state.fence_breached, inside
        if inside and not was_inside:
            table, name = (_PX4_ON_FENCE, "GF_ACTION") if self._px4 else (_ON_FENCE, "FENCE_ACTION")
            yield "Fence Breached", table.get(int(self._parameters[name]))

    def _battery(self) -> Iterator[Strike]:
        stage, values = self._stage(), self._parameters
        if stage <= self._battery_stage:
            return
        self._battery_stage, self._state.battery_failsafe = stage, True
        if self._px4:
            returns = stage == 1 and values["COM_LOW_BAT_ACT"] == 3
            response = Response.RETURN if returns else Response.LAND
            yield "Battery Failsafe", response if values["COM_LOW_BAT_ACT"] else None
        elif self._is_landing() and int(values["FS_OPTIONS"]) & _ON_IN_LANDING:
            yield "Battery Failsafe - Continuing Landing", Response.LAND
        else:
            action = values["BATT_FS_LOW_ACT" if stage == 1 else "BATT_FS_CRT_ACT"]
            yield "Battery Failsafe", _ON_BATTERY.get(int(action))

    def _stage(self) -> int:
        values, charge = self._parameters, self._copter.gauge
        if self._px4:
            low, critical = values["BAT_CRIT_THR"], values["BAT_EMERGEN_THR"]
        else:
            charge *= values["BATT_CAPACITY"]
            low, critical = values["BATT_LOW_MAH"], values["BATT_CRT_MAH"]
        return 2 if charge < critical else int(charge < low)

    def _estimator(self, now_s: float) -> Iterator[Strike]:
        blind = Fault.GPS in self._copter.faults
        self._sighted_s = min(self._sighted_s, now_s) if blind else math.inf
        had_estimate = self._state.has_estimate
        self._state.has_estimate = now_s - self._sighted_s < _ESTIMATE_TIMEOUT_S
        if had_estimate and not self._state.has_estimate:
            yield "EKF Failsafe", Response.LAND
