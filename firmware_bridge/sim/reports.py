"""The simulated autopilot's telemetry. Only the heartbeat flows until more is asked for."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from firmware_bridge.autopilots.arducopter import FIRST_SEQ, Mode
from firmware_bridge.codec import Message, Send, mavlink
from firmware_bridge.mission import Item
from firmware_bridge.sim.copter import SimulatedCopter
from firmware_bridge.sim.faults import Fault
from firmware_bridge.sim.trajectory import Vector

_SENSORS = (
    mavlink.MAV_SYS_STATUS_SENSOR_3D_GYRO
    | mavlink.MAV_SYS_STATUS_SENSOR_3D_ACCEL
    | mavlink.MAV_SYS_STATUS_SENSOR_3D_MAG
    | mavlink.MAV_SYS_STATUS_SENSOR_ABSOLUTE_PRESSURE
    | mavlink.MAV_SYS_STATUS_SENSOR_GPS
    | mavlink.MAV_SYS_STATUS_SENSOR_BATTERY
    | mavlink.MAV_SYS_STATUS_SENSOR_PROPULSION
    | mavlink.MAV_SYS_STATUS_GEOFENCE
    | mavlink.MAV_SYS_STATUS_PREARM_CHECK
)
_CAPABILITIES = (
    mavlink.MAV_PROTOCOL_CAPABILITY_MAVLINK2
    | mavlink.MAV_PROTOCOL_CAPABILITY_MISSION_INT
    | mavlink.MAV_PROTOCOL_CAPABILITY_MISSION_FENCE
    | mavlink.MAV_PROTOCOL_CAPABILITY_MISSION_RALLY
    | mavlink.MAV_PROTOCOL_CAPABILITY_COMMAND_INT
)
_VERSIONS = (0x040602FF, 0x010F00FF)  # ArduCopter 4.6.2 and PX4 1.15.0, a byte for each part.
_NOT_IN_GROUPS = {mavlink.MAVLINK_MSG_ID_HEARTBEAT, mavlink.MAVLINK_MSG_ID_AUTOPILOT_VERSION}
_UNKNOWN = 0xFFFF
_MOST_CA = 0x7FFF


@dataclass
class State:
    """What the autopilot has to say about itself."""

    home: Vector  # Moves to wherever the copter is armed.
    mode: int = Mode.STABILIZE
    armed: bool = False
    seq: int = FIRST_SEQ
    has_estimate: bool = True
    alt_error_m: float = 0.0  # How much higher it believes it is.
    px4: bool = False
    failsafe: bool = False
    battery_failsafe: bool = False
    fence_breached: bool = False


class Reporter:
    def __init__(
        self, copter: SimulatedCopter, state: State, items: list[Item], send: Send
    ) -> None:
        self._copter, self._state, self._items, self._send = copter, state, items, send
        self._builders: dict[int, Callable[[], Message]] = {
            mavlink.MAVLINK_MSG_ID_HEARTBEAT: self._heartbeat,
            mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: self._position,
            mavlink.MAVLINK_MSG_ID_SYS_STATUS: self._system,
            mavlink.MAVLINK_MSG_ID_MISSION_CURRENT: self._progress,
            mavlink.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: self._landed_state,
            mavlink.MAVLINK_MSG_ID_GPS_RAW_INT: self._gps,
            mavlink.MAVLINK_MSG_ID_BATTERY_STATUS: self._battery,
            mavlink.MAVLINK_MSG_ID_HOME_POSITION: self._home,
            mavlink.MAVLINK_MSG_ID_AUTOPILOT_VERSION: self._version,
        }
        if state.px4:
            self.offer(mavlink.MAVLINK_MSG_ID_ESTIMATOR_STATUS, self._px4_estimator)
            self.offer(mavlink.MAVLINK_MSG_ID_WIND_COV, self._px4_wind)
        else:
            self.offer(mavlink.MAVLINK_MSG_ID_EKF_STATUS_REPORT, self._estimator)
            self.offer(mavlink.MAVLINK_MSG_ID_WIND, self._wind)
        self.reboot()

    def offer(self, message_id: int, build: Callable[[], Message]) -> None:
        """Add a message that a station may ask for."""
        self._builders[message_id] = build

    def reboot(self) -> None:
        """Forget the streams that were asked for, and start the clock again."""
        self._intervals_s: dict[int, float] = {}
        self._due_s: dict[int, float] = {}
        self._next_s = math.inf
        self._boot_s, self._now_s = math.inf, -math.inf
        self._uptime_ms = 0
        self.set_interval(mavlink.MAVLINK_MSG_ID_HEARTBEAT, 1.0)

    def set_interval(self, message_id: int, interval_s: float) -> bool:
        if message_id not in self._builders:
            return False
        self._intervals_s[message_id] = interval_s
        self._due_s[message_id] = -math.inf if interval_s > 0 else math.inf
        self._next_s = -math.inf
        return True

    def stream_all(self, rate_hz: float) -> None:
        """Obey the old request for groups of messages, which ground stations send ArduPilot."""
        for message_id in self._builders.keys() - _NOT_IN_GROUPS:
            self.set_interval(message_id, 1 / rate_hz if rate_hz else 0.0)

    def request(self, message_id: int) -> bool:
        if known := message_id in self._builders:
            self.report(message_id)
        return known

    def step(self, now_s: float) -> None:
        if now_s < self._next_s:
            return
        self._now_s = now_s
        self._boot_s = min(self._boot_s, now_s)
        self._uptime_ms = int((now_s - self._boot_s) * 1000) % 2**32
        for message_id, due_s in self._due_s.items():
            if now_s >= due_s:
                self._due_s[message_id] = now_s + self._intervals_s[message_id]
                self.report(message_id)
        self._next_s = min(self._due_s.values())

    def report(self, message_id: int) -> None:
        self._send(self._builders[message_id]())

    def announce(self, text: str, severity: int = mavlink.MAV_SEVERITY_INFO) -> None:
        self._send(mavlink.MAVLink_statustext_message(severity, text.encode()))

    def _heartbeat(self) -> Message:
        state = self._state
        failsafe = state.failsafe or state.battery_failsafe or not state.has_estimate
        armed = mavlink.MAV_MODE_FLAG_SAFETY_ARMED if state.armed else 0
        status = mavlink.MAV_STATE_ACTIVE if self._copter.airborne else mavlink.MAV_STATE_STANDBY
        return mavlink.MAVLink_heartbeat_message(
            type=mavlink.MAV_TYPE_QUADROTOR,
            autopilot=mavlink.MAV_AUTOPILOT_PX4
            if state.px4
            else mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA,
            base_mode=mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | armed,
            custom_mode=self._state.mode,
            system_status=mavlink.MAV_STATE_CRITICAL if failsafe else status,
            mavlink_version=3,
        )

    def _position(self) -> Message:
        copter = self._copter
        east_ms, north_ms, up_ms = copter.velocity
        return mavlink.MAVLink_global_position_int_message(
            self._uptime_ms,
            *self._place(),
            relative_alt=round((copter.alt_amsl_m - self._state.home[2]) * 1000),
            vx=round(north_ms * 100),
            vy=round(east_ms * 100),
            vz=round(-up_ms * 100),
            hdg=int(copter.heading_deg * 100),
        )

    def _system(self) -> Message:
        copter = self._copter
        # As on SITL, a dead motor shows only after the impact, and the GPS bit never drops.
        broken = copter.crashed or (Fault.MOTOR in copter.faults and not copter.airborne)
        healthy = _SENSORS & ~(
            mavlink.MAV_SYS_STATUS_SENSOR_PROPULSION * broken
            | mavlink.MAV_SYS_STATUS_SENSOR_BATTERY * self._state.battery_failsafe
            | mavlink.MAV_SYS_STATUS_SENSOR_3D_MAG * (Fault.SENSOR in copter.faults)
            | mavlink.MAV_SYS_STATUS_GEOFENCE * self._state.fence_breached
        )
        load, errors = 0, (0,) * 6
        return mavlink.MAVLink_sys_status_message(
            _SENSORS, _SENSORS, healthy, load, *self._pack(), *errors
        )

    def _pack(self) -> tuple[int, int, int]:
        """Millivolts, centiamps and percent."""
        copter = self._copter
        current_ca = min(round(copter.current_a * 100), _MOST_CA)
        return round(copter.voltage_v * 1000), current_ca, int(copter.gauge * 100)

    def _battery(self) -> Message:
        pack_mv, current_ca, percent = self._pack()
        return mavlink.MAVLink_battery_status_message(
            id=0,
            battery_function=mavlink.MAV_BATTERY_FUNCTION_ALL,
            type=mavlink.MAV_BATTERY_TYPE_LIPO,
            temperature=_MOST_CA,  # Unknown.
            voltages=[pack_mv, *[_UNKNOWN] * 9],
            current_battery=current_ca,
            current_consumed=-1,
            energy_consumed=-1,
            battery_remaining=percent,
        )

    def _wind(self) -> Message:
        east_ms, north_ms = self._copter.wind_ms(self._now_s)
        from_deg = math.degrees(math.atan2(-east_ms, -north_ms))
        return mavlink.MAVLink_wind_message(from_deg, math.hypot(east_ms, north_ms), 0)

    def _px4_wind(self) -> Message:
        east_ms, north_ms = self._copter.wind_ms(self._now_s)
        return mavlink.MAVLink_wind_cov_message(self._uptime_ms * 1000, north_ms, east_ms, *[0] * 6)

    def _home(self) -> Message:
        east, north, alt_amsl_m = self._state.home
        lat, lon = self._copter.frame.to_degrees(east, north)
        place = round(lat * 1e7), round(lon * 1e7), round(alt_amsl_m * 1000)
        return mavlink.MAVLink_home_position_message(*place, 0, 0, 0, (1, 0, 0, 0), 0, 0, 0)

    def _version(self) -> Message:
        unknown = (0,) * 8
        return mavlink.MAVLink_autopilot_version_message(
            _CAPABILITIES, _VERSIONS[self._state.px4], 0, 0, 0, unknown, unknown, unknown, 0, 0, 0
        )

    def _progress(self) -> Message:
        total = len(self._items) - (not self._state.px4)  # Home is not counted.
        return mavlink.MAVLink_mission_current_message(self._state.seq, total)

    def _landed_state(self) -> Message:
        flying = self._copter.airborne
        return mavlink.MAVLink_extended_sys_state_message(
            mavlink.MAV_VTOL_STATE_MC,
            mavlink.MAV_LANDED_STATE_IN_AIR if flying else mavlink.MAV_LANDED_STATE_ON_GROUND,
        )

    def _gps(self) -> Message:
        lost = Fault.GPS in self._copter.faults
        return mavlink.MAVLink_gps_raw_int_message(
            self._uptime_ms * 1000,
            mavlink.GPS_FIX_TYPE_NO_FIX if lost else mavlink.GPS_FIX_TYPE_3D_FIX,
            *self._place(),
            eph=_UNKNOWN,
            epv=_UNKNOWN,
            vel=_UNKNOWN,
            cog=_UNKNOWN,
            satellites_visible=0 if lost else 10,
        )

    def _estimator(self) -> Message:
        position = mavlink.EKF_POS_HORIZ_ABS if self._state.has_estimate else 0
        variances = (0.0,) * 5
        return mavlink.MAVLink_ekf_status_report_message(
            mavlink.EKF_ATTITUDE | position, *variances
        )

    def _px4_estimator(self) -> Message:
        position = mavlink.ESTIMATOR_POS_HORIZ_ABS if self._state.has_estimate else 0
        return mavlink.MAVLink_estimator_status_message(
            self._uptime_ms * 1000, mavlink.ESTIMATOR_ATTITUDE | position, *[0.0] * 8
        )

    def _place(self) -> tuple[int, int, int]:
        copter = self._copter
        alt_amsl_m = copter.alt_amsl_m + self._state.alt_error_m
        return round(copter.lat * 1e7), round(copter.lon * 1e7), round(alt_amsl_m * 1000)
