"""Routes for the shift: who holds control, the crew's tasks, and drop points."""

from typing import Annotated

from fastapi import APIRouter, Body, Response

from app.api.calls import DONE, Call, Name, Who, reply
from fleet.shift_view import (
    Board,
    Confirmed,
    ConfirmedPoint,
    DropPoint,
    Reconciliation,
    Step,
    Task,
)

router = APIRouter(tags=["shift"])

Code = Annotated[str, Body(max_length=300, description="An order's id, or its label as scanned.")]


@router.get("/shift")
def board(call: Call) -> Board:
    """Go or no-go, the weather ahead, parcels that are out, grounded drones, permits and notes."""
    with call.station.looking() as control:
        return control.board()


@router.post("/shift/open", status_code=DONE)
def open_shift(call: Call) -> None:
    """Open a shift, with the caller in control."""
    with call.durably("open shift", Who.ANYONE) as control:
        control.shift.duty.open(call.caller.name)


@router.post("/shift/offer", status_code=DONE)
def offer(call: Call, to: Name, note: Annotated[str, Body()] = "") -> None:
    """Offer control to somebody, who must then take it. An offer to yourself withdraws the last."""
    with call.acting("offer control", to=to) as control:
        control.shift.duty.offer(call.caller.name, to, note)


@router.post("/shift/take", status_code=DONE)
def take(call: Call, force: Annotated[bool, Body(embed=True)] = False) -> None:
    """Take control that was offered. With `force`, take it anyway, which raises an alarm."""
    with call.acting("take control", Who.ANYONE, force=force) as control:
        control.shift.duty.take(call.caller.name, force)


@router.put("/shift/crew", status_code=DONE)
def name_crew(call: Call, names: Annotated[list[str], Body(embed=True)]) -> None:
    """Say who else may confirm tasks and leave notes, until the shift closes."""
    with call.acting("name crew", names=names) as control:
        control.shift.duty.name_crew(call.caller.name, names)


@router.post("/shift/notes", status_code=DONE)
def note(call: Call, text: Name) -> None:
    """Leave a note for this shift and the next."""
    with call.durably("note", Who.CREW) as control:
        control.shift.duty.note(call.caller.name, text)


@router.post("/shift/close")
def close_shift(call: Call) -> Reconciliation:
    """Close the shift, and say where each parcel is. Refused while one is aboard or in doubt."""
    with call.durably("close shift") as control:
        return control.shift.close(call.caller.name)


@router.get("/tasks", response_model=list[Task])
def tasks(call: Call, site: str | None = None) -> Response:
    """What the crew has to do, by due time. The loads at a hub are its manifest."""
    with call.station.looking() as control:
        found = control.shift.tasks.all(site)
    return reply(found)


@router.post("/load")
def load(
    call: Call, drone: Name, code: Code, slot: Annotated[int | None, Body()] = None
) -> Confirmed:
    """Confirm that a parcel is on a drone. Refused if the manifest has it anywhere else."""
    with call.durably("load", Who.CREW, drone=drone, code=code) as control:
        return control.shift.loading.load(control.station.unit(drone), code, slot, call.caller.name)


@router.post("/unload")
def unload(call: Call, drone: Name, code: Code) -> Confirmed:
    """Confirm that a parcel is off its drone, and back at the hub."""
    with call.durably("unload", Who.CREW, drone=drone, code=code) as control:
        return control.shift.loading.unload(control.station.unit(drone), code, call.caller.name)


@router.post("/scan")
def scan(call: Call, drone: Name, code: Code) -> Confirmed:
    """Unload the parcel if it has to come off that drone, and else load it."""
    with call.durably("scan", Who.CREW, drone=drone, code=code) as control:
        return control.shift.loading.scan(control.station.unit(drone), code, call.caller.name)


@router.post("/tasks/done", status_code=DONE)
def confirm_task(call: Call, drone: Name, step: Annotated[Step, Body()]) -> None:
    """Confirm a `swap`, a `plug in` or an `unplug`."""
    with call.durably(step.value, Who.CREW, drone=drone) as control:
        control.shift.tasks.confirm(control.station.unit(drone), step, call.caller.name)


@router.get("/drop-points", response_model=list[ConfirmedPoint])
def drop_points(call: Call) -> Response:
    """Where aircraft may come down."""
    with call.station.looking() as control:
        found = list(control.shift.drop_points.points.values())
    return reply(found)


@router.post("/drop-points", status_code=DONE)
def confirm_point(call: Call, point: DropPoint) -> None:
    """Confirm a drop point, in place of any of that name. Addresses near it snap to it."""
    with call.durably("confirm drop point", name=point.name) as control:
        control.shift.drop_points.confirm(point, call.caller.name)


@router.delete("/drop-points", status_code=DONE)
def withdraw_point(call: Call, name: str) -> None:
    """Withdraw a drop point. Parcels on their way to it are brought back."""
    with call.acting("withdraw drop point", name=name) as control:
        control.shift.drop_points.withdraw(name, call.caller.name)
