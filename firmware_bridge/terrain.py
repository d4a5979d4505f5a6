"""The terrain protocol: ArduPilot asks for the ground that it lacks, a block at a time.

A block is 7 rows northwards of 8 tiles eastwards, and a tile is 4 by 4 heights. Unanswered,
the autopilot takes the ground to be flat, and says nothing.
"""

import math
from collections.abc import Callable
from functools import lru_cache

from firmware_bridge.codec import Message, mavlink
from firmware_bridge.dialogue import Dialogue, Exchange
from firmware_bridge.errors import RequestError
from firmware_bridge.geodesy import LocalFrame
from firmware_bridge.link import Path

Terrain = Callable[[float, float], float]  # Lat, lon to metres above sea level; NaN if unknown.

TILES, _TILES_PER_ROW, _TILE_POINTS = 56, 8, 4

# A block in under the two seconds after which it is asked for again: a third of a radio.
_TILES_PER_S = 32.0
_TILE_BYTES = 55

_POLL_S = 1.0
_SETTLED_S = 10.0  # For an autopilot that is not ready to arm, maybe for another reason.
_STUCK_S = 30.0


class TerrainServer:
    def __init__(self, dialogue: Dialogue) -> None:
        self.terrain: Terrain | None = None
        self.path = Path()
        self._dialogue = dialogue
        self._owed: dict[tuple[int, int, int, int], None] = {}  # Corner, spacing, tile; in order.
        self._free_s = -math.inf  # When the tiles sent so far have had their share of the link.
        self._known_m = 0

    def receive(self, request: Message) -> None:
        block = request.lat, request.lon, request.grid_spacing
        if self.terrain and abs(request.lat) < 89e7 and len(self._owed) < 4 * TILES:
            wanted = (tile for tile in range(TILES) if request.mask >> tile & 1)
            self._owed |= dict.fromkeys((*block, tile) for tile in wanted)

    def tick(self) -> None:
        while self._owed and self.terrain and self._free_s <= self._dialogue.now_s:
            del self._owed[tile := next(iter(self._owed))]
            # A fleet that loads together must leave room for the heartbeat of those in flight.
            share_s = (_TILE_BYTES + self.path.overhead) / self.path.bytes_per_s
            gap_s = max(share_s, 1 / _TILES_PER_S)
            self._free_s = max(self._free_s, self._dialogue.now_s - 0.5) + gap_s
            heights_m = [self._or_last(height_m) for height_m in _heights_m(self.terrain, *tile)]
            self._dialogue.send(mavlink.MAVLink_terrain_data_message(*tile, heights_m))

    def confirm(self, ready: Callable[[], bool]) -> Exchange[None]:
        """Serve until the autopilot wants no more for its mission.

        It works through its mission a block at a time, so one report of nothing pending
        proves little until its own pre-arm checks are `ready` as well.
        """
        dialogue, last, since_s = self._dialogue, None, self._dialogue.now_s
        while dialogue.now_s - since_s < _STUCK_S:
            stream = mavlink.MAVLINK_MSG_ID_TERRAIN_REQUEST
            dialogue.tell(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, stream, _POLL_S * 1e6)
            dialogue.tell(mavlink.MAV_CMD_REQUEST_MESSAGE, mavlink.MAVLINK_MSG_ID_SYS_STATUS)
            # Not TERRAIN_CHECK, which names no vehicle: all that heard it would want that ground.
            report = yield from dialogue.request(mavlink.MAVLINK_MSG_ID_TERRAIN_REPORT)
            if (report.pending, report.loaded) != last:
                last, since_s = (report.pending, report.loaded), dialogue.now_s
            settled = dialogue.now_s - since_s >= (_POLL_S if ready() else _SETTLED_S)
            if report.loaded and not report.pending and settled:
                return
            yield from dialogue.until(lambda: False, _POLL_S)
        raise RequestError("the autopilot is not storing terrain: check its SD card")

    def _or_last(self, height_m: float) -> int:
        """Blocks reach beyond the terrain file, where nothing flies, and must still be whole."""
        if abs(height_m) < 10_000:
            self._known_m = round(height_m)
        return self._known_m


@lru_cache(maxsize=64 * TILES)  # A fleet asks for the same ground.
def _heights_m(
    terrain: Terrain, lat_e7: int, lon_e7: int, spacing_m: int, tile: int
) -> tuple[float, ...]:
    corner = LocalFrame(lat_e7 / 1e7, lon_e7 / 1e7)
    row, column = (_TILE_POINTS * index for index in divmod(tile, _TILES_PER_ROW))
    return tuple(
        terrain(*corner.to_degrees((column + east) * spacing_m, (row + north) * spacing_m))
        for north in range(_TILE_POINTS)
        for east in range(_TILE_POINTS)
    )
