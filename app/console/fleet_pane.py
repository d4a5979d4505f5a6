"""The drones: a row for each, and a sentence about the selected one."""

from collections.abc import Mapping
from typing import ClassVar
from zoneinfo import ZoneInfo

from rich.text import Text

from app.console import legend
from app.console.live_table import LiveTable
from fleet.view import DroneView

_GAUGE_CELLS = 5
_LOW_CHARGE = 0.25


class FleetPane(LiveTable):
    BORDER_TITLE = "Fleet"
    ID_HEADING = "Drone"
    COLUMNS: ClassVar[Mapping[str, int]] = {
        "State": 11,
        "Battery": 10,
        "Next": 7,
        "Leaves": 6,
        "Reserve": 7,
        "Height": 6,
        "Load": 4,
    }
    WIDEST = "Next"

    def show(self, drones: list[DroneView], zone: ZoneInfo) -> None:
        self.show_rows({drone.id: _row(drone, zone) for drone in drones})
        airborne = sum(drone.phase in legend.AIRBORNE for drone in drones)
        self.border_title = f"Fleet · {airborne} of {len(drones)} in the air"


def describe_drone(drone: DroneView, zone: ZoneInfo) -> Text:
    facts = [drone.aircraft, drone.phase.value]
    if drone.defect:
        facts.append(drone.defect)
    if drone.link_age_s is None:
        facts.append("never heard")
    elif legend.is_silent(drone):
        facts.append(f"last heard {drone.link_age_s:.0f} s ago")
    if drone.phase in legend.AIRBORNE:
        facts.append(f"{drone.agl_m:.0f} m above ground")
    if drone.parcels:
        facts.append(f"carrying {', '.join(drone.parcels)}")
    if drone.next_stop:
        facts.append(f"next stop {drone.next_stop}")
    if leaves := _leaves(drone, zone):
        facts.append(f"leaves at {leaves}")
    if drone.landing_charge is not None:
        facts.append(f"will land with {drone.landing_charge:.0%}")
    return legend.summary(drone.id, facts)


def _row(drone: DroneView, zone: ZoneInfo) -> list[Text]:
    silent = legend.is_silent(drone)
    readings = [
        _battery(drone.charge),
        Text(legend.plain(drone.next_stop)),
        Text(_leaves(drone, zone)),
        Text("" if drone.landing_charge is None else f"{drone.landing_charge:7.0%}"),
        Text(f"{drone.agl_m:4.0f} m" if drone.phase in legend.AIRBORNE else ""),
        Text(f"{len(drone.parcels) or '':>4}"),
    ]
    if silent:
        readings = [Text(reading.plain, f"italic {legend.GREY}") for reading in readings]
    return [legend.drone_mark(drone).before("no link" if silent else drone.phase.value), *readings]


def _battery(charge: float | None) -> Text:
    if charge is None:
        return Text("unknown")
    gauge = ("▰" * round(charge * _GAUGE_CELLS)).ljust(_GAUGE_CELLS, "▱")
    return Text(f"{charge:4.0%} {gauge}", legend.AMBER if charge < _LOW_CHARGE else legend.GREEN)


def _leaves(drone: DroneView, zone: ZoneInfo) -> str:
    if drone.next_launch_s is None or drone.phase in legend.AIRBORNE:
        return ""
    return legend.clock(drone.next_launch_s, zone)
