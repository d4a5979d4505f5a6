"""Which sorties may launch, and on whose word.

An approval is for one drone and its stops, in order. It carries on through the sortie's charging
stops, survives replans that only move its times, and is used up by flying it. A sortie that
differs in any stop or parcel is another, and waits. An approval that is not used in time lapses.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from planner.flight import Flight
from planner.operation import Operation, SiteKind


@dataclass(frozen=True)
class Sortie:
    """One drone's flights as far as the next hub, or those of them that are left."""

    flights: tuple[Flight, ...]

    @property
    def drone(self) -> str:
        return self.flights[0].drone.id

    @property
    def orders(self) -> list[str]:
        return [order.id for flight in self.flights for order, _ in flight.deliveries]

    @cached_property
    def stops(self) -> list[str]:
        origin = self.flights[0].origin
        stops = [origin.site if origin else ""]
        for flight in self.flights:
            stops += [order.id for order, _ in flight.deliveries]
            stops.append(flight.destination.site if flight.destination else "")
        return stops

    @cached_property
    def id(self) -> str:
        parcels = [(o.id, o.lat, o.lon, o.weight_kg) for f in self.flights for o in f.aboard]
        digest = hashlib.blake2s(json.dumps([self.stops, parcels]).encode(), digest_size=3)
        return f"{self.drone}-{digest.hexdigest()}"


def sorties_of(operation: Operation, flights: Iterable[Flight]) -> Iterator[Sortie]:
    """`flights` are one drone's, by take-off."""
    gathered: list[Flight] = []
    for flight in flights:
        gathered.append(flight)
        if flight.destination and operation.sites[flight.destination.site].kind is SiteKind.HUB:
            yield Sortie(tuple(gathered))
            gathered = []
    if gathered:
        yield Sortie(tuple(gathered))


class Grant(NamedTuple):
    operator: str
    until_s: float


class Approvals:
    def __init__(self) -> None:
        self.standing: str | None = None  # who approved whatever is planned, in a simulation
        self.granted: dict[str, Grant] = {}  # by sortie

    def __bool__(self) -> bool:
        return self.standing is not None or bool(self.granted)

    def approver(self, sortie: Sortie) -> str | None:
        return grant.operator if (grant := self.granted.get(sortie.id)) else self.standing

    def use(self, sortie: Sortie, now_s: float, lasts_s: float) -> None:
        """Its first flight is launched. The approval passes to the rest, as of their take-off."""
        grant, (first, *rest) = self.granted.pop(sortie.id, None), sortie.flights
        if grant and rest:
            until_s = now_s + rest[0].start_s - first.start_s + lasts_s
            self.granted[Sortie(tuple(rest)).id] = Grant(grant.operator, until_s)

    def expire(self, now_s: float) -> list[str]:
        """Let those that have grown old lapse, and name them."""
        return self._lapse(name for name, grant in self.granted.items() if now_s > grant.until_s)

    def keep_only(self, planned: Iterable[Sortie]) -> list[str]:
        """Let the approvals of all other sorties lapse, and name those."""
        return self._lapse(self.granted.keys() - {sortie.id for sortie in planned})

    def withdraw(self) -> None:
        self.standing = None
        self.granted.clear()

    def _lapse(self, names: Iterable[str]) -> list[str]:
        lapsed = sorted(names)
        for name in lapsed:
            del self.granted[name]
        return lapsed
