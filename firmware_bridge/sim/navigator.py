"""Flies the simulated copter: missions, and the manoeuvres of the other modes.

A manoeuvre is a generator that is resumed once per step and steers by extending the
trajectory. The delays are those measured on ArduCopter SITL.
"""

import math
from collections.abc import Callable, Generator, Iterator

from firmware_bridge.arducopter import FIRST_SEQ, RELEASE_TEXTS
from firmware_bridge.codec import mavlink
from firmware_bridge.mission import Item
from firmware_bridge.sim.copter import SimulatedCopter
from firmware_bridge.sim.trajectory import Trajectory, Vector

Manoeuvre = Iterator[None]

_SPOOL_UP_S = 2.25
_SETTLE_S = 0.5
_TOUCHDOWN_MS = 0.5
_FEEL_GROUND_S = 0.5
_OPEN_GRIPPER_S = 0.25
_DETECT_LANDING_S = 2.0
_RETURN_HEIGHT_M = 15.0
_SLOW_HEIGHT_M = 10.0
_BOTTOMLESS_M = 10_000.0


class Navigator:
    def __init__(
        self, copter: SimulatedCopter, items: list[Item], announce: Callable[[str], None]
    ) -> None:
        self.seq = FIRST_SEQ
        self.now_s = -math.inf
        self.landed = False  # A landing has finished, and the motors may stop.
        self._copter = copter
        self._items = items
        self._announce = announce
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
        self._manoeuvre, self.landed = manoeuvre, False
        next(manoeuvre, None)

    def step(self, step_s: float) -> None:
        if self._copter.airborne:
            position, velocity = self._trajectory.at(self.now_s)
            self._copter.fly(position, velocity, self.now_s, step_s)
        if not self._copter.crashed:
            next(self._manoeuvre, None)

    def next_navigation(self, seq: int) -> int | None:
        """The first navigation item from `seq` on."""
        return next((i for i in range(seq, len(self._items)) if self._items[i].navigates), None)

    def restart_leg(self) -> None:
        """What ArduCopter does whenever an item is written, even one far ahead: it slows."""
        on_leg = self._items[self.seq : self.seq + 1]
        if on_leg and on_leg[0].command == mavlink.MAV_CMD_NAV_WAYPOINT:
            self.begin(self.mission(self.seq))

    def reset_speed(self) -> None:
        self._speed_ms = self._copter.airframe.airspeed_ms

    def hover(self) -> Manoeuvre:
        yield

    def mission(self, seq: int) -> Manoeuvre:
        """Fly from an item until a landing, or hover where the items run out."""
        under_way = False
        while not self.landed and (target := self.next_navigation(seq)) is not None:
            self.seq, item = target, self._items[target]
            self._do(seq, target)
            match item.command:
                case mavlink.MAV_CMD_NAV_TAKEOFF:
                    yield from self._take_off(item.alt_m)
                case mavlink.MAV_CMD_NAV_WAYPOINT:
                    if not under_way:
                        self._trajectory.extend(self._locate(item), self._speed_ms, self.now_s)
                    under_way = yield from self._pass_waypoint()
                case mavlink.MAV_CMD_NAV_PAYLOAD_PLACE:
                    yield from self._move_over(self._locate(item))
                    yield from self._place(max_descent_m=item.param1)
                case mavlink.MAV_CMD_NAV_LAND:
                    yield from self._move_over(self._locate(item))
                    yield from self._touch_down()
            seq = target + 1

    def return_to(self, home: Vector) -> Manoeuvre:
        """Straight home, through whatever lies between."""
        yield from self._move_to_height(max(home[2] + _RETURN_HEIGHT_M, self._goal_height_m))
        yield from self._move_over(home)
        yield from self.land()

    def land(self) -> Manoeuvre:
        yield from self._sleep_until(self._trajectory.rest_s(self.now_s))
        yield from self._move_to_height(
            min(self._goal_height_m, self._copter.ground_below_m() + _SLOW_HEIGHT_M)
        )
        yield from self._touch_down()

    def _do(self, first_seq: int, end_seq: int) -> None:
        for item in self._items[first_seq:end_seq]:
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

    def _pass_waypoint(self) -> Generator[None, None, bool]:
        """Fly up to the present waypoint, and return whether the next leg is already begun."""
        target = self.next_navigation(self.seq + 1)
        if target is None or self._items[target].command != mavlink.MAV_CMD_NAV_WAYPOINT:
            yield from self._sleep_until(self._trajectory.rest_s(self.now_s) + _SETTLE_S)
            return False
        speed_ms = self._speed_ms
        for item in self._items[self.seq + 1 : target]:
            speed_ms = _commanded_speed_ms(item) or speed_ms
        goal = self._locate(self._items[target])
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
            self._announce("PayloadPlace: Reached maximum descent")
        yield from self._move_to_height(start_m)

    def _open_gripper(self) -> None:
        if not self._gripper_open and self._copter.release(self.now_s):
            self._gripper_open = True
            for text in RELEASE_TEXTS:
                self._announce(text)

    def _touch_down(self) -> Manoeuvre:
        yield from self._sink(_BOTTOMLESS_M)
        self._copter.settle()
        yield from self._sleep_until(self.now_s + _DETECT_LANDING_S)
        self.landed = True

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

    def _locate(self, item: Item) -> Vector:
        east, north = self._copter.frame.to_metres(item.lat_e7 / 1e7, item.lon_e7 / 1e7)
        return east, north, item.alt_m

    @property
    def _goal_height_m(self) -> float:
        return self._trajectory.goal[2]


def _commanded_speed_ms(item: Item) -> float | None:
    if item.command == mavlink.MAV_CMD_DO_CHANGE_SPEED and item.param2 > 0:
        return item.param2
    return None
