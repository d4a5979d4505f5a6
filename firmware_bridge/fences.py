"""Fences and rally points: what fits aboard, what is in the way, and loading them."""

from collections.abc import Sequence

import shapely

from firmware_bridge.autopilots import Firmware
from firmware_bridge.codec import mavlink
from firmware_bridge.dialogue import Dialogue, Exchange
from firmware_bridge.errors import RequestError
from firmware_bridge.geodesy import LocalFrame
from firmware_bridge.mission import Item
from firmware_bridge.route import Corner, Place, Polygon, Waypoint
from firmware_bridge.transfer import Kind, RefusedError, download, upload

RALLY_HEIGHT_M = 60.0

# ArduCopter SITL's storage: 69 vertices in one polygon, or 16 quadrilaterals.
_STORE_BYTES, _POLYGON_BYTES, _VERTEX_BYTES = 555, 2, 8
_MOST_RALLY_POINTS = 10  # What the smallest boards hold.
_BEYOND_RANGE_M = 200_000.0
_LEAST_ITEMS = 3  # ArduCopter wipes a fence of fewer when it replaces a longer one.
_CLEARANCE_M = 5.0  # An aircraft may stray so far from its route.
_BERTH_M = 20.0
_VERTEX = mavlink.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_EXCLUSION
_OVERFLOWS = (mavlink.MAV_MISSION_NO_SPACE, mavlink.MAV_MISSION_ERROR)


def fitting(polygons: Sequence[Polygon]) -> tuple[Polygon, ...]:
    """Those that a vehicle has room for, earlier ones first. None is ever cut down to fit."""
    kept, spare = [], _STORE_BYTES
    for polygon in polygons:
        size = _POLYGON_BYTES + _VERTEX_BYTES * len(polygon)
        if size <= spare:
            kept.append(polygon)
            spare -= size
    return tuple(kept)


def clear_of(polygons: Sequence[Polygon], way: Sequence[Corner]) -> tuple[Polygon, ...]:
    """Those that a line through two or more places leaves alone."""
    line, areas = _laid_flat(way, polygons)
    gaps_m = shapely.distance(line, areas)
    return tuple(each for each, gap_m in zip(polygons, gaps_m, strict=True) if gap_m > _CLEARANCE_M)


def open_share(polygons: Sequence[Polygon], start: Corner, end: Corner) -> float:
    """How much of a straight way can be flown, and stopped on, before it meets any."""
    line, areas = _laid_flat([start, end], polygons)
    met = line.intersection(shapely.union_all(areas).buffer(_BERTH_M))
    return 1.0 if met.is_empty else met.distance(shapely.Point(0, 0)) / max(line.length, 1.0)


def _laid_flat(
    way: Sequence[Corner], polygons: Sequence[Polygon]
) -> tuple[shapely.LineString, list[shapely.Polygon]]:
    """In metres from the start of the way."""
    frame = LocalFrame(*way[0])
    areas = [shapely.Polygon([frame.to_metres(*corner) for corner in each]) for each in polygons]
    return shapely.LineString([frame.to_metres(*place) for place in way]), areas


def read_fences(dialogue: Dialogue) -> Exchange[tuple[Polygon, ...]]:
    polygons, corners = [], []
    for item in (yield from download(dialogue, Kind.FENCE)):
        if item.command == _VERTEX:
            corners.append(item.lat_lon)
            if len(corners) >= max(3, item.param1):
                polygons.append(tuple(corners))
                corners = []
    return tuple(polygons)


def load_fences(
    dialogue: Dialogue, firmware: Firmware, polygons: Sequence[Polygon], near: Waypoint
) -> Exchange[tuple[Polygon, ...]]:
    """Replace the fence, and return the polygons aboard. A smaller board gets the nearest.

    If it must have one, a circle round `near` that no flight can reach stands in for none.
    """
    kept = fitting(polygons)
    while True:
        items = [item for polygon in kept for item in _vertices(polygon)]
        if firmware.needs_a_fence and not items:
            command = mavlink.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION
            items = [Item.at(command, near.lat, near.lon, param1=_BEYOND_RANGE_M)] * _LEAST_ITEMS
        try:
            yield from upload(dialogue, dict(enumerate(items)), Kind.FENCE)
            return kept
        except RefusedError as error:
            if len(kept) <= 1 or error.result not in _OVERFLOWS:
                raise
            kept = kept[: len(kept) * 2 // 3]


def load_rally(dialogue: Dialogue, pads: Sequence[Place], offset_m: float) -> Exchange[None]:
    command, height_m = mavlink.MAV_CMD_NAV_RALLY_POINT, RALLY_HEIGHT_M + offset_m
    items = [
        Item.at(command, pad.lat, pad.lon, round(pad.alt_amsl_m + height_m))  # Whole metres.
        for pad in pads[:_MOST_RALLY_POINTS]
    ]
    yield from upload(dialogue, dict(enumerate(items)), Kind.RALLY)


def _vertices(polygon: Polygon) -> list[Item]:
    if len(polygon) < 3 or not all(abs(lat) <= 90 and abs(lon) <= 180 for lat, lon in polygon):
        raise RequestError(f"a fence needs three or more corners on the earth, not {polygon}")
    return [Item.at(_VERTEX, lat, lon, param1=len(polygon)) for lat, lon in polygon]
