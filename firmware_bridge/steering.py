"""Changing what a vehicle does in the air: divert, escape, hold, resume and land.

Whenever the link dies, the vehicle is on a complete route that ends in a landing, or in a
hold, which its link failsafe ends by taking the return path.

Each manoeuvre has one decisive message. It is sent only just after reports which show that
no failsafe or pilot has control, and never repeated without another look. Once it is out,
silence proves nothing, so the exchange waits for a report, however long that takes.

Under a pilot, only the mission that they will hand back to can be changed, and never the mode.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from firmware_bridge.appending import append
from firmware_bridge.codec import mavlink
from firmware_bridge.dialogue import ATTEMPTS, FRESH_S, PATIENCE_S, Dialogue, Exchange, guarded
from firmware_bridge.errors import RequestError
from firmware_bridge.fences import clear_of, load_fences, open_share
from firmware_bridge.flight import Flight
from firmware_bridge.launch import select_mode
from firmware_bridge.layout import items_of
from firmware_bridge.mission import VIA_ITEMS, Item, Section
from firmware_bridge.return_path import BLANK, MARKER
from firmware_bridge.route import Action, Escape, Release, Route, Waypoint
from firmware_bridge.telemetry import Status
from firmware_bridge.transfer import upload
from firmware_bridge.verticals import IN_PLACE_M, climb_first

# A report that comes sooner than this after a command may have crossed it on the way.
_ROUND_TRIP_S = 1.0
_LAND_BY_S = 10.0


class Steering:
    def __init__(self, dialogue: Dialogue, status: Status, flight: Flight) -> None:
        self.committed = False  # A decisive message is out, so the request cannot be dropped.
        self.awaited = False  # Another request is waiting for this one to end.
        self._dialogue, self._status, self._flight = dialogue, status, flight
        self._firmware = flight.mission.firmware

    def hear_mode(self) -> None:
        flight, mode = self._flight, self._status.mode
        was_ours = flight.ours
        if mode is not None:
            flight.hear_mode(mode, self._status.battery_failsafe, self._dialogue.now_s)
        if flight.ours and not was_ours:  # A pilot has handed it back, at the default speed.
            self._dialogue.tell(*self._speed_command())

    def divert(self, route: Route) -> Exchange[None]:
        yield from self._reroute(route, self._check)

    def stage(self, route: Route) -> Exchange[None]:
        yield from self._reroute(route, self._check_piloted)

    def _reroute(self, route: Route, check_control: Callable[[], None]) -> Exchange[None]:
        flight, drops = self._flight, self._flight.drops
        via = self._climb_first(route)
        sections = flight.mission.diversion(route, via)

        def check() -> None:
            check_control()
            # Parcels leave in order, so the route's drops would each get the wrong one.
            if sections[0].delivers and (flight.drops != drops or flight.releasing):
                raise RequestError("the vehicle made a drop that the new route does not allow for")
            top = self._climb_first(route)
            if top and not (via and via[0].metres_from(top[0].lat, top[0].lon) < IN_PLACE_M):
                raise RequestError(
                    "the vehicle began a descent that the new route does not allow for"
                )

        def climbed() -> int:
            """On a slow link it is far on by now, and must not fly back to climb."""
            return VIA_ITEMS if via and not self._climb_first(route) else 0

        yield from guarded(self._lift_fences([*via, *route]), check)
        if self._firmware.appends:
            yield from guarded(self._append(sections), check)
            yield from self._switch(sections[0], lambda: 0, check, climbed)
        else:
            yield from self._replace(sections[0], check)
        yield from self._fly_on(sections)

    def escape(self, index: int) -> Exchange[None]:
        flight, mission = self._flight, self._flight.mission
        if not 0 <= index < len(flight.escapes):
            raise RequestError(f"the vehicle carries no escape {index} from its present route")
        escape = mission.escapes[index]
        asked_for = escape.entry(flight.section.route, flight.waypoint)
        if flight.held and asked_for is None:
            self._check_ahead(escape)
            yield from self.resume()  # The way to the branch is its route.

        def entry() -> int | None:
            found = escape.entry(flight.section.route, flight.waypoint)
            if found is None:
                self._check_ahead(escape)
            elif found < (asked_for or 0):  # It would fly a loop that nobody has weighed.
                raise RequestError("the vehicle has passed the place where it was to turn")
            return found

        if self._firmware.appends:
            yield from self._switch(mission.sections[1 + index], entry, self._check)
        else:
            skipped = yield from self._moment(entry, self._check)
            (section,) = mission.diversion(escape.route[skipped:], via=())
            waypoint_at = {seq: at + skipped for seq, at in section.waypoint_at.items()}
            yield from self._replace(Section(escape.route, section.items, waypoint_at), self._check)
        yield from self._fly_on([flight.section])

    def hold(self, at: Waypoint | None) -> Exchange[None]:
        yield from guarded(self._until(self._is_free), self._check)
        yield from self._change_mode(self._firmware.hold_mode)
        if at:
            if short := self._short_of_fences(at):  # so that it is moving during their upload
                yield from self._reposition(short)
            yield from guarded(self._lift_fences([at]), self._check)
            yield from self._reposition(at)

    def resume(self) -> Exchange[None]:
        yield from self._change_mode(self._firmware.mission_mode)
        # A change of mode discards the mission's speed. If this is lost, the route still holds.
        with suppress(RequestError):
            yield from guarded(self._dialogue.command(*self._speed_command()), self._check)

    def land(self) -> Exchange[None]:
        """Not repeated after a silence, as the vehicle is by then over other ground."""
        if not (self._flight.ours and self._flight.landing):
            yield from self._change_mode(
                self._firmware.land_mode, self._dialogue.now_s + _LAND_BY_S
            )

    def _reposition(self, to: Waypoint) -> Exchange[None]:
        """With no flag to change mode, this is refused if a failsafe or a pilot has taken over."""
        command, frame = mavlink.MAV_CMD_DO_REPOSITION, mavlink.MAV_FRAME_GLOBAL
        place = round(to.lat * 1e7), round(to.lon * 1e7)
        alt_m = to.alt_amsl_m + self._flight.mission.offset_m
        params = to.speed_ms, 0, 0, math.nan, *place, alt_m
        yield from guarded(self._dialogue.command_int(command, frame, *params), self._check)

    def _short_of_fences(self, to: Waypoint) -> Waypoint | None:
        """As far as it can go towards a place that lies beyond one."""
        if (at := self._status.telemetry(in_mission=True)) is None:
            return None
        share = open_share(self._flight.mission.fences, (at.lat, at.lon), (to.lat, to.lon))
        lat, lon = at.lat + share * (to.lat - at.lat), at.lon + share * (to.lon - at.lon)
        alt_m = at.alt_amsl_m - self._flight.mission.offset_m
        alt_m += share * (to.alt_amsl_m - alt_m)
        return replace(to, lat=lat, lon=lon, alt_amsl_m=alt_m) if 0 < share < 1 else None

    def _speed_command(self) -> tuple[int, float, float, float]:
        """The ground speed that the mission last set, or is about to."""
        flight = self._flight
        route = flight.section.route
        legs = route[1:2] if flight.taking_off else route[: flight.waypoint + 1]
        speed_ms = next((leg.speed_ms for leg in reversed(legs) if leg.action is Action.FLY), -1)
        return mavlink.MAV_CMD_DO_CHANGE_SPEED, mavlink.SPEED_TYPE_GROUNDSPEED, speed_ms, -1

    def _check(self) -> None:
        flight = self._flight
        if not (flight.ours and self._status.armed) or flight.landing:
            raise RequestError("the vehicle is not flying its mission")

    def _check_piloted(self) -> None:
        if self._flight.ours:
            raise RequestError("superseded by the pilot's handing it back")
        if not (self._flight.piloted and self._status.armed):
            raise RequestError("no pilot has the vehicle")

    def _check_no_failsafe(self) -> None:
        if not self._flight.piloted:
            self._check()

    def _check_ahead(self, escape: Escape) -> None:
        route = self._flight.section.route
        ahead = range(self._flight.waypoint, len(route))
        if all(escape.entry(route, waypoint) is None for waypoint in ahead):
            raise RequestError("the vehicle has passed that escape")

    def _is_free(self) -> bool:
        """Not on the ground, where it would stay, nor with a winch's line out."""
        flight = self._flight
        at_drop = flight.section.route[flight.waypoint].action is Action.DROP
        return not (self._status.on_ground or (at_drop and flight.mission.release is Release.WINCH))

    def _climb_first(self, route: Route) -> list[Waypoint]:
        return climb_first(self._flight, self._status.telemetry(in_mission=True), route)

    def _lift_fences(self, way: Route) -> Exchange[None]:
        """A fence has no heights or hours, so a valid way may cross one. It would not be flown."""
        mission, at = self._flight.mission, self._status.telemetry(in_mission=True) or way[0]
        kept = clear_of(mission.fences, [(each.lat, each.lon) for each in (at, *way)])
        if kept != mission.fences:
            mission.fences = yield from load_fences(self._dialogue, self._firmware, kept, way[0])

    def _append(self, sections: list[Section]) -> Exchange[None]:
        """A failsafe would join a half-written path too, so its markers are written last."""
        markers = {seq: MARKER for section in sections for seq in section.find(MARKER)}
        yield from append(self._dialogue, items_of(sections) | dict.fromkeys(markers, BLANK))
        self._flight.mission.sections += sections
        yield from append(self._dialogue, markers)

    def _switch(
        self,
        section: Section,
        entry: Callable[[], int | None],
        check: Callable[[], None],
        items_done: Callable[[], int] = lambda: 0,
    ) -> Exchange[None]:
        flight = self._flight
        try:
            for _ in range(ATTEMPTS):
                waypoint = yield from self._moment(entry, check)
                flight.ordered = section
                seq = section.seqs(waypoint)[items_done()]
                self._dialogue.tell(mavlink.MAV_CMD_DO_SET_MISSION_CURRENT, seq)
                yield from self._verdict(
                    lambda: flight.section is section, lambda: flight.reported_s
                )
                if flight.section is section:
                    return
        finally:
            flight.ordered = None
        raise RequestError("the vehicle stayed on its old route")

    def _moment(self, entry: Callable[[], int | None], check: Callable[[], None]) -> Exchange[int]:
        """Wait until fresh reports show that it can leave its route, and return for where."""
        while True:
            yield from guarded(self._until(lambda: self._is_free() and entry() is not None), check)
            yield from guarded(self._look(), check)
            if self._is_free() and (waypoint := entry()) is not None:
                return waypoint

    def _replace(self, section: Section, check: Callable[[], None]) -> Exchange[None]:
        """PX4 keeps its old mission until a new one is whole, and then starts it at once."""
        flight = self._flight
        yield from self._moment(lambda: 0, check)
        flight.mission.sections.append(section)
        flight.ordered = section
        self.committed, reason = True, "the vehicle stayed on its old route"

        def check_until_switched() -> None:
            if flight.section is not section:
                check()

        try:
            yield from guarded(upload(self._dialogue, section.items), check_until_switched)
        except RequestError as error:
            reason = str(error)
        yield from self._verdict(lambda: flight.section is section, lambda: flight.reported_s)
        if flight.section is not section:
            raise RequestError(reason)

    def _fly_on(self, sections: list[Section]) -> Exchange[None]:
        """Leave only `sections` open to failsafes. The event is out, so nothing here fails."""

        def give_way() -> None:
            self._check_no_failsafe()
            if self.awaited:
                raise RequestError("another request is waiting")

        self.committed = True
        with suppress(RequestError):
            if self._flight.held:
                yield from self.resume()
            opening = self._rewrite(sections[0].find(BLANK), MARKER)
            yield from guarded(opening, self._check_no_failsafe)
            old_markers = self._flight.mission.markers_outside(sections)
            yield from guarded(self._rewrite(old_markers, BLANK), give_way)

    def _rewrite(self, seqs: list[int], item: Item) -> Exchange[None]:
        if seqs:
            yield from append(self._dialogue, dict.fromkeys(seqs, item))
            self._flight.mission.rewrite(seqs, item)

    def _change_mode(self, mode: int, by_s: float = math.inf) -> Exchange[None]:
        flight = self._flight
        for _ in range(ATTEMPTS):
            yield from guarded(self._look(), self._check)
            if flight.mode == mode:
                return
            if mode == self._firmware.hold_mode and flight.releasing:  # As `adopt` relies on.
                yield from guarded(self._until(lambda: not flight.releasing), self._check)
                continue
            if self._dialogue.now_s > by_s:
                break
            flight.ordered_modes.add(mode)
            select_mode(self._dialogue, self._firmware, mode)
            yield from self._verdict(lambda: flight.mode == mode, lambda: flight.heartbeat_s)
            if flight.mode == mode:
                return
            flight.ordered_modes.discard(mode)
        raise RequestError(f"the vehicle did not change to {self._firmware.mode_name(mode)}")

    def _look(self) -> Exchange[None]:
        """Wait until what we know of its mode and its progress is fresh."""
        dialogue, flight = self._dialogue, self._flight

        def fresh() -> bool:
            return dialogue.now_s - min(flight.reported_s, flight.heartbeat_s) < FRESH_S

        deadline_s = dialogue.now_s + PATIENCE_S
        while not fresh():
            if dialogue.now_s >= deadline_s:
                raise RequestError("the vehicle is not reporting its progress")
            self._prompt()
            yield from dialogue.until(fresh, max(dialogue.retry_s, 0.5))

    def _verdict(self, done: Callable[[], bool], reported_s: Callable[[], float]) -> Exchange[None]:
        """Wait until it is done, or until a report that should have shown it does not."""
        was_committed, self.committed = self.committed, True
        due_s = self._dialogue.now_s + max(_ROUND_TRIP_S, 2 * self._dialogue.retry_s)
        self._prompt()
        yield from self._until(lambda: done() or reported_s() > due_s or self._flight.landed)
        self.committed = was_committed

    def _prompt(self) -> None:
        for message_id in mavlink.MAVLINK_MSG_ID_HEARTBEAT, mavlink.MAVLINK_MSG_ID_MISSION_CURRENT:
            self._dialogue.tell(mavlink.MAV_CMD_REQUEST_MESSAGE, message_id)

    def _until(self, holds: Callable[[], bool]) -> Exchange[None]:
        yield from self._dialogue.until(holds, math.inf)
