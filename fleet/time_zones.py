"""Time zones by name."""

from difflib import get_close_matches
from zoneinfo import ZoneInfo, available_timezones


def time_zone_named(name: object) -> ZoneInfo:
    try:
        return ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        raise ValueError(
            f"unknown time zone {name!r}; use an IANA name, such as {_nearest(str(name))!r}"
        ) from None


def _nearest(typed: str) -> str:
    """People type the city alone, in any case."""
    zones = sorted(available_timezones())
    known = {key.lower(): zone for zone in zones for key in (zone.rpartition("/")[2], zone)}
    close = get_close_matches(typed.lower().replace(" ", "_"), known, n=1, cutoff=0.5)
    return known[close[0]] if close else "Europe/Zurich"
