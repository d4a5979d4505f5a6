"""Routes that shape the plan. Each change starts a replan, which snapshots show."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, status

from app.api.calls import DONE, STARTED, Call, Name, Number
from fleet.decisions import Closure
from fleet.plan_view import TemporaryZone

router = APIRouter(tags=["planning"])


@router.post("/plan", status_code=STARTED)
def plan(call: Call) -> None:
    """Start planning. Snapshots show when it is done."""
    with call.acting("plan") as control:
        control.station.plan()


@router.delete("/plan", status_code=DONE)
def cancel_plan(call: Call) -> None:
    """Drop a trial. Or else stop the search, and take up the best plan that it has found."""
    with call.acting("cancel plan") as control:
        control.cancel_plan()


@router.post("/plan/trial", status_code=STARTED)
def try_wind(call: Call, speed_ms: Number, from_deg: Number) -> None:
    """Plan for a steady wind, without flying that plan. `/plan/changes` gives the outcome."""
    with call.acting("try wind", speed_ms=speed_ms, from_deg=from_deg) as control:
        control.try_wind(speed_ms, from_deg)


@router.post("/pin", status_code=DONE)
def pin(call: Call, order: Name, drone: Annotated[str | None, Body()] = None) -> None:
    """Let only one drone take an order, or with no drone any."""
    with call.acting("pin", order=order, drone=drone) as control:
        control.pin(order, drone)


@router.post("/exclude", status_code=DONE)
def exclude(call: Call, drone: Name, excluded: Annotated[bool, Body()] = True) -> None:
    """Launch a drone no more, or take it back. A flight in the air goes on."""
    with call.acting("exclude", drone=drone, excluded=excluded) as control:
        control.exclude(drone, excluded)


@router.post("/zones", status_code=status.HTTP_201_CREATED)
def add_zone(call: Call, zone: TemporaryZone) -> dict[str, str]:
    """Close a circle from now, for drones in the air too. Gives its `id`."""
    with call.acting("add zone", **vars(zone)) as control:
        name = control.notices.add_zone(zone)
    call.station.renew_world()
    return {"id": name}


@router.delete("/zones", status_code=DONE)
def remove_zone(call: Call, zone: Annotated[str, Query(alias="id")]) -> None:
    """Remove a temporary zone, by its id or its name."""
    with call.acting("remove zone", zone=zone) as control:
        control.notices.remove_zone(zone)
    call.station.renew_world()


@router.post("/permits", status_code=DONE)
def add_permit(call: Call, zone: Name, minutes: Number) -> None:
    """Record leave to fly in a published zone, from now."""
    with call.acting("add permit", zone=zone, minutes=minutes) as control:
        control.notices.add_permit(zone, minutes)
    call.station.renew_world()


@router.delete("/permits", status_code=DONE)
def remove_permit(call: Call, zone: str) -> None:
    """Withdraw a permit that was recorded here."""
    with call.acting("remove permit", zone=zone) as control:
        control.notices.remove_permit(zone)
    call.station.renew_world()


@router.post("/close", status_code=DONE)
def close(call: Call, closure: Closure) -> None:
    """Close a site, one of its pads, or its charger."""
    with call.acting("close", **vars(closure)) as control:
        control.station.close_place(closure)


@router.post("/reopen", status_code=DONE)
def reopen(call: Call, closure: Closure) -> None:
    """Undo a closure."""
    with call.acting("reopen", **vars(closure)) as control:
        control.station.reopen_place(closure)
