"""Flies the simulated copter: missions, and the manoeuvres of the other modes.

A manoeuvre is a generator that is resumed once per step and steers by extending the
trajectory. The delays are those measured on ArduCopter SITL.
"""

import math
from collections.abc import Generator, Iterator

from firmware_bridge.autopilots.arducopter import NO_GROUND_TEXT, RELEASE_TEXTS
from firmware_bridge.codec import Send, mavlink
from firmware_bridge.mission import Item
from firmware_bridge.sim.copter import SimulatedCopter
from firmware_bridge.sim.fence import Fence, Point
from firmware_bridge.sim.program import next_step
from firmware_bridge.sim.reports import Reporter, State
from firmware_bridge.sim.trajectory import Trajectory, Vector

Manoeuvre = Iterator[None]

_SPOOL_UP_S = 2.25
_SETTLE_S = 0.5
_TOUCHDOWN_MS = 0.5
_FEEL_GROUND_S = 0.5
_OPEN_GRIPPER_S = 0.25
_DETECT_LANDING_S = 2.0
_TERRAIN_STEP_M = 100.0
_SLOW_HEIGHT_M = 10.0
_BOTTOMLESS_M = 10_000.0


class Navigator:
    def __init__(
        self,
        copter: SimulatedCopter,
        state: State,
        items: list[Item],
        reporter: Reporter,
        send: Send,
    ) -> None:
        self.seq = state.seq
        self.now_s = -math.inf
        self.landing = False  # On the last descent.
        self.landed = False  # A landing has finished, and the motors may stop.
        self.avoided = Fence([], copter.frame)  # What its path planner goes round.
        self._copter, self._state, self._items = copter, state, items
        self._announce, self._send = reporter.announce, send
        self._trajectory = Trajectory(copter.airframe, copter.position)
        self._manoeuvre: Manoeuvre = iter(())
        self._speed_ms = copter.airframe.airspeed_ms
        self._gripper_open = False

    def begin(self, manoeuvre: Manoeuvre) -> None:
        """Abandon whatever is being flown for another manoeuvre."""
        if self._copter.airborne:
            self._trajectory.brake(self.now_s)
        else:
            self._trajectory.hold(self._copter.position)
        self._manoeuvre, self.landing, self.landed = manoeuvre, False, False
        next(manoeuvre, None)

    def step(self, step_s: float) -> None:
        if self._copter.airborne:
            position, velocity = self._trajectory.at(self.now_s)
            self._copter.fly(position, velocity, self.now_s, step_s)
        if not self._copter.crashed:
            next(self._manoeuvre, None)

    def stop(self) -> Vector:
        """Begin to brake, and return where it will come to rest."""
        self._trajectory.brake(self.now_s)
        return self._trajectory.goal

    def locate(self, item: Item) -> Vector:
        """Where an item truly leads, given what the autopilot believes of its altitude."""
        east, north = self._copter.frame.to_metres(*item.lat_lon)
        if not item.placed:
            east, north, _ = self._trajectory.goal
        if item.frame == mavlink.MAV_FRAME_GLOBAL_RELATIVE_ALT:
            return east, north, self._state.home[2] + item.alt_m
        return east, north, item.alt_m - self._state.alt_error_m

    def change_speed(self, speed_ms: float, at_once: bool) -> None:
        changed, self._speed_ms = speed_ms != self._speed_ms, speed_ms
        if changed and at_once:
            self.restart_leg()

    def restart_leg(self) -> None:
        """What ArduCopter does whenever an item is written, even one far ahead: it slows."""
        on_leg = self._items[self.seq : self.seq + 1]
        if on_leg and on_leg[0].command == mavlink.MAV_CMD_NAV_WAYPOINT:
            self.begin(self.mission(self.seq))

    def reset_speed(self) -> None:
        self._speed_ms = self._copter.airframe.airspeed_ms

    def hover(self) -> Manoeuvre:
        yield

    def reposition(self, goal: Vector) -> Manoeuvre:
        yield from self._move_to(goal)

    def mission(self, seq: int, waypoints_only: bool = False) -> Manoeuvre:
        """Fly from an item until a landing, or hover where the items run out."""
        under_way = False
        while not self.landed:
            actions, target = next_step(self._items, seq)
            if not waypoints_only:
                self._do(actions)
            if target is None:
                return
            self.seq, item, seq = target, self._items[target], target + 1
            match item.command:
                case mavlink.MAV_CMD_NAV_TAKEOFF:
                    yield from self._take_off(self.locate(item)[2])
                case mavlink.MAV_CMD_NAV_WAYPOINT:
                    if not under_way:
                        yield from self._set_out(self.locate(item))
                    under_way = yield from self._pass_waypoint()
                case mavlink.MAV_CMD_NAV_PAYLOAD_PLACE:
                    yield from self._move_over(self.locate(item))
                    yield from self._place(max_descent_m=item.param1)
                case mavlink.MAV_CMD_NAV_DELAY:
                    yield from self._sleep_until(self.now_s + item.param1)
                case mavlink.MAV_CMD_NAV_RETURN_TO_LAUNCH:
                    yield from self.return_to(self._state.home, 0.0)
                case mavlink.MAV_CMD_NAV_LAND:
                    yield from self._move_over(self.locate(item))
                    yield from self._touch_down()
                    # PX4 stays armed, and flies whatever follows.
                    goes_on = self._state.px4 and not waypoints_only and seq < len(self._items)
                    self.landing, self.landed = False, not goes_on
            if not self.landed or self._state.px4:
                self._send(mavlink.MAVLink_mission_item_reached_message(target))

    def return_to(self, pad: Vector, height_m: float, over_terrain: bool = False) -> Manoeuvre:
        """At a height above home, through whatever lies between, or else above the ground."""
        copter, trajectory = self._copter, self._trajectory
        yield from self._sleep_until(trajectory.rest_s(self.now_s))
        ground_m = copter.ground_below_m() if over_terrain else self._state.home[2]
        height_m = max(height_m, self._goal_height_m - ground_m)
        yield from self._move_to_height(ground_m + height_m)
        for corner in [*self.avoided.detour(trajectory.goal[:2], pad[:2]), pad[:2]]:
            for east, north in _steps(trajectory.goal[:2], corner):
                if over_terrain:
                    ground_m = copter.ground_m(*copter.frame.to_degrees(east, north))
                goal = east, north, ground_m + height_m
                yield from self._sleep_until(trajectory.extend(goal, self._speed_ms, self.now_s))
        yield from self.land()

    def land(self) -> Manoeuvre:
        self.landing = True
        yield from self._sleep_until(self._trajectory.rest_s(self.now_s))
        yield from self._move_to_height(
            min(self._goal_height_m, self._copter.ground_below_m() + _SLOW_HEIGHT_M)
        )
        yield from self._touch_down()
        self.landed = True

    def _do(self, actions: list[Item]) -> None:
        for item in actions:
            self._speed_ms = _commanded_speed_ms(item) or self._speed_ms
            if item.command == mavlink.MAV_CMD_DO_GRIPPER:
                if item.param2 == mavlink.GRIPPER_ACTION_GRAB:
                    self._gripper_open = False
                else:
                    self._open_gripper()

    def _take_off(self, alt_amsl_m: float) -> Manoeuvre:
        if not self._copter.airborne:
            yield from self._sleep_until(self.now_s + _SPOOL_UP_S)
            self._copter.airborne = True
        yield from self._move_to_height(max(alt_amsl_m, self._goal_height_m))
        yield from self._sleep_until(self.now_s + _SETTLE_S)

    def _set_out(self, goal: Vector) -> Manoeuvre:
        if not self._copter.airborne:  # Only PX4 gets here, and it lifts off by itself.
            yield from self._take_off(goal[2])
        for corner in self.avoided.detour(self._trajectory.goal[:2], goal[:2]):
            yield from self._move_to((*corner, self._goal_height_m))
        self._trajectory.extend(goal, self._speed_ms, self.now_s)

    def _pass_waypoint(self) -> Generator[None, None, bool]:
        """Fly up to the present waypoint, and return whether the next leg is already begun."""
        actions, target = next_step(self._items, self.seq + 1)
        goal = None
        if target is not None and self._items[target].command == mavlink.MAV_CMD_NAV_WAYPOINT:
            goal = self.locate(self._items[target])
        if goal is None or self.avoided.blocks(self._trajectory.goal[:2], goal[:2]):
            yield from self._sleep_until(self._trajectory.rest_s(self.now_s) + _SETTLE_S)
            return False
        speed_ms = self._speed_ms
        for item in actions:
            speed_ms = _commanded_speed_ms(item) or speed_ms
        yield from self._sleep_until(self._trajectory.extend(goal, speed_ms, self.now_s))
        return True

    def _place(self, max_descent_m: float) -> Manoeuvre:
        if self._gripper_open:
            self._announce("PayloadPlace: Abort: Gripper Open")
            return
        start_m = self._goal_height_m
        yield from self._sink(max_descent_m or _BOTTOMLESS_M)
        if self._copter.touching:
            yield from self._sleep_until(self.now_s + _FEEL_GROUND_S)
            self._open_gripper()
            yield from self._sleep_until(self.now_s + _OPEN_GRIPPER_S)
        else:
            self._announce(NO_GROUND_TEXT, mavlink.MAV_SEVERITY_WARNING)
        yield from self._move_to_height(start_m)

    def _open_gripper(self) -> None:
        if not self._gripper_open:
            self._gripper_open = True
            self._copter.release(self.now_s)
            # A servo has no feedback, so a jammed gripper is announced like any other.
            for text in () if self._state.px4 else RELEASE_TEXTS:
                self._announce(text)

    def _touch_down(self) -> Manoeuvre:
        self.landing = True
        yield from self._sink(_BOTTOMLESS_M)
        self._copter.settle()
        yield from self._sleep_until(self.now_s + _DETECT_LANDING_S)

    def _sink(self, depth_m: float) -> Manoeuvre:
        """Descend slowly until the ground is met or the depth is used up."""
        east, north, up = self._trajectory.goal
        goal = east, north, up - depth_m
        self._trajectory.extend(goal, self._speed_ms, self.now_s, _TOUCHDOWN_MS)
        end_s = self._trajectory.rest_s(self.now_s)
        while not self._copter.touching and self.now_s < end_s:
            yield
        self._trajectory.hold(self._copter.position)

    def _move_over(self, point: Vector) -> Manoeuvre:
        yield from self._move_to((point[0], point[1], self._goal_height_m))

    def _move_to_height(self, alt_amsl_m: float) -> Manoeuvre:
        east, north, _ = self._trajectory.goal
        yield from self._move_to((east, north, alt_amsl_m))

    def _move_to(self, goal: Vector) -> Manoeuvre:
        self._trajectory.extend(goal, self._speed_ms, self.now_s)
        yield from self._sleep_until(self._trajectory.rest_s(self.now_s))

    def _sleep_until(self, time_s: float) -> Manoeuvre:
        while self.now_s < time_s:
            yield

    @property
    def _goal_height_m(self) -> float:
        return self._trajectory.goal[2]


def _steps(start: Point, end: Point) -> Iterator[Point]:
    count = 1 + int(math.dist(start, end) / _TERRAIN_STEP_M)
    for step in range(1, count + 1):
        east, north = (a + (b - a) * step / count for a, b in zip(start, end, strict=True))
        yield east, north


def _commanded_speed_ms(item: Item) -> float | None:
    if item.command == mavlink.MAV_CMD_DO_CHANGE_SPEED and item.param2 > 0:
        return item.param2
    return None
