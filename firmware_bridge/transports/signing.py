"""MAVLink 2 signing, which proves who sent a frame and when. It hides nothing.

The timestamp only rises, across restarts too: a value somewhat ahead of it is always on disk,
so a computer that boots with a wrong clock is still obeyed. No message or repr shows the key.
"""

import hashlib
import hmac
import os
import re
import stat
import time
from collections.abc import Callable
from pathlib import Path

from firmware_bridge import frames
from firmware_bridge.codec import mavlink
from firmware_bridge.errors import LinkError

_EPOCH_S = 1_420_070_400  # 2015-01-01.
_TICKS_PER_S = 100_000
_LAST_TICK = 2**48 - 1
_OLDEST_NEW_STREAM = 60 * _TICKS_PER_S
_RESERVED = 30 * _TICKS_PER_S
_HASH_LEN = 6
_MOST_KEY_BYTES = 1024


def read_key(path: Path) -> bytes:
    """A file's 64 hex digits, or the SHA-256 of its passphrase, as MAVProxy makes keys.

    Errors do not name the file, in case the key itself was written in place of its name.
    """
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode) or path.stat().st_size > _MOST_KEY_BYTES:
            raise LinkError("it is not a key file; put a passphrase or 64 hex digits in one")
        if mode & (stat.S_IRWXG | stat.S_IRWXO):
            raise LinkError("other users can open the file; run chmod 600 on it")
        data = path.read_bytes()
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise LinkError(f"{error.strerror}; name a file that holds the key") from None
    except ValueError:
        raise LinkError("it is not text; write a passphrase or 64 hex digits") from None
    if len(lines := text.strip().splitlines()) != 1:
        raise LinkError("the file should have one line: a passphrase or 64 hex digits")
    if re.fullmatch("[0-9a-fA-F]{64}", lines[0]):
        return bytes.fromhex(lines[0])
    return hashlib.sha256(lines[0].encode()).digest()


class Signer:
    """Signs and checks with one key. `path` keeps the timestamp between runs."""

    def __init__(self, key: bytes, path: Path, clock: Callable[[], float] = time.time) -> None:
        self.problem = ""
        self._keyed, self._path, self._clock = hashlib.sha256(key), path, clock
        self._streams: dict[tuple[int, int, int], int] = {}
        try:
            self._timestamp = min(int(path.read_text()), _LAST_TICK)
        except (OSError, ValueError):  # The vehicles' own frames will bring it up to date.
            self._timestamp = 0
        self._saved = self._timestamp

    def sign(self, frame: bytes, link_id: int) -> bytes:
        self._advance(self._timestamp + 1)
        body = frame[1:2] + bytes([frames.SIGNED]) + frame[3 : -frames.CHECKSUM_LEN]
        signed = frame[:1] + body + frames.checksum(body, frames.message_id(frame))
        signed += bytes([link_id % 256]) + self._timestamp.to_bytes(6, "little")
        return signed + self._hash(signed)

    def objection(self, frame: bytes) -> str:
        """Why a frame is not to be believed, or "" if it is."""
        if not frames.is_signed(frame):
            # A radio reports on itself, and has no key. It must not pass for an autopilot.
            is_radio = (
                frames.message_id(frame) == mavlink.MAVLINK_MSG_ID_RADIO_STATUS
                and frames.source(frame)[1] != mavlink.MAV_COMP_ID_AUTOPILOT1
            )
            return "" if is_radio else "does not sign; give it the key"
        if not hmac.compare_digest(self._hash(frame[:-_HASH_LEN]), frame[-_HASH_LEN:]):
            return "signs with another key"
        block = frame[-frames.SIGNATURE_LEN : -_HASH_LEN]
        stream, timestamp = (*frames.source(frame), block[0]), int.from_bytes(block[1:], "little")
        self._advance(self._timestamp)
        if timestamp <= self._streams.get(stream, self._timestamp - _OLDEST_NEW_STREAM):
            return "repeats old frames, or has not yet learnt the time"
        self._streams[stream] = timestamp
        self._advance(timestamp)
        return ""

    def _hash(self, data: bytes) -> bytes:
        digest = self._keyed.copy()
        digest.update(data)
        return digest.digest()[:_HASH_LEN]

    def _advance(self, at_least: int) -> None:
        now = int((self._clock() - _EPOCH_S) * _TICKS_PER_S)
        self._timestamp = min(max(self._timestamp, at_least, now), _LAST_TICK)
        if self._timestamp > self._saved:
            self._saved = self._timestamp + _RESERVED
            self._save()

    def _save(self) -> None:
        draft = self._path.with_suffix(".new")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("w") as file:
                print(self._saved, file=file, flush=True)
                os.fsync(file.fileno())
            draft.replace(self._path)
            self.problem = ""
        except OSError as error:
            self.problem = f"cannot keep the signing time in {self._path}: {error.strerror}"
