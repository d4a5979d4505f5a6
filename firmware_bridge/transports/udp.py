"""UDP, listening or sending. Each datagram is parsed alone, so peers share no parser."""

import contextlib
import socket
from collections.abc import Iterable
from typing import Any

from firmware_bridge import frames
from firmware_bridge.transports.connection import Connection, Scheme
from firmware_bridge.transports.transport import Peer, Resolver, Transport

_PEER_FORGOTTEN_S = 30.0
_MOST_PEERS = 1024
_BUFFER_BYTES = 4 << 20  # Seconds of a large fleet's telemetry. The kernel may grant less.

# So that a flood cannot hold up the station.
_MOST_DATAGRAMS, _MOST_BYTES = 4096, 512 << 10


class Udp(Transport):
    def __init__(self, connection: Connection) -> None:
        self._resolver = Resolver(connection)
        self._socket: socket.socket | None = None
        self._destination: Any = None
        self._heard_s: dict[Peer, float] = {}
        super().__init__(connection)

    def descriptors(self) -> list[int]:
        return [self._socket.fileno()] if self._socket else []

    def close(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None

    def _open(self) -> bool:
        if (found := self._resolver.address()) is None:
            return False
        family, address = found
        # Without SO_REUSEADDR, with which a second program would silently take the traffic.
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        if self.connection.listens:
            self._socket.bind(address)
        elif self.connection.scheme is Scheme.UDP_BROADCAST:
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        self._destination = address
        return True

    def _receive(self, now_s: float) -> list[tuple[Peer, bytes]]:
        arrived: list[tuple[Peer, bytes]] = []
        heard_s = {p: s for p, s in self._heard_s.items() if now_s - s < _PEER_FORGOTTEN_S}
        self._heard_s, size = heard_s, 0
        with contextlib.suppress(BlockingIOError):
            for _ in range(_MOST_DATAGRAMS):
                if self._socket is None or size > _MOST_BYTES:
                    break
                datagram, peer = self._socket.recvfrom(65535)
                size += len(datagram)
                found = frames.split(datagram) if self._expects(peer) else []
                if found and (peer in heard_s or len(heard_s) < _MOST_PEERS):
                    heard_s[peer] = now_s
                arrived += [(peer, frame) for frame in found]
        return arrived

    def _expects(self, peer: tuple[str, int]) -> bool:
        """A link that sends to one host takes nothing from others."""
        return self.connection.scheme is not Scheme.UDP_OUT or peer[0] == self._destination[0]

    def _send(self, frame: bytes, peer: Peer | None) -> None:
        everyone = self._heard_s if self.connection.listens else [self._destination]
        addresses: Iterable[Any] = everyone if peer is None else [peer]
        for address in addresses:
            try:
                if self._socket:
                    self._socket.sendto(frame, address)
            except OSError as error:  # One peer out of reach is no reason to close on the rest.
                self.problem = error.strerror or ""
