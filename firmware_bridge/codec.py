"""MAVLink 2 frames to messages and back.

The dialect is imported directly, since `mavutil` switches protocol version through global
state. No parser state survives a datagram, so a truncated frame from one peer cannot
swallow the next peer's message.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from pymavlink.dialects.v20 import ardupilotmega as mavlink

__all__ = ["Codec", "Message", "Send", "enum_name", "mavlink"]

Message: TypeAlias = Any  # pymavlink ships no type information.
Send = Callable[[Message], None]

_CHECKSUM_LEN = 2


class Codec:
    """Encodes as one system and component, and decodes from any."""

    def __init__(self, sysid: int, component: int) -> None:
        self._mav = mavlink.MAVLink(None, sysid, component)

    def encode(self, message: Message) -> bytes:
        frame: bytes = message.pack(self._mav)
        self._mav.seq = (self._mav.seq + 1) % 256
        return frame

    def decode(self, datagram: bytes) -> list[Message]:
        """Return the intact messages in a datagram, skipping everything else."""
        messages = []
        start = datagram.find(mavlink.PROTOCOL_MARKER_V2)
        while 0 <= start < len(datagram) - mavlink.HEADER_LEN_V2:
            end = start + mavlink.HEADER_LEN_V2 + datagram[start + 1] + _CHECKSUM_LEN
            if datagram[start + 2] & mavlink.MAVLINK_IFLAG_SIGNED:
                end += mavlink.MAVLINK_SIGNATURE_BLOCK_LEN
            message = self._decode_frame(datagram[start:end])
            if message is None:
                end = start + 1
            else:
                messages.append(message)
            start = datagram.find(mavlink.PROTOCOL_MARKER_V2, end)
        return messages

    def _decode_frame(self, frame: bytes) -> Message | None:
        try:
            message = self._mav.decode(bytearray(frame))
        except mavlink.MAVError:
            return None
        # A message of unknown type has no checksum that could tell it from noise.
        return None if isinstance(message, mavlink.MAVLink_unknown) else message


def enum_name(enum: str, value: int) -> str:
    """The protocol's name for a value, such as MAV_MISSION_NO_SPACE."""
    entry = mavlink.enums[enum].get(value)
    return f"{enum} {value}" if entry is None else str(entry.name)
