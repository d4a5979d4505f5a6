"""What a restarted station needs and the records do not say, as plain JSON.

Checkpoints are committed with the records that they go with, so the two never disagree.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

from sqlmodel import col, func, select

from fleet.approvals import Grant
from fleet.decisions import Closure
from fleet.entry import CLOSED
from fleet.shift_view import Step
from fleet.store.records import decision_of, event_of
from fleet.store.tables import DecisionRow, EventRow
from fleet.unit import Chore
from fleet.view import OrderState
from planner.dispatch.moves import lendable
from planner.operation import Pad, SiteKind
from planner.order import Order

if TYPE_CHECKING:
    from fleet.desk import Desk

RECENT_EVENTS = 1000  # are kept in memory; the rest are only in the store


def checkpoints(desk: Desk) -> Iterator[tuple[str, Any]]:
    """Each value is a copy, so that it can be compared with the next."""
    yield "grants", [desk.approvals.standing, dict(desk.approvals.granted)]
    yield "pins", dict(desk.pins)
    yield "closures", [vars(closure) for closure in desk.closures]
    yield "moves", {name: u.drone.home for name, u in desk.units.items() if u.drone.moved_from}
    yield "alerts", list(desk.alerts)
    yield "cancelling", sorted(desk.ledger.cancelling)
    yield "before edit", [vars(order) for order in desk.ledger.before_edit.values()]
    yield "blocked", {name: unit.blocks for name, unit in desk.units.items() if unit.blocks}
    yield "thirsts", {name: unit.thirst for name, unit in desk.units.items()}
    yield "unweighed", {name: [o.id for o in u.unweighed] for name, u in desk.units.items()}
    if desk.terms.manual:
        yield "left at", dict(desk.ledger.left_at)
        carried = (order for unit in desk.units.values() for order in unit.aboard)
        yield "bound for", {o.id: [o.lat, o.lon, desk.ledger[o.id].point] for o in carried}
    for unit in desk.units.values():
        aboard = [order.id for order in unit.aboard]
        yield f"drone {unit.id}", [unit.pad, aboard, unit.defect, unit.excluded]
        if desk.terms.manual:
            chore = unit.chore and astuple(unit.chore)
            yield f"crew at {unit.id}", [[order.id for order in unit.manifest], chore]
            yield f"cable of {unit.id}", unit.cable


def restore(desk: Desk) -> list[Closure]:
    """Put back all but the closures, which are returned for the station to apply."""
    store, ledger = desk.store, desk.ledger
    saved = store.kept.get
    desk.approvals.standing, granted = saved("grants", (None, {}))
    desk.approvals.granted.update({name: Grant(*grant) for name, grant in granted.items()})
    if desk.terms.manual:  # an unattended run may have had this store
        desk.approvals.standing = None
        _restore_parcels(desk)
    desk.pins.update(saved("pins", {}))
    homes = {name: Pad(*pad) for name, pad in saved("moves", {}).items() if name in desk.units}
    desk.rebase({name: pad for name, pad in homes.items() if pad in lendable(desk.operation)})
    ledger.cancelling.update(saved("cancelling", ()))
    ledger.before_edit.update({each["id"]: Order(**each) for each in saved("before edit", ())})
    for unit in desk.units.values():
        unit.thirst = saved("thirsts", {}).get(unit.id, 1.0)
        unit.unweighed = [ledger[name].order for name in saved("unweighed", {}).get(unit.id, ())]
        if fields := saved(f"drone {unit.id}"):
            pad, aboard, unit.defect, unit.excluded = fields
            unit.aboard = [ledger[name].order for name in aboard]
            unit.pad, unit.blocks = _pad(desk, pad), _pad(desk, saved("blocked", {}).get(unit.id))
        if desk.terms.manual and (fields := saved(f"crew at {unit.id}")):
            manifest, chore = fields
            unit.manifest, unit.handled_s = [ledger[name].order for name in manifest], desk.now_s
            unit.chore = chore and Chore(Step(chore[0]), *chore[1:])
            unit.cable = Step(cable) if (cable := saved(f"cable of {unit.id}")) else None

    recent = select(EventRow).order_by(col(EventRow.number).desc()).limit(RECENT_EVENTS)
    desk.events[:] = map(event_of, reversed(store.read(recent)))
    alerts = select(func.json_each(json.dumps(saved("alerts", ()))).table_valued("value").c.value)
    for row in store.read(select(EventRow).where(col(EventRow.number).in_(alerts))):
        desk.alerts[row.number] = event_of(row)
    for decided in store.read(select(DecisionRow).where(col(DecisionRow.event).in_(alerts))):
        desk.decisions[decided.event] = decision_of(decided)
    return [Closure(**each) for each in saved("closures", ())]


def _pad(desk: Desk, saved: tuple[str, int] | None) -> Pad | None:
    """The site file may be another."""
    return Pad(*saved) if saved and Pad(*saved) in desk.operation.pads else None


def _restore_parcels(desk: Desk) -> None:
    """The records have each order as it was asked for, and not as it is flown."""
    ledger, saved, sites = desk.ledger, desk.store.kept.get, desk.operation.sites
    for name, hub in saved("left at", {}).items():
        if hub in sites and sites[hub].kind is SiteKind.HUB and ledger[name].state not in CLOSED:
            ledger.leave_at(name, hub)
    for name, place in saved("bound for", {}).items():
        if ledger[name].state is OrderState.ABOARD:
            ledger.bind(name, *place)
