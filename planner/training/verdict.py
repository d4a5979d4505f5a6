"""The test that a site's own history sets for whatever is learned from it."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from planner.errors import PlannerError

FEWEST_DAYS, HELD_OUT_SHARE = 6, 1 / 3

Day = TypeVar("Day")


class Verdict(NamedTuple):
    learned_days: int
    held_out_days: int
    form: str  # what was tried
    change: float  # on the held-out days, as a share: of a model's cost, or of the value delivered
    adopted: bool


def split_days(days: Sequence[Day]) -> tuple[Sequence[Day], Sequence[Day]]:
    """Those to learn from, and the latest, which are held out."""
    if len(days) < FEWEST_DAYS:
        raise PlannerError(
            f"the history has {len(days)} days with orders to learn from, and training needs"
            f" {FEWEST_DAYS}: try again once the station has run for longer"
        )
    split = round(len(days) * (1 - HELD_OUT_SHARE))
    return days[:split], days[split:]
