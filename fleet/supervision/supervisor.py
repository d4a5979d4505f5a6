"""Look at each drone as its telemetry comes, and answer the one in trouble before all else.

The fleet is replanned afterwards, in the background. An error in the supervision of one drone
is put on record and leaves it on its validated mission; the others are looked at as usual.
"""

import logging
import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from firmware_bridge.adsb import Traffic
from firmware_bridge.events import Dropped, Failed, Request
from fleet.decisions import Command, Trigger
from fleet.desk import Desk
from fleet.supervision import (
    answering,
    commands,
    handback,
    intent,
    lookout,
    routes,
    shadows,
    standing_by,
)
from fleet.supervision.attendant import Attendant
from fleet.supervision.concern import Concern
from fleet.supervision.transponders import Transponders
from fleet.supervision.watch import Watch
from fleet.supervision.windage import Windage
from fleet.unit import Unit
from fleet.view import Severity
from planner.diversion import Aim
from planner.operation import Pad
from planner.order import Order

SHADOW_S = 1.0
MEETINGS_S = 3.0  # between looks for flights that would meet
RETRY_S = 1.0
SLIP_S = 15.0  # a flight this much earlier or later than when it was validated is so again
MOST_TIMINGS = 10_000


class Supervisor:
    def __init__(self, desk: Desk, traffic: Traffic) -> None:
        self._desk, self._traffic = desk, traffic
        self._transponders = Transponders(desk)
        self._attendants = {unit: Attendant(desk, unit) for unit in desk.units.values()}
        self._shadowed_s = self._scanned_s = -math.inf
        self._errors: set[tuple[Unit | None, type]] = set()
        self._windage = Windage(desk)
        self._stood_on: set[Pad | None] = set()
        self._began_s = 0.0
        self._asked = False  # this round answers the operator or a new world, not telemetry
        self.stopwatch = time.perf_counter
        self.longest_round_s = math.inf  # of answering: nothing is sent or heard meanwhile
        # From the tick that brought an event to the validated answer, queueing included.
        self.diversion_ms: deque[float] = deque(maxlen=MOST_TIMINGS)  # of telemetry
        self.review_ms: deque[float] = deque(maxlen=MOST_TIMINGS)  # of the operator or the world
        self.turn_s: deque[float] = deque(maxlen=MOST_TIMINGS)  # from there until it has switched

    @contextmanager
    def round(self) -> Iterator[None]:
        """Enclose the reading of the link, and supervise by what it brought."""
        self._began_s = self.stopwatch()
        yield
        now_s = self._desk.now_s
        for unit, attendant in self._attendants.items():
            with self.guard(unit):
                attendant.look()
        if self._asked or abs(now_s - self._shadowed_s) >= SHADOW_S:
            self._shadowed_s = now_s
            self._look_ahead()
            with self.guard(None):
                self._windage.allow_for(self._watches())
        self._answer_all()
        if abs(now_s - self._scanned_s) >= MEETINGS_S:
            self._scanned_s = now_s
            with self.guard(None):
                self._keep_apart()
            self._answer_all()
        self._asked = False
        for unit, attendant in self._attendants.items():
            intent.keep(self._desk, unit, attendant.watch)

    @contextmanager
    def guard(self, unit: Unit | None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if (unit, type(error)) not in self._errors:
                self._errors.add((unit, type(error)))
                logging.getLogger(__name__).exception("supervision failed")
                text = f"Roost failed in watching {unit.id if unit else 'the traffic'}: {error!r}"
                self._desk.log("error", text, unit, Severity.ALARM)

    def review(self) -> None:
        """The world has changed under the flights in the air."""
        self._asked = True
        for watch in self._watches():
            watch.reconsider()

    def refusal(self, unit: Unit, command: Command) -> str:
        """Why the operator's command cannot be carried out; empty if it can."""
        return commands.refusal(unit, self._attendants[unit].watch, command)

    def command(self, unit: Unit, command: Command) -> None:
        self._asked = True
        commands.take(watch := self._watch(unit), command)
        intent.keep(self._desk, unit, watch)

    def dropped(self, unit: Unit, event: Dropped, order: Order) -> None:
        """Parcels leave in order: if this one stayed, the next address would get it."""
        watch = self._watch(unit)
        if not event.confirmed and watch.drops_made < len(watch.flight.track.drops):
            doubt = "failed" if event.kept else "is in doubt"
            watch.raise_(
                Concern(Trigger.RELEASE, f"the release of {order.id} {doubt}", aim=Aim.RETURN)
            )
        if event.kept:
            self._desk.ground(unit, f"it did not release {order.id}")
        routes.lighten(watch)

    def switched(self, unit: Unit, landing: bool = False) -> None:
        """The vehicle is on the way that it was sent."""
        watch = self._watch(unit)
        self.turn_s.append(self._desk.now_s - watch.asked_s)
        watch.answered = []
        watch.put_off = watch.failures = 0
        routes.take_up_diversion(watch, landing)

    def returning(self, unit: Unit) -> None:
        routes.take_up_return(self._watch(unit))

    def failed(self, unit: Unit, event: Failed) -> None:
        """The cause is still there, so it is weighed again, from where the drone now is."""
        if event.request not in (Request.HOLD, Request.RESUME):
            unit.diversion = None
        if (watch := self._attendants[unit].watch) is None:
            return
        superseded = event.reason.startswith("superseded")
        if not (watch.failures or superseded):
            text = f"{unit.id} failed to {event.request.value}, and is as it was: {event.reason}"
            self._desk.log("diversion failed", text, unit, Severity.ALARM)
        if event.request is Request.HOLD and not superseded:
            if watch.standby:
                watch.standby.steps.clear()
            if watch.told_to_hold and not unit.vehicle.held:
                watch.told_to_hold = False
                watch.reconsider()
        if event.request is Request.ESCAPE:
            unit.escapes = ()
        watch.failures += event.request is not Request.HOLD and not superseded
        watch.borne = watch.borne if superseded else {}
        watch.retry_s = self._desk.now_s + RETRY_S
        while watch.answered:
            watch.raise_(watch.answered.pop())

    def _watch(self, unit: Unit) -> Watch:
        watch = self._attendants[unit].watch
        assert watch, f"{unit.id} has no flight"
        return watch

    def _watches(self) -> list[Watch]:
        return [watch for each in self._attendants.values() if (watch := each.watch)]

    def _look_ahead(self) -> None:
        desk, watches = self._desk, self._watches()
        with self.guard(None):
            others = self._transponders.others(self._traffic.aircraft(desk.now_s))
            desk.traffic = shadows.traffic(desk.operation, others, desk.now_s)
        # A crew or a pilot can put one drone on the pad that another is bound for.
        stood_on, self._stood_on = self._stood_on, {u.pad or u.blocks for u in desk.units.values()}
        newly_taken = self._stood_on - stood_on
        for watch in watches:
            with self.guard(watch.unit):
                routes.follow_landing(watch)
                if watch.flight.destination in newly_taken:
                    watch.reconsider()
                before, watch.unit.shadow = watch.unit.shadow, shadows.shadow(watch)
                if watch.unit.shadow and not before:
                    self._scanned_s = -math.inf
                if abs(watch.flight.start_s - watch.reviewed_start_s) > SLIP_S:
                    self._review(watch)

    def _review(self, watch: Watch) -> None:
        """While another route is on its way to it, only what cannot wait for that is raised."""
        unit = watch.unit
        waiting = watch.standby or (unit.diversion and unit.vehicle.held)
        if watch.landing or watch.health.fallen or (waiting and watch.reviewed_start_s < math.inf):
            return
        watch.reviewed_start_s = watch.flight.start_s
        for concern in lookout.review(watch, self._desk.situation(self._desk.now_s)):
            why = answering.hindrance(watch, concern.pressing)
            if concern.trigger not in watch.concerns and why and why not in answering.BRIEF:
                text = f"{unit.id} cannot be turned, though {concern.cause}: {why}"
                self._desk.log("breach", text, unit, Severity.ALARM)
            if concern.urgent or not unit.diversion:
                watch.raise_(concern)

    def _answer_all(self) -> None:
        now_s, began_s = self._desk.now_s, self.stopwatch()
        waiting = [watch for watch in self._watches() if watch.concerns or watch.hold_wanted]
        for watch in sorted(waiting, key=_precedence):
            if now_s >= watch.retry_s:
                watch.retry_s = now_s + RETRY_S  # which stands if it fails
                with self.guard(watch.unit):
                    self._answer(watch)
                    watch.retry_s = now_s
                if self.stopwatch() - began_s > self.longest_round_s:
                    return

    def _answer(self, watch: Watch) -> None:
        commands.let_landing_lapse(watch)
        concerns = list(watch.concerns.values())
        why = answering.hindrance(watch, watch.hold_wanted or any(c.pressing for c in concerns))
        if watch.hold_wanted:
            commands.try_hold(watch, why)
            return
        if why in ("", answering.CHANGING) and self._stops_short(watch, concerns):
            return
        if watch.standby and standing_by.goes_on(watch, watch.standby):
            return
        if not why:
            self._choose(watch)
        elif why == answering.CHANGING and answering.is_overtaken(watch):
            watch.unit.vehicle.hold()
        elif watch.unit.vehicle.piloted:
            handback.prepare(watch)
        elif why == answering.HOLDING:
            watch.standby = None
            if watch.concerns.pop(Trigger.BATTERY, None):
                watch.raise_(commands.outlasts_hold(watch))

    def _choose(self, watch: Watch) -> None:
        concerns = list(watch.concerns.values())
        # Where to stop is no help, nor is an upload, which all but stops it.
        hurried = standing_by.only_meetings(watch) and not watch.unit.vehicle.held
        diversion = answering.weigh(watch, concerns, may_upload=not hurried)
        place = standing_by.rather_than(watch, diversion.way)
        self._time()
        if place:
            standing_by.begin(watch, concerns, place)
            return
        watch.concerns, watch.standby = {}, None
        answering.act(watch, concerns, diversion)
        if hurried:  # it is the other's turn
            self._scanned_s = -math.inf

    def _stops_short(self, watch: Watch, concerns: Sequence[Concern]) -> bool:
        """Answer what is urgent with a refuge, unless flying on is as good. Each is tried once."""
        if not (urgent := [each for each in concerns if each.urgent]):
            return False
        watch.concerns |= {each.trigger: replace(each, urgent=False) for each in urgent}
        place = standing_by.find(watch)
        if place is None or not any(standing_by.helps(watch, place, each) for each in urgent):
            return False
        if watch.standby and standing_by.is_bound_for(watch.standby, place):
            return False
        self._time()
        standing_by.begin(watch, urgent, place)
        return True

    def _time(self) -> None:
        timings = self.review_ms if self._asked else self.diversion_ms
        timings.append(1000 * (self.stopwatch() - self._began_s))

    def _keep_apart(self) -> None:
        """Of two drones that would meet, one that is under way and in less trouble gives way."""
        desk, able = self._desk, ("", answering.CHANGING, answering.HOLDING)
        free = [watch for watch in self._watches() if answering.hindrance(watch, False) in able]
        if not free:
            return
        meetings = dict(lookout.meetings(desk.operation.rules, free, desk.situation(desk.now_s)))
        yielding: set[str] = set()
        for watch in sorted(
            meetings, key=lambda w: (w.unit.vehicle.held, w.aim, w.unit.vehicle.busy)
        ):
            if (meeting := meetings[watch]).other not in yielding:
                yielding.add(watch.unit.id)
                watch.borne[meeting.rule, meeting.other] = meeting.gap
                watch.raise_(lookout.concern_over(meeting, meeting.other in desk.units, desk.now_s))


def _precedence(watch: Watch) -> tuple[bool, int, float]:
    """What cannot wait, then the gravest, then whichever was looked at longest ago."""
    return not any(each.urgent for each in watch.concerns.values()), -watch.aim, watch.retry_s
