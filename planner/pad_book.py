"""Who holds which spare pad, and when."""

import math
from collections import defaultdict
from typing import NamedTuple

from planner.operation import Drone, Operation, Pad


class Booking(NamedTuple):
    drone: str
    from_s: float
    until_s: float


class PadBook:
    """A drone's home pad is always its own. Any other is booked, or held until it leaves."""

    def __init__(self, operation: Operation) -> None:
        kept = {drone.home for drone in operation.drones.values()}
        kept |= {Pad(site.id, n) for site in operation.sites.values() for n in site.closed}
        self._spare = {
            site.id: [pad for n in range(len(site.pads)) if (pad := Pad(site.id, n)) not in kept]
            for site in operation.sites.values()
        }
        self._bookings: dict[Pad, list[Booking]] = defaultdict(list)

    def book(self, pad: Pad, drone: str, from_s: float, until_s: float) -> None:
        self._bookings[pad].append(Booking(drone, from_s, until_s))

    def release(self, pad: Pad, drone: str, vacated_s: float) -> None:
        """End a hold that had no end."""
        self._bookings[pad] = [
            each._replace(until_s=vacated_s)
            if (each.drone, each.until_s) == (drone, math.inf)
            else each
            for each in self._bookings[pad]
        ]

    def free_from_s(self, pad: Pad, drone: str, from_s: float, span_s: float) -> float:
        """The first time at which nobody else holds the pad for a whole span."""
        for booking in sorted(self._bookings[pad], key=lambda each: each.from_s):
            if booking.drone != drone and booking.from_s < from_s + span_s:
                from_s = max(from_s, booking.until_s)
        return from_s

    def first_free(
        self, site: str, drone: Drone, from_s: float, span_s: float
    ) -> tuple[float, Pad | None]:
        if site == drone.home.site:
            return from_s, drone.home
        offers = [
            (self.free_from_s(pad, drone.id, from_s, span_s), pad) for pad in self._spare[site]
        ]
        return min(offers, default=(math.inf, None))
