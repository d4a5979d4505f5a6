"""ArduCopter's terrain database: it asks for the blocks under its mission, and keeps them.

It asks only once a station has turned its requests on. The heights are not kept, since the
simulated copter knows the true ground; what matters is whether it was sent them.
"""

import math
from functools import lru_cache

from firmware_bridge.codec import Message, Send, mavlink
from firmware_bridge.geodesy import LocalFrame
from firmware_bridge.mission import Item
from firmware_bridge.terrain import TILES

_SPACING_M = 100
_BLOCK_EAST_M, _BLOCK_NORTH_M = 28 * _SPACING_M, 24 * _SPACING_M  # Blocks overlap by a tile.
_WHOLE = 2**TILES - 1
_ASK_AGAIN_S = 2.0


class TerrainStore:
    def __init__(self, items: list[Item], send: Send) -> None:
        self.asking = False
        self._items, self._send = items, send
        self._missing: dict[tuple[int, int], int] = {}  # By a block's corner, a bit for each tile.
        self._due_s = -math.inf

    @property
    def pending(self) -> int:
        return sum(mask.bit_count() for mask in self._missing.values())

    def report(self) -> None:
        for item in self._items:
            if item.placed:
                self._missing.setdefault(_corner(*item.lat_lon), _WHOLE)
        if self._due_s == math.inf:  # It had nothing to ask for until now.
            self._due_s = -math.inf
        counts = self.pending, TILES * len(self._missing) - self.pending
        self._send(mavlink.MAVLink_terrain_report_message(0, 0, _SPACING_M, 0, 0, *counts))

    def receive(self, tile: Message) -> None:
        if (corner := (tile.lat, tile.lon)) in self._missing:
            self._missing[corner] &= ~(1 << tile.gridbit)

    def step(self, now_s: float) -> None:
        if now_s < self._due_s or not self.asking:
            return
        self._due_s = math.inf
        for corner, mask in sorted(self._missing.items()):
            if mask:
                self._due_s = now_s + _ASK_AGAIN_S
                self._send(mavlink.MAVLink_terrain_request_message(*corner, _SPACING_M, mask))
                return


@lru_cache(maxsize=1024)
def _corner(lat: float, lon: float) -> tuple[int, int]:
    """Blocks are counted from each whole degree."""
    degree = LocalFrame(math.floor(lat), math.floor(lon))
    east_m, north_m = degree.to_metres(lat, lon)
    lat, lon = degree.to_degrees(
        east_m - east_m % _BLOCK_EAST_M, north_m - north_m % _BLOCK_NORTH_M
    )
    return round(lat * 1e7), round(lon * 1e7)
