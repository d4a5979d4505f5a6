"""Keeps an autopilot's telemetry flowing, briskly in flight and sparingly when parked.

ArduCopter streams nothing until asked and forgets on reboot. Its acknowledgement does not
say which stream it means, so none is awaited: any stream that falls silent while
heartbeats keep coming is asked for again, whatever the cause.
"""

import math

from firmware_bridge.codec import mavlink
from firmware_bridge.dialogue import Dialogue

# Seconds between messages: (active, parked).
_INTERVALS_S = {
    mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: (1.0, 10.0),
    mavlink.MAVLINK_MSG_ID_SYS_STATUS: (1.0, 5.0),
    mavlink.MAVLINK_MSG_ID_MISSION_CURRENT: (1.0, 30.0),
    mavlink.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: (2.0, 30.0),
    mavlink.MAVLINK_MSG_ID_GPS_RAW_INT: (2.0, 10.0),
    mavlink.MAVLINK_MSG_ID_EKF_STATUS_REPORT: (4.0, 10.0),
}
_SILENT_INTERVALS = 2.5


class Streams:
    def __init__(self, dialogue: Dialogue) -> None:
        self._dialogue = dialogue
        self._parked = False
        self._last_s: dict[int, float] = {}  # When each was last heard or asked for.

    def heard(self, message_id: int) -> None:
        self._last_s[message_id] = self._dialogue.now_s

    def maintain(self, parked: bool) -> None:
        """Ask for what is missing or at the wrong rate. Call on each heartbeat."""
        if parked != self._parked:
            self._parked = parked
            self._last_s.clear()
        now_s = self._dialogue.now_s
        for message_id, intervals_s in _INTERVALS_S.items():
            interval_s = intervals_s[parked]
            if now_s - self._last_s.get(message_id, -math.inf) > _SILENT_INTERVALS * interval_s:
                self._last_s[message_id] = now_s
                command = mavlink.MAV_CMD_SET_MESSAGE_INTERVAL
                self._dialogue.tell(command, message_id, interval_s * 1e6)
