"""The operating hours: when, by the site's own clocks, an aircraft may take off.

Spans are seconds after Monday 00:00, and include their start but not their end.
"""

import math
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from planner.operation import Operation

DAY_S = 86_400
WEEK_S = 7 * DAY_S
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_DASH = r"\s*[-\N{EN DASH}]\s*"
_TIME = r"(\d\d?)[:.]([0-5]\d)"
_HOURS = re.compile(rf"(?:([a-z]{{3,9}})(?:{_DASH}([a-z]{{3,9}}))?\s+)?{_TIME}{_DASH}{_TIME}")


def spans(text: str) -> list[tuple[int, int]]:
    """Read "07:00-21:00", "Sat 08:00-12:00" or "Mon-Fri 22:00-06:00". Raises ValueError."""
    remedy = f'cannot read {text[:40]!r}; write it like "07:00-21:00" or "Mon-Fri 07:00-21:00"'
    if not (match := _HOURS.fullmatch(text.strip().lower())):
        raise ValueError(remedy)
    opens_s, closes_s = (3600 * int(match[i]) + 60 * int(match[i + 1]) for i in (3, 5))
    names = (match[1], match[2] or match[1]) if match[1] else (DAYS[0], DAYS[-1])
    days = [n for name in names for n, day in enumerate(DAYS) if day.startswith(name)]
    if len(days) != 2 or opens_s >= DAY_S or closes_s > DAY_S or opens_s == closes_s:
        raise ValueError(remedy)
    closes_s += DAY_S * (closes_s < opens_s)
    starts_s = (DAY_S * ((days[0] + n) % 7) for n in range((days[1] - days[0]) % 7 + 1))
    return [(start_s + opens_s, start_s + closes_s) for start_s in starts_s]


def in_hours(operation: Operation, time_s: float) -> bool:
    if (hours := operation.rules.hours) is None:
        return True
    local = datetime.fromtimestamp(time_s, operation.timezone)
    into_week_s = (local - _monday(local)).total_seconds()
    return any((into_week_s - opens_s) % WEEK_S < closes_s - opens_s for opens_s, closes_s in hours)


def edges_s(operation: Operation, from_s: float, until_s: float) -> Iterator[float]:
    """Every opening and closing between two times that are less than a week apart."""
    monday = _monday(datetime.fromtimestamp(from_s, operation.timezone))
    for span in operation.rules.hours or ():
        for into_week_s in (edge_s + weeks * WEEK_S for edge_s in span for weeks in (-1, 0, 1)):
            if from_s < (time_s := (monday + timedelta(seconds=into_week_s)).timestamp()) < until_s:
                yield time_s


def opening(
    operation: Operation, hours: Iterable[tuple[int, int]], time_s: float
) -> tuple[float, float]:
    """When some other hours open and close: those that hold a time, or else the next."""
    monday = _monday(datetime.fromtimestamp(time_s, operation.timezone))
    weeks = [[s + n * WEEK_S for s in span] for span in hours for n in (-1, 0, 1)]
    opens_s = closes_s = -math.inf
    for span in sorted(weeks):
        from_s, until_s = ((monday + timedelta(seconds=s)).timestamp() for s in span)
        if from_s > closes_s > time_s:
            break
        opens_s, closes_s = from_s if from_s > closes_s else opens_s, max(closes_s, until_s)
    return opens_s, closes_s


def _monday(local: datetime) -> datetime:
    return local.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(local.weekday())
