"""Turn the search's hops into flights: pads, exact tracks, and take-offs clear of each other.

Tours are placed whole, in order of take-off, and only ever delayed. An order that a delay
would make late is left out and reported, never flown late.
"""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from planner.flight import Flight, Situation, Stand
from planner.formulation import SPARE_CHARGE, Hop
from planner.ground import charged_wh, charging_s
from planner.operation import Drone, Pad, SiteKind
from planner.order import Order
from planner.pad_book import PadBook
from planner.search.bookings import PAD_CLEARING_S
from planner.track_book import Leg, TrackBook
from planner.traffic import Traffic

Tour = list[Hop]
PAD_RETRY_S = 30.0


@dataclass(frozen=True)
class Schedule:
    flights: list[Flight]
    late_s: dict[str, float]  # for each order left out, by how much it would have been late


class Scheduler:
    def __init__(self, tracks: TrackBook, situation: Situation) -> None:
        airways = tracks.airways
        self._airways, self._operation, self._tracks = airways, airways.operation, tracks
        self._now_s, self._stands = situation.now_s, dict(situation.stands)
        self._committed = {order.id for stand in self._stands.values() for order in stand.aboard}
        fleet = [drone.aircraft for drone in self._operation.drones.values()]
        fastest_ms = max((each.airspeed_ms + each.wind_limit_ms for each in fleet), default=0.0)
        self._traffic = Traffic(self._operation.rules, fastest_ms)
        for flight in situation.airborne:
            self._traffic.add(flight)
        self._pads = PadBook(self._operation)
        for drone, stand in self._stands.items():
            self._pads.book(stand.pad, drone, -math.inf, math.inf)
        self._flights: list[Flight] = []
        self._late_s: dict[str, float] = {}

    def schedule(self, hops: Mapping[str, Sequence[Hop]]) -> Schedule:
        drones = self._operation.drones
        self._tracks.survey(leg for n, day in hops.items() for leg in self._likely_legs(n, day))
        tours = {name: list(_tours(drones[name], day)) for name, day in hops.items() if day}
        self._bring_home([name for name in tours if not self._at_home(name)], tours)
        queue = [(day[0][0].takeoff_s, n) for n, day in tours.items() if day and self._at_home(n)]
        heapq.heapify(queue)
        while queue:
            name = heapq.heappop(queue)[1]
            self._place_in_time(drones[name], tours[name].pop(0))
            if tours[name]:
                heapq.heappush(queue, (tours[name][0][0].takeoff_s, name))
        return Schedule(sorted(self._flights, key=lambda flight: flight.start_s), self._late_s)

    def _likely_legs(self, name: str, day: Sequence[Hop]) -> Iterator[Leg]:
        drone, origin = self._operation.drones[name], self._stands[name].pad
        for hop in day:
            pad = self._pads.first_free(hop.destination, drone, hop.takeoff_s, 0.0)[1] or origin
            yield from self._tracks.legs(hop.takeoff_s, origin, hop.aboard[: hop.drops], pad)
            origin = pad

    def _at_home(self, name: str) -> bool:
        """And empty: a home that is no hub can be a mere charging stop."""
        stand = self._stands[name]
        return stand.pad == self._operation.drones[name].home and not stand.aboard

    def _bring_home(self, away: list[str], tours: dict[str, list[Tour]]) -> None:
        """Drones that are out go first, since they hold pads until they have somewhere to go."""
        drones = self._operation.drones
        while away:
            away.sort(key=lambda name: tours[name][0][0].takeoff_s)
            homed = (n for n in away if self._place_in_time(drones[n], tours[n][0]))
            # With pads full both ways, one drone moving up a stop lets another past.
            moved_up = (n for n in away if self._place_in_time(drones[n], tours[n][0][:1]))
            if name := next(homed, None):
                del tours[name][0]
                away.remove(name)
            elif name := next(moved_up, None):
                del tours[name][0][0]
            else:
                return

    def _place_in_time(self, drone: Drone, tour: Tour) -> bool:
        late_s: dict[str, float] = {}
        while flights := self._place(drone, tour):
            lateness = [(late, name) for late, name in self._lateness(flights) if late > 0]
            if not lateness:
                self._commit(flights)
                break
            seconds, order_id = max(lateness)
            late_s[order_id] = seconds
            tour = [_without(hop, order_id) for hop in tour]
            if self._at_home(drone.id) and not any(hop.drops for hop in tour):
                flights = []
                break
        self._late_s |= late_s
        return bool(flights)

    def _lateness(self, flights: list[Flight]) -> Iterator[tuple[float, str]]:
        """Seconds past its deadline for each order that is not aboard already."""
        loaded_s: dict[Order, float] = {}
        for flight in flights:
            for order in flight.aboard:
                loaded_s.setdefault(order, flight.start_s)
            for order, at_s in flight.deliveries:
                if order.id not in self._committed:
                    yield at_s - min(order.due_s, loaded_s[order] + order.most_aboard_s), order.id

    def _place(self, drone: Drone, tour: Tour) -> list[Flight]:
        """The tour's flights at the first time that they all have pads; empty if there is none."""
        delay_s = 0.0
        while True:
            flights: list[Flight] = []
            stand = self._stands[drone.id]
            for hop, following in zip(tour, [*tour[1:], None], strict=True):
                stay_s = following.takeoff_s - hop.takeoff_s if following else math.inf
                flight = self._fly(drone, stand, hop, hop.takeoff_s + delay_s, stay_s)
                if flight is None:
                    return []
                flights.append(flight)
                stand = stand.after(flight)
            if all(
                self._pads.free_from_s(pad, drone.id, from_s, until_s - from_s) == from_s
                for pad, from_s, until_s in _stays(flights)
            ):
                return flights
            delay_s = max(delay_s, flights[0].start_s - tour[0].takeoff_s) + PAD_RETRY_S

    def _fly(
        self, drone: Drone, stand: Stand, hop: Hop, earliest_s: float, stay_s: float
    ) -> Flight | None:
        aircraft, rules = drone.aircraft, self._operation.rules
        site = self._operation.sites[stand.pad.site]
        ready_s = max(self._now_s, stand.landed_s + rules.turnaround_s)
        if site.kind is SiteKind.HUB:
            ready_s = max([ready_s, *(order.ready_s for order in hop.aboard)])
            ready_s += site.loading_s * len(hop.aboard)
        takeoff_s = max(earliest_s, ready_s)
        while True:
            free_s, pad = self._pads.first_free(
                hop.destination, drone, takeoff_s, stay_s + PAD_CLEARING_S
            )
            if pad is None or free_s > self._airways.band_edges_s[-1]:
                return None
            slot = self._airways.slot_at(free_s)
            legs = self._tracks.legs(free_s, stand.pad, hop.aboard[: hop.drops], pad)
            track = self._tracks.track(aircraft, slot, legs, hop.aboard)
            if track is None:
                if slot.until_s >= self._airways.band_edges_s[-1]:
                    return None
                takeoff_s = slot.until_s  # the weather may have passed by then
                continue
            reserve_wh = (rules.reserve + SPARE_CHARGE / 2) * aircraft.battery_wh
            needed_wh = stand.thirst * track.energy_wh + reserve_wh
            charged_s = stand.landed_s + charging_s(site, aircraft, stand.battery_wh, needed_wh)
            if charged_s == math.inf:
                return None
            waits_s = [free_s, charged_s]
            for order, drop in zip(hop.aboard, track.drops, strict=False):
                waits_s.append(order.not_before_s - float(track.elapsed_s[drop]))
            clear_s = self._traffic.first_gap_s(drone.id, track, max(waits_s))
            if clear_s == takeoff_s:
                battery_wh = charged_wh(
                    site, aircraft, stand.battery_wh, takeoff_s - stand.landed_s
                )
                return Flight(drone, stand.pad, pad, hop.aboard, track, takeoff_s, battery_wh)
            takeoff_s = clear_s

    def _commit(self, flights: list[Flight]) -> None:
        name = flights[0].drone.id
        self._pads.release(self._stands[name].pad, name, flights[0].start_s + PAD_CLEARING_S)
        for pad, from_s, until_s in _stays(flights):
            self._pads.book(pad, name, from_s, until_s)
        for flight in flights:
            self._traffic.add(flight)
        self._flights += flights
        self._stands[name] = self._stands[name].after(flights[-1])


def _tours(drone: Drone, hops: Sequence[Hop]) -> Iterator[Tour]:
    tour = []
    for hop in hops:
        tour.append(hop)
        if hop.destination == drone.home.site and hop.drops == len(hop.aboard):
            yield tour
            tour = []
    if tour:  # it takes parcels back to its hub
        yield tour


def _without(hop: Hop, order_id: str) -> Hop:
    def kept(orders: tuple[Order, ...]) -> tuple[Order, ...]:
        return tuple(order for order in orders if order.id != order_id)

    return replace(hop, aboard=kept(hop.aboard), drops=len(kept(hop.aboard[: hop.drops])))


def _stays(flights: list[Flight]) -> Iterator[tuple[Pad, float, float]]:
    leaving_s = [flight.start_s + PAD_CLEARING_S for flight in flights[1:]]
    for flight, until_s in zip(flights, [*leaving_s, math.inf], strict=True):
        assert flight.destination is not None
        yield flight.destination, flight.start_s, until_s
