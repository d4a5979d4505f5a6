"""Counts, shares and dates, as commands, reports and the console all write them."""

from datetime import datetime, tzinfo


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def other_day(time_s: float | None, now_s: float, zone: tzinfo) -> str:
    """Like 01Mar, as narrow as a time; or nothing, for a time that is today's."""
    if time_s is None:
        return ""
    day, today = (datetime.fromtimestamp(each, zone).date() for each in (time_s, now_s))
    return "" if day == today else f"{day:%d%b}"
