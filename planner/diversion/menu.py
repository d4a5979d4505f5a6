"""Name, price and order the ways that are open to a flight.

A way that makes drops must land with the planned reserve. One that gives them up may use
half of what lies between that and the emergency reserve, rather than strand the aircraft.
"""

import math
from collections.abc import Iterator
from functools import cached_property

from planner.answers import Answer, Rejected
from planner.diversion.predicament import Aim, Predicament, Way, describe
from planner.diversion.pricing import in_wind, scaled
from planner.diversion.ways import Ways
from planner.flight import Flight
from planner.operation import Operation, Pad, Rules, SiteKind

UPLOAD_WORTH = 0.03  # of the battery: an escape aboard may cost this much more than a new route
UNPOWERED_S = 60.0  # what a pad that cannot charge must save, for an aircraft that seeks shelter
SHORTCUT = 0.9  # a new track to the same drops is taken to cost no less than this share


def least_charge(rules: Rules, aim: Aim, drops: int) -> float:
    if drops or aim is Aim.NURSE:
        return rules.reserve
    return (rules.reserve + rules.emergency_reserve) / 2


class Menu:
    def __init__(self, operation: Operation, predicament: Predicament, ways: Ways) -> None:
        self._operation, self._predicament, self._ways = operation, predicament, ways
        self._rest, self._aim, self._drops = predicament.rest, predicament.aim, predicament.drops
        self._aircraft = self._rest.drone.aircraft
        self._home = operation.drones[self._rest.drone.id].home
        self.passed_over: list[Rejected] = []  # with no track, or none worth building

    @cached_property
    def present(self) -> Way | None:
        """To carry on, unless that is ruled out."""
        rest, drops = self._rest, len(self._rest.track.drops)
        if drops <= self._drops and not self._predicament.stray:
            return Way(Answer.CARRY_ON, rest, self._charge(rest))
        why = "it is off its route" if self._predicament.stray else "its drops must not go ahead"
        self._pass_over(Answer.CARRY_ON, rest.destination, drops, why)
        return None

    def mildest_first(self) -> Iterator[Way]:
        """Of two ways to the same end, the one that is already aboard comes first."""
        if self.present and self._rest.destination not in self._ways.pads:
            yield self.present
        yield from (
            sorted(self._to_pads(), key=self.rank) if self._aim >= Aim.SHELTER else self._to_pads()
        )

    def forgo_drops(self) -> None:
        self._drops = 0

    def way(self, flight: Flight, escape: int | None = None) -> Way:
        answer = self._answer(flight.destination, len(flight.track.drops))
        return Way(answer, flight, self._charge(flight), escape)

    def rank(self, way: Way) -> tuple[float, ...]:
        """Lower is milder."""
        flight, pad = way.flight, way.flight.destination
        fresh = way.answer is not Answer.CARRY_ON
        if pad is None:
            return (math.inf,)
        if self._aim >= Aim.SHELTER:
            penalty_s = UNPOWERED_S * (self._aim is Aim.SHELTER and not self._powered(pad))
            return (flight.track.duration_s + penalty_s + self._predicament.lead_s * fresh,)
        return *self._standing(pad, len(flight.track.drops)), fresh

    def priced(self, flight: Flight) -> Flight:
        return scaled(self._in_wind(flight), self._predicament.energy_bias)

    def likely_charge(self, flight: Flight) -> float:
        """On landing, with credit for charge in doubt, and for using less than is predicted."""
        used_wh = self._in_wind(flight).track.energy_wh * self._predicament.energy_bias
        return (
            flight.battery_start_wh + self._predicament.doubted_wh - used_wh
        ) / self._aircraft.battery_wh

    def suffices(self, way: Way) -> bool:
        return way.charge >= self._least_charge(len(way.flight.track.drops))

    def shortfall(self, charge: float, drops: int) -> str:
        if charge <= 0:
            return "it runs out of charge"
        return f"it lands with {charge:.1%}, under {self._least_charge(drops):.1%}"

    def _to_pads(self) -> Iterator[Way]:
        ends = [(pad, drops) for pad in self._ways.pads for drops in range(self._drops + 1)]
        for pad, drops in sorted(ends, key=lambda end: self._standing(*end)):
            if self.present and (pad, drops) == (
                self._rest.destination,
                len(self._rest.track.drops),
            ):
                yield self.present
            if drops > self._drops:
                continue
            answer = self._answer(pad, drops)
            if drops and (most := self._most_charge(pad, drops)) < self._least_charge(drops):
                self._pass_over(answer, pad, drops, f"at best {self.shortfall(most, drops)}")
                continue
            flight = self._ways.to(pad, drops)
            new = None if isinstance(flight, str) else self.way(flight)
            yield from self._escapes(pad, drops, new)
            if new:
                yield new
            else:
                self._pass_over(answer, pad, drops, str(flight))

    def _escapes(self, pad: Pad, drops: int, new: Way | None) -> Iterator[Way]:
        predicament = self._predicament
        for number, flight in predicament.escapes.items():
            if (flight.destination, len(flight.track.drops)) == (pad, drops):
                way = self.way(flight, number)
                if not new or predicament.uploads_fail or way.charge > new.charge - UPLOAD_WORTH:
                    yield way

    def _standing(self, pad: Pad, drops: int) -> tuple[float, ...]:
        if self._aim >= Aim.RETURN:
            hub = self._operation.sites[pad.site].kind is SiteKind.HUB
            return (0 if pad == self._home else 1 if hub else 2 if self._powered(pad) else 3,)
        own = 0 if pad == self._rest.destination else 1 if pad == self._home else 2
        return list(Answer).index(self._answer(pad, drops)), -drops, own, not self._powered(pad)

    def _answer(self, pad: Pad | None, drops: int) -> Answer:
        if pad is None:
            return Answer.LAND
        planned, whole = self._rest.destination, drops == len(self._rest.track.drops)
        useful = self._powered(pad) or pad == self._home
        as_planned = planned is not None and pad.site == planned.site and useful
        if self._aim < Aim.RETURN:
            if as_planned and whole:
                return Answer.REROUTE
            if drops and (as_planned or pad == self._home):
                return Answer.REROUTE if whole else Answer.DROP_STOPS
            if useful and pad != self._home and (drops or self._is_on_the_way(pad)):
                return Answer.CHARGE
        hub = self._operation.sites[pad.site].kind is SiteKind.HUB
        return Answer.RETURN if pad == self._home or hub else Answer.DIVERT

    def _is_on_the_way(self, pad: Pad) -> bool:
        """Whether charging there would bring the next drop nearer than going home would."""
        pad_xy = self._operation.pad_xy
        short = self._aim is Aim.RECHARGE or (self.present and not self.suffices(self.present))
        if not (short and self._rest.aboard):
            return False
        order = self._rest.aboard[0]
        drop_xy = self._operation.world.projection.to_xy(order.lat, order.lon)
        return math.dist(pad_xy(pad), drop_xy) < math.dist(pad_xy(self._home), drop_xy)

    def _most_charge(self, pad: Pad, drops: int) -> float:
        """A bound, from its present track as far as the last drop and a straight line after."""
        track, aircraft = self._rest.track, self._aircraft
        last = track.drops[drops - 1]
        distance_m = math.dist(track.points[last, :2], self._operation.pad_xy(pad))
        fastest_ms = max(aircraft.airspeed_ms, float(track.speed_ms.max()))
        least_w = SHORTCUT * 3600 * track.energy_wh / track.duration_s
        used_wh = SHORTCUT * (track.used_wh[last] + least_w * distance_m / fastest_ms / 3600)
        used_wh *= max(1.0, self._predicament.energy_bias)
        return float(self._rest.battery_start_wh - used_wh) / aircraft.battery_wh

    def _in_wind(self, flight: Flight) -> Flight:
        error_ms = self._predicament.wind_error_ms
        return in_wind(self._operation, flight, error_ms) if any(error_ms) else flight

    def _charge(self, flight: Flight) -> float:
        return self.priced(flight).battery_end_wh / self._aircraft.battery_wh

    def _least_charge(self, drops: int) -> float:
        return least_charge(self._operation.rules, self._aim, drops)

    def _powered(self, pad: Pad) -> bool:
        return self._operation.sites[pad.site].replenishes

    def _pass_over(self, answer: Answer, pad: Pad | None, drops: int, why: str) -> None:
        self.passed_over.append(Rejected(answer, describe(pad, drops), why))
