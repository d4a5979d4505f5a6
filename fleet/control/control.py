"""What an operator does to the plan: approvals, pins, exclusions and trials."""

import secrets
from collections.abc import Callable, Sequence

from fleet import warm_up
from fleet.approvals import Grant, Sortie
from fleet.control.comparison import Outline, Trial, compare
from fleet.control.notices import Notices
from fleet.control.schedule import planned_sorties
from fleet.entry import AT_HUB, CLOSED, Entry
from fleet.errors import FleetError
from fleet.ledger import KEPT_H
from fleet.plan_view import Changes, Check, Comparison, Preflight, SortieState
from fleet.shift.board import Overview
from fleet.shift.deadlines import Deadlines
from fleet.shift_view import Board
from fleet.site_file import LoadedSite
from fleet.station import Station
from fleet.store.checkpoints import RECENT_EVENTS
from fleet.view import Progress, Severity


class Control:
    def __init__(self, station: Station, site: Callable[[], LoadedSite]) -> None:
        self.station, self.desk = station, station.desk
        self.notices = Notices(self.desk, lambda: site().operation.world.zones)
        self.shift, self.overview, self._site = station.shift, Overview(station), site
        self._deadlines, self._unchecked = Deadlines(self.desk), False
        self.run = secrets.token_hex(4)  # tells a client that this is not the station it knew
        self.revision = 0  # of the schedule, its approvals and its comparisons
        self._plan_id = self.desk.store.plan_id
        self._plans = Outline([], {}), Outline([], {})  # the one before, and the one in force
        self._trial: Trial | None = None
        self._tried: Comparison | None = None
        self._hourly = {self.desk.now_s // 3600: 0}  # the ledger's revision as each hour began
        self._seen: object = None
        self._counted = -1, 0  # a revision, and the sorties that were unapproved at it
        self._compiled: int | None = None  # functions so far, if the plan in hand has had to

    def note_compiling(self, functions_done: int) -> None:
        """Called from whichever thread compiles."""
        self._compiled = functions_done

    @property
    def progress(self) -> Progress | None:
        if (done := self.station.replanner.progress) is not None:
            for count in (warm_up.functions_done(), self._compiled):
                if count is not None:
                    return Progress(f"compiling, {count} done", done)
            stage = "pricing legs" if not done else "searching" if done < 1 else "scheduling"
            return Progress(stage, done)
        if (trial := self._trial) is None:
            return None
        return Progress("stopping" if trial.stop.is_set() else f"trying {trial.cause}", trial.done)

    @property
    def unapproved(self) -> int:
        if self.desk.approvals.standing is not None:
            return 0
        if self._counted[0] != self.revision:
            states = [state for _, state in planned_sorties(self.desk).values()]
            self._counted = self.revision, states.count(SortieState.PLANNED)
        return self._counted[1]

    def tick(self) -> None:
        desk = self.desk
        if not self.station.replanner.busy:
            self._compiled = None
        if desk.store.plan_id != self._plan_id:
            self._plan_id = desk.store.plan_id
            self._plans = self._plans[1].since(desk), Outline.in_force(desk)
            self._unchecked = True
        if self._unchecked and not self.station.replanner.busy:  # the next may make it whole
            self._let_lapse()
        self._deadlines.tick(planning=self.station.replanner.busy)
        self._forget()
        if self._trial and self._trial.result.done():
            self._finish(self._trial)
        work = [(len(unit.queue), unit.checked, unit.findings) for unit in desk.units.values()]
        granted = len(desk.approvals.granted)
        seen = self._plan_id, work, dict(desk.store.flying), self.station.launching, granted
        self.revision, self._seen = self.revision + (seen != self._seen), seen

    def shown(self) -> list[Entry]:
        """The orders that are open, or have lately closed."""
        ledger, since_s = self.desk.ledger, self.desk.now_s - KEPT_H * 3600
        recent = {entry.order.id for entry in ledger.since(min(self._hourly.values()))}
        return [
            entry
            for entry in ledger
            if entry.state not in CLOSED
            or entry.order.id in recent
            or (entry.delivery_s or 0) > since_s
        ]

    def changes(self) -> Callable[[], Changes]:
        """The comparing is left to the caller, who need not hold the station still for it."""
        cause, plans, tried = self.desk.store.plan_cause, self._plans, self._tried
        return lambda: Changes(compare(cause, *plans) if cause else None, tried)

    def board(self) -> Board:
        return self.overview.board([*self._site().permits, *self.notices.permits])

    def preflight(self) -> list[Preflight]:
        reports = []
        for unit in self.desk.units.values():
            checks = [
                Check(each.problem, each.remedy, True, _settings(each.changes))
                for each in unit.findings
            ]
            reports.append(Preflight(unit.id, unit.checked, checks))
        return reports

    def approve(self, names: Sequence[str], operator: str) -> None:
        if self.desk.terms.manual:
            self.shift.duty.require_open()
        planned = planned_sorties(self.desk)
        if stale := [name for name in names if name not in planned]:
            raise FleetError(f"{stale[0]} is no longer in the plan; look at it again.")
        if self.desk.terms.manual:  # a repeat shares its id with the first, which may be unseen
            for name in names:
                if (first := planned[name][0].id) not in names:
                    raise FleetError(f"{name} repeats {first}; approve it once that has left.")
        if self.desk.approvals.standing is None:  # approving one again renews it
            self._grant(list({planned[n][0].id: planned[n][0] for n in names}.values()), operator)

    def approve_all(self, operator: str) -> None:
        """Real aircraft never have a standing approval, nor has a rehearsal."""
        if not self.desk.terms.manual:
            self.station.launch(operator)
        elif planned := planned_sorties(self.desk):
            self.approve(list(planned), operator)
        else:
            raise FleetError("There are no flights to launch. Make a plan first.")

    def cancel_plan(self) -> None:
        """A trial counts as running until it has stopped, or large ones would pile up."""
        if self._trial and not self._trial.stop.is_set():
            self._trial.stop.set()
        else:
            self.station.replanner.cancel()

    def try_wind(self, speed_ms: float, from_deg: float) -> None:
        if self._trial:
            raise FleetError(f"A trial of {self._trial.cause} is running; wait, or cancel it.")
        self._trial, self._tried = Trial(self.desk, speed_ms, from_deg), None

    def pin(self, order_id: str, drone: str | None) -> None:
        desk = self.desk
        if (state := desk.ledger.require(order_id).state) not in AT_HUB:
            raise FleetError(f"{order_id} is {state.value}, so its drone cannot be chosen.")
        if drone is None:
            desk.pins.pop(order_id, None)
        else:
            desk.pins[order_id] = self.station.unit(drone).id
        desk.ledger.touch(order_id)
        self._announce(f"{order_id} is pinned to {drone}" if drone else f"{order_id} is unpinned")

    def exclude(self, drone: str, excluded: bool) -> None:
        unit = self.station.unit(drone)
        if unit.excluded != excluded:
            unit.excluded = excluded
            self._announce(f"{drone} is {'excluded from' if excluded else 'back in'} the plans")

    def _grant(self, sorties: Sequence[Sortie], operator: str) -> None:
        desk = self.desk
        for sortie in sorties:
            desk.approvals.granted[sortie.id] = Grant(operator, desk.now_s + desk.terms.approval_s)
            desk.record_approval(sortie, operator)
        if sorties:
            what = sorties[0].id if len(sorties) == 1 else f"{len(sorties)} sorties"
            desk.log("approval", f"{operator} approved {what}")

    def _forget(self) -> None:
        """What is over stays in the store, so that a station can run for months."""
        desk = self.desk
        del desk.events[:-RECENT_EVENTS]
        for number in desk.decisions.keys() - desk.alerts.keys():
            del desk.decisions[number]
        for name in [name for name in desk.pins if desk.ledger[name].state in CLOSED]:
            del desk.pins[name]
        self._hourly.setdefault(desk.now_s // 3600, desk.ledger.revision)
        if len(self._hourly) > KEPT_H:
            del self._hourly[min(self._hourly)]
            if not desk.store.trouble and desk.save():
                desk.ledger.keep_only({entry.order.id for entry in self.shown()})

    def _let_lapse(self) -> None:
        desk, self._unchecked = self.desk, False
        if not desk.approvals.granted:
            return
        if lapsed := desk.approvals.keep_only(each for each, _ in planned_sorties(desk).values()):
            what = lapsed[0] if len(lapsed) == 1 else f"{len(lapsed)} approved sorties"
            text = f"The new plan changes {what}; approve again before launch"
            desk.log("approval", text, severity=Severity.WARNING)

    def _announce(self, change: str) -> None:
        self.desk.log("planning", change)
        self.desk.replan(change)

    def _finish(self, trial: Trial) -> None:
        self._trial, self.revision = None, self.revision + 1
        if trial.stop.is_set():
            return
        if error := trial.result.exception():
            text = f"The trial of {trial.cause} failed: {error}"
            self.desk.log("trial", text, severity=Severity.WARNING)
            return
        self._tried = tried = trial.result.result()
        counts = f"{tried.after.served} to deliver, against {tried.before.served} now"
        self.desk.log("trial", f"Tried {trial.cause}: {counts}")


def _settings(changes: Sequence[tuple[str, float]]) -> str:
    return ", ".join(f"{name} = {value:g}" for name, value in changes)
