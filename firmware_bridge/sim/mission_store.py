"""The mission protocol from the vehicle's side, with ArduCopter's habits.

Items are stored as they arrive, so a broken upload leaves a hybrid. Slot 0 always reads
back as home, requests use the legacy message, and a partial write can add only one item.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from firmware_bridge.arducopter import MAX_ITEMS
from firmware_bridge.codec import Message, Send, mavlink
from firmware_bridge.mission import HOME, Item

_REQUEST_AGAIN_S = 1.0
_GIVE_UP_S = 8.0
_COMMANDS = (
    mavlink.MAV_CMD_NAV_WAYPOINT,
    mavlink.MAV_CMD_NAV_TAKEOFF,
    mavlink.MAV_CMD_NAV_LAND,
    mavlink.MAV_CMD_NAV_PAYLOAD_PLACE,
    mavlink.MAV_CMD_DO_CHANGE_SPEED,
    mavlink.MAV_CMD_DO_GRIPPER,
)


@dataclass
class _Upload:
    seq: int  # The item awaited.
    last_seq: int
    progress_s: float
    asked_s: float = -math.inf


class MissionStore:
    def __init__(self, send: Send, changed: Callable[[], None]) -> None:
        self.items = [HOME]
        self._send = send
        self._changed = changed
        self._station = (0, 0)
        self._upload: _Upload | None = None

    def receive(self, message: Message, now_s: float) -> None:
        self._station = message.get_srcSystem(), message.get_srcComponent()
        match message.get_type():
            case "MISSION_COUNT":
                self._begin_whole(message.count, now_s)
            case "MISSION_ITEM_INT":
                self._store(message, now_s)
            case "MISSION_WRITE_PARTIAL_LIST" | "MISSION_REQUEST_LIST" | "MISSION_REQUEST_INT" if (
                self._upload
            ):
                self._acknowledge(mavlink.MAV_MISSION_DENIED)
            case "MISSION_WRITE_PARTIAL_LIST":
                self._begin_partial(message.start_index, message.end_index, now_s)
            case "MISSION_REQUEST_LIST":
                self._send(mavlink.MAVLink_mission_count_message(*self._station, len(self.items)))
            case "MISSION_REQUEST_INT" if message.seq < len(self.items):
                self._send(self.items[message.seq].to_message(self._station, message.seq))
            case "MISSION_REQUEST_INT":
                self._acknowledge(mavlink.MAV_MISSION_ERROR)

    def step(self, now_s: float) -> None:
        if self._upload is None:
            return
        if now_s - self._upload.progress_s > _GIVE_UP_S:
            self._end(mavlink.MAV_MISSION_OPERATION_CANCELLED)
        elif now_s - self._upload.asked_s > _REQUEST_AGAIN_S:
            self._request(self._upload, now_s)

    def _begin_whole(self, count: int, now_s: float) -> None:
        if count > MAX_ITEMS:
            self._end(mavlink.MAV_MISSION_NO_SPACE)
            return
        del self.items[max(1, count) :]
        self._await(0, count - 1, now_s)

    def _begin_partial(self, first_seq: int, last_seq: int, now_s: float) -> None:
        if 0 <= first_seq <= last_seq <= min(len(self.items), MAX_ITEMS - 1):
            self._await(first_seq, last_seq, now_s)
        else:
            self._acknowledge(mavlink.MAV_MISSION_ERROR)

    def _store(self, message: Message, now_s: float) -> None:
        item, seq = Item.from_message(message), message.seq
        if self._upload is None:
            self._acknowledge(mavlink.MAV_MISSION_ERROR)
        elif seq != self._upload.seq:
            self._acknowledge(mavlink.MAV_MISSION_INVALID_SEQUENCE)
        elif item.command not in _COMMANDS:
            self._end(mavlink.MAV_MISSION_UNSUPPORTED)
        elif item.navigates and item.frame != mavlink.MAV_FRAME_GLOBAL:
            self._end(mavlink.MAV_MISSION_UNSUPPORTED_FRAME)
        elif not math.isfinite(item.param1 + item.param2 + item.alt_m):
            self._end(mavlink.MAV_MISSION_INVALID)
        else:
            if seq > 0:
                self.items[seq : seq + 1] = [_normalise(item)]
                self._changed()
            self._await(seq + 1, self._upload.last_seq, now_s)

    def _await(self, seq: int, last_seq: int, now_s: float) -> None:
        if seq > last_seq:
            self._end(mavlink.MAV_MISSION_ACCEPTED)
        else:
            self._upload = _Upload(seq, last_seq, now_s)
            self._request(self._upload, now_s)

    def _request(self, upload: _Upload, now_s: float) -> None:
        upload.asked_s = now_s
        self._send(mavlink.MAVLink_mission_request_message(*self._station, upload.seq))

    def _end(self, result: int) -> None:
        self._upload = None
        self._acknowledge(result)

    def _acknowledge(self, result: int) -> None:
        self._send(mavlink.MAVLink_mission_ack_message(*self._station, result))


def _normalise(item: Item) -> Item:
    return replace(item, frame=mavlink.MAV_FRAME_GLOBAL, alt_m=int(item.alt_m * 100) / 100)
