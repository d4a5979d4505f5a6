"""A broken rule, and how much it matters."""

import math
from dataclasses import dataclass
from enum import IntEnum

from planner.flight import Flight


class Rule(IntEnum):
    """Gravest first: when no escape keeps them all, the later ones give way."""

    FLYABLE = 0  # within the aircraft's limits, with charge left on landing
    TERRAIN = 1
    PAD = 2
    SEPARATION = 3
    ZONE = 4
    CEILING = 5
    OFF_PAD = 6
    KEEP_OUT = 7  # where another aircraft only may be
    RESERVE = 8
    HEADWAY = 9  # in the air, ground speeds that were set for another wind
    WEATHER = 10  # an aircraft that is already in it must still come down
    HOURS = 11
    ORDER = 12


@dataclass(frozen=True)
class Violation:
    rule: Rule
    flight: Flight
    detail: str
    from_s: float = math.nan  # when a breach of zones or of separation begins and ends
    until_s: float = math.nan
    gap: float = 0.0  # the share of a separation or a zone's margin that is kept at the closest
    other: str = ""  # the zone or the aircraft

    def __str__(self) -> str:
        return f"{self.flight.drone.id} {self.detail}"
