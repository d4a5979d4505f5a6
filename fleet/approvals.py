"""Which sorties may launch, and on whose word.

An approval is for one drone and its stops, in order. It carries on through the sortie's charging
stops, survives replans that only move its times, and is used up by flying it. A sortie that
differs in any stop or parcel is another, and waits.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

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


class Approvals:
    def __init__(self) -> None:
        self.standing: str | None = None  # who approved whatever is planned, in a simulation
        self.granted: dict[str, str] = {}  # who approved each sortie, by its id

    def __bool__(self) -> bool:
        return self.standing is not None or bool(self.granted)

    def approver(self, sortie: Sortie) -> str | None:
        return self.granted.get(sortie.id, self.standing)

    def use(self, sortie: Sortie) -> None:
        """Its first flight is launched, so the approval passes to the rest."""
        operator = self.granted.pop(sortie.id, None)
        if operator is not None and (rest := sortie.flights[1:]):
            self.granted[Sortie(rest).id] = operator

    def keep_only(self, planned: Iterable[Sortie]) -> list[str]:
        """Let the approvals of all other sorties lapse, and name those."""
        lapsed = sorted(self.granted.keys() - {sortie.id for sortie in planned})
        for name in lapsed:
            del self.granted[name]
        return lapsed

    def withdraw(self) -> None:
        self.standing = None
        self.granted.clear()
