"""Choose among the ways that are open to a flight.

Ways are tried mildest first, and the first that keeps every rule and its reserve is taken, so
the usual answer costs a track or two. If there is none, the validator's breaches rank them:
keep flying, keep apart, leave the zone, keep the reserve.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from planner.airways import Airways
from planner.answers import Answer, Rejected
from planner.diversion.giving_way import giving_way
from planner.diversion.menu import Menu, least_charge
from planner.diversion.predicament import Aim, Predicament, Way, describe
from planner.diversion.ways import Ways
from planner.flight import Situation
from planner.operation import Pad
from planner.validator import Rule, Violation, encounters, validate
from planner.validator.tracks import EMPTY

SOON_S = 90.0  # a meeting further off than this can still be settled later, by either party
NEAR_PAD_S = 60.0  # how much longer a failing aircraft is flown on for a pad
WIDE_ENOUGH = 0.8  # of a keep-out, which is generous: no stop is given up for the rest
EXIT_SLACK_S = 4.0
STEADINESS = 0.01  # of the battery: what a new way must save on the one being flown
MOST_WITH_DROPS = 4  # that are judged in vain, before only ways with no drops are left
MOST_GIVING_WAY = 2
FEW_TRIES = 2  # at giving way, for a meeting that can be settled later
MOST_REJECTED = 12

MEETINGS = (Rule.SEPARATION, Rule.KEEP_OUT)
_WORSE_THAN_A_FIELD = (Rule.FLYABLE, Rule.TERRAIN, Rule.PAD, Rule.ZONE)


@dataclass(frozen=True)
class Diversion:
    way: Way
    rejected: list[Rejected]  # mildest first
    is_sound: bool  # it breaks no rule that another way could have kept


def divert(airways: Airways, situation: Situation, predicament: Predicament) -> Diversion:
    """Another drone's home pad is borrowed only to keep the emergency reserve, or off a field."""
    choice = _Choice(airways, situation, predicament)
    best = choice.make()
    if predicament.aim is Aim.LAND or choice.is_safe(best.way):
        return best
    borrowing = _Choice(airways, situation, replace(predicament, borrows=True))
    if borrowing.pads == choice.pads:
        return best
    other = borrowing.make()
    gains = best.way.flight.destination is None or other.way.charge > best.way.charge
    return other if other.way.flight.destination and gains else best


def is_minor(breach: Violation, now_s: float) -> bool:
    """A meeting that is still far off, or that only grazes a keep-out."""
    wide = breach.rule is Rule.KEEP_OUT and breach.gap >= WIDE_ENOUGH
    return wide or (breach.rule in MEETINGS and breach.from_s > now_s + SOON_S)


class _Choice:
    def __init__(self, airways: Airways, situation: Situation, predicament: Predicament) -> None:
        self._operation, self._situation = airways.operation, situation
        self._predicament, self._now_s = predicament, predicament.rest.start_s
        self._ways = Ways(airways, predicament)
        self._menu = Menu(self._operation, predicament, self._ways)
        self._judged: list[Way] = []
        self._short: list[Way] = []  # of charge, and so not judged unless all else fails
        self._gave_way = 0

    @property
    def pads(self) -> list[Pad]:
        return self._ways.pads

    def is_safe(self, way: Way) -> bool:
        reserved = way.charge >= self._operation.rules.emergency_reserve
        return reserved and way.flight.destination is not None

    def make(self) -> Diversion:
        aim = self._predicament.aim
        best = None if aim is Aim.LAND else self._best_aboard() or self._best_to_a_pad()
        if best is None or aim is Aim.DOWN or any(self._grave(best)):
            down = self._judge(self._menu.way(self._ways.down()))
            latest_s = down.flight.end_s + NEAR_PAD_S if aim is Aim.DOWN else math.inf
            if not best or best.flight.end_s > latest_s or self._grave(down) < self._grave(best):
                best = down
        return Diversion(best, self._rejected(best), self._is_sound(best))

    def _best_aboard(self) -> Way | None:
        if self._predicament.may_upload or not (present := self._menu.present):
            return None
        escapes = (self._menu.way(flight, n) for n, flight in self._predicament.escapes.items())
        best = max(map(self._judge, [present, *escapes]), key=self._merit)
        return None if any(self._grave(best)) else best

    def _best_to_a_pad(self) -> Way | None:
        for way in self._menu.mildest_first():
            if way.flight.track.drops and len(self._judged) >= MOST_WITH_DROPS:
                self._menu.forgo_drops()
            elif not self._menu.suffices(way):
                self._short.append(way)
            elif self._is_sound(way := self._mended(way)):
                return self._no_better(way) or way
        for way in sorted(self._short, key=_spare, reverse=True):
            if self._is_sound(self._mended(way)):
                break
        if all(any(self._grave(way)) for way in self._judged):
            for flight in self._ways.through_zones():
                self._judge(self._menu.way(flight))
        return max(self._judged, key=self._merit, default=None)

    def _no_better(self, way: Way) -> Way | None:
        """The way that it is on, if neither keeps the reserve and that one is safe enough."""
        rules, present = self._operation.rules, self._menu.present
        if way.charge >= rules.reserve or present not in self._short or present is None:
            return None
        safe = present.charge >= least_charge(rules, self._predicament.aim, 0)
        return present if safe and self._is_sound(present := self._judge(present)) else None

    def _mended(self, way: Way) -> Way:
        """Judged, and if it is a new track, bent to keep a rule that it only just breaks."""
        way = self._judge(way)
        flight, pad = way.flight, way.flight.destination
        if way.answer is Answer.CARRY_ON or way.escape is not None or pad is None:
            return way
        if {Rule.TERRAIN, Rule.CEILING, Rule.ZONE} & {each.rule for each in self._faults(way)}:
            stepped = self._ways.to(pad, len(flight.track.drops), gliding=False)
            if not isinstance(stepped, str):
                way = max(way, self._judge(self._menu.way(stepped)), key=self._merit)
        meetings = [each for each in way.breaches if each.rule in MEETINGS]
        if meetings and self._gave_way < MOST_GIVING_WAY:
            self._gave_way += 1
            first = min(meetings, key=lambda each: each.from_s)
            way = max([way, *self._giving_way(way, first)], key=self._merit)
        return way

    def _giving_way(self, way: Way, meeting: Violation) -> Iterator[Way]:
        """Each that is an improvement, as far as the first that meets nobody."""
        operation, lead_s = self._operation, self._predicament.lead_s
        best = self._clearance(way.breaches)
        tries = giving_way(self._ways, operation.world.terrain, way.flight, meeting, lead_s)
        for flight, manner in islice(tries, FEW_TRIES if is_minor(meeting, self._now_s) else None):
            met = tuple(encounters(operation.rules, self._situation, [flight]))
            if self._clearance(met) > best:
                yield (bent := self._judge(replace(self._menu.way(flight), manner=manner)))
                if self._merit(bent) > self._merit(way):
                    best = self._clearance(met)
                    if not met or (self._is_sound(bent) and not self._is_sound(way)):
                        return

    def _judge(self, way: Way) -> Way:
        breaches = validate(self._operation, self._situation, [self._menu.priced(way.flight)])
        self._judged.append(replace(way, breaches=tuple(sorted(breaches, key=lambda b: b.rule))))
        return self._judged[-1]

    def _faults(self, way: Way) -> list[Violation]:
        return [each for each in way.breaches if not self._is_excused(way, each)]

    def _is_excused(self, way: Way, breach: Violation) -> bool:
        """Whether no other way could be expected to do better."""
        if breach.rule is Rule.ZONE:
            return self._is_quickest_exit(breach)
        if breach.rule is Rule.FLYABLE and way.charge <= EMPTY:
            return self._menu.likely_charge(way.flight) > EMPTY
        if breach.rule in MEETINGS:
            return is_minor(breach, self._now_s)
        return breach.rule in (Rule.RESERVE, Rule.WEATHER)

    def _is_quickest_exit(self, breach: Violation) -> bool:
        """From a zone that it is in, or cannot now turn before, and not by going deeper."""
        if breach.from_s > self._now_s + self._predicament.lead_s + EXIT_SLACK_S:
            return False
        left_s = max((each.until_s for each in self._leaving), default=-math.inf)
        gap = min((each.gap for each in self._leaving), default=1.0)
        return breach.until_s <= left_s + EXIT_SLACK_S and breach.gap >= gap / 2

    @cached_property
    def _leaving(self) -> list[Violation]:
        """The zones that it breaches even by the shortest way out."""
        for pad in self._ways.pads:
            if not isinstance(flight := self._ways.to(pad, 0), str):
                breaches = validate(self._operation, Situation(self._now_s, (), {}), [flight])
                return [each for each in breaches if each.rule is Rule.ZONE]
        return []

    def _is_sound(self, way: Way) -> bool:
        return not self._faults(way)

    def _grave(self, way: Way) -> tuple[bool, ...]:
        broken = {each.rule for each in self._faults(way)}
        return tuple(rule in broken for rule in _WORSE_THAN_A_FIELD)

    def _clearance(self, breaches: tuple[Violation, ...]) -> tuple[float, float, bool]:
        """From aircraft soon, from where they may be soon, and from everything later."""
        soon = [each for each in breaches if each.from_s <= self._now_s + SOON_S]
        apart, clear = (
            min((math.floor(10 * each.gap) for each in soon if each.rule is rule), default=10)
            for rule in MEETINGS
        )
        return (
            apart,
            min(clear, 10 * WIDE_ENOUGH),
            not any(each.rule in MEETINGS for each in breaches),
        )

    def _merit(self, way: Way) -> tuple[object, ...]:
        faults, (apart, clear, unmet) = self._faults(way), self._clearance(way.breaches)
        broken = {each.rule for each in faults}
        flies = tuple(rule not in broken for rule in (Rule.FLYABLE, Rule.TERRAIN, Rule.PAD))
        trespass_s = sum(
            1 + each.until_s - each.from_s for each in faults if each.rule is Rule.ZONE
        )
        outside = all(each.gap for each in faults if each.rule is Rule.ZONE)
        keeps_out = outside, -math.ceil(trespass_s / EXIT_SLACK_S), Rule.CEILING not in broken
        if self._menu.suffices(way):
            use = True, Rule.HEADWAY not in broken, tuple(-n for n in self._menu.rank(way))
            return flies, apart, keeps_out, True, clear, use, unmet
        reserved = way.charge >= self._operation.rules.emergency_reserve
        return flies, apart, keeps_out, reserved, clear * reserved, (False, _spare(way)), unmet

    def _rejected(self, best: Way) -> list[Rejected]:
        def name(way: Way) -> tuple[Answer, str]:
            return way.answer, describe(way.flight.destination, len(way.flight.track.drops))

        whys = {(each.answer, each.way): each.why for each in self._menu.passed_over}
        for way in [*self._short, *self._judged]:
            if faults := self._faults(way):
                whys[name(way)] = f"it {faults[0].detail}"
            elif not self._menu.suffices(way):
                whys[name(way)] = self._menu.shortfall(way.charge, len(way.flight.track.drops))
            else:
                whys[name(way)] = f"it takes {way.flight.track.duration_s:.0f} s"
        whys.pop(name(best), None)
        rejected = [Rejected(answer, way, why) for (answer, way), why in whys.items()]
        return sorted(rejected, key=lambda each: list(Answer).index(each.answer))[:MOST_REJECTED]


def _spare(way: Way) -> float:
    return way.charge + STEADINESS * (way.answer is Answer.CARRY_ON or way.escape is not None)
