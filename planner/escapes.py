"""The ways down that a flight carries, so that leaving its route takes one command.

An escape is a flight with no drops, whose track begins with a leg of the track that it
leaves. One goes the same way but over the drops. The others branch off for the nearest free
pad, where that saves most. Each has passed the validator with the charge planned for its
branch, but pads fill and traffic moves, so it is judged again when it is wanted.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from maps.arrays import Floats
from planner.airways import Airways, Slot
from planner.flight import Flight
from planner.operation import Pad
from planner.order import Order
from planner.validator import check_escape

BRANCH_EVERY_S = 120.0
LEAST_SAVING_M = 1000.0  # a shorter cut is not worth its upload
MOST_BRANCHES = 4
LANDING_POINTS = 2  # under the last one at cruise height: the approach, and the ground


@dataclass(frozen=True)
class Escape:
    leaves_at: int  # the point of the main track that is this track's point 1
    flight: Flight


def same_way(airways: Airways, flight: Flight) -> Flight:
    """A flight's own track from the ground up, passing over its drops with every parcel."""
    track = flight.track
    low = [point - below for point in track.drops for below in range(LANDING_POINTS)]
    return ending_by(airways, flight, np.delete(track.points, low, axis=0), flight.aboard)


def ending_by(airways: Airways, flight: Flight, points: Floats, aboard: Sequence[Order]) -> Flight:
    """The flight with another track to its pad, which has no drops. `points` end on the ground."""
    slot = Slot(flight.start_s, flight.start_s)
    track = airways.descent(flight.drone.aircraft, slot, points[:-LANDING_POINTS], aboard)
    return replace(flight, origin=None, aboard=tuple(aboard), track=track)


def escapes(
    airways: Airways, flight: Flight, taken: Collection[Pad], most_points: int
) -> tuple[Escape, ...]:
    """In the order in which they leave, with at most `most_points` in all of the branches."""
    operation = airways.operation
    found = [Escape(1, same_way(airways, flight))] if flight.track.drops else []
    found = [each for each in found if not check_escape(operation, flight, each.flight, taken)]
    for point, pad in _shortcuts(airways, flight, taken)[:MOST_BRANCHES]:
        way = _branch(airways, flight, point, pad)
        fits = way is not None and len(way.track.points) <= most_points
        if way and fits and not check_escape(operation, flight, way, taken):
            most_points -= len(way.track.points)
            found.append(Escape(point, way))
    return tuple(sorted(found, key=lambda each: each.leaves_at))


def _shortcuts(airways: Airways, flight: Flight, taken: Collection[Pad]) -> list[tuple[int, Pad]]:
    """Points with a free pad much nearer than the flight's own, greatest saving first."""
    operation, track = airways.operation, flight.track
    points = list(_branch_points(flight))
    left_m = np.linalg.norm(np.diff(track.points[:, :2], axis=0), axis=1)[::-1].cumsum()[::-1]
    xy, left_m = track.points[points, :2], left_m[points]

    def may_save(pad: Pad) -> bool:
        straight_m = np.linalg.norm(xy - operation.pad_xy(pad), axis=1)
        return bool((left_m - straight_m >= LEAST_SAVING_M).any())

    if not (pads := list(filter(may_save, _free_pads(airways, flight, taken)))):
        return []
    airspace = airways.airspaces[airways.band_at(flight.start_s)]
    places = np.vstack([xy, [operation.pad_xy(pad) for pad in pads]])
    apart_m = airspace.distances_m(places)[: len(points), len(points) :]
    saving_m = left_m - apart_m.min(axis=1)
    best = [i for i in np.argsort(-saving_m).tolist() if saving_m[i] >= LEAST_SAVING_M]
    return [(points[i], pads[apart_m[i].argmin()]) for i in best]


def _branch_points(flight: Flight) -> Iterator[int]:
    """The point over each drop, and others at cruise height that are well spaced."""
    track, last_s = flight.track, 0.0
    for point in range(2, len(track.points) - LANDING_POINTS - 1):
        if not np.any(track.points[point, :2] != track.points[point - 1, :2]):
            last_s = float(track.elapsed_s[point])
        elif point + LANDING_POINTS in track.drops:
            yield point
        elif track.elapsed_s[point] - last_s >= BRANCH_EVERY_S:
            last_s = float(track.elapsed_s[point])
            yield point


def _free_pads(airways: Airways, flight: Flight, taken: Collection[Pad]) -> Iterator[Pad]:
    """One for each site that has any, and the drone's own where it has one."""
    operation = airways.operation
    for site in operation.sites.values():
        pads = [flight.destination, flight.drone.home]
        pads += [Pad(site.id, number) for number in range(len(site.pads))]
        here = (pad for pad in pads if pad and pad.site == site.id)
        if free := next((p for p in here if p not in taken and operation.is_open(p)), None):
            yield free


def _branch(airways: Airways, flight: Flight, point: int, pad: Pad) -> Flight | None:
    track, slot = flight.track, airways.slot_at(flight.start_s)
    aboard = flight.aboard[sum(drop < point for drop in track.drops) :]
    lead_in = track.points[point - 1 : point + 1]
    start_s = flight.start_s + float(track.elapsed_s[point - 1])
    battery_wh = flight.battery_start_wh - float(track.used_wh[point - 1])
    stops_xy = np.vstack([lead_in[-1, :2], airways.operation.pad_xy(pad)])
    later = Slot(slot.from_s, max(slot.until_s, start_s))
    way = airways.track(flight.drone.aircraft, later, stops_xy, aboard, lead_in)
    return Flight(flight.drone, None, pad, aboard, way, start_s, battery_wh) if way else None
