"""Listen for clients: always on a socket that only its owner may open, and on TCP if asked."""

import fcntl
import ipaddress
import os
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FrameType
from typing import Any

import uvicorn
from fastapi import FastAPI

from app.api import create_api
from app.tokens import Tokens
from fleet.control.service import Service
from fleet.errors import FleetError, InputError

MOST_CONNECTIONS = 200


@dataclass(frozen=True)
class Port:
    listener: socket.socket
    tokens: Tokens
    certificate: Path | None


class _Server(uvicorn.Server):
    def __init__(self, api: FastAPI, **options: Any) -> None:
        options |= {"log_level": "error", "lifespan": "off", "timeout_graceful_shutdown": 2}
        super().__init__(uvicorn.Config(api, ws="none", proxy_headers=False, **options))
        self._api = api

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._api.state.closing = True  # which ends the streams
        super().handle_exit(sig, frame)


@contextmanager
def private_socket(path: Path) -> Iterator[socket.socket]:
    """Bound, and not yet listening. One that a killed station left behind is replaced."""
    try:
        lock = path.with_suffix(".lock").open("a")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; give another socket") from None
    with lock, socket.socket(socket.AF_UNIX) as listener:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            raise FleetError(f"{path}: another station is running there; stop it first") from None
        lock.truncate(0)
        print(os.getpid(), file=lock, flush=True)
        if path.is_socket():
            path.unlink()
        try:
            listener.bind(str(path))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror or error}; give another socket") from None
        try:
            path.chmod(0o600)
            yield listener
        finally:
            path.unlink(missing_ok=True)


def open_port(address: str, tokens: Tokens, certificate: Path | None) -> Port:
    """Tokens never cross a network in the clear."""
    host, _, port = address.rpartition(":")
    host = host.strip("[]") or "127.0.0.1"
    if not (port.isdecimal() and int(port) < 65536):
        raise InputError(f"--listen {address}: write PORT or HOST:PORT, like 127.0.0.1:8470")
    if not tokens.callers():
        raise InputError("--listen: there is no token yet; make one with roost token add")
    if not (certificate or _is_loopback(host)):
        raise InputError(f"--listen {address}: other machines need TLS; add --certificate")
    if certificate:
        _check(certificate)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return Port(socket.create_server((host, int(port)), family=family), tokens, certificate)
    except OSError as error:
        raise InputError(f"--listen {address}: {error.strerror}; give another address") from None


def serve(station: Service, listener: socket.socket, port: Port | None = None) -> None:
    """Until SIGINT or SIGTERM. TCP has threads of its own, so it cannot crowd out a console."""
    if port:
        options = {"ssl_certfile": port.certificate, "limit_concurrency": MOST_CONNECTIONS}
        remote = _Server(create_api(station, port.tokens), **options)
        threading.Thread(target=remote.run, args=([port.listener],), daemon=True).start()
    _Server(create_api(station)).run([listener])


@contextmanager
def serving_privately(station: Service) -> Iterator[Path]:
    """From a thread of this process, on a socket that nobody else knows of."""
    with TemporaryDirectory(prefix="roost-") as folder:
        path, server = Path(folder, "station.sock"), _Server(create_api(station))
        with private_socket(path) as listener:
            listener.listen()
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            try:
                yield path
            finally:
                server.should_exit = True
                thread.join()


def _check(certificate: Path) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, password="")
    except OSError:
        raise InputError(f"{certificate}: give a PEM file with a key and its certificate") from None


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
