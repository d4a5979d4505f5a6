"""A SITL process and the `SimulatedCopter` that stands for it, kept in agreement.

SITL says where the aircraft truly is, what its motors draw and when its gripper opens. The
copter holds the pack, the parcels, the wind and the faults, so that crews and referees treat
it like any other. All of this goes over SITL's console, which the station never hears.
"""

import math

from firmware_bridge import frames
from firmware_bridge.codec import Codec, Message, decode_frame, mavlink
from firmware_bridge.dialogue import Dialogue
from firmware_bridge.sim.copter import SAFE_CONTACT_MS, Ground, SimulatedCopter
from firmware_bridge.sitl import build
from firmware_bridge.sitl.levers import Levers
from firmware_bridge.sitl.process import SitlProcess
from firmware_bridge.terrain import TerrainServer

_SIMULATOR_SYSID = 254
_LIFTED_M = 0.3
_AT_REST_MS = 0.2

# SITL runs at most two reports ahead of what has been read. Each costs a switch between
# processes, so its clock ticks briskly only while the station is waiting for answers.
_REPORT_S, _BRISK_S = 0.25, 0.05
_BRISK_FOR_S = 1.5
_REPORTS = (
    mavlink.MAVLINK_MSG_ID_SYSTEM_TIME,
    mavlink.MAVLINK_MSG_ID_SIM_STATE,
    mavlink.MAVLINK_MSG_ID_SYS_STATUS,
    mavlink.MAVLINK_MSG_ID_SERVO_OUTPUT_RAW,
    mavlink.MAVLINK_MSG_ID_TERRAIN_REQUEST,
)


class Twin:
    def __init__(self, process: SitlProcess, copter: SimulatedCopter, ground_m: Ground) -> None:
        self.process, self.copter, self._ground_m = process, copter, ground_m
        self._codec = Codec(_SIMULATOR_SYSID, mavlink.MAV_COMP_ID_USER1)
        self._stream = frames.Reassembler()
        self._now_s = -math.inf
        self._power_on()

    def _power_on(self) -> None:
        self.uptime_s = 0.0
        self._booted_s: float | None = None  # on the caller's clock
        self._brisk_until_s: float | None = None
        self._reporting = self._armed = self.located = self._gripper_open = False
        self._power_w, self._rest_m = 0.0, self.copter.alt_amsl_m
        self._levers = Levers(self.process, self.copter, self._send)
        # SITL's ground is its autopilot's terrain data, which must not depend on the radio.
        self._dialogue = Dialogue(self.process.sysid, self._send)
        self._terrain = TerrainServer(self._dialogue)
        self._terrain.terrain = self._ground_m

    def listen(self) -> None:
        """Let SITL run until it next says something."""
        for frame in self._stream.feed(self.process.read_console()):
            if frames.source(frame)[0] == self.process.sysid and (message := decode_frame(frame)):
                self._take(message)

    def addressed(self) -> None:
        """The station has sent something that it may want answered."""
        if self._brisk_until_s is None:
            self._stream_every(mavlink.MAVLINK_MSG_ID_SYSTEM_TIME, _BRISK_S)
        self._brisk_until_s = self._now_s + _BRISK_FOR_S

    def step(self, now_s: float, step_s: float) -> None:
        copter, self._now_s = self.copter, now_s
        if self._booted_s is None:
            self._booted_s = now_s - step_s - self.uptime_s
        while self._booted_s + self.uptime_s < now_s:
            self.listen()
        if self._brisk_until_s is not None and now_s > self._brisk_until_s:
            self._brisk_until_s = None
            self._stream_every(mavlink.MAVLINK_MSG_ID_SYSTEM_TIME, _REPORT_S)
        copter.silence_s = max(0.0, copter.silence_s - step_s)
        if self._armed:
            self._levers.count(self._power_w * step_s / 3600)
            copter.draw(self._power_w, step_s)
        else:
            copter.power_w = 0.0
            copter.recharge(step_s)
        if self._levers.wants_reboot(self._armed):
            self.process.restart(copter.lat, copter.lon, copter.ground_below_m())
            self._power_on()
        elif self._reporting:
            self._levers.pull(now_s)

    def _send(self, message: Message) -> None:
        self.process.write_console(self._codec.encode(message))

    def _take(self, message: Message) -> None:
        match message.get_type():
            case "SYSTEM_TIME":
                self.uptime_s = self._dialogue.now_s = message.time_boot_ms / 1000
                self._terrain.tick()
            case "SIM_STATE":
                self._reporting = True
                self._move(message)
            case "SYS_STATUS":
                self._power_w = message.voltage_battery * max(0, message.current_battery) / 1e5
            case "SERVO_OUTPUT_RAW":
                pulse_us = getattr(message, f"servo{build.GRIPPER_SERVO}_raw")
                opened = pulse_us == build.GRIPPER_OPEN_US
                if opened and not self._gripper_open and self.copter.airborne:
                    self.copter.release(self._now_s)
                self._gripper_open = opened
            case "EKF_STATUS_REPORT":
                self.located = bool(message.flags & mavlink.EKF_POS_HORIZ_ABS)
            case "TERRAIN_REQUEST":
                self._terrain.receive(message)
            case "HEARTBEAT":
                self._beat(message)

    def _beat(self, heartbeat: Message) -> None:
        self._armed = bool(heartbeat.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
        at_rest = math.hypot(*self.copter.velocity) < _AT_REST_MS
        if self.copter.airborne and at_rest and not self._armed:
            self.copter.settle()
        if self.copter.crashed and self._armed:
            self._levers.disarm()  # SITL itself would fly on, or lie there armed
        if not self._reporting:
            for message_id in _REPORTS:
                self._stream_every(message_id, _REPORT_S)
        if not self.located:
            report = mavlink.MAVLINK_MSG_ID_EKF_STATUS_REPORT
            self._levers.command(mavlink.MAV_CMD_REQUEST_MESSAGE, report, 0)

    def _stream_every(self, message_id: int, interval_s: float) -> None:
        self._levers.command(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, message_id, interval_s * 1e6)

    def _move(self, state: Message) -> None:
        copter = self.copter
        if copter.crashed:
            return
        speed_ms = math.hypot(*copter.velocity)
        copter.lat, copter.lon = state.lat_int / 1e7, state.lon_int / 1e7
        copter.alt_amsl_m = state.alt
        copter.position = (*copter.frame.to_metres(copter.lat, copter.lon), state.alt)
        copter.velocity = state.ve, state.vn, -state.vd
        if not self._armed and not copter.airborne:
            self._rest_m = state.alt
        elif not copter.airborne:
            copter.airborne = state.alt > self._rest_m + _LIFTED_M
        elif speed_ms - math.hypot(*copter.velocity) > SAFE_CONTACT_MS:
            # Only the ground stops it so fast.
            copter.crashed = True
            copter.settle()
