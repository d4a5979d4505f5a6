"""Who holds control, from the opening of a shift to its close.

Control passes in two steps, so that it never goes to somebody who is not there: the holder offers
it, and the other takes it. Taking it unoffered is for when the holder is gone, and is an alarm.
"""

from collections.abc import Sequence
from typing import Any

from sqlmodel import col, select

from fleet.desk import Desk
from fleet.errors import FleetError, InputError, NotInControlError
from fleet.shift.words import one_line
from fleet.shift_view import DutyView, Note, same_name
from fleet.store.tables import ShiftRow
from fleet.view import Severity

NOTES_S = 48 * 3600.0  # for which a note is shown, so that the next shifts see it
MOST_NOTES = 50
MOST_CREW = 50


class Duty:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.operator: str  # empty while no shift is open
        self.opened_s: float | None
        self.offered: str
        self.crew: list[str]
        saved = desk.store.kept.get("duty", ("", None, "", []))
        self.operator, self.opened_s, self.offered, self.crew = saved
        recent = ShiftRow.step == "note", ShiftRow.time_s > desk.now_s - NOTES_S
        rows = desk.store.read(select(ShiftRow).where(*recent).order_by(col(ShiftRow.id)))
        self._notes = [Note(row.time_s, row.operator, row.text) for row in rows]

    @property
    def notes(self) -> list[Note]:
        since_s = self._desk.now_s - NOTES_S
        return [note for note in reversed(self._notes[-MOST_NOTES:]) if note.time_s > since_s]

    def require_control(self, name: str, or_crew: bool = False) -> None:
        if not DutyView(operator=self.operator, crew=self.crew).allows(name, or_crew):
            crew = ", or be named as crew" * or_crew
            raise NotInControlError(f"{self.operator} holds control. Take it over first{crew}.")

    def require_open(self) -> None:
        if not self.operator:
            raise FleetError("No shift is open. Open one first.")

    def open(self, name: str) -> None:
        if self.operator:
            raise FleetError(f"A shift is open, and {self.operator} holds control.")
        self.operator, self.opened_s = name, self._desk.now_s
        self._record("open", name, f"{name} opened the shift")
        self._desk.replan("the shift opened")

    def offer(self, name: str, to: str, note: str = "") -> None:
        """An offer to oneself withdraws the last."""
        self.require_open()
        to = one_line(to, "A name", 64)
        if note.strip():
            self.note(name, note)
        self.offered = "" if same_name(to, name) else to
        text = f"offers control to {to}" if self.offered else "keeps control"
        self._record("offer", name, f"{name} {text}")

    def take(self, name: str, force: bool) -> None:
        self.require_open()
        if same_name(name, holder := self.operator):
            return
        if not ((offered := same_name(name, self.offered)) or force):
            raise NotInControlError(f"{holder} holds control, and has not offered it to {name}.")
        self.operator, self.offered = name, ""
        text = f"{name} took control from {holder}{'' if offered else ', with no handover'}"
        self._record("handover", name, text, Severity.INFO if offered else Severity.ALARM)

    def name_crew(self, name: str, crew: Sequence[str]) -> None:
        self.require_open()
        if len(crew) > MOST_CREW:
            raise InputError(f"A crew is {MOST_CREW} people at most.")
        self.crew = [one_line(each, "A name", 64) for each in crew]
        self._record("crew", name, f"{name} named the crew: {', '.join(self.crew) or 'nobody'}")

    def note(self, name: str, text: str) -> None:
        desk, text = self._desk, one_line(text, "A note", 500)
        self._notes = [*self._notes[-MOST_NOTES:], Note(desk.now_s, name, text)]
        self._write("note", name, text, {})
        desk.log("shift", f"Note from {name}: {text}")

    def close(self, name: str, text: str, details: dict[str, Any]) -> None:
        self.operator, self.opened_s, self.offered, self.crew = "", None, "", []
        self._record("close", name, text, **details)

    def _record(
        self, step: str, name: str, text: str, severity: Severity = Severity.INFO, **details: Any
    ) -> None:
        self._desk.store.keep("duty", [self.operator, self.opened_s, self.offered, self.crew])
        self._write(step, name, text, details)
        self._desk.log("shift", text, severity=severity)

    def _write(self, step: str, name: str, text: str, details: dict[str, Any]) -> None:
        fields = {"operator": name, "step": step, "text": text, "details": details}
        self._desk.store.add(ShiftRow, time_s=self._desk.now_s, **fields)
