"""What can be done about a flight in trouble. Free of heavy imports, as clients read it too."""

from dataclasses import dataclass
from enum import Enum


class Answer(str, Enum):
    """Mildest first."""

    CARRY_ON = "carry on"
    HOLD = "hold"
    REROUTE = "reroute"  # the same stops, by another way or at another speed or height
    DROP_STOPS = "drop stops"
    CHARGE = "add a charging stop"
    RETURN = "return"
    DIVERT = "divert"
    LAND = "land now"


@dataclass(frozen=True)
class Rejected:
    answer: Answer
    way: str  # "to enge pad 0 with 2 drops"
    why: str  # "lands with 8.0%, under 10%"
