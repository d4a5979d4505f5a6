"""Keeps an autopilot's telemetry flowing, briskly in flight and sparingly when parked.

ArduCopter streams nothing until asked and forgets on reboot. Its acknowledgement does not
say which stream it means, so none is awaited: any stream that falls silent while
heartbeats keep coming is asked for again, whatever the cause. On a radio, all intervals
stretch alike until they fit the vehicle's share.
"""

import math
from functools import cache

from firmware_bridge import frames
from firmware_bridge.codec import mavlink
from firmware_bridge.dialogue import Dialogue
from firmware_bridge.link import Path

# Seconds between messages: (active, parked).
_COMMON = {
    mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: (1.0, 10.0),
    mavlink.MAVLINK_MSG_ID_SYS_STATUS: (1.0, 5.0),
    mavlink.MAVLINK_MSG_ID_MISSION_CURRENT: (1.0, 30.0),
    mavlink.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: (2.0, 30.0),
    mavlink.MAVLINK_MSG_ID_GPS_RAW_INT: (2.0, 10.0),
    mavlink.MAVLINK_MSG_ID_BATTERY_STATUS: (5.0, 15.0),
}
_ARDUPILOT = _COMMON | {
    mavlink.MAVLINK_MSG_ID_EKF_STATUS_REPORT: (4.0, 10.0),
    mavlink.MAVLINK_MSG_ID_WIND: (5.0, 60.0),
}
_PX4 = _COMMON | {
    mavlink.MAVLINK_MSG_ID_ESTIMATOR_STATUS: (4.0, 10.0),
    mavlink.MAVLINK_MSG_ID_WIND_COV: (5.0, 60.0),
}
_SILENT_INTERVALS = 2.5
_MOST_STRETCH = 4.0  # Beyond this a drone cannot be supervised.
_LONGEST_S = 60.0  # ArduPilot holds an interval in 16 bits of milliseconds.


class Streams:
    def __init__(self, dialogue: Dialogue) -> None:
        self.path = Path()
        self._dialogue = dialogue
        self._intervals_s: dict[int, float] = {}
        self._last_s: dict[int, float] = {}  # When each was last heard or asked for.

    def heard(self, message_id: int) -> None:
        self._last_s[message_id] = self._dialogue.now_s

    def maintain(self, parked: bool) -> None:
        """Ask for what is missing or at the wrong rate. Call on each heartbeat."""
        wanted = intervals_s(self._dialogue.px4, parked, self.path)
        if wanted != self._intervals_s:
            self._intervals_s = wanted
            self._last_s.clear()
        now_s = self._dialogue.now_s
        for message_id, interval_s in wanted.items():
            if now_s - self._last_s.get(message_id, -math.inf) > _SILENT_INTERVALS * interval_s:
                self._last_s[message_id] = now_s
                command = mavlink.MAV_CMD_SET_MESSAGE_INTERVAL
                self._dialogue.tell(command, message_id, interval_s * 1e6)


@cache
def intervals_s(px4: bool, parked: bool, path: Path) -> dict[int, float]:
    """Seconds between messages, by their id."""
    table = _PX4 if px4 else _ARDUPILOT
    stretch = min(max(1.0, _stretch(table, path)), _MOST_STRETCH)
    return {
        message_id: min(max(active_s * stretch, parked_s if parked else 0.0), _LONGEST_S)
        for message_id, (active_s, parked_s) in table.items()
    }


def fits(path: Path) -> bool:
    """Whether a drone in flight can be supervised within this share of a radio."""
    return _stretch(_PX4, path) <= _MOST_STRETCH


def _stretch(table: dict[int, tuple[float, float]], path: Path) -> float:
    def size(message_id: int) -> int:
        payload: int = mavlink.mavlink_map[message_id].unpacker.size
        return frames.HEADER_LEN + payload + frames.CHECKSUM_LEN + path.overhead

    spare = path.bytes_per_s - size(mavlink.MAVLINK_MSG_ID_HEARTBEAT)
    wanted = sum(size(message_id) / active_s for message_id, (active_s, _) in table.items())
    return wanted / spare if spare > 0 else math.inf
