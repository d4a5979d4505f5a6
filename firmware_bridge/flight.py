"""Follows one flight through its mission, from the vehicle's reports alone.

Progress only moves forwards: sections are appended, never rewritten, so a lower sequence
number is a late message or the rewind that follows a landing. Each drop is reported once,
when its release is heard or else when the vehicle turns out to be beyond it.
"""

import math
from collections.abc import Callable

from firmware_bridge.arducopter import Mode
from firmware_bridge.events import Diverted, Dropped, Event
from firmware_bridge.geodesy import LocalFrame
from firmware_bridge.mission import Section
from firmware_bridge.route import Action
from firmware_bridge.telemetry import Telemetry

# A release belongs to the drop that the vehicle reported within this time of it.
_RELEASE_WINDOW_S = 4.0

# No drop and landing fit in a shorter gap between reports.
_SILENCE_S = 10.0

_PAD_RADIUS_M = 10.0


class Flight:
    def __init__(
        self, sysid: int, section: Section, emit: Callable[[Event], None], now_s: float
    ) -> None:
        self.section = section  # The one being flown.
        self.waypoint = 0
        self.drops = 0
        self.strayed = False  # On an item that we did not write.
        self.landed = False
        self.reported_s = now_s
        self._sysid = sysid
        self._emit = emit
        self._sections = [section]
        self._seq = section.first_seq
        self._settled = 0  # Waypoints before this one need no further report.
        self._release_s = -math.inf

    @property
    def end_seq(self) -> int:
        """The first sequence number that the vehicle cannot be flying."""
        return self._sections[-1].end_seq

    def expect(self, section: Section) -> None:
        """Note an appended section that the vehicle may switch to from now on."""
        self._sections.append(section)

    def report(self, seq: int, now_s: float) -> None:
        """Take the sequence number that the vehicle says it is flying."""
        if seq < self._seq:
            return
        self.reported_s = now_s
        self.strayed = seq >= self.end_seq
        if not self.strayed:
            self._advance(seq)
            self._credit_release()

    def hear_release(self, now_s: float) -> None:
        self._release_s = now_s
        self._credit_release()

    def land(self, telemetry: Telemetry, armed_s: float) -> None:
        """End the flight, working out from where it stands what it did while unheard."""
        self.landed = True
        # A rewound mission reads like one still taking off, so reports alone can hide a silence.
        silence_s = telemetry.heard_s - min(self.reported_s, armed_s)
        if silence_s < _SILENCE_S or telemetry.mode != Mode.AUTO.name:
            return
        here = LocalFrame(telemetry.lat, telemetry.lon)
        for section in self._sections[self._sections.index(self.section) :]:
            pad = section.route[-1]
            if math.hypot(*here.to_metres(pad.lat, pad.lon)) < _PAD_RADIUS_M:
                self._advance(section.end_seq - 1)
                return

    def _advance(self, seq: int) -> None:
        if seq not in self.section.items:
            self.section = next(section for section in self._sections if seq in section.items)
            self._settled = 0
            self._emit(Diverted(self._sysid))
        self._seq, self.waypoint = seq, self.section.waypoint_at[seq]
        while self._settled < self.waypoint:
            self._settle(confirmed=False)

    def _credit_release(self) -> None:
        if (
            abs(self._release_s - self.reported_s) <= _RELEASE_WINDOW_S
            and self._settled == self.waypoint
            and self.section.route[self.waypoint].action is Action.DROP
        ):
            self._release_s = -math.inf
            self._settle(confirmed=True)

    def _settle(self, confirmed: bool) -> None:
        if self.section.route[self._settled].action is Action.DROP:
            self.drops += 1
            self._emit(Dropped(self._sysid, self._settled, confirmed))
        self._settled += 1
