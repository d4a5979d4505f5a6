"""Tell of each order that will be late or cannot fly, while there is still time to send a car.

And tell when it is on time again, so that a car and a drone do not both go.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fleet.desk import Desk
from fleet.entry import CLOSED, Entry
from fleet.shift.words import listed
from fleet.shift_view import NO_POINT
from fleet.unit import Unit
from fleet.view import OrderState, Severity
from planner.dispatch.window import WAITS

LOOK_S = 2.0
NOTICE_S = 300.0  # before the last moment at which a waiting flight could leave
RETURNED_S = 3600.0  # a parcel on its way back is no news while it is due later than this
PUT_OFF_S = 1200.0  # an order that dispatch puts off is no news until it is due within this
MOST_LINES = 8  # at a time, so that a bad morning cannot bury an alarm
EDGE_S = 60.0  # a late order is on time again only with this in hand, or it would come and go
ON_EDGE, TIGHT, LATE, UNSITED, UNFLOWN = range(5)  # an order is told of again as it gets worse


class Trouble(NamedTuple):
    grade: int
    words: str  # to follow the order's name


class Deadlines:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._looked_s = desk, -math.inf
        self._told: dict[str, int] = dict(desk.store.kept.get("deadlines", {}))
        self._looking: object = None

    def tick(self, planning: bool) -> None:
        """While a plan is being made, a flight that is missing may be about to come back."""
        desk = self._desk
        looking = desk.store.plan_id, planning
        if desk.now_s < self._looked_s + LOOK_S and looking == self._looking:
            return
        self._looked_s, self._looking = desk.now_s, looking
        troubles = {n: t for unit in desk.units.values() for n, t in self._on_the_way(unit)}
        troubles |= {e.order.id: t for e in desk.ledger if e.reason and (t := self._left_out(e))}
        if not planning:
            troubles |= {n: t for unit in desk.units.values() for n, t in self._stranded(unit)}
        news = {n: t for n, t in troubles.items() if t.grade > self._told.get(n, ON_EDGE)}
        self._tell(news)
        self._told |= {name: trouble.grade for name, trouble in news.items()}
        if not planning:
            self._forget(troubles)
        desk.store.keep("deadlines", dict(self._told))

    def _on_the_way(self, unit: Unit) -> Iterator[tuple[str, Trouble]]:
        """Of its flight, and of its next sortie as delayed so far."""
        desk, clock, flying = self._desk, self._desk.operation.clock, unit.flight
        drops = [each for each in flying.deliveries if each[0] in unit.aboard] if flying else []
        first = unit.queue[0] if unit.queue else None
        delay_s = max(0.0, (flying.end_s if flying else desk.now_s) - first.start_s) if first else 0
        for sortie in [next(desk.sorties(unit))] if first else ():
            drops += [(o, at_s + delay_s) for f in sortie.flights for o, at_s in f.deliveries]
        waits = first and desk.terms.manual and not (flying or desk.ready(unit))
        leaves_s = first.start_s + delay_s if first and waits else math.inf
        for order, at_s in drops:
            due_s = desk.ledger[order.id].asked.due_s
            if at_s > due_s:
                late = f"about {math.ceil((at_s - due_s) / 60)} min late, at {clock(at_s)}"
                yield order.id, Trouble(LATE, f"will be {late}, on {unit.id}")
            elif (last_s := leaves_s + due_s - at_s) < desk.now_s + NOTICE_S:
                words = f"will be late unless {unit.id} leaves by {clock(last_s)}"
                yield order.id, Trouble(TIGHT, words)
            elif at_s > due_s - EDGE_S:
                yield order.id, Trouble(ON_EDGE, "")

    def _left_out(self, entry: Entry) -> Trouble | None:
        if entry.state is OrderState.UNSERVED:
            grade = UNSITED if entry.reason.startswith(NO_POINT) else UNFLOWN
            return Trouble(grade, f"cannot fly: {entry.reason}")
        if entry.reason == WAITS and entry.asked.due_s < self._desk.now_s + PUT_OFF_S:
            return Trouble(TIGHT, "may be missed: the drones are being kept for other orders")
        return None

    def _stranded(self, unit: Unit) -> Iterator[tuple[str, Trouble]]:
        """Its parcels that no flight is to drop."""
        desk = self._desk
        for order in unit.aboard:
            entry, flights = desk.ledger[order.id], (*unit.airborne, *unit.queue)
            at_stake = entry.asked.urgent or entry.asked.due_s < desk.now_s + RETURNED_S
            if at_stake and not any(order in f.aboard[: len(f.track.drops)] for f in flights):
                where = entry.reason or f"aboard {unit.id}"
                yield order.id, Trouble(UNFLOWN, f"has no delivery planned: {where}")

    def _tell(self, news: dict[str, Trouble]) -> None:
        desk, alike = self._desk, defaultdict(list)
        for name in sorted(news, key=lambda name: desk.ledger[name].asked.due_s):
            alike[news[name]].append(name)
        lines = list(alike.items())
        if rest := [name for _, names in lines[MOST_LINES:] for name in names]:
            lines[MOST_LINES:] = [(Trouble(LATE, "will be late or cannot fly too"), rest)]
        for trouble, names in lines:
            orders = [desk.ledger[name].asked for name in names]
            due = ""
            if (due_s := orders[0].due_s) < math.inf:
                clock = desk.operation.clock
                form = "%H:%M" if clock(due_s, "%F") == clock(desk.now_s, "%F") else "%d%b %H:%M"
                due = f" ({'first due' if names[1:] else 'due'} {clock(due_s, form)})"
            promised = bool(due) or any(order.urgent for order in orders)
            grave = desk.terms.manual and promised and trouble.grade > TIGHT
            severity = Severity.ALARM if grave else Severity.WARNING
            desk.log("deadline", f"{listed(names)}{due} {trouble.words}", severity=severity)

    def _forget(self, troubles: dict[str, Trouble]) -> None:
        relieved = []
        for name, told in list(self._told.items()):
            entry, now = self._desk.ledger[name], troubles.get(name)
            better = now is None or (told > LATE and now.grade < LATE)
            flies = entry.delivery_s and entry.state is not OrderState.DOUBTFUL
            if entry.state in CLOSED:
                del self._told[name]
            elif told > TIGHT and better and flies:
                relieved.append(name)
                self._told[name] = TIGHT
        if relieved:
            self._desk.log("deadline", f"{listed(relieved)} can fly in time after all")
