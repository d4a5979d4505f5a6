"""The simulated autopilot's modes, arming and commands, as ArduCopter's or as PX4's."""

import math

from firmware_bridge.autopilots import ARDUCOPTER, PX4, arducopter, px4
from firmware_bridge.codec import Message, Send, mavlink
from firmware_bridge.sim import program
from firmware_bridge.sim.copter import SimulatedCopter
from firmware_bridge.sim.failsafes import Failsafes, Response
from firmware_bridge.sim.faults import PILOT_S, Fault
from firmware_bridge.sim.fence import Fence
from firmware_bridge.sim.mission_store import MissionStore
from firmware_bridge.sim.navigator import Navigator
from firmware_bridge.sim.parameters import Parameters
from firmware_bridge.sim.reports import Reporter, State
from firmware_bridge.sim.terrain_store import TerrainStore
from firmware_bridge.sim.trajectory import Vector

_IDLE_DISARM_S = 10.0
_FAILSAFE_INTERVAL_S = 1.0
_DIJKSTRA = 2  # In OA_TYPE.
_ALONG_MISSION = 2  # In RTL_TYPE.
_PX4_RETURN_HEIGHT_M = 60.0
_ARMABLE = (arducopter.Mode.STABILIZE, arducopter.Mode.GUIDED, arducopter.Mode.LOITER)
_DONE, _FAILED = int(mavlink.MAV_RESULT_ACCEPTED), int(mavlink.MAV_RESULT_FAILED)


class Autopilot:
    def __init__(
        self, copter: SimulatedCopter, send: Send, px4: bool = False, alt_error_m: float = 0.0
    ) -> None:
        self.copter = copter
        self._firmware = firmware = PX4 if px4 else ARDUCOPTER
        self.parameters = Parameters(firmware, copter.airframe, send)
        self._send = send
        self._state = state = State(copter.position, px4=px4, alt_error_m=alt_error_m)
        self._store = MissionStore(send, self._mission_changed, self._refence, px4)
        self._terrain = TerrainStore(self._store.items, send)
        self._reporter = Reporter(copter, state, self._store.items, send)
        self._navigator = Navigator(copter, state, self._store.items, self._reporter, send)
        self._failsafes = Failsafes(
            firmware, copter, state, self.parameters, lambda: self._navigator.landing
        )
        self._fence = Fence([], copter.frame)
        self._running = False  # The mission has been started and not interrupted.
        self._idle_s = self._piloted_s = 0.0
        self._check_s = -math.inf
        self._boot()

    def receive(self, message: Message, now_s: float) -> None:
        self._navigator.now_s = now_s
        match kind := message.get_type():
            case "HEARTBEAT":
                self._failsafes.station_s = now_s
            case "COMMAND_LONG" | "COMMAND_INT":
                station = message.get_srcSystem(), message.get_srcComponent()
                result = self._obey(message)
                self._send(
                    mavlink.MAVLink_command_ack_message(message.command, result, 0, 0, *station)
                )
            case "REQUEST_DATA_STREAM":
                self._reporter.stream_all(message.req_message_rate * message.start_stop)
            case "MISSION_SET_CURRENT":
                self._set_current(message.seq)
            case "TERRAIN_DATA" if self._firmware.keeps_terrain:
                self._terrain.receive(message)
            case _ if kind.startswith("PARAM_"):
                self.parameters.receive(message)
            case _:
                self._store.receive(message, now_s)

    def step(self, now_s: float, step_s: float) -> None:
        copter = self.copter
        if self._state.armed:
            self._fly(now_s, step_s)
        else:
            self._stand(step_s)
        if copter.silence_s > 0:
            copter.silence_s -= step_s
        self._store.step(now_s)
        self._terrain.step(now_s)
        self._reporter.step(now_s)

    def _boot(self) -> None:
        self._state.mode = px4.Mode.HOLD if self._state.px4 else arducopter.Mode.STABILIZE
        self._state.seq = self._navigator.seq = self._firmware.first_seq
        self._terrain.asking = False
        self._reporter.reboot()

    def _stand(self, step_s: float) -> None:
        copter = self.copter
        if copter.charger_w:
            copter.recharge(step_s)
        if self._state.battery_failsafe:
            self._failsafes.rest()
        if copter.faults and Fault.REBOOT in copter.faults:
            copter.faults.discard(Fault.REBOOT)
            self._boot()

    def _fly(self, now_s: float, step_s: float) -> None:
        copter, navigator = self.copter, self._navigator
        navigator.now_s = now_s
        if copter.powered:
            navigator.step(step_s)
            if copter.faults or self._piloted_s:
                self._be_piloted(step_s)
            if now_s >= self._check_s or copter.faults:
                self._check_s = now_s + _FAILSAFE_INTERVAL_S
                for text, response in self._failsafes.check(now_s, self._fence):
                    self._reporter.announce(text, mavlink.MAV_SEVERITY_WARNING)
                    self._respond(response)
        elif copter.airborne:
            copter.fall(step_s)
        self._idle_s = 0.0 if copter.airborne else self._idle_s + step_s
        if navigator.landed or self._idle_s > _IDLE_DISARM_S:
            self._disarm()
        if navigator.seq != self._state.seq:
            self._report_seq()

    def _be_piloted(self, step_s: float) -> None:
        """A pilot holds it still for a while, and then hands it back to its mission."""
        sticks = px4.Mode.POSITION if self._state.px4 else arducopter.Mode.LOITER
        if Fault.PILOT not in self.copter.faults or not self.copter.airborne:
            self._piloted_s = 0.0
            return
        if not self._piloted_s:
            self._set_mode(sticks)
        self._piloted_s += step_s
        if self._piloted_s >= PILOT_S:
            self.copter.faults.discard(Fault.PILOT)
            if self._state.mode == sticks:
                self._set_mode(self._firmware.mission_mode)

    def _respond(self, response: Response | None) -> None:
        firmware = self._firmware
        if response is None:
            return
        if not self.copter.airborne:
            self._disarm()
        elif response is Response.RETURN_PATH and self._set_mode(firmware.return_path_mode):
            return
        elif response is Response.LAND or not self._set_mode(firmware.return_mode):
            self._set_mode(firmware.land_mode)

    def _obey(self, command: Message) -> int:
        first, second = command.param1, command.param2
        if not math.isfinite(first):
            first = 0.0
        match command.command:
            case mavlink.MAV_CMD_DO_SET_MODE:
                done = self._select_mode(second, command.param3)
            case mavlink.MAV_CMD_NAV_RETURN_TO_LAUNCH:
                done = self._set_mode(self._firmware.return_mode)
            case mavlink.MAV_CMD_NAV_LAND:
                done = self._set_mode(self._firmware.land_mode)
            case mavlink.MAV_CMD_COMPONENT_ARM_DISARM:
                done = self._arm() if first else self._disarm()
            case mavlink.MAV_CMD_MISSION_START:
                done = self._start_mission()
            case mavlink.MAV_CMD_DO_SET_MISSION_CURRENT:
                return _DONE if self._set_current(int(first)) else int(mavlink.MAV_RESULT_DENIED)
            case mavlink.MAV_CMD_DO_CHANGE_SPEED if done := 0 < second < math.inf:
                self._navigator.change_speed(second, self._running)
            case mavlink.MAV_CMD_DO_REPOSITION if command.get_type() == "COMMAND_INT":
                done = self._reposition(command)
            case mavlink.MAV_CMD_PREFLIGHT_REBOOT_SHUTDOWN:
                if done := first == 1 and not self._state.armed:
                    self._boot()
            case mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
                done = self._set_interval(int(first), second / 1e6)
            case mavlink.MAV_CMD_REQUEST_MESSAGE:
                done = self._request(int(first))
            case _:
                return int(mavlink.MAV_RESULT_UNSUPPORTED)
        return _DONE if done else _FAILED

    def _reposition(self, command: Message) -> bool:
        """Only from GUIDED, as ArduCopter does when it is not asked to change mode."""
        state, navigator = self._state, self._navigator
        if state.px4 or state.mode != arducopter.Mode.GUIDED or not self.copter.airborne:
            return False
        east, north = self.copter.frame.to_metres(command.x / 1e7, command.y / 1e7)
        if self._failsafes.fenced and self._fence.contains(east, north):
            return False
        navigator.begin(navigator.reposition((east, north, command.z - state.alt_error_m)))
        return True

    def _request(self, message_id: int) -> bool:
        if message_id == mavlink.MAVLINK_MSG_ID_TERRAIN_REPORT and self._firmware.keeps_terrain:
            self._terrain.report()
            return True
        return self._reporter.request(message_id)

    def _set_interval(self, message_id: int, interval_s: float) -> bool:
        if message_id == mavlink.MAVLINK_MSG_ID_TERRAIN_REQUEST and self._firmware.keeps_terrain:
            self._terrain.asking = interval_s > 0
            return True
        return self._reporter.set_interval(message_id, interval_s)

    def _select_mode(self, *params: float) -> bool:
        firmware = self._firmware
        for mode in firmware.mode_names:
            if (wanted := firmware.mode_params(mode)) == params[: len(wanted)]:
                # Unlike ArduCopter, PX4 starts its mission without being told again.
                starts = self._state.px4 and self._state.armed and mode == firmware.mission_mode
                return self._start_mission() if starts else self._set_mode(mode)
        return False

    def _set_mode(self, mode: int) -> bool:
        firmware, navigator, airborne = self._firmware, self._navigator, self.copter.airborne
        if mode != firmware.land_mode and not self._state.has_estimate:
            return False
        if mode == self._state.mode:
            return True
        on_mission = mode in (firmware.mission_mode, arducopter.Mode.AUTO_RTL)
        if mode == arducopter.Mode.AUTO_RTL:
            seq = program.nearest_return(self._store.items, navigator.stop(), navigator.locate)
            if seq is None:
                return False
            navigator.seq = seq
        if not (on_mission and self._running):
            navigator.reset_speed()
        self._state.mode, self._running = mode, airborne and on_mission
        if self._running:
            navigator.begin(navigator.mission(navigator.seq))
        elif airborne and mode == firmware.return_mode:
            self._return()
        else:
            landing = airborne and mode == firmware.land_mode
            navigator.begin(navigator.land() if landing else navigator.hover())
        self._reporter.report(mavlink.MAVLINK_MSG_ID_HEARTBEAT)
        return True

    def _return(self) -> None:
        navigator, values = self._navigator, self.parameters
        if not self._state.px4:
            terrain = bool(values["RTL_ALT_TYPE"] and values["TERRAIN_ENABLE"])
            pad = self._nearest_pad(1000 * values["RALLY_LIMIT_KM"] or math.inf)
            navigator.begin(navigator.return_to(pad, values["RTL_ALT"] / 100, terrain))
        elif values["RTL_TYPE"] == _ALONG_MISSION:
            navigator.begin(navigator.mission(navigator.seq, waypoints_only=True))
        else:
            navigator.begin(navigator.return_to(self._nearest_pad(math.inf), _PX4_RETURN_HEIGHT_M))

    def _nearest_pad(self, rally_limit_m: float) -> Vector:
        def distance_m(place: Vector) -> float:
            return math.dist(place[:2], self.copter.position[:2])

        rally = map(self._navigator.locate, self._store.rally)
        near = [place for place in rally if distance_m(place) <= rally_limit_m]
        if not near or self.parameters.get("RALLY_INCL_HOME", 1):
            near.insert(0, self._state.home)
        return min(near, key=distance_m)

    def _refence(self) -> None:
        self._fence = Fence(self._store.fence, self.copter.frame)
        avoids = self._failsafes.fenced and self.parameters.get("OA_TYPE") == _DIJKSTRA
        self._navigator.avoided = self._fence if avoids else Fence([], self.copter.frame)

    def _arm(self) -> bool:
        if self._state.armed:
            return True
        self._refence()
        if objection := self._objection():
            return self._refuse(f"Arm: {objection}")
        self._state.armed, self._idle_s = True, 0.0
        self._state.home = self.copter.position
        return True

    def _objection(self) -> str:
        state, copter = self._state, self.copter
        objections = {
            "Mode not armable": not state.px4 and state.mode not in _ARMABLE,
            "Need Position Estimate": Fault.GPS in copter.faults,
            "Motors not ready": not copter.powered,
            "Battery failsafe": state.battery_failsafe,
            "Vehicle breaching Polygon fence": (
                self._failsafes.fenced and self._fence.contains(*copter.position[:2])
            ),
            "waiting for terrain data": self._terrain.pending,
        }
        return next((text for text, holds in objections.items() if holds), "")

    def _disarm(self) -> bool:
        if self.copter.airborne:
            return False
        self._state.armed = self._running = False
        self._failsafes.rest()
        self._navigator.begin(self._navigator.hover())
        if not self._state.px4:
            self._navigator.seq = self._firmware.first_seq
        return True

    def _start_mission(self) -> bool:
        navigator, items = self._navigator, self._store.items
        _, first = program.next_step(items, navigator.seq)
        if first is None or not self._state.armed:
            return False
        takes_off = self._state.px4 or items[first].command == mavlink.MAV_CMD_NAV_TAKEOFF
        if not (self._running or self.copter.airborne or takes_off):
            return self._refuse("Auto: Missing Takeoff Cmd")
        if not self._set_mode(self._firmware.mission_mode):
            return False
        if not self._running:
            self._running, self._idle_s = True, 0.0
            navigator.begin(navigator.mission(navigator.seq))
        return True

    def _set_current(self, seq: int) -> bool:
        navigator, seq = self._navigator, max(self._firmware.first_seq, seq)
        _, target = program.next_step(self._store.items, seq)
        if target is None:
            return False
        navigator.seq = seq if self._state.px4 else target
        if self._running:
            self._state.mode = self._firmware.mission_mode  # Even from a return path.
            navigator.begin(navigator.mission(seq))
        self._report_seq()
        return True

    def _mission_changed(self) -> None:
        if self._state.px4:
            self._set_current(0)
        elif self._running:
            self._navigator.restart_leg()

    def _report_seq(self) -> None:
        self._state.seq = self._navigator.seq
        self._reporter.report(mavlink.MAVLINK_MSG_ID_MISSION_CURRENT)

    def _refuse(self, reason: str) -> bool:
        self._reporter.announce(reason, mavlink.MAV_SEVERITY_CRITICAL)
        return False
