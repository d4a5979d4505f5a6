"""What each zone means to an aircraft in cruise: pass under it, over it, or round it.

A zone's footprint is its shape plus the margin and the tracking allowance. Paths pass under it
wherever there is room, otherwise over it, and what remains is closed. With limits above sea
level the answer varies with the ground, so one footprint may have all three parts.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakValueDictionary

import shapely
from shapely.geometry.base import BaseGeometry

from maps.envelope import LEAST_ROOM_M, TRACKING_M, Envelope
from maps.terrain import Terrain
from maps.zones import Limit, Zone

_OUTLINE_TOLERANCE_M = 0.5
_BUFFER_ERROR_M = 0.25  # lost to chords on arcs, and where simplifying closes a ring
_CONTOUR_TOLERANCE_M = 25.0  # smooths the squares in which the terrain is tested


@dataclass(frozen=True)
class Squeeze:
    """An area within which paths keep to one side of a height."""

    area: BaseGeometry
    limit: Limit


@dataclass(frozen=True, eq=False)
class Restriction:
    footprint: BaseGeometry
    under: Squeeze
    over: Squeeze
    closed: BaseGeometry
    obstacle: BaseGeometry
    """What paths go round: `closed`, with an allowance where the terrain draws its edge."""


_in_use: WeakValueDictionary[Hashable, Restriction] = WeakValueDictionary()


def restriction(zone: Zone, envelope: Envelope, terrain: Terrain) -> Restriction:
    """The same object for the same volume, for as long as any airspace holds it."""
    key = zone.shape.wkb, zone.floor, zone.ceiling, envelope, terrain
    return _in_use.get(key) or _in_use.setdefault(key, _worked_out(zone, envelope, terrain))


def _worked_out(zone: Zone, envelope: Envelope, terrain: Terrain) -> Restriction:
    footprint = _grown(zone.shape, envelope.zone_margin_m + TRACKING_M, _OUTLINE_TOLERANCE_M)
    roof, deck = envelope.highest_under(zone), envelope.lowest_over(zone)
    not_under = _cramped(footprint, envelope.lowest(), roof, terrain)
    closed = obstacle = _cramped(not_under, deck, envelope.highest(), terrain)
    if closed is not footprint:
        obstacle = footprint.intersection(_grown(closed, TRACKING_M, _CONTOUR_TOLERANCE_M))
    under = Squeeze(_without(footprint, not_under), roof)
    over = Squeeze(_without(not_under, closed), deck)
    return Restriction(footprint, under, over, closed, obstacle)


def obstacles(restrictions: Sequence[Restriction], terrain: Terrain) -> Iterator[BaseGeometry]:
    """Everything to go round, with the places where one zone above and one below leave no room."""
    yield from (each.obstacle for each in restrictions)
    roofs = shapely.STRtree([each.under.area for each in restrictions])
    for over in (each.over for each in restrictions if not each.over.area.is_empty):
        # Areas that merely touch conflict too: a path cannot jump from over one to under the other.
        reach = over.area.buffer(TRACKING_M, join_style="mitre")
        for under in (restrictions[i].under for i in roofs.query(reach, "intersects")):
            pinched = _cramped(reach.intersection(under.area), over.limit, under.limit, terrain)
            yield _grown(pinched, TRACKING_M, _OUTLINE_TOLERANCE_M)


def _cramped(area: BaseGeometry, low: Limit, high: Limit, terrain: Terrain) -> BaseGeometry:
    """The part of `area` with too little room between two limits; `area` itself if that is all."""
    return terrain.part_where(
        area, lambda ground_m: high.amsl_m(ground_m) < low.amsl_m(ground_m) + LEAST_ROOM_M
    )


def _without(area: BaseGeometry, part: BaseGeometry) -> BaseGeometry:
    """The difference, without the cost of an overlay in the usual case."""
    return shapely.Polygon() if part is area else area.difference(part)


def _grown(shape: BaseGeometry, distance_m: float, tolerance_m: float) -> BaseGeometry:
    """A buffer with few vertices, made wider by as much as simplifying it can take away."""
    wide = shape.buffer(distance_m + tolerance_m + _BUFFER_ERROR_M, quad_segs=16)
    return wide.simplify(tolerance_m)
