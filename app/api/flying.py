"""Routes that launch and command aircraft, and that drive a simulation or a replay."""

from typing import Annotated

from fastapi import APIRouter, Body

from app.api.calls import DONE, Call, Name, Number, Who
from firmware_bridge.sim.faults import Fault
from fleet.decisions import Command

router = APIRouter(tags=["flying"])


@router.post("/approve", status_code=DONE)
def approve(call: Call, sorties: Annotated[list[str], Body(embed=True)]) -> None:
    """Approve these sorties, or none if one of them has left the plan."""
    with call.acting("approve", sorties=sorties) as control:
        control.approve(sorties, call.caller.name)


@router.post("/launch", status_code=DONE)
def launch(call: Call) -> None:
    """Approve every sortie of the plan. With a simulated crew, that covers later plans too."""
    with call.acting("approve all") as control:
        control.approve_all(call.caller.name)


@router.post("/hold", status_code=DONE)
def hold(call: Call) -> None:
    """Withdraw every approval. Flights in the air go on. It needs no control of the shift."""
    with call.acting("hold launches", Who.ANYONE) as control:
        control.station.hold()


@router.post("/command")
def command(
    call: Call, command: Annotated[Command, Body()], drone: Annotated[str | None, Body()]
) -> dict[str, list[str]]:
    """Tell a drone in the air, or with `"drone": null` all. Gives those that were `told`."""
    with call.acting(command.value, drone=drone) as control:
        return {"told": control.station.command(command, drone)}


@router.post("/preflight/mend", status_code=DONE)
def mend(call: Call, drone: Name) -> None:
    """Set the parameters that a drone's preflight asks for."""
    with call.acting("set parameters", drone=drone) as control:
        control.station.mend(drone)


@router.post("/sign-off", status_code=DONE)
def sign_off(call: Call, drone: Name, note: Annotated[str, Body()] = "") -> None:
    """Return a grounded drone to service. The `note` says what was found and done."""
    with call.acting("sign off", drone=drone, note=note) as control:
        control.station.sign_off(drone, call.caller.name, note)


@router.post("/acknowledge", status_code=DONE)
def acknowledge(call: Call, alerts: Annotated[list[int], Body(embed=True)]) -> None:
    """Acknowledge alerts, by their events' numbers."""
    with call.acting("acknowledge", alerts=alerts) as control:
        for number in alerts:
            control.station.acknowledge(number)


@router.post("/simulation/faults", status_code=DONE)
def inject(call: Call, fault: Annotated[Fault, Body()], drone: Name) -> None:
    """Inject a fault into a built-in vehicle."""
    call.station.require_rehearser(call.caller.name)
    call.station.inject(fault.value, drone)


@router.put("/simulation/speed", status_code=DONE)
def set_speed(call: Call, speed: Annotated[Number, Body(embed=True, ge=0, le=1e6)]) -> None:
    """Set how many simulated or replayed seconds pass in a second. 0 pauses."""
    call.station.require_rehearser(call.caller.name)
    call.station.set_speed(speed)


@router.put("/replay/time", status_code=DONE)
def seek(call: Call, time_s: Number) -> None:
    """Go to another time in a replay."""
    call.station.seek(time_s)
