"""Do to SITL what has been done to its copter: charge, wind and faults.

A parameter is sent when its value has to change, over a console that loses nothing.
"""

import math

from firmware_bridge.autopilots.arducopter import Mode
from firmware_bridge.codec import Codec, Send, mavlink
from firmware_bridge.preflight import CRITICAL_CHARGE, LOW_CHARGE
from firmware_bridge.sim.copter import SimulatedCopter
from firmware_bridge.sim.faults import PILOT_S, Fault
from firmware_bridge.sitl.process import SitlProcess

_EVERY_S = 0.5
_GAUGE_STEP = 0.004
_FLAT_V = 1.0  # too little to turn the motors; zero would select another battery model
_FORCED = 21196
_CENTRED_US = 1500
_STATION_SYSID = 255  # the only one whose sticks count


class Levers:
    def __init__(self, process: SitlProcess, copter: SimulatedCopter, send: Send) -> None:
        self._process, self._copter, self._send = process, copter, send
        self._target = process.sysid, mavlink.MAV_COMP_ID_AUTOPILOT1
        self._sticks = Codec(_STATION_SYSID, mavlink.MAV_COMP_ID_USER1)
        self._values: dict[str, float] = {}
        self._counted = 1.0  # what the autopilot's gauge should be showing
        self._pulled_s, self._handed_back_s = -math.inf, math.inf

    def count(self, drawn_wh: float) -> None:
        """Note what the autopilot has measured for itself."""
        self._counted -= drawn_wh / self._copter.airframe.battery_wh

    def wants_reboot(self, armed: bool) -> bool:
        wanted = Fault.REBOOT in self._copter.faults and not (armed or self._copter.airborne)
        if wanted:
            self._copter.faults.remove(Fault.REBOOT)
        return wanted

    def pull(self, now_s: float) -> None:
        if now_s - self._pulled_s < _EVERY_S:
            return
        self._pulled_s = now_s
        for name, value in self._parameters(now_s).items():
            if self._values.get(name) != value:
                self._values[name] = value
                setting = name.encode(), value, mavlink.MAV_PARAM_TYPE_REAL32
                self._send(mavlink.MAVLink_param_set_message(*self._target, *setting))
        gauge = self._gauge()
        if abs(gauge - self._counted) > _GAUGE_STEP or gauge == 1 != self._counted:
            self._counted = gauge
            self.command(mavlink.MAV_CMD_BATTERY_RESET, 1, 100 * gauge)
        if Fault.PILOT in self._copter.faults and self._copter.airborne:
            self._pilot(now_s)

    def disarm(self) -> None:
        self.command(mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 0, _FORCED)

    def command(self, command: int, first: float, second: float) -> None:
        rest = (0,) * 5
        self._send(
            mavlink.MAVLink_command_long_message(*self._target, command, 0, first, second, *rest)
        )

    def _gauge(self) -> float:
        """ArduCopter ignores a failsafe that a reset jumps over, so it is left to cross each."""
        gauge = self._copter.gauge
        for stage in (LOW_CHARGE, CRITICAL_CHARGE) if self._copter.airborne else ():
            if gauge < stage < self._counted + _GAUGE_STEP / 2:
                return min(self._counted, stage + _GAUGE_STEP / 4)
        return gauge

    def _parameters(self, now_s: float) -> dict[str, float]:
        copter = self._copter
        east_ms, north_ms = copter.wind_ms(now_s)
        return {
            "SIM_BATT_VOLTAGE": round(copter.voltage_v, 1) if copter.energy_wh > 0 else _FLAT_V,
            "SIM_WIND_SPD": round(math.hypot(east_ms, north_ms), 1),
            "SIM_WIND_DIR": round(math.degrees(math.atan2(-east_ms, -north_ms)) % 360),
            "SIM_ENGINE_MUL": Fault.MOTOR not in copter.faults,
            "SIM_GPS_DISABLE": Fault.GPS in copter.faults,
            "SIM_MAG1_FAIL": Fault.SENSOR in copter.faults,
        }

    def _pilot(self, now_s: float) -> None:
        """LOITER obeys the sticks, so they are held in the middle."""
        sticks = (_CENTRED_US,) * 4 + (0,) * 4
        override = mavlink.MAVLink_rc_channels_override_message(*self._target, *sticks)
        self._process.write_console(self._sticks.encode(override))
        if self._handed_back_s == math.inf:
            self._handed_back_s = now_s + PILOT_S
            self._select(Mode.LOITER)
        elif now_s >= self._handed_back_s:
            self._handed_back_s = math.inf
            self._copter.faults.remove(Fault.PILOT)
            self._select(Mode.AUTO)

    def _select(self, mode: int) -> None:
        self.command(mavlink.MAV_CMD_DO_SET_MODE, mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, mode)
