"""Battery and wind reports in plain units, whichever autopilot's conventions they follow."""

import math
from typing import NamedTuple

from firmware_bridge.codec import Message

UNKNOWN_MV = 65535
_HIGHEST_CELL_MV = 5000


class Wind(NamedTuple):
    speed_ms: float
    from_deg: float

    @property
    def velocity_ms(self) -> tuple[float, float]:
        """The air's, east and north."""
        bearing = math.radians(self.from_deg)
        return -self.speed_ms * math.sin(bearing), -self.speed_ms * math.cos(bearing)


def pack_mv(battery: Message) -> int:
    """The voltage in a BATTERY_STATUS, or 0 if it has none."""
    return sum(_entries_mv(battery))


def cells_v(battery: Message) -> tuple[float, ...]:
    """Each cell's voltage. A monitor that cannot see cells puts the pack's in their place."""
    entries = _entries_mv(battery)
    return tuple(mv / 1000 for mv in entries) if max(entries, default=0) < _HIGHEST_CELL_MV else ()


def _entries_mv(battery: Message) -> list[int]:
    # Cells 11 to 14 should be 0 when unused, but PX4 has filled them like the first ten.
    cells = [mv for mv in battery.voltages if mv != UNKNOWN_MV]
    return cells + [mv for mv in battery.voltages_ext if 0 < mv < UNKNOWN_MV]


def wind(report: Message) -> Wind | None:
    """Read ArduPilot's WIND, a bearing it comes from, or PX4's WIND_COV, the air's velocity."""
    if report.get_type() == "WIND":
        speed_ms, from_deg = report.speed, report.direction
    else:
        speed_ms = math.hypot(report.wind_x, report.wind_y)
        from_deg = math.degrees(math.atan2(-report.wind_y, -report.wind_x))
    # Without drag coefficients, ArduCopter reports exactly zero in any wind.
    known = speed_ms > 0 and math.isfinite(speed_ms + from_deg)
    return Wind(speed_ms, from_deg % 360) if known else None
