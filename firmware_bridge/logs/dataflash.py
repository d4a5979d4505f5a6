"""ArduPilot's onboard .bin log, from Copter 3.2 (`CURR`) to the present (`BAT`)."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from pymavlink.DFReader import DFReader_binary

from firmware_bridge.codec import Message, mavlink
from firmware_bridge.logs.recording import Recording, Series, total_power_w

MAGIC = b"\xa3\x95\x80"  # a log opens by describing its messages

_BATTERIES = {"CURR", "CUR2", "BAT", "BAT2"}


def read_dataflash(path: Path) -> list[Recording]:
    batteries_w = defaultdict(list)
    altitudes_m = defaultdict(list)
    speed_ms = []
    for message in _messages(path, {*_BATTERIES, "GPS", "POS"}):
        kind, fields = message.get_type(), message.to_dict()
        # In the oldest logs a GPS message's TimeMS is the time of week, and T is since boot.
        time_s = fields.get("TimeUS", 1000 * fields.get("T", fields.get("TimeMS", 0))) / 1e6
        instance = fields.get("Inst", fields.get("Instance", fields.get("I", 0)))
        if kind in _BATTERIES and "Curr" in fields:
            # Whole numbers are centivolts and centiamps.
            scale = 1e-4 if isinstance(message.Curr, int) else 1.0
            batteries_w[kind, instance].append((time_s, message.Volt * message.Curr * scale))
        elif kind == "POS":
            altitudes_m[kind].append((time_s, message.Alt))
        elif kind == "GPS" and instance == 0 and message.Status >= mavlink.GPS_FIX_TYPE_3D_FIX:
            altitudes_m[kind].append((time_s, message.Alt))
            speed_ms.append((time_s, message.Spd))
    power_w = total_power_w(map(Series.of_rows, batteries_w.values()))
    altitude_m = Series.of_rows(altitudes_m["POS"] or altitudes_m["GPS"])
    return [Recording(power_w, altitude_m, Series.of_rows(speed_ms))]


def _messages(path: Path, kinds: set[str]) -> Iterator[Message]:
    with closing(DFReader_binary(str(path))) as reader:
        while (message := reader.recv_match(type=kinds)) is not None:
            yield message
