"""The station's HTTP API, which the console and every other client go through.

It holds no state and makes no decisions. A refusal is status 409, with the station's sentence
for the operator as `detail`. Handlers run in threads, so a slow one delays no other.
"""

import socket
from pathlib import Path
from typing import Annotated, Protocol

import uvicorn
from fastapi import Body, FastAPI, Query, Request, status
from fastapi.responses import JSONResponse

from firmware_bridge.sim.faults import Fault
from fleet.errors import FleetError
from fleet.view import Chart, Snapshot


class Station(Protocol):
    """Methods may be called from any thread, and refuse by raising `FleetError`."""

    def chart(self) -> Chart: ...
    def snapshot(self, after_event: int = 0) -> Snapshot: ...
    def plan(self) -> None: ...
    def launch(self) -> None: ...
    def hold(self) -> None: ...
    def inject(self, fault: Fault, drone: str) -> None: ...
    def set_speed(self, speed: float) -> None: ...


def create_api(station: Station) -> FastAPI:
    api = FastAPI(title="Roost station", exception_handlers={FleetError: _refusal})

    @api.get("/chart")
    def chart() -> Chart:
        """The parts of the map that change only when a snapshot's `chart_revision` does."""
        return station.chart()

    @api.get("/snapshot")
    def snapshot(after_event: Annotated[int, Query(ge=0)] = 0) -> Snapshot:
        """Every drone and order now, and the events numbered above `after_event`."""
        return station.snapshot(after_event)

    @api.post("/plan", status_code=status.HTTP_202_ACCEPTED)
    def plan() -> None:
        """Start planning. Snapshots show when it is done."""
        station.plan()

    @api.post("/launch", status_code=status.HTTP_204_NO_CONTENT)
    def launch() -> None:
        """Approve launches."""
        station.launch()

    @api.post("/hold", status_code=status.HTTP_204_NO_CONTENT)
    def hold() -> None:
        """Stop further launches. Flights in the air go on."""
        station.hold()

    @api.post("/simulation/faults", status_code=status.HTTP_204_NO_CONTENT)
    def inject(fault: Annotated[Fault, Body()], drone: Annotated[str, Body()]) -> None:
        """Inject a fault into a simulated drone."""
        station.inject(fault, drone)

    @api.put("/simulation/speed", status_code=status.HTTP_204_NO_CONTENT)
    def set_speed(speed: Annotated[float, Body(embed=True, gt=0, allow_inf_nan=False)]) -> None:
        """Set how many simulated seconds pass in a second."""
        station.set_speed(speed)

    return api


def serve(station: Station, socket_path: Path) -> None:
    """Answer on a Unix socket that only its owner may open, until SIGINT or SIGTERM."""
    config = uvicorn.Config(create_api(station), log_level="warning")
    # Given only the path, uvicorn would open the socket to everyone.
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(socket_path))
        try:
            socket_path.chmod(0o600)
            uvicorn.Server(config).run([listener])
        finally:
            socket_path.unlink(missing_ok=True)


async def _refusal(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, status.HTTP_409_CONFLICT)
