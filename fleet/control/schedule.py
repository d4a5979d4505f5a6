"""Sorties, flown and planned, as a list, a timeline and profiles.

What has been launched comes from the records, so a live station and a replay show it alike.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import sqlalchemy
from sqlmodel import Session, col, func, select

from fleet.approvals import Sortie
from fleet.charts import points, profile_of
from fleet.desk import Desk
from fleet.errors import UnknownError
from fleet.plan_view import Activity, Profile, ProfilePoint, Schedule, SortieState, SortieView, Span
from fleet.store.records import pad_of
from fleet.store.tables import FlightRow, ProfileRow, SampleRow
from fleet.view import Recording
from maps.projection import Projection
from planner.flight import Flight
from planner.operation import Operation, Pad, Rules

SHOWN_S = 16 * 3600.0  # of the past, and of the future


class Launch(NamedTuple):
    """A flight's row without its track, which is slow to read."""

    id: int
    drone: str
    sortie: str | None
    origin: str | None
    destination: str | None
    aboard: list[str]
    start_s: float
    end_s: float | None
    outcome: str | None
    battery_start_wh: float
    battery_end_wh: float | None
    planned_wh: float
    planned_end_s: float
    releases: int | None

    @property
    def drops(self) -> list[str]:
        return self.aboard[: self.releases or 0]


_LAUNCHED = sqlalchemy.select(
    *(getattr(FlightRow, name) for name in Launch._fields[:-2]),
    func.json_extract(FlightRow.track, "$[#-1][0]"),
    func.json_array_length(FlightRow.drops),
).where(col(FlightRow.outcome).is_distinct_from("aborted"))


@dataclass(frozen=True)
class Hop:
    """A flight or a diversion, as much as the schedule shows of it."""

    sortie: str
    state: SortieState
    drone: str
    origin: Pad | None
    destination: Pad | None
    start_s: float
    end_s: float
    drops: list[str]
    energy_wh: float
    start_charge: float
    end_charge: float


def planned_sorties(desk: Desk) -> dict[str, tuple[Sortie, SortieState]]:
    """A drone may fly the same empty sortie twice. Only the first of them has the plain id."""
    found: dict[str, tuple[Sortie, SortieState]] = {}
    for unit in desk.units.values():
        for sortie in desk.sorties(unit):
            name, approver = sortie.id, desk.approvals.approver(sortie)
            while name in found:
                name, approver = f"{name}+", desk.approvals.standing
            found[name] = sortie, SortieState.PLANNED if approver is None else SortieState.APPROVED
    return found


def planned_hops(name: str, sortie: Sortie, state: SortieState) -> Iterator[Hop]:
    for flight in sortie.flights:
        full_wh = flight.drone.aircraft.battery_wh
        ends = flight.origin, flight.destination, flight.start_s, flight.end_s
        drops = [order.id for order in flight.aboard[: len(flight.track.drops)]]
        charges = flight.battery_start_wh / full_wh, flight.battery_end_wh / full_wh
        yield Hop(name, state, sortie.drone, *ends, drops, flight.track.energy_wh, *charges)


def launched(session: Session, start_s: float, end_s: float = math.inf) -> list[Launch]:
    return _launches(session, col(FlightRow.start_s).between(start_s, end_s))


def flown_hops(rows: Sequence[Launch], full_wh: Mapping[str, float], now_s: float) -> list[Hop]:
    hops, following = [], dict[str, Launch]()
    for row in reversed([row for row in rows if row.drone in full_wh and row.sortie]):
        drops, destination = row.drops, pad_of(row.destination)
        if row.outcome == "diverted" and row.drone in following:
            drops = [name for name in drops if name not in following[row.drone].aboard]
            destination = None
        following[row.drone], end_wh = row, row.battery_end_wh
        if row.end_s is None or end_wh is None or row.end_s > now_s:
            state, end_s = SortieState.FLYING, row.end_s or max(row.planned_end_s, now_s)
            end_wh = row.battery_start_wh - row.planned_wh
            if row.end_s and row.start_s > now_s:  # still to come, in a replay
                state = SortieState.APPROVED
        else:
            state, end_s = SortieState.FLOWN, row.end_s
        share = min((end_s - row.start_s) / max(row.planned_end_s - row.start_s, 1), 1)
        energy_wh = row.planned_wh * (share if row.outcome == "diverted" else 1)
        ends = pad_of(row.origin), destination, row.start_s, end_s
        charges = row.battery_start_wh / full_wh[row.drone], end_wh / full_wh[row.drone]
        hops.append(Hop(row.sortie or "", state, row.drone, *ends, drops, energy_wh, *charges))
    return hops[::-1]


def schedule(hops: Iterable[Hop], pads: Mapping[str, Pad], shown: Recording) -> Schedule:
    """`pads` are where the drones that have no hops stand."""
    by_sortie, by_drone = defaultdict(list), defaultdict(list)
    for hop in hops:
        by_sortie[hop.sortie].append(hop)
        by_drone[hop.drone].append(hop)
    sorties = sorted(map(_sortie, by_sortie.values()), key=lambda sortie: sortie.start_s)
    spans = [span for each in by_drone.values() for span in _spans(each, shown)]
    spans += [
        Span(drone, Activity.PARKED, shown.start_s, shown.end_s, "", *pad)
        for drone, pad in pads.items()
        if drone not in by_drone
    ]
    return Schedule(sorties, spans)


def planned_profile(operation: Operation, name: str, sortie: Sortie, state: SortieState) -> Profile:
    flights: Sequence[Flight] = sortie.flights
    planned = [row for flight in flights for row in profile_of(flight, operation.world.terrain)]
    drops = [(order.id, at_s) for flight in flights for order, at_s in flight.deliveries]
    view = _sortie(list(planned_hops(name, sortie, state)))
    return Profile(view, list(map(_point, planned)), [], drops, *_limits(operation.rules))


def flown_profile(
    session: Session,
    name: str,
    full_wh: Mapping[str, float],
    projection: Projection,
    rules: Rules,
    now_s: float,
) -> Profile:
    if not (rows := _launches(session, col(FlightRow.sortie) == name)):
        raise UnknownError(f"There is no sortie {name!r}; the plan may have changed.")
    hops, planned = flown_hops(rows, full_wh, now_s), []
    drops: list[tuple[str, float]] = []
    for row, hop in zip(rows, hops, strict=True):
        sent, drawn = session.get_one(FlightRow, row.id), session.get(ProfileRow, row.id)
        until_s = hop.end_s if row.outcome == "diverted" else row.planned_end_s + 1
        planned += [_point(each) for each in (drawn.points if drawn else ()) if each[0] <= until_s]
        times_s = (sent.track[point][0] for point in sent.drops or ())
        drops += zip(hop.drops, times_s, strict=False)
    of_sortie = col(SampleRow.flight_id).in_([row.id for row in rows])
    samples = session.exec(select(SampleRow).where(of_sortie, SampleRow.time_s <= now_s)).all()
    places = points(projection.to_xy([s.lat for s in samples], [s.lon for s in samples]))
    flown = [
        ProfilePoint(sample.time_s, place, sample.alt_m, sample.ground_m, sample.charge)
        for sample, place in zip(samples, places, strict=True)
    ]
    return Profile(_sortie(hops), planned, flown, drops, *_limits(rules))


def _launches(session: Session, which: sqlalchemy.ColumnElement[bool]) -> list[Launch]:
    # Sorted here, as SQLite would scan every flight to give them in order.
    return sorted(map(Launch._make, session.connection().execute(_LAUNCHED.where(which))))


def _sortie(hops: Sequence[Hop]) -> SortieView:
    first, last = hops[0], hops[-1]
    stops = [stop for hop in hops for stop in (*hop.drops, *(hop.destination or ())[:1]) if stop]
    flying = any(hop.state is SortieState.FLYING for hop in hops)
    return SortieView(
        first.sortie,
        first.drone,
        SortieState.FLYING if flying else last.state,
        first.origin.site if first.origin else "",
        last.destination.site if last.destination else "ground",
        stops,
        [name for hop in hops for name in hop.drops],
        first.start_s,
        last.end_s,
        round(sum(hop.energy_wh for hop in hops), 1),
        round(min(hop.end_charge for hop in hops), 3),
    )


def _spans(hops: Sequence[Hop], shown: Recording) -> Iterator[Span]:
    first, last = hops[0], hops[-1]
    if first.origin and first.start_s > shown.start_s:
        times_s = shown.start_s, first.start_s
        yield Span(first.drone, Activity.PARKED, *times_s, first.sortie, *first.origin)
    for hop, following in pairwise([*hops, None]):
        assert hop
        yield Span(hop.drone, Activity.FLIGHT, hop.start_s, hop.end_s, hop.sortie)
        if following and (pad := following.origin) and following.start_s > hop.end_s:
            gains = following.start_charge > hop.end_charge + 0.01
            activity = Activity.CHARGE if gains else Activity.PARKED
            yield Span(hop.drone, activity, hop.end_s, following.start_s, following.sortie, *pad)
    if last.destination and last.end_s < shown.end_s:
        yield Span(last.drone, Activity.PARKED, last.end_s, shown.end_s, "", *last.destination)


def _point(row: Sequence[float]) -> ProfilePoint:
    time_s, east_m, north_m, alt_m, ground_m, charge = row
    return ProfilePoint(time_s, (east_m, north_m), alt_m, ground_m, charge)


def _limits(rules: Rules) -> tuple[float, float, float]:
    return rules.reserve, rules.clearance_m, rules.ceiling_m
