"""What was repaired or assumed about zones, briefly enough to be read."""

from collections import defaultdict
from collections.abc import Iterable

from maps.zones import Zone

NAMED_ZONES = 5


def remarks_on(zones: Iterable[Zone]) -> list[str]:
    """Each remark once, after the zones that it is about."""
    ids_by_remark: dict[str, dict[str, None]] = defaultdict(dict)
    for zone in zones:
        for remark in zone.remarks:
            ids_by_remark[remark][zone.id] = None
    return [f"{_named(list(ids))}: {remark}" for remark, ids in ids_by_remark.items()]


def _named(ids: list[str]) -> str:
    more = f" and {len(ids) - NAMED_ZONES} more" if len(ids) > NAMED_ZONES else ""
    return f"zone{'s' * (len(ids) > 1)} {', '.join(ids[:NAMED_ZONES])}{more}"
