"""Which peer a system id belongs to.

One peer holds the id at a time: only its frames are believed, and only it is commanded. A
newcomer takes over when the holder falls silent, as after a change of address or radio. One
that speaks alongside the holder is a second aircraft, and never takes over from one that flies.
A disarmed newcomer may be a second aircraft too, so it is slow to replace one that was flying.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from firmware_bridge import frames
from firmware_bridge.codec import decode_frame, mavlink
from firmware_bridge.transports.transport import Peer

_HANDOVER_S = 2.0
_OVERLAP_S = 1.0  # Frames from an old address may still be on their way for so long.
_GONE_S = 10.0
_LANDED_UNHEARD_S = 120.0
_MOST_OTHERS = 8


class Origin(NamedTuple):
    link: int
    peer: Peer


@dataclass
class _Other:
    first_s: float
    last_s: float
    rival: bool = False


class Whereabouts:
    def __init__(self, links: Collection[int]) -> None:
        self.links = links  # Those on which the aircraft is expected.
        self.holder: Origin | None = None
        self.heard_s = -math.inf
        self._armed = False
        self._others: dict[Origin, _Other] = {}

    def contested(self, now_s: float) -> bool:
        return any(o.rival and now_s - o.last_s < _GONE_S for o in self._others.values())

    def admits(self, origin: Origin, frame: bytes, now_s: float) -> bool:
        """Note an autopilot's frame, and return whether it is the holder's."""
        armed = _says_armed(frame)
        if origin != self.holder and not self._takes_over(origin, bool(armed), now_s):
            return False
        self.heard_s = now_s
        if armed is not None:
            self._armed = armed
        return True

    def _takes_over(self, origin: Origin, armed: bool, now_s: float) -> bool:
        others = {key: o for key, o in self._others.items() if now_s - o.last_s < _GONE_S}
        self._others, other = others, others.pop(origin, _Other(now_s, now_s))
        expected, silent_s = origin.link in self.links, now_s - self.heard_s
        second_radio = expected and self.holder is not None and origin.link != self.holder.link
        other.last_s = now_s
        other.rival |= not second_radio and self.heard_s > other.first_s + _OVERLAP_S
        if other.rival:
            due = silent_s >= _GONE_S and not self._armed
        else:
            plausible = second_radio or armed or not self._armed
            due = silent_s >= (_HANDOVER_S if plausible else _LANDED_UNHEARD_S)
        if expected and due:
            self.holder = origin
        elif len(others) < _MOST_OTHERS:
            others[origin] = other
        return expected and due


def _says_armed(frame: bytes) -> bool | None:
    """None for anything but a heartbeat."""
    is_heartbeat = frames.message_id(frame) == mavlink.MAVLINK_MSG_ID_HEARTBEAT
    if is_heartbeat and (heartbeat := decode_frame(frame)):
        return bool(heartbeat.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
    return None
