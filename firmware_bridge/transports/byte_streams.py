"""TCP and serial ports, where frames arrive in pieces and each peer has its own parser."""

import contextlib
import errno
import itertools
import os
import socket
from typing import Protocol

from firmware_bridge.frames import Reassembler
from firmware_bridge.transports.connection import Connection
from firmware_bridge.transports.transport import Peer, Resolver, Transport

_READ_BYTES = 256 << 10
_MOST_UNSENT = 16 << 10  # More than this would arrive too late to be of use.
_MOST_CLIENTS = 512
_DEAD_MS = 10_000  # With nothing acknowledged for so long, the far end has gone without a word.


class _File(Protocol):
    def fileno(self) -> int: ...
    def close(self) -> None: ...


class _Stream:
    def __init__(self, file: _File) -> None:
        self.file = file
        self._reassembler = Reassembler()
        self._unsent = b""

    def read(self) -> list[bytes]:
        self.write(b"")
        try:
            data = os.read(self.file.fileno(), _READ_BYTES)
        except BlockingIOError:
            return []
        if not data:
            raise OSError(errno.ECONNRESET, "the other end closed the link")
        return self._reassembler.feed(data)

    def write(self, frame: bytes) -> None:
        """Frames are dropped whole, never cut."""
        if len(self._unsent) < _MOST_UNSENT:
            self._unsent += frame
        if self._unsent:
            with contextlib.suppress(BlockingIOError):
                self._unsent = self._unsent[os.write(self.file.fileno(), self._unsent) :]


class _OnePeer(Transport):
    _stream: _Stream | None = None

    def descriptors(self) -> list[int]:
        return [self._stream.file.fileno()] if self._stream else []

    def close(self) -> None:
        if self._stream:
            self._stream.file.close()
            self._stream = None

    def _receive(self, now_s: float) -> list[tuple[Peer, bytes]]:
        return [(0, frame) for frame in self._stream.read()] if self._stream else []

    def _send(self, frame: bytes, peer: Peer | None) -> None:
        if self._stream:
            self._stream.write(frame)


class SerialPort(_OnePeer):
    def _open(self) -> bool:
        import termios

        import serial

        try:
            # With an inter-byte timeout the port says "try again" when it is idle, so that
            # an empty read means that it has been unplugged.
            port = serial.Serial(
                self.connection.place, self.connection.baud, exclusive=True, inter_byte_timeout=0
            )
        except (ValueError, termios.error) as error:
            raise OSError(f"the port cannot be set to {self.connection.baud} baud") from error
        self._stream = _Stream(port)
        return True


class TcpClient(_OnePeer):
    def __init__(self, connection: Connection) -> None:
        self._resolver = Resolver(connection)
        super().__init__(connection)

    def _open(self) -> bool:
        if (found := self._resolver.address()) is None:
            return False
        client = _tuned(socket.socket(found[0]))
        self._stream = _Stream(client)
        with contextlib.suppress(BlockingIOError):  # A later read tells how it went.
            client.connect(found[1])
        return True


class TcpServer(Transport):
    def __init__(self, connection: Connection) -> None:
        self._listener: socket.socket | None = None
        self._clients: dict[Peer, _Stream] = {}
        self._numbers = itertools.count()
        super().__init__(connection)

    def descriptors(self) -> list[int]:
        files = [self._listener, *(client.file for client in self._clients.values())]
        return [file.fileno() for file in files if file]

    def close(self) -> None:
        for peer in list(self._clients):
            self._drop(peer)
        if self._listener:
            self._listener.close()
            self._listener = None

    def _open(self) -> bool:
        if found := Resolver(self.connection).address():
            self._listener = socket.create_server(found[1], family=found[0])
            self._listener.setblocking(False)
        return found is not None

    def _receive(self, now_s: float) -> list[tuple[Peer, bytes]]:
        with contextlib.suppress(OSError):
            while self._listener:
                client = _tuned(self._listener.accept()[0])
                if len(self._clients) < _MOST_CLIENTS:
                    self._clients[next(self._numbers)] = _Stream(client)
                else:
                    client.close()
        arrived: list[tuple[Peer, bytes]] = []
        for peer, stream in list(self._clients.items()):
            try:
                arrived += [(peer, frame) for frame in stream.read()]
            except OSError:
                self._drop(peer)
        return arrived

    def _send(self, frame: bytes, peer: Peer | None) -> None:
        for each in list(self._clients) if peer is None else self._clients.keys() & {peer}:
            try:
                self._clients[each].write(frame)
            except OSError:
                self._drop(each)

    def _drop(self, peer: Peer) -> None:
        self._clients.pop(peer).file.close()


def _tuned(client: socket.socket) -> socket.socket:
    client.setblocking(False)
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # Linux only.
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _DEAD_MS)
    return client
