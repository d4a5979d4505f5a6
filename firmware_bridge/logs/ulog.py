"""PX4's onboard .ulg log."""

from pathlib import Path

import numpy as np
from pyulog import ULog

from firmware_bridge.logs.recording import Recording, Series, total_power_w

MAGIC = ULog.HEADER_BYTES


def read_ulog(path: Path) -> list[Recording]:
    with path.open("rb") as file:
        topics = ULog(file, ["battery_status", "vehicle_local_position"]).data_list
    batteries_w = []
    altitude_m = speed_ms = Series.of_rows([])
    for topic in topics:
        fields, time_s = topic.data, topic.data["timestamp"] / 1e6
        if topic.name == "battery_status":
            batteries_w.append(Series.of(time_s, fields["voltage_v"] * fields["current_a"]))
        elif topic.multi_id == 0:
            # z points down from the estimator's origin, which has no altitude before a fix.
            origins_m = fields["ref_alt"][fields["z_global"] > 0]
            origin_m = np.median(origins_m) if len(origins_m) else 0.0
            altitude_m = Series.of(time_s, origin_m - fields["z"])
            speed_ms = Series.of(time_s, np.hypot(fields["vx"], fields["vy"]))
    return [Recording(total_power_w(batteries_w), altitude_m, speed_ms)]
