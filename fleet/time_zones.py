"""Time zones by name."""

from difflib import get_close_matches
from zoneinfo import ZoneInfo, available_timezones


def time_zone_named(name: object) -> ZoneInfo:
    try:
        return ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        close = get_close_matches(str(name), available_timezones(), n=1, cutoff=0.5)
        example = close[0] if close else "Europe/Zurich"
        raise ValueError(
            f"unknown time zone {name!r}; use an IANA name, such as {example!r}"
        ) from None
