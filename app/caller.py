"""Find a running station and call it. No HTTP library is loaded, so commands start quickly."""

import getpass
import http.client
import json
import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from fleet.errors import FleetError, InputError
from fleet.store import places

TIMEOUT_S = 60.0


def operator_name() -> str:
    return os.environ.get("ROOST_OPERATOR", "").strip() or getpass.getuser()


def signature(name: str = "") -> dict[str, str]:
    """The name that goes on record."""
    return {"Roost-Operator": quote(name or operator_name())}


def socket_of(station: Path) -> Path:
    """`station` is a site file or a socket."""
    return (
        station
        if station.is_socket() or station.suffix == ".sock"
        else places.station_socket(station)
    )


def answers(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        try:
            probe.connect(str(path))
        except OSError:
            return False
    return True


def only_station() -> Path | None:
    found = sorted(filter(answers, places.socket_folder().glob("*.sock")))
    if len(found) > 1:
        raise InputError(f"several stations are running; name one of {', '.join(map(str, found))}")
    return found[0] if found else None


class Line:
    def __init__(self, station: Path | None) -> None:
        if (path := socket_of(station) if station else only_station()) is None:
            raise FleetError("no station is running; start one with roost station SITE")
        self.path, self._name = path, station or path

    def ask(self, method: str, route: str, body: object = None, **query: object) -> Any:
        """`body` is sent as JSON, unless it is bytes."""
        with self._response(method, route, body, query, TIMEOUT_S) as response:
            return json.loads(response.read() or "null")

    def lines(self, route: str, **query: object) -> Iterator[str]:
        with self._response("GET", route, None, query, None) as response:
            yield from (line.decode().rstrip("\n") for line in response)

    @contextmanager
    def _response(
        self, method: str, route: str, body: object, query: dict[str, object], wait_s: float | None
    ) -> Iterator[http.client.HTTPResponse]:
        headers = signature()
        if not isinstance(body, bytes | None):
            body, headers["Content-Type"] = json.dumps(body).encode(), "application/json"
        with closing(http.client.HTTPConnection("station")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(wait_s)
            try:
                connection.sock.connect(str(self.path))
                connection.request(method, f"{route}?{urlencode(query)}", body, headers)
                response = connection.getresponse()
                if response.status >= http.client.BAD_REQUEST:
                    raise _refusal(response)
                yield response
            except TimeoutError:
                late = f"no answer in {wait_s:g} s; the station may still do it"
                raise FleetError(f"{self._name}: {late}") from None
            except (OSError, http.client.HTTPException):
                raise FleetError(f"{self._name}: no station answers; is it running?") from None


def _refusal(response: http.client.HTTPResponse) -> FleetError:
    if response.getheader("content-type") != "application/json":
        return FleetError(f"the station failed at that ({response.reason}); see its log")
    bad_input = response.status in (404, 413, 422)
    return (InputError if bad_input else FleetError)(json.loads(response.read())["detail"])
