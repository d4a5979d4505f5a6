"""Figures as the operator reads and types them: in the site's time, and metric or imperial."""

import re
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo


class Unit(NamedTuple):
    name: str
    si: float  # its size in metres, metres a second or kilograms
    decimals: int = 0

    def __call__(self, si: float) -> str:
        return f"{round(si / self.si, self.decimals) + 0.0:g} {self.name}"


class Units(NamedTuple):
    height: Unit
    distance: Unit
    speed: Unit
    mass: Unit


METRIC = Units(Unit("m", 1), Unit("km", 1000, 1), Unit("m/s", 1), Unit("kg", 1, 2))
IMPERIAL = Units(
    Unit("ft", 0.3048), Unit("mi", 1609.344, 1), Unit("mph", 0.44704), Unit("lb", 0.45359237, 1)
)
_METRIC_FIGURE = re.compile(r"(?<![\w.,])(\d+(?:\.\d+)?) (m/s|km|kg|m)(?![\w/])")


class Wording(NamedTuple):
    zone: ZoneInfo
    units: Units

    def clock(self, time_s: float | None, *, seconds: bool = False) -> str:
        if time_s is None:
            return ""
        moment = datetime.fromtimestamp(time_s, self.zone)
        return f"{moment.hour:02}:{moment.minute:02}" + (f":{moment.second:02}" if seconds else "")

    def prose(self, sentence: str) -> str:
        """One of the station's sentences, which are metric, in the operator's units."""
        if self.units is METRIC:
            return sentence

        def convert(figure: re.Match[str]) -> str:
            kind = [unit.name for unit in METRIC].index(figure[2])
            return self.units[kind](float(figure[1]) * METRIC[kind].si)

        return _METRIC_FIGURE.sub(convert, sentence)


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
