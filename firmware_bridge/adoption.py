"""Taking up a vehicle that is already in flight, from the mission that it holds.

This reverses `layout`. Only a route that ends in a landing counts as a section, so whatever
an abandoned diversion left behind the last one is ignored, and later overwritten.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from firmware_bridge.autopilots import Firmware, identify
from firmware_bridge.codec import mavlink
from firmware_bridge.dialogue import PATIENCE_S, Dialogue, Exchange
from firmware_bridge.errors import RequestError
from firmware_bridge.events import Event
from firmware_bridge.fences import read_fences
from firmware_bridge.flight import Flight
from firmware_bridge.layout import Mission
from firmware_bridge.mission import TERRAIN_ERROR_M, Item, Section
from firmware_bridge.return_path import END_OF_SEARCH, MARKER
from firmware_bridge.route import Action, Escape, Release, Waypoint
from firmware_bridge.telemetry import Status
from firmware_bridge.terrain import Terrain
from firmware_bridge.transfer import download


def adopt(
    dialogue: Dialogue, status: Status, terrain: Terrain | None, emit: Callable[[Event], None]
) -> Exchange[Flight]:
    yield  # A station that has only just started has yet to hand us the time.
    if not (yield from dialogue.until(lambda: status.complete, PATIENCE_S)):
        raise RequestError("the vehicle has not been heard")
    firmware = identify(status.autopilot)
    # Armed and never started, it disarms by itself within seconds.
    yield from dialogue.until(lambda: not (status.armed and status.on_ground), 2 * PATIENCE_S)
    if not status.armed:
        raise RequestError("the vehicle is not in flight")
    mission = read_mission((yield from download(dialogue)), firmware, terrain)
    mission.fences = yield from read_fences(dialogue)
    progress = yield from dialogue.wait(lambda m: m.get_type() == "MISSION_CURRENT", PATIENCE_S)
    if progress is None or not status.armed:
        raise RequestError("the vehicle is not in flight, or not reporting its progress")
    if (section := mission.locate(progress.seq, progress.total)) is None:
        raise RequestError("the vehicle is not on a route that ends in a landing")
    flight = Flight(dialogue.target[0], mission, emit, dialogue.now_s)
    if held := status.mode == firmware.hold_mode:  # Only a station selects it.
        flight.ordered_modes.add(firmware.hold_mode)
    flight.join(section, progress.seq, held)
    return flight


def read_mission(items: Sequence[Item], firmware: Firmware, terrain: Terrain | None) -> Mission:
    sections = list(_sections(items, firmware.first_seq))
    if not sections or any(
        item.placed and item.navigates and item.frame != mavlink.MAV_FRAME_GLOBAL
        for item in items[firmware.first_seq :]
    ):
        raise RequestError("the mission aboard is not one of ours")
    # The landing was written at the file's ground plus the offset measured before launch.
    pad = sections[0].route[-1]
    offset_m = round(pad.alt_amsl_m - terrain(pad.lat, pad.lon), 1) if terrain else 0.0
    if not math.isfinite(offset_m):
        raise RequestError("the mission aboard lands outside the terrain file")
    sections = [_lowered(section, offset_m) for section in sections]
    winched = any(item.command == mavlink.MAV_CMD_DO_WINCH for item in items)
    release = Release.WINCH if winched else Release.PLACE
    return Mission(firmware, release, offset_m, sections, tuple(_escapes(sections)))


def _sections(items: Sequence[Item], first_seq: int) -> Iterator[Section]:
    last = None
    for seq in range(first_seq, len(items)):
        command = items[seq].command
        releases_next = any(item.releases for item in items[seq + 1 : seq + 2])
        if command == mavlink.MAV_CMD_DO_JUMP and last:  # A climb to a return path.
            last.items.update({each: items[each] for each in range(first_seq, seq + 1)})
            first_seq = seq + 1
        elif command == mavlink.MAV_CMD_NAV_LAND and not releases_next:
            yield (last := _section({each: items[each] for each in range(first_seq, seq + 1)}))
            first_seq = seq + 1


def _section(items: dict[int, Item]) -> Section:
    route: list[Waypoint] = []
    waypoint_at, speed_ms = {}, 0.0
    for seq, item in items.items():
        if item.command in (MARKER.command, END_OF_SEARCH.command):
            continue
        if item.command == mavlink.MAV_CMD_DO_CHANGE_SPEED and item.param2 > 0:
            speed_ms = item.param2
        if waypoint := _waypoint(item, speed_ms, route, is_last=seq == max(items)):
            route.append(waypoint)
        leads_in = item.command == mavlink.MAV_CMD_DO_CHANGE_SPEED or (
            item.command == mavlink.MAV_CMD_DO_GRIPPER and not item.releases
        )
        waypoint_at[seq] = max(0, len(route) - (not leads_in))
    return Section(tuple(route), items, waypoint_at)


def _waypoint(
    item: Item, speed_ms: float, before: list[Waypoint], is_last: bool
) -> Waypoint | None:
    here = Waypoint(*item.lat_lon, item.alt_m, speed_ms)
    match item.command:
        case mavlink.MAV_CMD_NAV_TAKEOFF | mavlink.MAV_CMD_NAV_WAYPOINT:
            return here
        case mavlink.MAV_CMD_NAV_LAND:
            return replace(here, action=Action.LAND if is_last else Action.DROP)
        case mavlink.MAV_CMD_NAV_PAYLOAD_PLACE:
            return _drop(here, item.param1)
        case mavlink.MAV_CMD_DO_WINCH if item.param3 > 0 and before:
            return _drop(before[-1], item.param3)
    return None


def _drop(above: Waypoint, depth_m: float) -> Waypoint:
    ground_m = above.alt_amsl_m - depth_m + TERRAIN_ERROR_M
    return replace(above, alt_amsl_m=ground_m, action=Action.DROP)


def _lowered(section: Section, offset_m: float) -> Section:
    route = (replace(each, alt_amsl_m=each.alt_amsl_m - offset_m) for each in section.route)
    return replace(section, route=tuple(route))


def _escapes(sections: list[Section]) -> Iterator[Escape]:
    """The sections that branch from the first. Return paths that do so come last, and serve too."""
    route = sections[0].route
    for section in sections[1:]:
        leaves_at = next((i for i, each in enumerate(route) if each.at(section.route[0])), None)
        if leaves_at is None or section.delivers:
            return
        yield Escape(leaves_at, section.route)
