"""A client of the station's API. Every failure is a `StationError` fit to show an operator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import httpx
from pydantic import TypeAdapter

from app.caller import signature
from fleet.decisions import Closure, Command
from fleet.plan_view import Changes, Imported, Preflight, Profile, Schedule, TemporaryZone
from fleet.shift_view import (
    Board,
    Confirmed,
    ConfirmedPoint,
    DropPoint,
    Fate,
    Reconciliation,
    Step,
    Task,
)
from fleet.view import Chart, OrderView, Point, Snapshot
from planner.dispatch.views import Explanation, ValueMap

TIMEOUT_S = 10.0

T = TypeVar("T")
Cells = Mapping[str, str | float]
"""An order's fields, as an order file names and writes them. A time alone, "10:30", is today's."""

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class StationError(Exception):
    """The station refused a request, or failed at it."""


class NoAnswerError(StationError):
    """The station is not there, or did not answer in time. A command may still have arrived."""


class StationClient:
    def __init__(self, transport: httpx.AsyncBaseTransport) -> None:
        self._http = httpx.AsyncClient(
            transport=transport, base_url="http://station", headers=signature(), timeout=TIMEOUT_S
        )
        self._orders: dict[str, OrderView] = {}
        self._cursor = ""

    @classmethod
    def at(cls, socket_path: Path) -> "StationClient":
        return cls(httpx.AsyncHTTPTransport(uds=str(socket_path), verify=False))  # never TLS

    async def __aenter__(self) -> "StationClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    # Looking

    async def chart(self) -> Chart:
        return await self._ask(Chart, "GET", "/chart")

    async def snapshot(self, after_event: int = 0) -> Snapshot:
        """Only changed orders travel. All are returned, the others as the same objects."""
        query = {"after_event": after_event, "since": self._cursor}
        news = await self._ask(Snapshot, "GET", "/snapshot", params=query)
        if news.whole:
            self._orders = {}
        self._orders.update((order.id, order) for order in news.orders)
        self._cursor = news.cursor
        return replace(news, orders=list(self._orders.values()), whole=True)

    async def locate(self, point: Point) -> tuple[float, float]:
        """The latitude and longitude of a point of the chart."""
        query = dict(zip(("east_m", "north_m"), point, strict=True))
        return await self._ask(tuple[float, float], "GET", "/chart/place", params=query)

    async def schedule(self) -> Schedule:
        return await self._ask(Schedule, "GET", "/schedule")

    async def profile(self, sortie: str) -> Profile:
        return await self._ask(Profile, "GET", "/profile", params={"sortie": sortie})

    async def changes(self) -> Changes:
        return await self._ask(Changes, "GET", "/plan/changes")

    async def preflight(self) -> list[Preflight]:
        return await self._ask(list[Preflight], "GET", "/preflight")

    async def explain(self, order: str) -> Explanation:
        return await self._ask(Explanation, "GET", "/explain", params={"order": order})

    async def values(self) -> ValueMap:
        """Of a drone that is full."""
        return await self._ask(ValueMap, "GET", "/values")

    async def export(self, form: str) -> str:
        """The flights in the air and those planned, as "geojson" or "kml"."""
        return (await self._send("GET", "/plan/export", params={"format": form})).decode()

    # Orders

    async def add_order(self, cells: Cells) -> OrderView:
        return await self._ask(OrderView, "POST", "/orders", json=dict(cells))

    async def edit_order(self, order: str, cells: Cells) -> OrderView:
        """Fields that are left out stay as they are, and an empty one is cleared."""
        return await self._ask(OrderView, "PATCH", "/order", params={"id": order}, json=dict(cells))

    async def cancel_order(self, order: str) -> OrderView:
        return await self._ask(OrderView, "DELETE", "/order", params={"id": order})

    async def import_orders(self, name: str, content: bytes) -> Imported:
        query = {"name": name}
        return await self._ask(Imported, "POST", "/orders/import", params=query, content=content)

    async def settle(
        self, order: str, fate: Fate, note: str = "", again: bool = False
    ) -> OrderView:
        """Say what became of a parcel after a fault, and with `again` issue a replacement."""
        body = {"order": order, "fate": fate.value, "note": note, "replace": again}
        return await self._ask(OrderView, "POST", "/settle", json=body)

    async def issue_replacement(self, order: str) -> OrderView:
        return await self._ask(OrderView, "POST", "/replace", json={"order": order})

    # Planning

    async def plan(self) -> None:
        await self._send("POST", "/plan")

    async def cancel_plan(self) -> None:
        await self._send("DELETE", "/plan")

    async def try_wind(self, speed_ms: float, from_deg: float) -> None:
        """Start a trial that is never flown. It ends up in `changes`."""
        await self._send("POST", "/plan/trial", json={"speed_ms": speed_ms, "from_deg": from_deg})

    async def pin(self, order: str, drone: str | None) -> None:
        """None frees the order for any drone."""
        await self._send("POST", "/pin", json={"order": order, "drone": drone})

    async def exclude(self, drone: str, excluded: bool = True) -> None:
        await self._send("POST", "/exclude", json={"drone": drone, "excluded": excluded})

    async def add_zone(self, zone: TemporaryZone) -> str:
        """Gives the zone's id."""
        return (await self._ask(dict[str, str], "POST", "/zones", json=asdict(zone)))["id"]

    async def remove_zone(self, zone: str) -> None:
        await self._send("DELETE", "/zones", params={"id": zone})

    async def add_permit(self, zone: str, minutes: float) -> None:
        await self._send("POST", "/permits", json={"zone": zone, "minutes": minutes})

    async def remove_permit(self, zone: str) -> None:
        await self._send("DELETE", "/permits", params={"zone": zone})

    async def close_place(self, closure: Closure) -> None:
        await self._send("POST", "/close", json=asdict(closure))

    async def reopen_place(self, closure: Closure) -> None:
        await self._send("POST", "/reopen", json=asdict(closure))

    # Flying

    async def approve(self, sorties: Sequence[str]) -> None:
        """All of these, or none if one of them has changed since it was shown."""
        await self._send("POST", "/approve", json={"sorties": list(sorties)})

    async def launch(self) -> None:
        """Approve every sortie. With a simulated crew, that covers later plans too."""
        await self._send("POST", "/launch")

    async def hold(self) -> None:
        """Withdraw every approval. Flights in the air go on."""
        await self._send("POST", "/hold")

    async def command(self, command: Command, drone: str | None = None) -> list[str]:
        """Tell one drone, or all. Gives those that were told."""
        body = {"command": command.value, "drone": drone}
        return (await self._ask(dict[str, list[str]], "POST", "/command", json=body))["told"]

    async def mend(self, drone: str) -> None:
        """Make the parameter changes that the drone's preflight asks for."""
        await self._send("POST", "/preflight/mend", json={"drone": drone})

    async def sign_off(self, drone: str, note: str = "") -> None:
        await self._send("POST", "/sign-off", json={"drone": drone, "note": note})

    async def acknowledge(self, alerts: Sequence[int]) -> None:
        """By their events' numbers, so that none is acknowledged unseen."""
        await self._send("POST", "/acknowledge", json={"alerts": list(alerts)})

    # The shift

    def act_as(self, operator: str) -> None:
        """The name that goes on record from now on, and that may hold control."""
        self._http.headers.update(signature(operator))

    async def board(self) -> Board:
        return await self._ask(Board, "GET", "/shift")

    async def open_shift(self) -> None:
        await self._send("POST", "/shift/open")

    async def offer_control(self, to: str, note: str = "") -> None:
        await self._send("POST", "/shift/offer", json={"to": to, "note": note})

    async def take_control(self, force: bool = False) -> None:
        await self._send("POST", "/shift/take", json={"force": force})

    async def name_crew(self, names: Sequence[str]) -> None:
        await self._send("PUT", "/shift/crew", json={"names": list(names)})

    async def add_note(self, text: str) -> None:
        await self._send("POST", "/shift/notes", json={"text": text})

    async def close_shift(self) -> Reconciliation:
        return await self._ask(Reconciliation, "POST", "/shift/close")

    async def tasks(self) -> list[Task]:
        return await self._ask(list[Task], "GET", "/tasks")

    async def load(self, drone: str, code: str, slot: int | None = None) -> Confirmed:
        body = {"drone": drone, "code": code, "slot": slot}
        return await self._ask(Confirmed, "POST", "/load", json=body)

    async def unload(self, drone: str, code: str) -> Confirmed:
        return await self._ask(Confirmed, "POST", "/unload", json={"drone": drone, "code": code})

    async def scan(self, drone: str, code: str) -> Confirmed:
        return await self._ask(Confirmed, "POST", "/scan", json={"drone": drone, "code": code})

    async def confirm_task(self, drone: str, step: Step) -> None:
        await self._send("POST", "/tasks/done", json={"drone": drone, "step": step.value})

    async def drop_points(self) -> list[ConfirmedPoint]:
        return await self._ask(list[ConfirmedPoint], "GET", "/drop-points")

    async def confirm_point(self, point: DropPoint) -> None:
        await self._send("POST", "/drop-points", json=asdict(point))

    async def withdraw_point(self, name: str) -> None:
        await self._send("DELETE", "/drop-points", params={"name": name})

    # Simulations and replays

    async def inject(self, fault: str, drone: str) -> None:
        await self._send("POST", "/simulation/faults", json={"fault": fault, "drone": drone})

    async def set_speed(self, speed: float) -> None:
        """0 pauses."""
        await self._send("PUT", "/simulation/speed", json={"speed": speed})

    async def seek(self, time_s: float) -> None:
        """In a replay. After going back, ask for events from 0 again."""
        await self._send("PUT", "/replay/time", json={"time_s": time_s})

    async def _ask(self, kind: type[T], method: str, path: str, **options: Any) -> T:
        answer: T = _adapter(kind).validate_json(await self._send(method, path, **options))
        return answer

    async def _send(self, method: str, path: str, **options: Any) -> bytes:
        try:
            response = await self._http.request(method, path, **options)
        except httpx.TransportError as error:
            raise NoAnswerError("The station is not answering.") from error
        if not response.is_error:
            return response.content
        if response.headers.get("content-type") == "application/json":
            raise StationError(str(response.json()["detail"]))
        raise StationError(f"The station could not answer {path}: {response.text}")
