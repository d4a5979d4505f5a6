"""A ground station's .tlog: MAVLink 1 or 2 frames, each after a big-endian microsecond stamp.

Frames are found here, since `mavutil` settles on one protocol version from a log's first byte
and keeps it in global state. Whatever fails its checksum is skipped.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from firmware_bridge.codec import Message, mavlink
from firmware_bridge.logs.recording import LogError, Recording, Series, total_power_w
from firmware_bridge.readings import UNKNOWN_MV, pack_mv

_STAMP_LEN = 8
_CHECKSUM_LEN = 2

# The header of a SYS_STATUS (1), GLOBAL_POSITION_INT (33) or BATTERY_STATUS (147).
_WANTED = re.compile(
    rb"\xfe.{4}[\x01\x21\x93]|\xfd.(?P<flags>[\x00\x01]).{4}[\x01\x21\x93]\x00\x00", re.DOTALL
)

Rows = list[tuple[float, float]]


@dataclass
class _Vehicle:
    system_w: Rows = field(default_factory=list)
    batteries_w: dict[int, Rows] = field(default_factory=lambda: defaultdict(list))
    altitude_m: Rows = field(default_factory=list)
    speed_ms: Rows = field(default_factory=list)

    def hear(self, time_s: float, message: Message) -> None:
        match message.get_type():
            case "GLOBAL_POSITION_INT" if message.lat or message.lon:  # Zero until the first fix.
                self.altitude_m.append((time_s, message.alt / 1000))
                self.speed_ms.append((time_s, math.hypot(message.vx, message.vy) / 100))
            case "SYS_STATUS" if message.voltage_battery != UNKNOWN_MV:
                self.system_w.append((time_s, _watts(message.voltage_battery, message)))
            case "BATTERY_STATUS":
                self.batteries_w[message.id].append((time_s, _watts(pack_mv(message), message)))

    def recording(self, sysid: int) -> Recording:
        # SYS_STATUS usually comes more often, but tells of one battery only.
        alone = self.system_w and len(self.batteries_w) <= 1
        batteries = [self.system_w] if alone else list(self.batteries_w.values())
        power_w = total_power_w(map(Series.of_rows, batteries))
        altitude_m, speed_ms = Series.of_rows(self.altitude_m), Series.of_rows(self.speed_ms)
        return Recording(power_w, altitude_m, speed_ms, sysid)


def read_tlog(path: Path) -> list[Recording]:
    """One recording for each vehicle that was heard."""
    vehicles: dict[int, _Vehicle] = defaultdict(_Vehicle)
    for time_s, message in _messages(path.read_bytes()):
        vehicles[message.get_srcSystem()].hear(time_s, message)
    if not vehicles:
        raise LogError("no vehicle's MAVLink telemetry is in it")
    return [vehicle.recording(sysid) for sysid, vehicle in sorted(vehicles.items())]


def _watts(millivolts: int, message: Message) -> float:
    centiamps = message.current_battery
    return math.nan if centiamps == -1 else float(millivolts * centiamps / 1e5)


def _messages(log: bytes) -> Iterator[tuple[float, Message]]:
    decoder, offset = mavlink.MAVLink(None), _STAMP_LEN
    while header := _WANTED.search(log, offset):
        start = header.start()
        end = header.end() + log[start + 1] + _CHECKSUM_LEN
        if header["flags"] == bytes([mavlink.MAVLINK_IFLAG_SIGNED]):
            end += mavlink.MAVLINK_SIGNATURE_BLOCK_LEN
        try:
            message = decoder.decode(bytearray(log[start:end]))
        except mavlink.MAVError:
            offset = start + 1
        else:
            yield int.from_bytes(log[start - _STAMP_LEN : start], "big") / 1e6, message
            offset = end
