"""What all transports share: they never block, and they open again after any failure."""

import math
import socket
import threading
from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Any

from firmware_bridge.errors import LinkError
from firmware_bridge.transports.connection import Connection

Peer = Hashable  # Tells apart the far ends of one transport.
Address = tuple[socket.AddressFamily, Any]

_REOPEN_S = 1.0


class Transport(ABC):
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.problem = ""  # Why it is down.
        self._is_open = False
        self._tried_s = -math.inf
        if connection.listens:  # A port that is taken is a mistake, and waiting will not cure it.
            try:
                self._is_open = self._open()
            except OSError as error:
                self.close()
                raise LinkError(
                    f"cannot listen on {connection}: {_reason(error)}; check the address, and "
                    "that no other ground station has the port"
                ) from None

    def receive(self, now_s: float) -> list[tuple[Peer, bytes]]:
        """The frames that have come, each with its sender. `now_s` is a monotonic time."""
        try:
            if not self._is_open and now_s - self._tried_s >= _REOPEN_S:
                self._tried_s = now_s
                self._is_open = self._open()
            arrived = self._receive(now_s) if self._is_open else []
        except OSError as error:
            self._fail(error)
            return []
        if arrived:
            self.problem = ""
        return arrived

    def send(self, frame: bytes, peer: Peer | None = None) -> None:
        """Send to one peer or to all. A frame that cannot go now is lost, as on a radio."""
        try:
            if self._is_open:
                self._send(frame, peer)
        except OSError as error:
            self._fail(error)

    def _fail(self, error: OSError) -> None:
        self.problem, self._is_open = _reason(error), False
        self.close()

    @abstractmethod
    def descriptors(self) -> list[int]:
        """The files on which something may arrive."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _open(self) -> bool:
        """Return False if it is not yet possible."""

    @abstractmethod
    def _receive(self, now_s: float) -> list[tuple[Peer, bytes]]: ...

    @abstractmethod
    def _send(self, frame: bytes, peer: Peer | None) -> None: ...


class Resolver:
    """Finds a host's address. Names are looked up in a thread, as that can take many seconds."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._thread: threading.Thread | None = None
        self._found: Address | OSError | None = None

    def address(self) -> Address | None:
        """None while the answer is awaited."""
        if self._thread is None:
            self._look_up(0 if self._connection.listens else socket.AI_NUMERICHOST)
            if isinstance(self._found, OSError) and not self._connection.listens:
                self._thread = threading.Thread(target=self._look_up, args=[0], daemon=True)
                self._thread.start()
                self._thread.join(0.01)
        if self._thread and self._thread.is_alive():
            return None
        self._thread = None
        if isinstance(self._found, OSError):
            raise self._found
        return self._found

    def _look_up(self, flags: int) -> None:
        try:
            found = socket.getaddrinfo(self._connection.place, self._connection.port, flags=flags)
        except OSError as error:
            self._found = error
        else:
            # Autopilots and their routers seldom listen on IPv6.
            family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
            self._found = family, address


def _reason(error: OSError) -> str:
    return error.strerror or str(error)
