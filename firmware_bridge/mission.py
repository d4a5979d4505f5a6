"""Routes laid out as ArduCopter mission items.

A mission is the home slot followed by sections, one per route:

    home | take-off ... land | diversion ... land | diversion ... land

A landing ends the mission, so the vehicle never runs from one section into the next, and
a section can be written behind it in flight. Each section stands alone: it sets its own
speed and closes the gripper before each of its drops.

Each waypoint is one navigation item, after at most one DO item. ArduCopter starts the
first DO item with the leg, but abandons any others if the leg has no length.
"""

import math
from dataclasses import dataclass

from firmware_bridge.arducopter import FIRST_SEQ, MAX_ITEMS
from firmware_bridge.codec import Message, mavlink
from firmware_bridge.errors import RequestError
from firmware_bridge.route import Action, Route, Waypoint

# How far below its mapped height a drop searches for the ground before keeping the parcel.
TERRAIN_ERROR_M = 10.0

# The autopilot truncates heights to centimetres.
_READ_BACK_TOLERANCE = 0.02


@dataclass(frozen=True)
class Item:
    """The fields of a mission item that we use and that ArduCopter stores."""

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
    def from_message(cls, item: Message) -> "Item":
        place = item.x, item.y, item.z
        return cls(
            item.command, item.frame, item.param1, item.param2, *place, item.param3, item.param4
        )

    def to_message(self, target: tuple[int, int], seq: int, mission_type: int = 0) -> Message:
        current, autocontinue = int(seq == 0), 1  # PX4 starts at the current item.
        header = (seq, self.frame, self.command, current, autocontinue)
        params = (self.param1, self.param2, self.param3, self.param4)
        place = self.lat_e7, self.lon_e7, self.alt_m
        return mavlink.MAVLink_mission_item_int_message(
            *target, *header, *params, *place, mission_type
        )

    @property
    def navigates(self) -> bool:
        return bool(self.command <= mavlink.MAV_CMD_NAV_LAST)

    def matches(self, stored: "Item") -> bool:
        """Whether `stored` is this item, allowing for how the autopilot normalises it."""
        return (
            (self.command, self.lat_e7, self.lon_e7)
            == (stored.command, stored.lat_e7, stored.lon_e7)
            and (self.frame == stored.frame or not self.navigates)
            and abs(self.param1 - stored.param1) < _READ_BACK_TOLERANCE
            and abs(self.param2 - stored.param2) < _READ_BACK_TOLERANCE
            and abs(self.alt_m - stored.alt_m) < _READ_BACK_TOLERANCE
        )


HOME = Item(mavlink.MAV_CMD_NAV_WAYPOINT, mavlink.MAV_FRAME_GLOBAL)
_CLOSE_GRIPPER = Item(mavlink.MAV_CMD_DO_GRIPPER, param1=1, param2=mavlink.GRIPPER_ACTION_GRAB)


@dataclass(frozen=True, eq=False)
class Section:
    """One route, and its items by their sequence number in the mission."""

    route: tuple[Waypoint, ...]
    items: dict[int, Item]
    waypoint_at: dict[int, int]  # Sequence number to index in the route.

    @property
    def first_seq(self) -> int:
        return min(self.items)

    @property
    def end_seq(self) -> int:
        return max(self.items) + 1


def lay_out(route: Route, first_seq: int = FIRST_SEQ) -> Section:
    """Lay out a route from `first_seq`. The mission's first section begins with the take-off."""
    _check(route)
    items: dict[int, Item] = {}
    waypoint_at: dict[int, int] = {}
    speed_ms = None
    for index, waypoint in enumerate(route):
        if waypoint.action is Action.DROP:
            # A payload place is skipped if an earlier one left the gripper open.
            step = [_CLOSE_GRIPPER, _place(waypoint, start_amsl_m=route[index - 1].alt_amsl_m)]
        elif waypoint.action is Action.LAND:
            step = [_navigate(mavlink.MAV_CMD_NAV_LAND, waypoint, waypoint.alt_amsl_m)]
        elif index == 0 and first_seq == FIRST_SEQ:
            step = [_navigate(mavlink.MAV_CMD_NAV_TAKEOFF, waypoint, waypoint.alt_amsl_m)]
        else:
            step = [_navigate(mavlink.MAV_CMD_NAV_WAYPOINT, waypoint, waypoint.alt_amsl_m)]
            if waypoint.speed_ms != speed_ms:
                speed_ms = waypoint.speed_ms
                step.insert(0, _change_speed(speed_ms, index))
        for seq, item in enumerate(step, first_seq + len(items)):
            items[seq], waypoint_at[seq] = item, index
    section = Section(tuple(route), items, waypoint_at)
    if section.end_seq > MAX_ITEMS:
        raise RequestError(
            f"the mission would have {section.end_seq} items and the autopilot holds {MAX_ITEMS}"
        )
    return section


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
        if waypoint.action is Action.DROP and route[index - 1].alt_amsl_m <= waypoint.alt_amsl_m:
            raise RequestError(f"the drop at waypoint {index} needs a waypoint above it first")


def _navigate(command: int, over: Waypoint, alt_amsl_m: float, param1: float = 0.0) -> Item:
    # Heights are above sea level because home moves to wherever the vehicle is armed.
    lat_e7, lon_e7 = round(over.lat * 1e7), round(over.lon * 1e7)
    return Item(command, mavlink.MAV_FRAME_GLOBAL, param1, 0.0, lat_e7, lon_e7, alt_amsl_m)


def _place(drop: Waypoint, start_amsl_m: float) -> Item:
    # The item's height is where the slow descent starts: the leg before aims at it at speed.
    descent_m = start_amsl_m - drop.alt_amsl_m + TERRAIN_ERROR_M
    return _navigate(mavlink.MAV_CMD_NAV_PAYLOAD_PLACE, drop, start_amsl_m, descent_m)


def _change_speed(speed_ms: float, index: int) -> Item:
    if not 0 < speed_ms < math.inf:
        raise RequestError(f"waypoint {index} has a speed of {speed_ms} m/s")
    return Item(
        mavlink.MAV_CMD_DO_CHANGE_SPEED, param1=mavlink.SPEED_TYPE_GROUNDSPEED, param2=speed_ms
    )
