"""Routes that only look."""

import json
from collections.abc import AsyncIterator
from typing import Annotated, Literal

import anyio
from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from app import plan_maps
from app.api.calls import Call, reply
from app.tokens import Role
from fleet.control.feed import News, place_of, read_feed
from fleet.plan_view import Changes, Preflight, Profile, Schedule
from fleet.store.database import reading
from fleet.view import Chart, Snapshot, Status
from maps.projection import Projection

POLL_S = 0.25
KEEP_ALIVE_S = 15.0
_MAPS = {
    "geojson": (plan_maps.geojson, "application/geo+json"),
    "kml": (plan_maps.kml, "application/vnd.google-earth.kml+xml"),
}

router = APIRouter(tags=["looking"])
Metres = Annotated[float, Query(ge=-1e7, le=1e7)]


@router.get("/status")
def status(call: Call) -> Status:
    """Which station this is, and whether it is busy."""
    return call.station.status()


@router.get("/chart", response_model=Chart)
def chart(call: Call) -> Response:
    """The parts of the map that change only when a snapshot's `chart_revision` does."""
    return reply(call.station.chart())


@router.get("/chart/place")
def place(call: Call, east_m: Metres, north_m: Metres) -> tuple[float, float]:
    """The latitude and longitude of a point of the chart."""
    lat, lon = Projection(*call.station.chart().origin).to_lat_lon((east_m, north_m))
    return round(float(lat), 7), round(float(lon), 7)


@router.get("/snapshot", response_model=Snapshot)
def snapshot(call: Call, after_event: Annotated[int, Query(ge=0)] = 0, since: str = "") -> Response:
    """Every drone and order now, and the recent events numbered above `after_event`.

    With the last snapshot's `cursor` as `since`, orders that have not changed may be left out.
    `since=now` leaves out all.
    """
    return reply(call.station.snapshot(after_event, since))


@router.get("/schedule", response_model=Schedule)
def schedule(call: Call) -> Response:
    """The sorties flown and planned, and their timeline."""
    return reply(call.station.schedule())


@router.get("/profile", response_model=Profile)
def profile(call: Call, sortie: str) -> Response:
    """A sortie's height and charge, as planned and as flown."""
    return reply(call.station.profile(sortie))


@router.get("/plan/changes", response_model=Changes)
def changes(call: Call) -> Response:
    """The plan against the one before it, and the last trial against the plan."""
    return reply(call.station.changes())


@router.get("/plan/export", response_class=Response)
def export(
    call: Call, form: Annotated[Literal["geojson", "kml"], Query(alias="format")] = "geojson"
) -> Response:
    """The flights in the air and those planned, as a map."""
    with call.station.looking() as control:
        operation, units = control.desk.operation, control.desk.units.values()
        flights = [flight for unit in units for flight in (unit.flight, *unit.queue) if flight]
    write, media_type = _MAPS[form]
    return Response(write(operation, flights), media_type=media_type)


@router.get("/preflight")
def preflight(call: Call) -> list[Preflight]:
    """What each drone's last preflight found."""
    return call.station.preflight()


@router.get("/stream", response_class=StreamingResponse)
def stream(
    call: Call,
    request: Request,
    after: str = "0-0",
    follow: bool = True,
    last_event_id: Annotated[str | None, Header()] = None,
) -> StreamingResponse:
    """Server-sent `order` and `fleet` events, each once and in order.

    To resume, give the last id as `Last-Event-ID` or `after`; `after=now` skips the past, and
    `after=day` all but its last 24 hours. With `follow=false` it ends when it has caught up.
    """
    source = call.source if call.caller.role is Role.ORDERS else None

    def read(after: str) -> tuple[str, list[News]]:
        with reading(call.station.store_path) as session:
            after = place_of(session, after)
            page = read_feed(session, after, source)
        return page[-1].id if page else after, page

    async def lines(after: str, page: list[News]) -> AsyncIterator[str]:
        quiet_s = KEEP_ALIVE_S
        while (page or follow) and not request.app.state.closing:
            if page or quiet_s >= KEEP_ALIVE_S:
                quiet_s = 0.0
                yield "".join(map(_server_sent, page)) or ":\n\n"
            if not page:
                quiet_s += POLL_S
                await anyio.sleep(POLL_S)
            after, page = await run_in_threadpool(read, after)

    first = read(last_event_id or after)  # here, so that a bad id is still refused with a status
    return StreamingResponse(lines(*first), 200, {"Cache-Control": "no-store"}, "text/event-stream")


def _server_sent(news: News) -> str:
    return f"id: {news.id}\nevent: {news.kind}\ndata: {json.dumps(news.data)}\n\n"
