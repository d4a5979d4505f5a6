"""The simulated ArduCopter's modes, arming, commands and failsafes.

It behaves as if set up for Roost: a mission carries on when the link is lost, and the
battery failsafes are off, so that only the station stands between it and an empty pack.
"""

import math

from firmware_bridge.arducopter import FIRST_SEQ, Mode
from firmware_bridge.codec import Message, Send, mavlink
from firmware_bridge.sim.copter import SimulatedCopter
from firmware_bridge.sim.faults import Fault
from firmware_bridge.sim.mission_store import MissionStore
from firmware_bridge.sim.navigator import Navigator
from firmware_bridge.sim.reports import Reporter, State

_LINK_TIMEOUT_S = 5.0
_ESTIMATE_TIMEOUT_S = 8.0
_IDLE_DISARM_S = 10.0
_MODES = (Mode.AUTO, Mode.GUIDED, Mode.RTL, Mode.LAND, Mode.BRAKE)


class Autopilot:
    def __init__(self, copter: SimulatedCopter, send: Send) -> None:
        self.copter = copter
        self._send = send
        self._state = State(home=copter.position)
        self._store = MissionStore(send, self._mission_changed)
        self._reporter = Reporter(copter, self._state, self._store.items, send)
        self._navigator = Navigator(copter, self._store.items, self._reporter.announce)
        self._running = False  # The mission has been started and not interrupted.
        self._station_s = -math.inf
        self._idle_s = self._blind_s = 0.0

    def receive(self, message: Message, now_s: float) -> None:
        self._navigator.now_s = now_s
        match message.get_type():
            case "HEARTBEAT":
                self._station_s = now_s
            case "COMMAND_LONG":
                station = message.get_srcSystem(), message.get_srcComponent()
                result = self._obey(message)
                self._send(
                    mavlink.MAVLink_command_ack_message(message.command, result, 0, 0, *station)
                )
            case _:
                self._store.receive(message, now_s)

    def step(self, now_s: float, step_s: float) -> None:
        copter = self.copter
        if self._state.armed:
            self._fly(now_s, step_s)
        elif copter.charger_w:
            copter.recharge(step_s)
        if copter.silence_s > 0:
            copter.silence_s -= step_s
        self._store.step(now_s)
        self._reporter.step(now_s)

    def _fly(self, now_s: float, step_s: float) -> None:
        copter, navigator = self.copter, self._navigator
        navigator.now_s = now_s
        if copter.powered:
            navigator.step(step_s)
            self._check_failsafes(now_s, step_s)
        elif copter.airborne:
            copter.fall(step_s)
        self._idle_s = 0.0 if copter.airborne else self._idle_s + step_s
        if navigator.landed or self._idle_s > _IDLE_DISARM_S:
            self._disarm()
        if navigator.seq != self._state.seq:
            self._report_seq()

    def _check_failsafes(self, now_s: float, step_s: float) -> None:
        state = self._state
        self._blind_s = self._blind_s + step_s if Fault.GPS in self.copter.faults else 0.0
        state.has_estimate = self._blind_s < _ESTIMATE_TIMEOUT_S
        if not state.has_estimate and state.mode != Mode.LAND:
            self._reporter.announce("EKF Failsafe", mavlink.MAV_SEVERITY_CRITICAL)
            self._enter(Mode.LAND)
        elif state.mode == Mode.GUIDED and now_s - self._station_s > _LINK_TIMEOUT_S:
            self._reporter.announce("GCS Failsafe", mavlink.MAV_SEVERITY_WARNING)
            if self.copter.airborne:
                self._enter(Mode.RTL)
            else:
                self._disarm()

    def _obey(self, command: Message) -> int:
        match command.command:
            case mavlink.MAV_CMD_DO_SET_MODE:
                done = command.param2 in _MODES and self._set_mode(Mode(int(command.param2)))
            case mavlink.MAV_CMD_COMPONENT_ARM_DISARM:
                done = self._arm() if command.param1 else self._disarm()
            case mavlink.MAV_CMD_MISSION_START:
                done = self._start_mission()
            case mavlink.MAV_CMD_DO_SET_MISSION_CURRENT:
                done = self._set_current(max(FIRST_SEQ, int(command.param1)))
            case mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
                done = self._reporter.set_interval(int(command.param1), command.param2 / 1e6)
            case _:
                return int(mavlink.MAV_RESULT_UNSUPPORTED)
        return int(mavlink.MAV_RESULT_ACCEPTED if done else mavlink.MAV_RESULT_FAILED)

    def _set_mode(self, mode: Mode) -> bool:
        if mode != Mode.LAND and not self._state.has_estimate:
            return False
        if mode != self._state.mode:
            self._enter(mode)
        return True

    def _enter(self, mode: Mode) -> None:
        navigator, airborne = self._navigator, self.copter.airborne
        self._state.mode = mode
        self._running = airborne and mode == Mode.AUTO
        navigator.reset_speed()
        if self._running:
            navigator.begin(navigator.mission(navigator.seq))
        elif airborne and mode == Mode.RTL:
            navigator.begin(navigator.return_to(self._state.home))
        elif airborne and mode == Mode.LAND:
            navigator.begin(navigator.land())
        else:
            navigator.begin(navigator.hover())
        self._reporter.report(mavlink.MAVLINK_MSG_ID_HEARTBEAT)

    def _arm(self) -> bool:
        if self._state.armed:
            return True
        if self._state.mode != Mode.GUIDED:
            return self._refuse("Arm: Mode not armable")
        if Fault.GPS in self.copter.faults:
            return self._refuse("Arm: Need Position Estimate")
        if not self.copter.powered:
            return self._refuse("Arm: Motors not ready")
        self._state.armed, self._idle_s = True, 0.0
        self._state.home = self.copter.position
        return True

    def _disarm(self) -> bool:
        if self.copter.airborne:
            return False
        self._state.armed = self._running = False
        self._state.has_estimate = True
        self._navigator.begin(self._navigator.hover())
        self._navigator.seq = FIRST_SEQ
        return True

    def _start_mission(self) -> bool:
        navigator = self._navigator
        first = navigator.next_navigation(navigator.seq)
        if first is None or not self._state.armed:
            return False
        takes_off = self._store.items[first].command == mavlink.MAV_CMD_NAV_TAKEOFF
        if not (self._running or self.copter.airborne or takes_off):
            return self._refuse("Auto: Missing Takeoff Cmd")
        if not self._set_mode(Mode.AUTO):
            return False
        if not self._running:
            self._running, self._idle_s = True, 0.0
            navigator.begin(navigator.mission(navigator.seq))
        return True

    def _set_current(self, seq: int) -> bool:
        navigator = self._navigator
        target = navigator.next_navigation(seq)
        if target is None:
            return False
        navigator.seq = target
        if self._running:
            navigator.begin(navigator.mission(seq))
        self._report_seq()
        return True

    def _mission_changed(self) -> None:
        if self._running:
            self._navigator.restart_leg()

    def _report_seq(self) -> None:
        self._state.seq = self._navigator.seq
        self._reporter.report(mavlink.MAVLINK_MSG_ID_MISSION_CURRENT)

    def _refuse(self, reason: str) -> bool:
        self._reporter.announce(reason, mavlink.MAV_SEVERITY_CRITICAL)
        return False
