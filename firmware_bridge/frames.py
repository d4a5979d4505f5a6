"""Finds MAVLink frames in bytes, without decoding them.

Only a good checksum makes a frame. After anything else the search goes on from the next byte,
so noise or a truncated frame never swallows a good frame behind it. A message type that the
dialect lacks has no known checksum; such frames are kept, for logs and onlookers, only where
they exactly fill the gap between good ones.
"""

import re

from fastcrc.crc16 import mcrf4xx
from pymavlink.dialects.v20 import ardupilotmega as mavlink

V2 = 0xFD
SIGNED = 0x01
HEADER_LEN, CHECKSUM_LEN, SIGNATURE_LEN = 10, 2, 13

_PLAIN_OVERHEAD = HEADER_LEN + CHECKSUM_LEN
_LONGEST = HEADER_LEN + 255 + CHECKSUM_LEN + SIGNATURE_LEN

# Radios, and autopilots that have not yet heard a station, speak MAVLink 1. A MAVLink 2 frame
# with a flag other than "signed" must be discarded.
_START = re.compile(rb"\xfd.[\x00\x01].{7}|\xfe.{5}", re.DOTALL)
_SEEDS = {number: bytes([kind.crc_extra]) for number, kind in mavlink.mavlink_map.items()}


def checksum(body: bytes, message_id: int) -> bytes:
    """The checksum for a frame's header, less its first byte, and payload."""
    return mcrf4xx(body + _SEEDS[message_id]).to_bytes(2, "little")


def message_id(frame: bytes) -> int:
    return frame[7] | frame[8] << 8 | frame[9] << 16 if frame[0] == V2 else frame[5]


def source(frame: bytes) -> tuple[int, int]:
    """The sender's system and component."""
    return (frame[5], frame[6]) if frame[0] == V2 else (frame[3], frame[4])


def is_signed(frame: bytes) -> bool:
    return frame[0] == V2 and frame[2] == SIGNED


def split(data: bytes) -> list[bytes]:
    """The frames in a datagram."""
    if len(data) > HEADER_LEN and data[0] == V2 and len(data) == data[1] + _PLAIN_OVERHEAD:
        number = message_id(data)  # Nearly always it is one whole frame.
        if not data[2] and number in _SEEDS and data[-2:] == checksum(data[1:-2], number):
            return [data]
    return _scan(data)[0]


class Reassembler:
    """Frames from one stream, in which they may arrive in pieces."""

    def __init__(self) -> None:
        self._rest = b""

    def feed(self, data: bytes) -> list[bytes]:
        data = self._rest + data
        frames, end = _scan(data)
        self._rest = data[max(end, len(data) - _LONGEST) :]
        return frames


def _scan(data: bytes) -> tuple[list[bytes], int]:
    """Return the frames, and where the last one ends."""
    frames: list[bytes] = []
    end = offset = 0
    while offset < len(data) and (found := _START.search(data, offset)):
        start, header = found.start(), found[0]
        number, body_end = message_id(header), found.end() + header[1]
        stop = start + _length(header)
        if (
            number in _SEEDS
            and stop <= len(data)
            and (header[0] == V2 or header[1] <= mavlink.mavlink_map[number].unpacker.size)
            and data.startswith(checksum(data[start + 1 : body_end], number), body_end)
        ):
            if start > end:
                frames += _unknown(data[end:start])
            frames.append(data[start:stop])
            end = offset = stop
        else:
            offset = start + 1
    if end < len(data) and (last := _unknown(data[end:])):
        return frames + last, len(data)
    return frames, end


def _length(header: bytes) -> int:
    return len(header) + header[1] + CHECKSUM_LEN + SIGNATURE_LEN * is_signed(header)


def _unknown(gap: bytes) -> list[bytes]:
    frames, offset = [], 0
    while (found := _START.match(gap, offset)) and gap[offset] == V2:
        if message_id(found[0]) in _SEEDS:
            break
        start, offset = offset, offset + _length(found[0])
        frames.append(gap[start:offset])
    return frames if offset == len(gap) else []
