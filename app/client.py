"""A client of the station's API. Every failure is a `StationError` fit to show an operator."""

from pathlib import Path
from typing import Any

import httpx
from pydantic import TypeAdapter

from fleet.view import Chart, Snapshot

TIMEOUT_S = 10.0

_CHART = TypeAdapter(Chart)
_SNAPSHOT = TypeAdapter(Snapshot)


class StationError(Exception):
    """The station refused a request, or failed at it."""


class NoAnswerError(StationError):
    """The station is not there, or did not answer in time. A command may still have arrived."""


class StationClient:
    def __init__(self, transport: httpx.AsyncBaseTransport) -> None:
        self._http = httpx.AsyncClient(
            transport=transport, base_url="http://station", timeout=TIMEOUT_S
        )

    @classmethod
    def at(cls, socket_path: Path) -> "StationClient":
        return cls(httpx.AsyncHTTPTransport(uds=str(socket_path)))

    async def __aenter__(self) -> "StationClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def chart(self) -> Chart:
        return _CHART.validate_json(await self._request("GET", "/chart"))

    async def snapshot(self, after_event: int = 0) -> Snapshot:
        query = {"after_event": after_event}
        return _SNAPSHOT.validate_json(await self._request("GET", "/snapshot", params=query))

    async def plan(self) -> None:
        await self._request("POST", "/plan")

    async def launch(self) -> None:
        await self._request("POST", "/launch")

    async def hold(self) -> None:
        await self._request("POST", "/hold")

    async def inject(self, fault: str, drone: str) -> None:
        await self._request("POST", "/simulation/faults", json={"fault": fault, "drone": drone})

    async def set_speed(self, speed: float) -> None:
        await self._request("PUT", "/simulation/speed", json={"speed": speed})

    async def _request(self, method: str, path: str, **options: Any) -> bytes:
        try:
            response = await self._http.request(method, path, **options)
        except httpx.TransportError as error:
            raise NoAnswerError("The station is not answering.") from error
        if response.status_code == httpx.codes.CONFLICT:
            raise StationError(response.json()["detail"])
        if response.is_error:
            raise StationError(f"The station could not answer {path}: {response.text}")
        return response.content
