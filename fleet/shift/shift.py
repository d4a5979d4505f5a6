"""A station's shift: its parts, their round of checks, and the reckoning at its close."""

from collections import Counter
from dataclasses import asdict

from sqlmodel import select

from fleet.desk import Crew, Desk
from fleet.entry import AT_HUB, CLOSED
from fleet.errors import FleetError
from fleet.shift.custody import OUT, whereabouts
from fleet.shift.drop_points import DropPoints
from fleet.shift.duty import Duty
from fleet.shift.loading import Loading
from fleet.shift.settling import Settling
from fleet.shift.tasks import Tasks
from fleet.shift.words import listed
from fleet.shift_view import Parcel, Reconciliation
from fleet.store.tables import OrderChangeRow
from fleet.unit import Unit
from fleet.view import Severity


class Shift:
    def __init__(self, desk: Desk, crew: Crew) -> None:
        """Make it before orders are taken from the ledger, as it moves them to their points."""
        self._desk = desk
        self.duty = Duty(desk)
        self.drop_points = DropPoints(desk)
        self.settling = Settling(desk, crew)
        self.loading = Loading(desk, crew, self.drop_points, self.settling.links)
        self.tasks = Tasks(desk, crew, self.loading)

    def tick(self) -> None:
        desk = self._desk
        self.drop_points.tick()
        if old := desk.approvals.expire(desk.now_s):
            text = f"The approval of {listed(old)} has grown old; approve again before launch"
            desk.log("approval", text, severity=Severity.WARNING)
        if desk.terms.manual:
            self.loading.tick()
            self.tasks.tick(on_duty=bool(self.duty.operator))

    def landed(self, unit: Unit) -> None:
        if self._desk.terms.manual:
            self.tasks.landed(unit)

    def parcels_out(self) -> list[Parcel]:
        desk = self._desk
        return [whereabouts(desk, entry) for entry in desk.ledger if entry.state in OUT]

    def close(self, operator: str) -> Reconciliation:
        """Only with every aircraft down, and every parcel delivered, at a hub or written off."""
        desk, opened_s = self._desk, self.duty.opened_s
        self.duty.require_open()
        assert opened_s is not None
        units = (unit for unit in desk.units.values() if not self.settling.is_missing(unit))
        if flying := [unit.id for unit in units if unit.flight or unit.lost]:
            raise FleetError(f"The shift cannot close with {listed(flying)} in the air.")
        if out := [f"{parcel.order} {parcel.where}" for parcel in self.parcels_out()]:
            raise FleetError(f"First unload or settle: {listed(out)}.")
        desk.require_saved()
        parcels = self._reckon(opened_s)
        details = {"opened_s": opened_s, "parcels": list(map(asdict, parcels))}
        desk.approvals.withdraw()
        self.duty.close(operator, f"{operator} closed the shift: {_tally(parcels)}", details)
        return Reconciliation(opened_s, desk.now_s, operator, parcels)

    def _reckon(self, opened_s: float) -> list[Parcel]:
        """Every order that is open, or was at some time in the shift."""
        desk, replaced_by = self._desk, self.settling.links.replaced_by
        changed = select(OrderChangeRow.order_id).where(OrderChangeRow.time_s >= opened_s)
        still_open = [entry.order.id for entry in desk.ledger if entry.state not in CLOSED]
        names = dict.fromkeys([*desk.store.read(changed), *still_open])
        return [whereabouts(desk, desk.ledger[name], replaced_by.get(name, "")) for name in names]


def _tally(parcels: list[Parcel]) -> str:
    counts = Counter("at the hub" if each.state in AT_HUB else each.state for each in parcels)
    return ", ".join(f"{count} {state}" for state, count in counts.most_common()) or "no parcels"
