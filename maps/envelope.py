"""The rules of flight, and the allowances that planned paths keep inside them."""

from dataclasses import dataclass

from maps.zones import Limit, Zone

TRACKING_M = 5.0
"""How far an aircraft may stray to the side of its path and still keep the rules."""

ALTITUDE_ERROR_M = 8.0
"""How far it may stray above or below."""

LEAST_ROOM_M = 10.0
"""The thinnest layer of air worth planning through, after the allowances."""


@dataclass(frozen=True)
class Envelope:
    """The hard rules. The methods give the heights to plan between, allowance included."""

    clearance_m: float = 30.0
    ceiling_m: float = 120.0
    zone_margin_m: float = 50.0
    zone_vertical_margin_m: float = 10.0

    def lowest(self) -> Limit:
        return Limit(self.clearance_m + self._allowance_m)

    def highest(self) -> Limit:
        return Limit(self.ceiling_m - self._allowance_m)

    def highest_under(self, zone: Zone) -> Limit:
        return zone.floor.raised(-self.zone_vertical_margin_m - self._allowance_m)

    def lowest_over(self, zone: Zone) -> Limit:
        return zone.ceiling.raised(self.zone_vertical_margin_m + self._allowance_m)

    @property
    def _allowance_m(self) -> float:
        """A ceiling set close to the clearance shrinks the allowance; it does not close the sky."""
        return min(ALTITUDE_ERROR_M, max(0.0, (self.ceiling_m - self.clearance_m) / 4))
