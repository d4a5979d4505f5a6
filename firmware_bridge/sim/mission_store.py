"""The mission protocol from the vehicle's side, with ArduCopter's habits or PX4's.

ArduCopter stores a mission's items as they arrive, so a broken upload leaves a hybrid. Slot 0
is home whatever is written there, requests use the legacy message, and a partial write can add
only one item. Its fences and rally points, and all of PX4's lists, change only when an upload
is whole. PX4 serves a download strictly in order. Its habits are as documented, not measured.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import ClassVar

from firmware_bridge.autopilots.arducopter import MAX_ITEMS
from firmware_bridge.codec import Message, Send, mavlink
from firmware_bridge.mission import HOME, INT_FRAMES, Item
from firmware_bridge.transfer import Kind

_CAPACITY = {Kind.MISSION: MAX_ITEMS, Kind.FENCE: 70, Kind.RALLY: 46}
_FENCE_BYTES = 560  # Holds 69 vertices in one polygon, or 16 quadrilaterals.
_COMMANDS = {
    Kind.MISSION: (
        mavlink.MAV_CMD_NAV_WAYPOINT,
        mavlink.MAV_CMD_NAV_TAKEOFF,
        mavlink.MAV_CMD_NAV_LAND,
        mavlink.MAV_CMD_NAV_RETURN_TO_LAUNCH,
        mavlink.MAV_CMD_NAV_PAYLOAD_PLACE,
        mavlink.MAV_CMD_NAV_DELAY,
        mavlink.MAV_CMD_DO_CHANGE_SPEED,
        mavlink.MAV_CMD_DO_GRIPPER,
        mavlink.MAV_CMD_DO_WINCH,
        mavlink.MAV_CMD_DO_JUMP,
        mavlink.MAV_CMD_DO_LAND_START,
        mavlink.MAV_CMD_DO_RETURN_PATH_START,
    ),
    Kind.FENCE: range(mavlink.MAV_CMD_NAV_FENCE_RETURN_POINT, 5005),
    Kind.RALLY: (mavlink.MAV_CMD_NAV_RALLY_POINT,),
}


@dataclass
class _Upload:
    seq: int  # The item awaited.
    last_seq: int
    progress_s: float
    asked_s: float = -math.inf
    staged: list[Item] = field(default_factory=list)


class MissionStore:
    """The three lists, which change in place. `changed` is told of the mission's changes."""

    def __init__(
        self, send: Send, changed: Callable[[], None], refenced: Callable[[], None], px4: bool
    ) -> None:
        shelf = _Px4Shelf if px4 else _Shelf
        self._shelves = {
            Kind.MISSION: (shelf if px4 else _LiveShelf)(Kind.MISSION, send, changed),
            Kind.FENCE: shelf(Kind.FENCE, send, refenced),
            Kind.RALLY: shelf(Kind.RALLY, send, lambda: None),
        }
        self.items, self.fence, self.rally = (self._shelves[kind].items for kind in Kind)
        self._uploading = False

    def receive(self, message: Message, now_s: float) -> None:
        if (kind := getattr(message, "mission_type", None)) in self._shelves:
            self._shelves[Kind(kind)].receive(message, now_s)
            self._uploading = True

    def step(self, now_s: float) -> None:
        if self._uploading:
            for shelf in self._shelves.values():
                shelf.step(now_s)
            self._uploading = any(shelf.upload for shelf in self._shelves.values())


class _Shelf:
    """One list as ArduCopter keeps a fence: replaced at once, by a whole upload."""

    request_again_s, give_up_s = 1.0, 8.0
    wipes = 3  # A fence of fewer items is lost if it replaces a longer one.
    request = mavlink.MAVLink_mission_request_message
    frames: ClassVar[dict[int, int]] = {}  # Those that it reads back under another name.

    def __init__(self, kind: Kind, send: Send, changed: Callable[[], None]) -> None:
        self.items: list[Item] = []
        self.upload: _Upload | None = None
        self._kind, self._send, self._changed = kind, send, changed
        self._station = (0, 0)

    def receive(self, message: Message, now_s: float) -> None:
        self._station = message.get_srcSystem(), message.get_srcComponent()
        match message.get_type():
            case "MISSION_COUNT":
                self._begin(message.count, now_s)
            case "MISSION_CLEAR_ALL":
                self._begin(0, now_s)
            case "MISSION_ITEM_INT" if self.upload and message.seq == self.upload.seq:
                self._accept(self.upload, Item.from_message(message), now_s)
            case "MISSION_ITEM_INT":
                self._reject(message.seq)
            case "MISSION_ACK":
                pass
            case _ if self.upload:
                self._acknowledge(mavlink.MAV_MISSION_DENIED)
            case "MISSION_WRITE_PARTIAL_LIST":
                self._begin_partial(message.start_index, message.end_index, now_s)
            case "MISSION_REQUEST_LIST":
                self._list()
            case "MISSION_REQUEST_INT" | "MISSION_REQUEST":
                self._serve(message.seq)

    def step(self, now_s: float) -> None:
        if self.upload is None:
            return
        if now_s - self.upload.progress_s > self.give_up_s:
            self._give_up()
        elif now_s - self.upload.asked_s > self.request_again_s:
            self._request(self.upload, now_s)

    def _begin(self, count: int, now_s: float) -> None:
        if count > _CAPACITY[self._kind]:
            self._end(mavlink.MAV_MISSION_NO_SPACE)
        else:
            self._await(_Upload(0, count - 1, now_s), now_s)

    def _begin_partial(self, first_seq: int, last_seq: int, now_s: float) -> None:
        self._acknowledge(mavlink.MAV_MISSION_ERROR)

    def _accept(self, upload: _Upload, item: Item, now_s: float) -> None:
        if objection := self._objection(item):
            self._end(objection)
        else:
            self._store(upload, item)
            upload.seq, upload.progress_s = upload.seq + 1, now_s
            self._await(upload, now_s)

    def _objection(self, item: Item) -> int | None:
        if item.command not in _COMMANDS[self._kind]:
            return int(mavlink.MAV_MISSION_UNSUPPORTED)
        if (item.lat_e7 or item.lon_e7) and item.frame not in INT_FRAMES:
            return int(mavlink.MAV_MISSION_UNSUPPORTED_FRAME)
        if not math.isfinite(item.param1 + item.param2 + item.alt_m):
            return int(mavlink.MAV_MISSION_INVALID)
        return None

    def _store(self, upload: _Upload, item: Item) -> None:
        upload.staged.append(item)

    def _reject(self, seq: int) -> None:
        wrong = mavlink.MAV_MISSION_INVALID_SEQUENCE
        self._acknowledge(wrong if self.upload else mavlink.MAV_MISSION_ERROR)

    def _await(self, upload: _Upload, now_s: float) -> None:
        if upload.seq <= upload.last_seq:
            self.upload = upload
            self._request(upload, now_s)
        elif self._kind is Kind.FENCE and _fence_bytes(upload.staged) > _FENCE_BYTES:
            self._end(mavlink.MAV_MISSION_ERROR)
        else:
            if self._kind is Kind.FENCE and len(upload.staged) < self.wipes <= len(self.items):
                upload.staged.clear()
            self._commit(upload)
            self._end(mavlink.MAV_MISSION_ACCEPTED)

    def _commit(self, upload: _Upload) -> None:
        self.items[:] = upload.staged
        self._changed()

    def _list(self) -> None:
        count = len(self.items)
        self._send(mavlink.MAVLink_mission_count_message(*self._station, count, self._kind))

    def _serve(self, seq: int) -> None:
        if seq < len(self.items):
            message = self.items[seq].to_message(self._station, seq, self._kind)
            message.frame = self.frames.get(message.frame, message.frame)
            self._send(message)
        else:
            self._acknowledge(mavlink.MAV_MISSION_ERROR)

    def _request(self, upload: _Upload, now_s: float) -> None:
        upload.asked_s = now_s
        self._send(self.request(*self._station, upload.seq, self._kind))

    def _give_up(self) -> None:
        self._end(mavlink.MAV_MISSION_OPERATION_CANCELLED)

    def _end(self, result: int) -> None:
        self.upload = None
        self._acknowledge(result)

    def _acknowledge(self, result: int) -> None:
        self._send(mavlink.MAVLink_mission_ack_message(*self._station, result, self._kind))


class _LiveShelf(_Shelf):
    """ArduCopter's mission, in which each item takes effect as it arrives."""

    def __init__(self, kind: Kind, send: Send, changed: Callable[[], None]) -> None:
        super().__init__(kind, send, changed)
        self.items.append(HOME)

    def _begin(self, count: int, now_s: float) -> None:
        if count <= MAX_ITEMS:
            del self.items[max(1, count) :]
        super()._begin(count, now_s)

    def _begin_partial(self, first_seq: int, last_seq: int, now_s: float) -> None:
        if 0 <= first_seq <= last_seq <= min(len(self.items), MAX_ITEMS - 1):
            self._await(_Upload(first_seq, last_seq, now_s), now_s)
        else:
            self._acknowledge(mavlink.MAV_MISSION_ERROR)

    def _store(self, upload: _Upload, item: Item) -> None:
        if upload.seq > 0:
            frame = item.frame if item.frame in INT_FRAMES else mavlink.MAV_FRAME_GLOBAL
            stored = replace(item, frame=frame, alt_m=int(item.alt_m * 100) / 100)
            self.items[upload.seq : upload.seq + 1] = [stored]
            self._changed()

    def _commit(self, upload: _Upload) -> None:
        pass


class _Px4Shelf(_Shelf):
    request_again_s, give_up_s = 0.25, 5.0
    wipes = 0
    request = mavlink.MAVLink_mission_request_int_message
    frames = INT_FRAMES
    _next_seq: int | None = None  # Of the download under way.

    def _begin(self, count: int, now_s: float) -> None:
        if self.upload and self.upload.seq > 0:
            self._acknowledge(mavlink.MAV_MISSION_ERROR)
        else:
            super()._begin(count, now_s)

    def _objection(self, item: Item) -> int | None:
        if item.command == mavlink.MAV_CMD_NAV_PAYLOAD_PLACE:
            return int(mavlink.MAV_MISSION_UNSUPPORTED)
        needs_no_place = item.command in (
            mavlink.MAV_CMD_DO_GRIPPER,
            mavlink.MAV_CMD_DO_CHANGE_SPEED,
            mavlink.MAV_CMD_NAV_DELAY,
            mavlink.MAV_CMD_NAV_RETURN_TO_LAUNCH,
        )
        if needs_no_place and item.frame != mavlink.MAV_FRAME_MISSION:
            return int(mavlink.MAV_MISSION_UNSUPPORTED)
        return super()._objection(item)

    def _reject(self, seq: int) -> None:
        if self.upload is None:
            repeats_last = seq == len(self.items) - 1
            self._acknowledge(
                mavlink.MAV_MISSION_ACCEPTED if repeats_last else mavlink.MAV_MISSION_ERROR
            )

    def _list(self) -> None:
        self._next_seq = 0
        super()._list()

    def _serve(self, seq: int) -> None:
        if self._next_seq is not None and self._next_seq - 1 <= seq <= self._next_seq:
            self._next_seq = seq + 1
            super()._serve(seq)
        else:
            self._next_seq = None
            self._acknowledge(mavlink.MAV_MISSION_ERROR)

    def _give_up(self) -> None:
        self.upload = None


def _fence_bytes(items: list[Item]) -> float:
    """Eight bytes a point, two more a polygon and five a circle, and the store's own five."""
    circle = mavlink.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION
    return 5 + sum(13 if item.command >= circle else 8 + 2 / max(1, item.param1) for item in items)
