"""Flights as evidence: what was flown, and the energy that it took."""

from dataclasses import dataclass

import numpy as np

from maps.arrays import Floats
from planner.energy import Segments


@dataclass(frozen=True, eq=False)
class FlownFlight:
    """One take-off to one landing."""

    name: str
    segments: Segments
    payload_kg: Floats  # by segment
    measured_j: Floats  # by segment, or one figure for the whole flight

    @property
    def measured_wh(self) -> float:
        return float(self.measured_j.sum() / 3600)

    @property
    def duration_s(self) -> float:
        return float(self.segments.seconds.sum())

    @property
    def cruise_ms(self) -> float:
        """The mean speed by distance, which a hover or a brief dash hardly moves."""
        flown_m = self.segments.airspeed_ms * self.segments.seconds
        return float(np.sum(self.segments.airspeed_ms * flown_m) / max(flown_m.sum(), 1.0))
