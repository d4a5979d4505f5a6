"""What was repaired or assumed about the area of operations, briefly enough to be read."""

from collections import defaultdict

from maps.world import World

NAMED_ZONES = 5


def world_notes(world: World) -> list[str]:
    zones_by_remark: dict[str, dict[str, None]] = defaultdict(dict)
    for zone in world.zones:
        for remark in zone.remarks:
            zones_by_remark[remark][zone.id] = None
    return [f"{_named(list(ids))}: {remark}" for remark, ids in zones_by_remark.items()]


def _named(ids: list[str]) -> str:
    more = f" and {len(ids) - NAMED_ZONES} more" if len(ids) > NAMED_ZONES else ""
    return f"zone{'s' * (len(ids) > 1)} {', '.join(ids[:NAMED_ZONES])}{more}"
