"""Answer a request for a block of terrain: 7 by 8 tiles, each of 4 by 4 heights."""

import math
from collections.abc import Iterator

from firmware_bridge.codec import Message, mavlink
from firmware_bridge.geodesy import LocalFrame
from firmware_bridge.sim.copter import Ground


def answer(request: Message, ground_m: Ground) -> Iterator[Message]:
    frame, spacing_m = LocalFrame(request.lat / 1e7, request.lon / 1e7), request.grid_spacing
    for tile in (bit for bit in range(56) if request.mask >> bit & 1):
        north, east = (4 * each for each in divmod(tile, 8))
        places = [((east + i % 4) * spacing_m, (north + i // 4) * spacing_m) for i in range(16)]
        heights_m = [ground_m(*frame.to_degrees(*place)) for place in places]
        data = [0 if math.isnan(each) else round(each) for each in heights_m]
        yield mavlink.MAVLink_terrain_data_message(request.lat, request.lon, spacing_m, tile, data)
