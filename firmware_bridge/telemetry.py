"""What a vehicle last said about itself, in the same terms for ArduPilot and PX4.

A report that a newer one has overtaken on the way is ignored.
"""

import math
from dataclasses import dataclass

from firmware_bridge import readings
from firmware_bridge.autopilots import identify
from firmware_bridge.codec import Message, mavlink
from firmware_bridge.readings import Wind
from firmware_bridge.twins import Twins

GPS_LOST = "GPS lost"
NO_ESTIMATE = "no position estimate"
DUPLICATE = "another aircraft has its system id"
SENSOR_FAULTS = {
    mavlink.MAV_SYS_STATUS_SENSOR_3D_GYRO: "gyro failed",
    mavlink.MAV_SYS_STATUS_SENSOR_3D_ACCEL: "accelerometer failed",
    mavlink.MAV_SYS_STATUS_SENSOR_3D_MAG: "compass failed",
    mavlink.MAV_SYS_STATUS_SENSOR_ABSOLUTE_PRESSURE: "barometer failed",
    mavlink.MAV_SYS_STATUS_SENSOR_PROPULSION: "propulsion failed",
    mavlink.MAV_SYS_STATUS_SENSOR_BATTERY: "battery failsafe",
    mavlink.MAV_SYS_STATUS_GEOFENCE: "fence breached",
}

_FAILSAFE_STATES = (mavlink.MAV_STATE_CRITICAL, mavlink.MAV_STATE_EMERGENCY)

# A report is late, and not from a rebooted autopilot, if it is no further behind than this.
_LATE_FRAMES, _LATE_S = 24, 3.0
_FRESH_S = 35.0  # For reports that an autopilot may stop sending.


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
    battery_s: float = -math.inf  # When the charge came.
    up_ms: float = 0.0
    current_a: float | None = None
    consumed_wh: float | None = None  # Since the autopilot booted or its count was reset.
    cells_v: tuple[float, ...] = ()
    wind: Wind | None = None  # The autopilot's estimate, in the air.
    gps_fix: bool = True
    satellites: int | None = None
    has_estimate: bool = True
    prearm_ok: bool = True  # The autopilot's own checks pass, or it does not say.
    failsafe: bool = False
    reboots: int = 0  # Since the station started.
    duplicate: bool = False  # Two aircraft have this system id, so none of this can be trusted.


class Status:
    """Gathers an autopilot's reports, which arrive separately, into `Telemetry`."""

    def __init__(self) -> None:
        self.autopilot: int | None = None  # A MAV_AUTOPILOT.
        self.armed = self.failsafe = False
        self.heartbeat_s = -math.inf
        self.armed_s = -math.inf  # When it was last heard armed.
        self.mode: int | None = None
        self.reboots = 0
        self.contested = False  # The link hears a second peer with this system id.
        self._twins = Twins()
        self._landed_state = mavlink.MAV_LANDED_STATE_UNDEFINED
        self._position: Message | None = None
        self._system: Message | None = None
        self._battery: Message | None = None
        self._summed_mv = 0
        self._cells_v: tuple[float, ...] = ()
        self._wind: Wind | None = None
        self._satellites: int | None = None
        self._has_fix = self._has_estimate = True
        self._heard_s = self._position_s = self._system_s = -math.inf
        self._battery_s = self._wind_s = -math.inf
        self._uptime_ms = 0
        self._unhealthy = 0  # MAV_SYS_STATUS_SENSOR bits.
        self._latest: dict[str, tuple[int, float]] = {}  # Frame number and time, by type.

    def receive(self, message: Message, now_s: float) -> None:
        kind = message.get_type()
        self._heard_s = now_s
        self._twins.hear(message, kind, now_s)
        match kind:
            case "GLOBAL_POSITION_INT":
                self._locate(message, now_s)
            case "HEARTBEAT" if self._is_news(message, now_s):
                self.autopilot, self.mode = message.autopilot, message.custom_mode
                self.armed = bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
                self.failsafe, self.heartbeat_s = message.system_status in _FAILSAFE_STATES, now_s
                if self.armed:
                    self.armed_s = now_s
            case "SYS_STATUS" if self._is_news(message, now_s):
                self._take_system(message, now_s)
            case "BATTERY_STATUS" if self._battery is None or message.id <= self._battery.id:
                self._battery, self._battery_s = message, now_s
                self._summed_mv, self._cells_v = (
                    readings.pack_mv(message),
                    readings.cells_v(message),
                )
            case "EXTENDED_SYS_STATE" if self._is_news(message, now_s):
                self._landed_state = message.landed_state
            case "GPS_RAW_INT":
                # The GPS health bit stays set when the fix is lost.
                self._has_fix = message.fix_type >= mavlink.GPS_FIX_TYPE_3D_FIX
                seen = message.satellites_visible
                self._satellites = None if seen == 255 else seen
            case "EKF_STATUS_REPORT":
                self._has_estimate = bool(message.flags & mavlink.EKF_POS_HORIZ_ABS)
            case "ESTIMATOR_STATUS":
                self._has_estimate = bool(message.flags & mavlink.ESTIMATOR_POS_HORIZ_ABS)
            case "WIND" | "WIND_COV":
                self._wind, self._wind_s = readings.wind(message), now_s

    @property
    def complete(self) -> bool:
        return not (self.mode is None or self._position is None or self._system is None)

    @property
    def duplicate(self) -> bool:
        return self.contested or self._twins.present(self._heard_s)

    @property
    def battery_failsafe(self) -> bool:
        """Its health bit alone may mean only that the monitor has failed."""
        return self.failsafe and bool(self._unhealthy & mavlink.MAV_SYS_STATUS_SENSOR_BATTERY)

    @property
    def on_ground(self) -> bool:
        if self._landed_state == mavlink.MAV_LANDED_STATE_UNDEFINED:
            return not self.armed
        return bool(self._landed_state == mavlink.MAV_LANDED_STATE_ON_GROUND)

    def telemetry(self, in_mission: bool) -> Telemetry | None:
        position, system = self._position, self._system
        if position is None or system is None or self.mode is None:
            return None
        battery = self._battery if self._heard_s - self._battery_s < _FRESH_S else None
        counted = battery is not None and battery.energy_consumed >= 0
        on_ground, duplicate = self.on_ground, self.duplicate
        return Telemetry(
            lat=position.lat / 1e7,
            lon=position.lon / 1e7,
            alt_amsl_m=position.alt / 1000,
            north_ms=position.vx / 100,
            east_ms=position.vy / 100,
            heading_deg=position.hdg / 100 if position.hdg < 36000 else 0.0,
            charge=min(system.battery_remaining, 100) / 100,
            voltage_v=_pack_mv(system, self._summed_mv if battery else 0) / 1000,
            armed=self.armed,
            on_ground=on_ground,
            mode=identify(self.autopilot).mode_name(self.mode),
            in_mission=in_mission,
            faults=self._faults(duplicate),
            heard_s=self._heard_s,
            position_s=self._position_s,
            battery_s=self._system_s,
            up_ms=-position.vz / 100,
            current_a=None if system.current_battery == -1 else system.current_battery / 100,
            consumed_wh=battery.energy_consumed / 36 if battery and counted else None,
            cells_v=self._cells_v if battery else (),
            wind=None if on_ground or self._heard_s - self._wind_s > _FRESH_S else self._wind,
            gps_fix=self._has_fix,
            satellites=self._satellites,
            has_estimate=self._has_estimate,
            prearm_ok=not self._unhealthy & mavlink.MAV_SYS_STATUS_PREARM_CHECK,
            failsafe=self.failsafe,
            reboots=self.reboots,
            duplicate=duplicate,
        )

    def _is_news(self, message: Message, now_s: float) -> bool:
        kind, seq = message.get_type(), message.get_seq()
        last_seq, last_s = self._latest.get(kind, (0, -math.inf))
        if 0 < (last_seq - seq) % 256 <= _LATE_FRAMES and now_s - last_s < _LATE_S / 2:
            return False
        self._latest[kind] = seq, now_s
        return True

    def _locate(self, position: Message, now_s: float) -> None:
        behind_s = (self._uptime_ms - position.time_boot_ms) / 1000
        if 0 < behind_s <= _LATE_S and now_s - self._position_s <= _LATE_S:
            return
        if behind_s > _LATE_S and not self.duplicate:
            self.reboots += 1
        self._uptime_ms = position.time_boot_ms
        on_earth = abs(position.lat) <= 90e7 and abs(position.lon) <= 180e7
        if on_earth and (position.lat or position.lon):  # Zero until the first fix.
            self._position, self._position_s = position, now_s

    def _take_system(self, system: Message, now_s: float) -> None:
        enabled = system.onboard_control_sensors_enabled
        self._unhealthy = enabled & ~system.onboard_control_sensors_health
        if system.battery_remaining >= 0:
            self._system, self._system_s = system, now_s
        elif self._system is not None:  # The monitor has failed, and the sensors still matter.
            system.battery_remaining = self._system.battery_remaining
            self._system = system

    def _faults(self, duplicate: bool) -> tuple[str, ...]:
        faults = [fault for bit, fault in SENSOR_FAULTS.items() if self._unhealthy & bit]
        if not self._has_fix:
            faults.append(GPS_LOST)
        if not self._has_estimate:
            faults.append(NO_ESTIMATE)
        if duplicate:
            faults.append(DUPLICATE)
        return tuple(faults)


def _pack_mv(system: Message, summed_mv: int) -> int:
    """SYS_STATUS comes more often, but its field overflows above 65.5 V."""
    if system.voltage_battery == readings.UNKNOWN_MV or summed_mv >= readings.UNKNOWN_MV:
        return summed_mv
    return int(system.voltage_battery)
