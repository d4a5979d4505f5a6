"""When a zone applies, from the fields of ED-269, ED-318 or an attribute table.

Every time needs its UTC offset. Whatever cannot be read raises, and is never taken as "not now".
"""

import math
import re
from datetime import datetime

from maps.schedule import ALWAYS, DAY_S, Period, WeeklySlot
from maps.zone_limits import Json

_DAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
_TIME_OF_DAY = re.compile(
    r"([01]\d|2[0-4]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?:Z|([+-])([01]\d):?([0-5]\d))"
)


def read_periods(attributes: Json, remarks: list[str]) -> tuple[Period, ...]:
    if listed := attributes.get("limitedapplicability") or attributes.get("applicability"):
        return tuple(_period(period, remarks) for period in listed)
    start = attributes.get("startdatetime", attributes.get("validfrom"))
    end = attributes.get("enddatetime", attributes.get("validto"))
    return (_period({"startDateTime": start, "endDateTime": end}, remarks),)


def _period(period: Json, remarks: list[str]) -> Period:
    if str(period.get("permanent")).upper() in ("YES", "TRUE"):
        return ALWAYS[0]
    start, end = period.get("startDateTime"), period.get("endDateTime")
    start_s = _instant_s(start) if start else -math.inf
    end_s = _instant_s(end) if end else math.inf
    if start_s >= end_s:
        raise ValueError(f"the period from {start} does not end after it starts")
    schedule = period.get("schedule") or period.get("dailyPeriod") or ()
    if any(daily.get("startEvent") or daily.get("endEvent") for daily in schedule):
        remarks.append("its schedule follows the sun, so it is taken to apply day and night")
        return Period(start_s, end_s)
    # Some ED-269 files spell "no schedule" as one with every field empty.
    slots = (slot for daily in schedule if any(daily.values()) for slot in _slots(daily))
    return Period(start_s, end_s, tuple(slots))


def _instant_s(text: str) -> float:
    date, _, time = text.replace(" ", "T", 1).partition("T")
    midnight = datetime.strptime(f"{date}Z", "%Y-%m-%d%z")
    return midnight.timestamp() + _after_utc_midnight_s(time)


def _after_utc_midnight_s(text: str) -> float:
    """A time of day with an offset. It falls outside 0-24 h when the UTC date is another."""
    match = _TIME_OF_DAY.fullmatch(text)
    if match is None:
        raise ValueError(f"{text!r} is not a time of day with a UTC offset")
    hour, minute, second, sign, offset_hour, offset_minute = match.groups("0")
    offset_s = (int(offset_hour) * 3600 + int(offset_minute) * 60) * (-1 if sign == "-" else 1)
    return int(hour) * 3600 + int(minute) * 60 + float(second) - offset_s


def _slots(daily: Json) -> list[WeeklySlot]:
    days = _DAYS if "ANY" in daily["day"] else daily["day"]
    if not days or not set(days) <= set(_DAYS):
        raise ValueError(f"{days!r} is not a list of weekdays")
    opens_s = _after_utc_midnight_s(daily["startTime"])
    # An earlier end is on the next day; equal times, as in the Swiss file, mean all day.
    lasts_s = (_after_utc_midnight_s(daily["endTime"]) - opens_s) % DAY_S or DAY_S
    return [WeeklySlot(_DAYS.index(day) * DAY_S + opens_s, lasts_s) for day in days]
