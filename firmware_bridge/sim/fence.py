"""The simulated autopilot's exclusion polygons: being in one, and the way round them."""

import heapq
import math

import shapely

from firmware_bridge.codec import mavlink
from firmware_bridge.geodesy import LocalFrame
from firmware_bridge.mission import Item

Point = tuple[float, float]

_CLEARANCE_M = 4.0  # As measured of ArduCopter's path planner.


class Fence:
    def __init__(self, items: list[Item], frame: LocalFrame) -> None:
        polygons, corners = [], []
        for item in items:
            if item.command == mavlink.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_EXCLUSION:
                corners.append(frame.to_metres(*item.lat_lon))
                if len(corners) >= max(3, item.param1):
                    polygons.append(shapely.make_valid(shapely.Polygon(corners)))
                    corners = []
        self._empty = not polygons
        self._area = shapely.union_all(polygons)
        shapely.prepare(self._area)
        self._clear: tuple[Point, float] = (0.0, 0.0), 0.0  # A circle that no polygon reaches into.

    def contains(self, east_m: float, north_m: float) -> bool:
        (middle, radius_m), place = self._clear, (east_m, north_m)
        if self._empty or math.dist(middle, place) < radius_m:
            return False
        self._clear = place, self._area.distance(shapely.Point(place))
        return bool(shapely.contains_xy(self._area, east_m, north_m))

    def blocks(self, start: Point, end: Point) -> bool:
        return not self._empty and bool(self._area.intersects(shapely.LineString([start, end])))

    def detour(self, start: Point, end: Point) -> list[Point]:
        """The corners of the shortest way round; none if the line is clear or there is no way."""
        if not self.blocks(start, end):
            return []
        margin = self._area.buffer(_CLEARANCE_M, join_style="mitre")
        unreached = {(x, y) for x, y in shapely.get_coordinates(margin).tolist()} | {end}
        ways = [(0.0, [start])]
        while ways:
            length_m, way = heapq.heappop(ways)
            if way[-1] == end:
                return way[1:-1]
            if way[-1] in unreached or len(way) == 1:
                unreached.discard(way[-1])
                for corner in unreached:
                    if not self.blocks(way[-1], corner):
                        heapq.heappush(
                            ways, (length_m + math.dist(way[-1], corner), [*way, corner])
                        )
        return []
