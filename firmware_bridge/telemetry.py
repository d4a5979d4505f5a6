"""What a vehicle last said about itself."""

import math
from dataclasses import dataclass

from firmware_bridge.arducopter import mode_name
from firmware_bridge.codec import Message, mavlink

_SENSOR_FAULTS = {
    mavlink.MAV_SYS_STATUS_SENSOR_3D_GYRO: "gyro failed",
    mavlink.MAV_SYS_STATUS_SENSOR_3D_ACCEL: "accelerometer failed",
    mavlink.MAV_SYS_STATUS_SENSOR_3D_MAG: "compass failed",
    mavlink.MAV_SYS_STATUS_SENSOR_ABSOLUTE_PRESSURE: "barometer failed",
    mavlink.MAV_SYS_STATUS_SENSOR_PROPULSION: "propulsion failed",
    mavlink.MAV_SYS_STATUS_SENSOR_BATTERY: "battery failsafe",
    mavlink.MAV_SYS_STATUS_GEOFENCE: "fence breached",
}


@dataclass(frozen=True, slots=True)
class Telemetry:
    lat: float
    lon: float
    alt_amsl_m: float
    north_ms: float
    east_ms: float
    heading_deg: float
    charge: float  # From 0 to 1, in whole percent.
    voltage_v: float
    armed: bool
    on_ground: bool
    mode: str
    in_mission: bool  # Flying our mission, rather than a failsafe or a pilot's sticks.
    faults: tuple[str, ...]
    heard_s: float  # When any message last came.
    position_s: float  # When the position came.


class Status:
    """Gathers an autopilot's reports, which arrive separately, into `Telemetry`."""

    def __init__(self) -> None:
        self.armed = False
        self.armed_s = -math.inf  # When it was last heard armed.
        self.mode: int | None = None
        self._landed_state = mavlink.MAV_LANDED_STATE_UNDEFINED
        self._position: Message | None = None
        self._system: Message | None = None
        self._has_fix = self._has_estimate = True
        self._heard_s = self._position_s = -math.inf

    def receive(self, message: Message, now_s: float) -> None:
        self._heard_s = now_s
        match message.get_type():
            case "HEARTBEAT":
                self.armed = bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
                self.mode = message.custom_mode
                if self.armed:
                    self.armed_s = now_s
            case "GLOBAL_POSITION_INT" if message.lat or message.lon:  # Zero until the first fix.
                self._position, self._position_s = message, now_s
            case "SYS_STATUS" if message.battery_remaining >= 0:
                self._system = message
            case "EXTENDED_SYS_STATE":
                self._landed_state = message.landed_state
            case "GPS_RAW_INT":
                # The GPS health bit stays set when the fix is lost.
                self._has_fix = message.fix_type >= mavlink.GPS_FIX_TYPE_3D_FIX
            case "EKF_STATUS_REPORT":
                self._has_estimate = bool(message.flags & mavlink.EKF_POS_HORIZ_ABS)

    @property
    def complete(self) -> bool:
        return not (self.mode is None or self._position is None or self._system is None)

    @property
    def on_ground(self) -> bool:
        if self._landed_state == mavlink.MAV_LANDED_STATE_UNDEFINED:
            return not self.armed
        return bool(self._landed_state == mavlink.MAV_LANDED_STATE_ON_GROUND)

    def telemetry(self, in_mission: bool) -> Telemetry | None:
        position, system = self._position, self._system
        if position is None or system is None or self.mode is None:
            return None
        return Telemetry(
            lat=position.lat / 1e7,
            lon=position.lon / 1e7,
            alt_amsl_m=position.alt / 1000,
            north_ms=position.vx / 100,
            east_ms=position.vy / 100,
            heading_deg=position.hdg / 100,
            charge=system.battery_remaining / 100,
            voltage_v=system.voltage_battery / 1000,
            armed=self.armed,
            on_ground=self.on_ground,
            mode=mode_name(self.mode),
            in_mission=in_mission,
            faults=self._faults(system),
            heard_s=self._heard_s,
            position_s=self._position_s,
        )

    def _faults(self, system: Message) -> tuple[str, ...]:
        failed = system.onboard_control_sensors_enabled & ~system.onboard_control_sensors_health
        faults = [fault for bit, fault in _SENSOR_FAULTS.items() if failed & bit]
        if not self._has_fix:
            faults.append("GPS lost")
        if not self._has_estimate:
            faults.append("no position estimate")
        return tuple(faults)
