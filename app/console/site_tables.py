"""What the operator can close or open: sites, their pads and chargers, and zones."""

from collections.abc import Sequence

from app.console import legend
from app.console.picture import Picture
from app.console.spans import Line, Span
from app.console.table import Column, Table
from fleet.decisions import Closure
from fleet.view import ZoneView


def _state(place: Closure, picture: Picture) -> Span:
    if place in picture.snapshot.closures:
        return Span("✗ closed", legend.RED)
    if Closure(place.site) in picture.snapshot.closures:
        return Span("✗ with site", legend.RED)
    return Span("✓ open", legend.GREEN)


def _part(place: Closure, picture: Picture) -> Span:
    if place.charger or place.pad is not None:
        return Span("  power" if place.charger else f"  pad {place.pad}", legend.GREY)
    kind = next(site.kind for site in picture.chart.sites if site.id == place.site)
    return legend.SITES[kind].before(kind)


class PlaceTable(Table[Closure]):
    """Each row is the closure that would close it."""

    SUBJECT = "place"
    COLUMNS = (
        Column("Site", 8, lambda place, _: place.site, most=14),
        Column("Part", 11, _part),
        Column("State", 11, _state, spare=1),
    )

    def rows(self, picture: Picture) -> Sequence[Closure]:
        places = []
        for site in picture.chart.sites:
            places.append(Closure(site.id))
            if site.kind != "alternate":
                places.append(Closure(site.id, charger=True))
            places += [Closure(site.id, pad) for pad in range(len(site.pads))]
        return places

    def key(self, row: Closure) -> str:
        return str(row)

    def summary(self, picture: Picture) -> str:
        closed = len(picture.snapshot.closures)
        return f"Sites · {closed} closed" if closed else "Sites · all open"

    def describe_row(self, row: Closure, picture: Picture) -> Line:
        return legend.summary(str(row), [_state(row, picture).text[2:]])


def _standing(zone: ZoneView, picture: Picture) -> Span:
    if zone.permit_until_s is not None:
        return Span(f"✓ permit to {picture.wording.clock(zone.permit_until_s)}", legend.GREEN)
    return Span("! temporary", legend.AMBER) if zone.temporary else Span("published", legend.GREY)


class ZoneTable(Table[ZoneView]):
    SUBJECT = "zone"
    EMPTY = "No zones. Press Z to add a temporary one."
    COLUMNS = (
        Column("Zone", 12, lambda zone, _: zone.name or zone.id, spare=1),
        Column("Standing", 17, _standing),
        Column("Limits", 22, lambda zone, picture: picture.wording.prose(zone.limits), optional=1),
        Column("Id", 10, lambda zone, _: zone.id, optional=2),
    )

    def rows(self, picture: Picture) -> Sequence[ZoneView]:
        return sorted(picture.chart.zones, key=lambda zone: not zone.temporary)

    def key(self, row: ZoneView) -> str:
        return row.id

    def summary(self, picture: Picture) -> str:
        return f"Zones · {len(picture.chart.zones)}"

    def describe_row(self, row: ZoneView, picture: Picture) -> Line:
        facts = [row.name, picture.wording.prose(row.limits), _standing(row, picture).text]
        return legend.summary(row.id, facts)
