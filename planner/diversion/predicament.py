"""How a flight stands when it needs an answer, and the form that each answer takes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from planner.answers import Answer
from planner.flight import Flight
from planner.operation import Pad
from planner.validator import Violation

LEAD_S = 8.0  # time to upload and verify a mission, and then to stop


class Aim(IntEnum):
    """What the way on is for. Of two, the greater holds."""

    DELIVER = 0
    RECHARGE = 1  # and deliver: it is short of energy, so a charger is no dead end
    RETURN = 2
    NURSE = 3  # return, but only with the whole reserve, as the battery is in doubt
    SHELTER = 4  # on whichever pad comes soonest
    DOWN = 5  # on a pad if one is very near, and else where it is
    LAND = 6


@dataclass(frozen=True)
class Predicament:
    rest: Flight  # from where it is now, with the charge that it has
    aim: Aim = Aim.DELIVER
    most_drops: int | None = None  # parcels leave in order, so only the last can be left out
    taken: Collection[Pad] = ()
    borrows: bool = False  # the home pads of drones that are away, where a site has no other
    escapes: Mapping[int, Flight] = field(default_factory=dict)  # aboard, each as from here
    uploads_fail: bool = False  # so any escape that will do is better than a new route
    may_upload: bool = True  # or else it has only its present way and its escapes, if they will do
    stray: bool = False  # it is not keeping to its route, which is then no way on
    lead_s: float = LEAD_S  # how long it will keep to its track before it can turn off
    energy_bias: float = 1.0  # measured over predicted
    wind_error_ms: tuple[float, float] = (0.0, 0.0)  # measured less forecast, east and north
    doubted_wh: float = 0.0  # left out of its charge, though it may be there

    @property
    def drops(self) -> int:
        """How many it may still make."""
        ahead = 0 if self.aim >= Aim.RETURN else len(self.rest.track.drops)
        return ahead if self.most_drops is None else min(ahead, self.most_drops)


@dataclass(frozen=True, eq=False)
class Way:
    answer: Answer
    flight: Flight  # priced as any other
    charge: float  # on landing, with the measured wind and the aircraft's own appetite
    escape: int | None = None  # which of those aboard it is
    manner: str = ""  # how it gives way to another aircraft
    breaches: tuple[Violation, ...] = ()

    @property
    def uploads(self) -> bool:
        return self.escape is None and self.answer not in (Answer.CARRY_ON, Answer.LAND)


def describe(pad: Pad | None, drops: int) -> str:
    if pad is None:
        return "down where it is"
    return f"to {pad} with {drops or 'no'} drop{'' if drops == 1 else 's'}"
