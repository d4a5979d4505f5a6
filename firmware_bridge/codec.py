"""MAVLink frames to pymavlink's messages and back.

The dialect is imported directly, since `mavutil` switches protocol version through global
state. No parser state survives a datagram, so a truncated frame from one peer cannot
swallow the next peer's message.

Coding is much of a simulated day's cost, so a message made only of numbers goes straight
between its fields and the dialect's struct. Tests hold the result to pymavlink's own.
"""

import struct
from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeAlias

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from firmware_bridge import frames

__all__ = ["Codec", "Message", "Send", "decode_frame", "enum_name", "mavlink"]

Message: TypeAlias = Any  # pymavlink ships no type information.
Send = Callable[[Message], None]

_HEADER = struct.Struct("<BHBBBHB")  # Length, flags, sequence, source, and the id in two parts.
_PLAIN = {
    number: attrgetter(*kind.ordered_fieldnames)
    for number, kind in mavlink.mavlink_map.items()
    if len(kind.fieldnames) > 1 and not any(kind.array_lengths)
}
_GENERAL = mavlink.MAVLink(None)


class Codec:
    """Encodes as one system and component, and decodes from any."""

    def __init__(self, sysid: int, component: int) -> None:
        self._mav = mavlink.MAVLink(None, sysid, component)

    def encode(self, message: Message) -> bytes:
        mav, number = self._mav, type(message).id
        if fields := _PLAIN.get(number):
            payload = message.unpacker.pack(*fields(message)).rstrip(b"\0") or b"\0"
            origin = mav.seq, mav.srcSystem, mav.srcComponent
            body = _HEADER.pack(len(payload), 0, *origin, number & 0xFFFF, number >> 16) + payload
            frame = b"\xfd" + body + frames.checksum(body, number)
        else:
            frame = bytes(message.pack(mav))
        mav.seq = (mav.seq + 1) % 256
        return frame

    def decode(self, datagram: bytes) -> list[Message]:
        """Return the intact messages in a datagram, skipping everything else."""
        return [m for frame in frames.split(datagram) if (m := decode_frame(frame)) is not None]


def decode_frame(frame: bytes) -> Message | None:
    """Decode a frame whose checksum is good. None for a type that the dialect lacks."""
    number = frames.message_id(frame)
    kind = mavlink.mavlink_map.get(number)
    if kind is None:
        return None
    if number not in _PLAIN or frame[0] != frames.V2:
        return _GENERAL.decode(bytearray(frame))
    _, length, flags, compatible, seq, sysid, component = frame[:7]
    # Trailing zeros are not sent, and a newer dialect may have added fields.
    payload = frame[frames.HEADER_LEN : frames.HEADER_LEN + length].ljust(kind.unpacker.size, b"\0")
    message = kind.__new__(kind)
    message.__dict__ = dict(
        zip(kind.ordered_fieldnames, kind.unpacker.unpack_from(payload), strict=False),
        _header=mavlink.MAVLink_header(number, flags, compatible, length, seq, sysid, component),
        _type=kind.msgname,
        _fieldnames=kind.fieldnames,
        _msgbuf=frame,
        _crc=None,
    )
    return message


def enum_name(enum: str, value: int) -> str:
    """The protocol's name for a value, such as MAV_MISSION_NO_SPACE."""
    entry = mavlink.enums[enum].get(value)
    return f"{enum} {value}" if entry is None else str(entry.name)
