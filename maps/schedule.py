"""When a zone applies. Times are POSIX seconds, and every span includes both its ends."""

import math
from dataclasses import dataclass, replace

DAY_S = 86_400
WEEK_S = 7 * DAY_S
_FIRST_MONDAY_S = 4 * DAY_S  # 1 January 1970 was a Thursday


@dataclass(frozen=True)
class WeeklySlot:
    opens_s: float
    """Seconds after Monday 00:00 UTC."""
    lasts_s: float

    def overlaps(self, start_s: float, end_s: float) -> bool:
        if end_s - start_s >= WEEK_S:
            return True
        since_opening_s = (start_s - _FIRST_MONDAY_S - self.opens_s) % WEEK_S
        return since_opening_s <= self.lasts_s or since_opening_s + end_s - start_s >= WEEK_S


@dataclass(frozen=True)
class Period:
    """A window of dates: the whole of it, or only its `slots` if it has any."""

    start_s: float = -math.inf
    end_s: float = math.inf
    slots: tuple[WeeklySlot, ...] = ()

    def overlaps(self, start_s: float, end_s: float) -> bool:
        start_s, end_s = max(start_s, self.start_s), min(end_s, self.end_s)
        if start_s > end_s:
            return False
        return not self.slots or any(slot.overlaps(start_s, end_s) for slot in self.slots)


ALWAYS = (Period(),)
NEVER: tuple[Period, ...] = ()


def outside(periods: tuple[Period, ...], start_s: float, end_s: float) -> tuple[Period, ...]:
    """What is left of the periods before and after a span."""
    if not start_s <= end_s:
        return periods
    before_s, after_s = math.nextafter(start_s, -math.inf), math.nextafter(end_s, math.inf)
    before = [replace(p, end_s=min(p.end_s, before_s)) for p in periods if p.start_s < start_s]
    after = [replace(p, start_s=max(p.start_s, after_s)) for p in periods if p.end_s > end_s]
    return (*before, *after)
