"""The seam between the protocol and whatever carries its bytes."""

from typing import Protocol


class Link(Protocol):
    """A datagram channel to any number of vehicles. Neither call blocks; either may lose data."""

    def read(self) -> list[bytes]:
        """Return what has arrived. Each element is whole frames from a single peer."""

    def write(self, data: bytes) -> None:
        """Send one frame."""
