"""The simulated autopilot's mission as a program: what comes next, and where to rejoin it."""

import math
from collections.abc import Callable, Iterator

from firmware_bridge.codec import mavlink
from firmware_bridge.geodesy import distance_to_leg_m
from firmware_bridge.mission import Item
from firmware_bridge.sim.trajectory import Vector

_MOST_STEPS = 1000


def follow(items: list[Item], seq: int) -> Iterator[tuple[int, Item]]:
    """Items in the order flown from `seq`. Of jumps, only those that repeat for ever are taken."""
    for _ in range(_MOST_STEPS):
        if not 0 <= seq < len(items):
            return
        item = items[seq]
        if item.command == mavlink.MAV_CMD_DO_JUMP and item.param2 < 0:
            seq = int(item.param1)
        else:
            yield seq, item
            seq += 1


def next_step(items: list[Item], seq: int) -> tuple[list[Item], int | None]:
    """The DO items from `seq` on, and the navigation item that they lead to, if any."""
    actions: list[Item] = []
    for index, item in follow(items, seq):
        if item.navigates:
            return actions, index
        actions.append(item)
    return actions, None


def nearest_return(items: list[Item], at: Vector, locate: Callable[[Item], Vector]) -> int | None:
    """The end of the nearest leg of any return path, whether or not it leads to a landing."""
    best_m, best = math.inf, None
    for start, marker in enumerate(items):
        if marker.command == mavlink.MAV_CMD_DO_RETURN_PATH_START:
            distance_m, seq = min(_legs(items, start, at, locate), default=(math.inf, None))
            if seq is not None and distance_m <= best_m:
                best_m, best = distance_m, seq
    return best


def _legs(
    items: list[Item], start: int, at: Vector, locate: Callable[[Item], Vector]
) -> Iterator[tuple[float, int]]:
    last = None
    for seq, item in follow(items, start):
        if item.placed:
            here = locate(item)
            yield round(distance_to_leg_m(at, last or here, here), 2), seq
            last = here
        if item.command in (mavlink.MAV_CMD_NAV_LAND, mavlink.MAV_CMD_DO_LAND_START):
            return
