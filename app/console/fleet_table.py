"""The drones: a row for each, and a sentence about the selected one."""

from collections.abc import Sequence

from app.console import legend
from app.console.picture import Picture
from app.console.spans import Line, Span
from app.console.table import Column, Table
from app.console.wording import duration
from app.words import percent
from fleet.view import DroneView

_LOW_CHARGE = 0.25


def _state(drone: DroneView, _: Picture) -> Span:
    return legend.drone_mark(drone).before(legend.drone_state(drone))


def charge_cell(charge: float | None) -> Span:
    if charge is not None and charge < _LOW_CHARGE:
        return Span(f"!{charge:.0%}", f"bold {legend.AMBER}")
    return Span(percent(charge))


def _gauge(drone: DroneView, _: Picture) -> Span:
    if drone.charge is None:
        return Span("")
    colour = legend.AMBER if drone.charge < _LOW_CHARGE else legend.GREEN
    return Span(legend.gauge(drone.charge, 5), colour)


def _link(drone: DroneView, _: Picture) -> Span:
    if drone.link_age_s is None:
        return Span("never")
    return Span("<1 s" if drone.link_age_s < 1 else duration(drone.link_age_s), legend.GREY)


def _height(drone: DroneView, picture: Picture) -> str:
    return picture.settings.units.height(drone.agl_m) if drone.phase in legend.AIRBORNE else ""


def _leaves(drone: DroneView, picture: Picture) -> str:
    return "" if drone.phase in legend.AIRBORNE else picture.wording.clock(drone.next_launch_s)


def _note(drone: DroneView, picture: Picture) -> Span:
    if drone.defect:
        return Span(picture.wording.prose(drone.defect), legend.RED)
    return Span(", ".join(drone.parcels))


class FleetTable(Table[DroneView]):
    SUBJECT = "drone"
    COLUMNS = (
        Column("Drone", 5, lambda drone, _: drone.id, most=12),
        Column("State", 11, _state, legend.drone_state),
        Column("Batt", 4, lambda d, _: charge_cell(d.charge), lambda d: d.charge, right=True),
        Column("", 5, _gauge, optional=5),
        Column(
            "Lands",
            5,
            lambda drone, _: charge_cell(drone.landing_charge),
            lambda drone: drone.landing_charge,
            right=True,
        ),
        Column("Next", 7, lambda drone, _: drone.next_stop, most=14),
        Column("Leaves", 6, _leaves, optional=3),
        Column("Height", 6, _height, lambda drone: drone.agl_m, right=True, optional=4),
        Column("Link", 6, _link, lambda drone: drone.link_age_s, right=True, optional=1),
        Column("Mode", 7, lambda drone, _: drone.mode, most=10, optional=2),
        Column("Aircraft", 8, lambda drone, _: drone.aircraft, most=14, optional=7),
        Column("Parcels or defect", 17, _note, spare=1, optional=6),
    )

    def rows(self, picture: Picture) -> Sequence[DroneView]:
        return picture.snapshot.drones

    def key(self, row: DroneView) -> str:
        return row.id

    def summary(self, picture: Picture) -> str:
        return f"Fleet · {len(picture.airborne)} of {len(picture.snapshot.drones)} in the air"

    def row_ink(self, row: DroneView) -> str:
        return legend.FADED if legend.is_silent(row) else ""

    def describe_row(self, row: DroneView, picture: Picture) -> Line:
        return describe_drone(row, picture)


def describe_drone(drone: DroneView, picture: Picture) -> Line:
    facts = [drone.aircraft, drone.phase.value, picture.wording.prose(drone.defect)]
    if drone.link_age_s is None:
        facts.append("never heard")
    elif legend.is_silent(drone):
        facts.append(f"last heard {duration(drone.link_age_s)} ago")
    if drone.excluded:
        facts.append("excluded from plans")
    if height := _height(drone, picture):
        facts.append(f"{height} above ground")
    if drone.parcels:
        facts.append(f"carrying {', '.join(drone.parcels)}")
    if drone.next_stop:
        facts.append(f"next stop {drone.next_stop}")
    if leaves := _leaves(drone, picture):
        facts.append(f"leaves at {leaves}")
    if drone.landing_charge is not None:
        facts.append(f"will land with {drone.landing_charge:.0%}")
    return legend.summary(drone.id, facts)
