"""Carry each flight's last weighing over a restart, so that a jammed release is still noticed.

A mission that is read back says nothing of weights, and the take-off climb is not flown again.
"""

from dataclasses import astuple

from firmware_bridge.delivery import Climb
from fleet.desk import Desk
from fleet.flight_plan import parcel_shares
from fleet.unit import Unit


def keep(desk: Desk, unit: Unit) -> None:
    climb = unit.vehicle.weighing
    desk.store.keep(f"weighing {unit.id}", [_load(unit), climb and list(astuple(climb))])


def recall(desk: Desk, unit: Unit, reported: int) -> None:
    """Only if it has the same parcels. The first `reported` drops ahead are on record already."""
    load, climb = desk.store.kept.get(f"weighing {unit.id}", (None, None))
    if climb and load == _load(unit):
        shares = [0.0] * reported + parcel_shares(unit.drone, unit.aboard)
        unit.vehicle.recall(Climb(*climb), shares)


def _load(unit: Unit) -> list[str]:
    return [order.id for order in unit.aboard]
