"""The seam between the protocol and whatever carries its bytes."""

import math
from typing import NamedTuple, Protocol, runtime_checkable


class Link(Protocol):
    """A datagram channel to any number of vehicles. Neither call blocks; either may lose data."""

    def read(self) -> list[bytes]:
        """Return what has arrived. Each element is whole frames from a single peer."""

    def write(self, data: bytes) -> None:
        """Send one frame."""


class Path(NamedTuple):
    """What is known of the way to one vehicle."""

    bytes_per_s: float = math.inf  # Its share of the radio, for telemetry.
    overhead: int = 0  # Bytes that signing adds to each frame.
    contested: bool = False  # Another peer speaks under the same system id.


@runtime_checkable
class Network(Link, Protocol):
    """A link that tells its peers apart."""

    def path(self, sysid: int) -> Path: ...

    def write_to(self, sysid: int, data: bytes) -> None:
        """Send one frame to one vehicle. Terrain, for one, does not say whom it is for."""
