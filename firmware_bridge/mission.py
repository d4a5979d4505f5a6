"""Mission items, and one route laid out as a section of them.

A section stands alone: it sets its own speed and closes the gripper before each of its
drops. Heights are above sea level, because home moves to wherever the vehicle is armed.

A leg is one navigation item, after at most one DO item. ArduCopter starts the first DO item
with the leg, but abandons any others if the leg has no length.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

from firmware_bridge.codec import Message, mavlink
from firmware_bridge.errors import RequestError
from firmware_bridge.route import Action, Route, Waypoint

# How far below its mapped height a drop searches for the ground before keeping the parcel.
TERRAIN_ERROR_M = 10.0
VIA_ITEMS = 2  # A speed and a waypoint. What follows sets the speed again, so they can be skipped.

WINCH_MS = 1.0
_LET_GO_S = 2.0

# The autopilot truncates heights to centimetres.
_READ_BACK_TOLERANCE = 0.02

# Synonyms. Whichever is written, ArduPilot reads back the first and PX4 the second.
INT_FRAMES = {
    mavlink.MAV_FRAME_GLOBAL: mavlink.MAV_FRAME_GLOBAL_INT,
    mavlink.MAV_FRAME_GLOBAL_RELATIVE_ALT: mavlink.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT,
}
_PLAIN_FRAMES = {synonym: frame for frame, synonym in INT_FRAMES.items()}


@dataclass(frozen=True)
class Item:
    command: int
    frame: int = mavlink.MAV_FRAME_MISSION
    param1: float = 0.0
    param2: float = 0.0
    lat_e7: int = 0
    lon_e7: int = 0
    alt_m: float = 0.0
    param3: float = 0.0
    param4: float = 0.0

    @classmethod
    def at(
        cls, command: int, lat: float, lon: float, alt_amsl_m: float = 0.0, param1: float = 0.0
    ) -> "Item":
        place = round(lat * 1e7), round(lon * 1e7), alt_amsl_m
        return cls(command, mavlink.MAV_FRAME_GLOBAL, param1, 0.0, *place)

    @classmethod
    def from_message(cls, item: Message) -> "Item":
        place = item.x, item.y, item.z
        frame = _PLAIN_FRAMES.get(item.frame, item.frame)
        return cls(item.command, frame, item.param1, item.param2, *place, item.param3, item.param4)

    def to_message(self, target: tuple[int, int], seq: int, mission_type: int = 0) -> Message:
        current, autocontinue = int(seq == 0), 1  # PX4 starts at the current item.
        header = (seq, self.frame, self.command, current, autocontinue)
        place = self.lat_e7, self.lon_e7, self.alt_m
        return mavlink.MAVLink_mission_item_int_message(
            *target, *header, *self.params, *place, mission_type
        )

    @property
    def params(self) -> tuple[float, float, float, float]:
        return self.param1, self.param2, self.param3, self.param4

    @property
    def lat_lon(self) -> tuple[float, float]:
        return self.lat_e7 / 1e7, self.lon_e7 / 1e7

    @property
    def placed(self) -> bool:
        return bool(self.lat_e7 or self.lon_e7)

    @property
    def navigates(self) -> bool:
        return bool(self.command <= mavlink.MAV_CMD_NAV_LAST)

    @property
    def releases(self) -> bool:
        return (self.command, self.param2) == (_OPEN_GRIPPER.command, _OPEN_GRIPPER.param2)

    def matches(self, stored: "Item") -> bool:
        """Whether `stored` is this item, allowing for how the autopilot normalises it."""
        return (
            (self.command, self.lat_e7, self.lon_e7)
            == (stored.command, stored.lat_e7, stored.lon_e7)
            and (self.frame == stored.frame or not (self.navigates and self.placed))
            and abs(self.param1 - stored.param1) < _READ_BACK_TOLERANCE
            and abs(self.param2 - stored.param2) < _READ_BACK_TOLERANCE
            and abs(self.alt_m - stored.alt_m) < _READ_BACK_TOLERANCE
            and (
                self.command != mavlink.MAV_CMD_DO_WINCH
                or abs(self.param3 - stored.param3) < _READ_BACK_TOLERANCE
            )
        )


DropItems = Callable[[Waypoint, Waypoint], list[Item]]  # From the waypoint above, and the drop.

HOME = Item(mavlink.MAV_CMD_NAV_WAYPOINT, mavlink.MAV_FRAME_GLOBAL)
_CLOSE_GRIPPER = Item(mavlink.MAV_CMD_DO_GRIPPER, param1=1, param2=mavlink.GRIPPER_ACTION_GRAB)
_OPEN_GRIPPER = Item(mavlink.MAV_CMD_DO_GRIPPER, param1=1, param2=mavlink.GRIPPER_ACTION_RELEASE)


@dataclass(frozen=True, eq=False)
class Section:
    """One route, and its items by their sequence number in the mission."""

    route: tuple[Waypoint, ...]
    items: dict[int, Item]
    waypoint_at: dict[int, int]  # Sequence number to index in the route, for items that are flown.

    @property
    def end_seq(self) -> int:
        return max(self.items) + 1

    @property
    def delivers(self) -> bool:
        return any(waypoint.action is Action.DROP for waypoint in self.route)

    def find(self, wanted: Item) -> list[int]:
        return [seq for seq, item in self.items.items() if wanted.matches(item)]

    def seqs(self, waypoint: int) -> list[int]:
        return [seq for seq, index in self.waypoint_at.items() if index == waypoint]


def payload_place(above: Waypoint, drop: Waypoint) -> list[Item]:
    # The item's height is where the slow descent starts: the leg before aims at it at speed.
    command, depth_m = mavlink.MAV_CMD_NAV_PAYLOAD_PLACE, _depth_m(above, drop)
    # A payload place is skipped if an earlier one left the gripper open.
    return [_CLOSE_GRIPPER, Item.at(command, drop.lat, drop.lon, above.alt_amsl_m, depth_m)]


def winch_down(above: Waypoint, drop: Waypoint) -> list[Item]:
    def wind(length_m: float) -> list[Item]:
        action = mavlink.WINCH_RELATIVE_LENGTH_CONTROL
        winch = Item(mavlink.MAV_CMD_DO_WINCH, param1=1, param2=action, param3=length_m)
        return [winch, _delay(math.ceil(abs(length_m) / WINCH_MS) + _LET_GO_S)]

    depth_m = _depth_m(above, drop)
    return [_CLOSE_GRIPPER, *wind(depth_m), _OPEN_GRIPPER, _delay(_LET_GO_S), *wind(-depth_m)]


def land_and_release(above: Waypoint, drop: Waypoint) -> list[Item]:
    return [_CLOSE_GRIPPER, _go(mavlink.MAV_CMD_NAV_LAND, drop), _OPEN_GRIPPER, _delay(_LET_GO_S)]


def lay_out(
    route: Route,
    first_seq: int = 1,
    *,
    takes_off: bool = True,
    drop: DropItems = payload_place,
    via: Route = (),
    entries: Collection[int] = (),
    marks: Callable[[Route], dict[int, list[Item]]] = lambda route: {},
) -> Section:
    """Lay out a route from `first_seq`.

    `via` is flown first, as part of the way to waypoint 0. `entries` are waypoints at which
    the section may be joined at another speed than its own. `marks` gives any items that go
    before a waypoint's own.
    """
    _check(route)
    items: dict[int, Item] = {}
    waypoint_at: dict[int, int] = {}
    speed_ms, marked = None, marks(route)
    for index, waypoint in [*((0, each) for each in via), *enumerate(route)]:
        if waypoint.action is Action.DROP:
            step = drop(route[index - 1], waypoint)
        elif waypoint.action is Action.LAND:
            step = [_go(mavlink.MAV_CMD_NAV_LAND, waypoint)]
        elif index == 0 and takes_off:
            step = [_go(mavlink.MAV_CMD_NAV_TAKEOFF, waypoint)]
        else:
            step = [_go(mavlink.MAV_CMD_NAV_WAYPOINT, waypoint)]
            if waypoint.speed_ms != speed_ms or index in entries or (via and index == 0):
                speed_ms = waypoint.speed_ms
                step.insert(0, _change_speed(speed_ms, index))
        items.update(enumerate(marked.pop(index, []), first_seq + len(items)))
        for seq, item in enumerate(step, first_seq + len(items)):
            items[seq], waypoint_at[seq] = item, index
    return Section(tuple(route), items, waypoint_at)


def _check(route: Route) -> None:
    actions = [waypoint.action for waypoint in route]
    if actions.count(Action.LAND) != 1 or actions[-1] is not Action.LAND:
        raise RequestError("a route must end in its only landing")
    if actions[0] is not Action.FLY:
        raise RequestError("a route must start with a waypoint in the air")
    for index, waypoint in enumerate(route):
        on_earth = abs(waypoint.lat) <= 90 and abs(waypoint.lon) <= 180
        if not (on_earth and abs(waypoint.alt_amsl_m) < 10_000):
            raise RequestError(f"waypoint {index} is not a place: {waypoint}")
        if waypoint.action is Action.DROP and not all(
            each.alt_amsl_m > waypoint.alt_amsl_m and each.over(waypoint)
            for each in (route[index - 1], route[index + 1])
        ):
            raise RequestError(
                f"the drop at waypoint {index} needs a waypoint above it, before and after"
            )


def _depth_m(above: Waypoint, drop: Waypoint) -> float:
    return above.alt_amsl_m - drop.alt_amsl_m + TERRAIN_ERROR_M


def _go(command: int, to: Waypoint) -> Item:
    return Item.at(command, to.lat, to.lon, to.alt_amsl_m)


def _delay(seconds: float) -> Item:
    return Item(mavlink.MAV_CMD_NAV_DELAY, param1=seconds)


def _change_speed(speed_ms: float, index: int) -> Item:
    if not 0 < speed_ms < math.inf:
        raise RequestError(f"waypoint {index} has a speed of {speed_ms} m/s")
    return Item(
        mavlink.MAV_CMD_DO_CHANGE_SPEED, param1=mavlink.SPEED_TYPE_GROUNDSPEED, param2=speed_ms
    )
