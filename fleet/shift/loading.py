"""Parcels go on and off a drone by hand, and each move is confirmed.

The first parcel to be confirmed fixes the drone's `manifest`: its next sortie's parcels, by slot.
From then on plans are made round that. Slots are released in order, so when one parcel can no
longer go the manifest ends before it, and whatever is aboard beyond that must come off.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NoReturn

from fleet.desk import Crew, Desk
from fleet.entry import AT_HUB
from fleet.errors import FleetError, UnknownError
from fleet.shift.custody import Links, record
from fleet.shift.drop_points import DropPoints
from fleet.shift.slots import Slots
from fleet.shift.words import listed
from fleet.shift_view import Confirmed
from fleet.unit import Unit
from fleet.view import OrderState, Severity
from planner.operation import SiteKind
from planner.order import Order

_SYMBOLOGY = re.compile(r"^\][A-Za-z][0-9A-Za-z]")  # what some scanners type first: ISO/IEC 15424


class Loading:
    def __init__(self, desk: Desk, crew: Crew, points: DropPoints, links: Links) -> None:
        self._desk, self._crew, self._points, self._links = desk, crew, points, links
        self.slots = Slots(desk)

    def wanted(self, unit: Unit) -> list[Order]:
        """What it is to leave its hub with next, by slot."""
        if not self._desk.at_hub(unit):
            return []
        if unit.manifest or not unit.queue:
            return unit.manifest
        return list(unit.queue[0].aboard) if self._desk.ledger.fits(unit.queue[0]) else []

    def load(
        self, unit: Unit, code: str, slot: int | None, operator: str, scanned: bool = False
    ) -> Confirmed:
        """Confirming a parcel twice changes nothing, as a scanner may read a label twice."""
        desk, wanted = self._desk, self.wanted(unit)
        self._require_within_reach(unit)
        if unit.strays:
            raise FleetError(f"First unload {unit.strays[0].id} from {unit.id}.")
        if (order := self._read(code, wanted)) is None:
            unit.handled_s = desk.now_s  # even if the label is nobody's
            self._refuse(unit, self._whose(unit, code))
        own_slot = wanted.index(order) + 1
        if slot not in (None, own_slot):
            raise FleetError(f"{order.id} goes in slot {own_slot} of {unit.id}, not slot {slot}.")
        if order not in unit.aboard:
            if why := self._unfit(unit, order):
                raise FleetError(f"Do not load {order.id}: {why}.")
            if code.strip() != order.id or (scanned and order.id == order.key[1]):
                self._require_own_label(order)
            if slot is None and (doubt := self.slots.doubt(unit, order, own_slot)):
                self._refuse(unit, doubt)
            self.slots.settle(order)
            entry = desk.ledger[order.id]
            desk.ledger.move(order, OrderState.PLANNED, unit.id, entry.delivery_s)
            desk.ledger.move(order, OrderState.ABOARD, unit.id, entry.delivery_s)
            unit.manifest = wanted
            unit.aboard = [each for each in wanted if each in unit.aboard or each == order]
            self._crew.load(unit.drone, unit.aboard)
            record(desk, "loaded", order.id, operator, unit.id, slot=own_slot)
            self._tell(unit, "load", f"{operator} loaded {order.id} on {unit.id}, slot {own_slot}")
            if not self._lacking(unit):
                desk.replan(f"{unit.id} is loaded")
        return Confirmed(order.id, unit.id, own_slot, self._lacking(unit))

    def unload(self, unit: Unit, code: str, operator: str) -> Confirmed:
        """While others stay aboard in their slots, its own is kept for it."""
        desk = self._desk
        self._require_within_reach(unit)
        if (order := self._read(code, unit.aboard)) is None:
            doubtful = [each.order for each in desk.ledger if each.state is OrderState.DOUBTFUL]
            if order := self._read(code, doubtful):
                raise FleetError(f"{order.id} is in doubt. If you have it, settle it as recovered.")
            raise FleetError(f"{code.strip()[:64]} is not aboard {unit.id}.")
        unit.aboard = [each for each in unit.aboard if each != order]
        self._crew.unload(unit.drone, order)
        entry = desk.ledger[order.id]
        desk.ledger.move(order, OrderState.WAITING)
        if order in unit.manifest and desk.ledger[order.id].state in AT_HUB:
            desk.ledger.move(order, OrderState.PLANNED, unit.id, entry.delivery_s)
        self._leave_here(unit, order)
        record(desk, "unloaded", order.id, operator, unit.id)
        self._tell(unit, "unload", f"{operator} unloaded {order.id} from {unit.id}")
        self._trim(unit)
        desk.replan(f"{order.id} was unloaded")
        return Confirmed(order.id, unit.id, None, self._lacking(unit))

    def scan(self, unit: Unit, code: str, operator: str) -> Confirmed:
        """A label means "off" if that parcel must come off, and else "on"."""
        if self._read(code, unit.strays):
            return self.unload(unit, code, operator)
        return self.load(unit, code, None, operator, scanned=True)

    def tick(self) -> None:
        for unit in self._desk.units.values():
            if unit.manifest and self._desk.at_hub(unit):
                self._trim(unit)

    def _leave_here(self, unit: Unit, order: Order) -> None:
        desk, sites = self._desk, self._desk.operation.sites.values()
        hubs = sum(site.kind is SiteKind.HUB for site in sites)
        if unit.pad and hubs > 1 and desk.ledger[order.id].state in AT_HUB:
            desk.ledger.leave_at(order.id, unit.pad.site)
            here = replace(order, hub=unit.pad.site)
            unit.manifest = [here if each == order else each for each in unit.manifest]

    def _trim(self, unit: Unit) -> None:
        for slot, order in enumerate(unit.manifest):
            if why := self._unfit(unit, order):
                end_manifest(self._desk, unit, slot, why)
                return
        if not any(order in unit.aboard for order in unit.manifest):
            unit.manifest = []

    def _unfit(self, unit: Unit, order: Order) -> str:
        """Why a parcel cannot leave on this drone after all."""
        desk, entry = self._desk, self._desk.ledger[order.id]
        if unit.defect or unit.excluded:
            return f"{unit.id} is {'out of service' if unit.defect else 'excluded'}"
        if order not in unit.aboard:
            if entry.state not in AT_HUB:
                return f"{order.id} is {entry.state.value}"
            if entry.order != order:
                return f"{order.id} has changed"
            if (pinned := desk.pins.get(order.id, unit.id)) != unit.id:
                return f"{order.id} is pinned to {pinned}"
        planned_s = entry.delivery_s
        return desk.ledger.recalled(order) or self._points.objection(order, planned_s)

    def _read(self, code: str, parcels: list[Order]) -> Order | None:
        code = code.strip()
        exact = [order for order in parcels if order.id == code]
        typed = {code.casefold(), _SYMBOLOGY.sub("", code).casefold()}  # Caps Lock may be on
        alike = [o for o in parcels if not typed.isdisjoint(map(str.casefold, self._labels(o)))]
        # Another order of that very name must not pass for one of these.
        if not exact and (other := self._desk.ledger.get(code)) and other.state in AT_HUB:
            alike = [order for order in alike if order.key[1] == code]
        if len(alike) > 1 and not exact:
            names = " and ".join(order.id for order in alike)
            raise FleetError(f"{names} have the same label; confirm each by key.")
        return next(iter(exact or alike), None)

    def _labels(self, order: Order) -> Iterator[str]:
        """A parcel bears its sender's own id. One that was recovered still bears its first."""
        yield from (order.id, order.key[1])
        if name := self._links.replaces.get(order.id):
            first = self._desk.ledger[name]
            yield from self._labels(first.order) if first.state is OrderState.RECOVERED else ()

    def _whose(self, unit: Unit, code: str) -> str:
        desk = self._desk
        for other in desk.units.values():
            planned = [order for flight in other.queue for order in flight.aboard]
            if order := self._read(code, list(dict.fromkeys([*other.aboard, *planned]))):
                how = "aboard" if order in other.aboard else "for"
                how = "for a later sortie of" if other is unit else how
                return f"Wrong parcel: {order.id} is {how} {other.id}. Keep it off {unit.id}."
        if (entry := desk.ledger.get(code.strip())) is None:
            raise UnknownError(f"No order has the label {code.strip()[:64]!r}.")
        return f"Wrong parcel: {entry.order.id} is {entry.state.value}. Keep it off {unit.id}."

    def _require_own_label(self, order: Order) -> None:
        """Two senders may use one id, and a label then does not say whose parcel is in hand."""
        alike = [each.id for each in self._desk.ledger.at_hubs() if each.key[1] == order.key[1]]
        if len(alike) > 1:
            raise FleetError(f"{listed(alike)} have the same label; confirm each by key.")

    def _require_within_reach(self, unit: Unit) -> None:
        if not self._desk.terms.manual:
            raise FleetError("The simulated crew does that. Rehearse it with --manual-crew.")
        if not self._desk.at_hub(unit):
            raise FleetError(f"{unit.id} is not standing at a hub.")

    def _refuse(self, unit: Unit, why: str) -> NoReturn:
        unit.handled_s = self._desk.now_s  # somebody is at it, and may have a parcel to take out
        self._desk.log("load", why, unit, Severity.WARNING)
        raise FleetError(why)

    def _lacking(self, unit: Unit) -> list[str]:
        return [order.id for order in self.wanted(unit) if order not in unit.aboard]

    def _tell(self, unit: Unit, kind: str, text: str) -> None:
        unit.handled_s = self._desk.now_s
        self._desk.log(kind, text, unit)


def end_manifest(desk: Desk, unit: Unit, slots: int, why: str) -> None:
    """Only so many of its slots will be flown."""
    before, kept = unit.strays, unit.manifest[:slots]
    unit.manifest = kept if any(order in unit.aboard for order in kept) else []
    unit.queue.clear()
    desk.replan(why)
    strays = [order for order in unit.strays if order not in before]
    for order in strays:
        desk.ledger.move(order, OrderState.ABOARD, unit.id, reason=f"to be unloaded from {unit.id}")
    if strays:
        names = ", ".join(order.id for order in strays)
        desk.log("unload", f"Unload {names} from {unit.id}: {why}", unit, Severity.WARNING)
