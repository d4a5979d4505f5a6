"""Follows one flight through its mission, from the vehicle's reports alone.

Within a section, progress only moves forwards: a lower waypoint is a late message or the
rewind that follows a landing. Each drop that was or may have been made is reported once, in
order, and before any change of section.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from firmware_bridge.autopilots.arducopter import NO_GROUND_TEXT, RELEASE_TEXTS
from firmware_bridge.codec import Message, mavlink
from firmware_bridge.delivery import Climb, Drop, Outcome, Scales
from firmware_bridge.events import Diverted, Dropped, Event, Returning
from firmware_bridge.layout import Mission
from firmware_bridge.mission import Section
from firmware_bridge.route import Action, Escape
from firmware_bridge.telemetry import Telemetry

# An announcement belongs to the drop that the vehicle reported within this time of it.
_RELEASE_WINDOW_S = 4.0

# No drop and landing fit in a shorter gap between reports, and no message is later.
_SILENCE_S = 10.0

_PAD_RADIUS_M = 10.0
_SINKING_MS = 0.3


class Flight:
    def __init__(
        self, sysid: int, mission: Mission, emit: Callable[[Event], None], now_s: float
    ) -> None:
        self.mission = mission
        self.section = mission.sections[0]  # The one being flown.
        self.waypoint = 0
        self.drops = 0  # Reported so far.
        self.ordered: Section | None = None  # What it has been told to switch to.
        self.ordered_modes: set[int] = set()  # Each until the vehicle leaves it.
        self.mode = mission.firmware.mission_mode
        self.strayed = False  # On an item that we did not write.
        self.returning = False  # A failsafe has taken a return path.
        self.drained = False  # The battery failsafe has struck, though the mode may not show it.
        self.landed = False
        self.reported_s = self.heartbeat_s = now_s
        self._sysid, self._emit = sysid, emit
        self._left_s: dict[Section, float] = {}
        self._settled = 0  # Waypoints before this one need no further report.
        self._return_reported = False
        self._scales = Scales()
        self._drop: Drop | None = None
        self._shares: dict[tuple[Section, int], float] = {}  # A mission read back has none.
        self._release_s = self._no_ground_s = -math.inf

    @property
    def ours(self) -> bool:
        """Whether it is doing as we asked, and not as a failsafe or a pilot has."""
        expected = (
            self.mode == self.mission.firmware.mission_mode or self.mode in self.ordered_modes
        )
        return expected and self._on_route

    @property
    def piloted(self) -> bool:
        """Whether a pilot has the sticks, and can hand it back to our route."""
        return self.mode in self.mission.firmware.stick_modes and self._on_route

    @property
    def steered(self) -> bool:
        """Off its mission for now, in our hold or a pilot's hands."""
        return self.held or self.piloted

    @property
    def _on_route(self) -> bool:
        return not (self.strayed or self.returning or self.drained or self.landed)

    @property
    def held(self) -> bool:
        return self.ours and self.mode == self.mission.firmware.hold_mode

    @property
    def landing(self) -> bool:
        """Where it is, and not at the end of its route."""
        return self.mode == self.mission.firmware.land_mode

    @property
    def escapes(self) -> tuple[Escape, ...]:
        return self.mission.escapes if self.section is self.mission.sections[0] else ()

    @property
    def taking_off(self) -> bool:
        first = next(iter(self.section.items.values()))
        return self.waypoint == 0 and first.command == mavlink.MAV_CMD_NAV_TAKEOFF

    @property
    def releasing(self) -> bool:
        """A parcel may have left, and has not been reported yet."""
        return self._drop is not None and self._drop.attempted

    @property
    def weighing(self) -> Climb | None:
        """Its latest, with every parcel aboard that has not been reported."""
        return self._drop.before if self._drop else self._scales.reading()

    def recall(self, weighing: Climb, shares: Sequence[float]) -> None:
        """Take an earlier station's weighing, and the parcel's share at each drop still to come."""
        route = self.section.route
        ahead = (i for i in range(self._settled, len(route)) if route[i].action is Action.DROP)
        self._shares = {(self.section, i): share for i, share in zip(ahead, shares, strict=False)}
        if drop := self._drop:
            drop.before, drop.share = weighing, self._shares.get((self.section, drop.index), 0.0)
        else:
            self._scales.recall(weighing)

    def join(self, section: Section, seq: int, held: bool) -> None:
        """Take up a flight under way. Drops behind it are not ours to report."""
        self.section, self.waypoint = section, section.waypoint_at.get(seq, 0)
        self._settled = self.waypoint
        self._advance(self.waypoint, self.reported_s)
        if self._drop:  # Roost holds a vehicle on its way down, and not once it has released.
            self._drop.unseen = not held

    def receive(self, message: Message, now_s: float) -> None:
        match message.get_type():
            case "MISSION_CURRENT":
                self._report(message.seq, message.total, now_s)
            case "GLOBAL_POSITION_INT":
                self._scales.move(message)
                if self._drop and (self.steered or self.landing) and not self._drop.attempted:
                    self._drop.break_off()
                elif self._drop:
                    self._drop.unseen &= not (self.ours and message.vz / 100 > _SINKING_MS)
                    alt_amsl_m = message.alt / 1000 - self.mission.offset_m
                    self._drop.move(message.lat / 1e7, message.lon / 1e7, alt_amsl_m)
            case "SYS_STATUS" if self.mission.weighs:
                self._scales.draw(message)
            case "STATUSTEXT" if message.text in RELEASE_TEXTS:
                self._release_s = now_s
            case "STATUSTEXT" if message.text == NO_GROUND_TEXT:
                self._no_ground_s = now_s
        if self._drop:
            self._judge(self._drop, now_s, final=False)

    def hear_mode(self, mode: int, battery_failsafe: bool, now_s: float) -> None:
        firmware = self.mission.firmware
        self.drained = battery_failsafe and mode == firmware.mission_mode
        if mode != self.mode:
            # Out of our hold and back in the mission, unasked: that is the link failsafe.
            unasked = mode == firmware.mission_mode and mode not in self.ordered_modes
            self.returning |= self.held and unasked
            self.ordered_modes.discard(self.mode)
        self.returning |= mode == firmware.return_path_mode
        self.mode, self.heartbeat_s = mode, now_s
        told = self.landing and mode in self.ordered_modes
        if told and self._drop and self._drop.attempted:  # No climb will follow.
            self._judge(self._drop, now_s, final=True)

    def land(self, telemetry: Telemetry, armed_s: float) -> None:
        """End the flight, working out from where it stands what it did while unheard."""
        now_s, self.landed = telemetry.heard_s, True
        # A rewound mission reads like one still taking off, so reports alone can hide a silence.
        silence_s = now_s - min(self.reported_s, armed_s)
        if silence_s >= _SILENCE_S and self.mode == self.mission.firmware.mission_mode:
            for section in self.section, self.ordered or self.section:
                if section.route[-1].metres_from(telemetry.lat, telemetry.lon) < _PAD_RADIUS_M:
                    self._enter(section, now_s)
                    self._advance(len(section.route) - 1, now_s)
                    return
        self._leave(now_s, silence_s)

    def _report(self, seq: int, total: int, now_s: float) -> None:
        section = self.mission.locate(seq, total)
        if section is None:
            self.strayed = seq >= self.mission.firmware.first_seq
            return
        waypoint = section.waypoint_at.get(seq, 0)
        if self._is_stale(section, waypoint, now_s):
            return
        self._enter(section, now_s)
        unheard = now_s - self.reported_s >= _SILENCE_S
        self.strayed, self.reported_s = False, now_s
        if section.delivers and self.mode == self.mission.firmware.mission_mode:
            self.returning = False  # No return path has drops: it was a pilot who ended the hold.
        self._advance(waypoint, now_s)
        if self._drop and unheard and not self.held:
            self._drop.unseen = True
        if self._drop and any(
            section.items[earlier].releases for earlier in section.seqs(waypoint) if earlier < seq
        ):
            self._release_s = now_s
        if self.returning and not self._return_reported:
            self._return_reported = True
            self._emit(Returning(self._sysid))

    def _is_stale(self, section: Section, waypoint: int, now_s: float) -> bool:
        if section is self.section:
            return waypoint < self.waypoint
        if section is self.ordered:
            return False
        joinable = self.mission.firmware.appends and section is not self.mission.sections[0]
        just_left = now_s - self._left_s.get(section, -math.inf) < _SILENCE_S
        return not joinable or section.delivers or just_left

    def _enter(self, section: Section, now_s: float) -> None:
        if section is self.section:
            return
        ordered = section is self.ordered
        # An order follows a fresh report at once, but a failsafe may strike at any time.
        self._leave(now_s, 0.0 if ordered else now_s - self.reported_s)
        self._left_s[self.section] = now_s
        self.section, self.waypoint, self._settled = section, 0, 0
        if ordered:
            self.ordered = None
            self._emit(Diverted(self._sysid))
        else:
            self.returning, self._return_reported = True, False

    def _leave(self, now_s: float, silence_s: float) -> None:
        """Report the drop in hand, and any that it had time for while unheard."""
        if self._drop and (self._drop.attempted or self._drop.index < self.waypoint):
            self._judge(self._drop, now_s, final=True)
        self._drop = None
        if silence_s >= _SILENCE_S:
            reach = self.waypoint + 1
            for start, end in pairwise(self.section.route[self.waypoint :]):
                silence_s -= start.distance_m(end) / max(end.speed_ms, 1.0)
                reach += silence_s > 0
            self._settle(reach, now_s)

    def _advance(self, waypoint: int, now_s: float) -> None:
        self.waypoint, route = waypoint, self.section.route
        # The climb from a drop, to the waypoint after it, is still evidence.
        if self._drop and waypoint > self._drop.index + 1:
            self._judge(self._drop, now_s, final=True)
        if self._drop is None:
            self._settle(waypoint, now_s)
            if self._settled == waypoint and route[waypoint].action is Action.DROP:
                self._drop = Drop(waypoint, route[waypoint], self._scales)
                self._drop.share = self._shares.get((self.section, waypoint), self._drop.share)

    def _settle(self, end: int, now_s: float) -> None:
        """Report drops before `end` of which nothing was seen."""
        while self._settled < end:
            if self.section.route[self._settled].action is Action.DROP:
                self._conclude(self._settled, Outcome.UNKNOWN, now_s)
            else:
                self._settled += 1

    def _judge(self, drop: Drop, now_s: float, final: bool) -> None:
        if self.waypoint == drop.index:
            if abs(self._release_s - self.reported_s) <= _RELEASE_WINDOW_S:
                drop.released_s = drop.released_s or self._release_s
            drop.found_no_ground |= abs(self._no_ground_s - self.reported_s) <= _RELEASE_WINDOW_S
        if outcome := drop.outcome(final):
            self._drop = None
            self._conclude(drop.index, outcome, drop.released_s or now_s)

    def _conclude(self, index: int, outcome: Outcome, at_s: float) -> None:
        self.drops, self._settled = self.drops + 1, index + 1
        weighed, kept = outcome is Outcome.LIGHTER, outcome is Outcome.KEPT
        delivered = weighed or outcome is Outcome.ANNOUNCED
        self._emit(Dropped(self._sysid, index, delivered, kept, at_s, weighed))
