"""What lies ahead of a flight that it was not cleared for: the world's changes, and traffic.

The validator is the judge of both. A breach that has been weighed already is not raised again
unless it has become worse.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fleet.decisions import Closure, Trigger
from fleet.supervision.concern import Concern
from fleet.supervision.watch import Watch
from maps.arrays import Floats
from planner.diversion import SOON_S, Aim, is_minor
from planner.flight import Flight, KeepOut, Situation
from planner.operation import Rules
from planner.validator import Rule, Violation, encounters, validate

UPON_IT_S = 3.0  # a zone this near is one that it is in
URGENT_S = 60.0  # an upload may not be done by then
SILENCE_S = 60.0  # that could follow, in which it would fly on
LANDING_S = 45.0
RESUMING_S = (0.0, 10.0)  # that it may lose in being told, and in gathering speed
AHEAD_S = SOON_S - 15.0  # so that a meeting which is raised is never too far off to be answered

# Only aircraft that come nearly too close on these coarse samples are validated.
NEAR_M = (30.0, 30.0, 6.0)
NEAR_KEEP_OUT_M = 150.0
_SOON_S = np.arange(0.0, AHEAD_S + 2, 2.0)
_AROUND_S = np.arange(-6.0, AHEAD_S + 8, 2.0)

# The share of a separation below which it is raised, and how much less counts as worse.
GAPS = {Rule.SEPARATION: 0.95, Rule.KEEP_OUT: 0.7}
WORSE_GAP = 0.2


def review(watch: Watch, situation: Situation) -> Iterator[Concern]:
    """Validate the rest of a flight against the world as it now is."""
    operation, now_s, rest = watch.desk.operation, situation.now_s, watch.rest()
    held, pad = watch.unit.vehicle.held or watch.told_to_hold, rest.destination
    dead = pad and Closure(pad.site, charger=True) in watch.desk.closures
    if dead and watch.aim < Aim.RETURN and pad not in (watch.unit.drone.home, watch.unpowered):
        watch.unpowered = pad
        yield Concern(Trigger.PAD, f"there is no power at {pad}", aim=Aim.RECHARGE)
    for breach in validate(operation, replace(situation, airborne=(), keep_outs=()), [rest]):
        if (breach.rule, breach.other) in watch.borne:
            continue
        if breach.rule is Rule.ZONE:
            inside = (ahead_s := breach.from_s - now_s) < UPON_IT_S
            cause = f"{'it is in or beside' if inside else 'its route meets'} zone {breach.other}"
            urgent = inside or (not held and ahead_s < URGENT_S + SILENCE_S)
            figures = {"zone_in_s": ahead_s, "zone_left_in_s": breach.until_s - now_s}
            figures["share_of_margin"] = breach.gap
            yield Concern(Trigger.ZONE, cause, figures, pressing=urgent, urgent=urgent)
        elif breach.rule is Rule.PAD:
            urgent = not held and rest.track.duration_s < URGENT_S + LANDING_S
            yield Concern(Trigger.PAD, f"it {breach.detail}", pressing=urgent, urgent=urgent)
        elif breach.rule in (Rule.WEATHER, Rule.HEADWAY):
            aim = Aim.SHELTER if breach.rule is Rule.WEATHER else Aim.DELIVER
            yield Concern(Trigger.WEATHER, f"by the forecast it {breach.detail}", aim=aim)
        elif breach.rule in (Rule.TERRAIN, Rule.CEILING):
            yield Concern(Trigger.TERRAIN, f"its route {breach.detail}")


def meetings(
    rules: Rules, watches: Sequence[Watch], situation: Situation
) -> Iterator[tuple[Watch, Violation]]:
    """Each flight's first meeting within the next minute or so."""
    now_s = situation.now_s
    flights = situation.airborne
    places = np.array([_places_soon(flight, now_s, _AROUND_S) for flight in flights])
    spans = sliding_window_view(places, len(_AROUND_S) - len(_SOON_S) + 1, axis=1)
    reach_m = np.add([*[rules.separation_m] * 2, rules.vertical_separation_m], NEAR_M)
    lows, highs = places.min(axis=1) - reach_m, places.max(axis=1) + reach_m
    seen = {watch.unit.id for watch in watches if not watch.unit.shadow}
    for watch in watches:
        flight = watch.unit.airborne[0]
        own = _places_soon(flight, now_s, _SOON_S)
        about = np.flatnonzero(((lows <= own.max(axis=0)) & (highs >= own.min(axis=0))).all(axis=1))
        within = np.abs(spans[about] - own[:, :, None]) < reach_m[:, None]
        close = about[np.any(within.all(axis=2), axis=(1, 2))].tolist()
        near = [flights[i] for i in close if flights[i].drone.id != watch.unit.id]
        # The allowance for timing must not put a drone back where it has been seen to leave.
        near = [_soon(each, now_s - 1) if each.drone.id in seen else each for each in near]
        keep_outs = [each for each in situation.keep_outs if _may_enter(own, each, now_s)]
        if near or keep_outs:
            met = encounters(
                rules, Situation(now_s, (), {}, near, keep_outs), [_soon(flight, now_s)]
            )
            if met := [each for each in met if _is_news(watch, each)]:
                yield watch, min(met, key=lambda each: (each.rule, each.from_s))


def is_clear(watch: Watch, situation: Situation) -> bool:
    """Whether a drone that is holding would meet nobody soon if it flew on."""
    rules, now_s, rest = watch.desk.operation.rules, situation.now_s, watch.rest()
    starts = (_soon(replace(rest, start_s=now_s + late_s), now_s) for late_s in RESUMING_S)
    met = (each for soon in starts for each in encounters(rules, situation, [soon]))
    return all(is_minor(each, now_s) for each in met)


def concern_over(meeting: Violation, ours: bool, now_s: float) -> Concern:
    figures = {"meeting_in_s": meeting.from_s - now_s, "share_of_separation": meeting.gap}
    where = meeting.other if meeting.rule is Rule.SEPARATION else f"where {meeting.other} may be"
    cause = f"it would pass too close to {where} in {figures['meeting_in_s']:.0f} s"
    return Concern(Trigger.SEPARATION if ours else Trigger.TRAFFIC, cause, figures, urgent=True)


def _is_news(watch: Watch, meeting: Violation) -> bool:
    weighed = watch.borne.get((meeting.rule, meeting.other), math.inf)
    return meeting.gap < min(GAPS[meeting.rule], weighed - WORSE_GAP)


def _soon(flight: Flight, now_s: float) -> Flight:
    rest = replace(flight, start_s=max(now_s, flight.start_s))
    track = flight.track.after(now_s - flight.start_s).split([AHEAD_S])
    kept = track.elapsed_s <= AHEAD_S + 1
    return replace(
        rest, track=replace(track, points=track.points[kept], elapsed_s=track.elapsed_s[kept])
    )


def _places_soon(flight: Flight, now_s: float, from_now_s: Floats) -> Floats:
    seconds = (from_now_s + now_s - flight.start_s).astype(int)
    return flight.track.each_second.take(seconds, axis=0, mode="clip")


def _may_enter(places: Floats, keep_out: KeepOut, now_s: float) -> bool:
    centres = keep_out.centre + np.outer(_SOON_S + now_s - keep_out.from_s, keep_out.velocity_ms)
    return bool(
        np.abs(places - centres)[:, :2].max(axis=1).min() < keep_out.radius_m + NEAR_KEEP_OUT_M
    )
