"""What to train on, and for how long. Light, so that the command line can name it."""

from dataclasses import dataclass
from enum import Enum

from planner.errors import PlannerError


class Baseline(str, Enum):
    ROLLOUT = "rollout"  # the greedy rollout of the best model so far (Kool et al. 2019)
    SHARED = "shared"  # the mean of the attempts at the same problem (Kwon et al. 2020)


@dataclass(frozen=True)
class Recipe:
    days: int  # made-up ones to imitate; other kinds of problem come in proportion
    epochs: int
    rounds: int  # of REINFORCE
    baseline: Baseline = Baseline.SHARED
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.days, self.epochs) < 1 or min(self.rounds, self.seed) < 0:
            raise PlannerError("days and epochs must be 1 or more, and rounds and seed 0 or more")

    def of_imitation(self, model: str) -> dict[str, str | int]:
        """What a checkpoint must agree on. Reinforcing may be added to one, or done another way."""
        return {"model": model, "days": self.days, "epochs": self.epochs, "seed": self.seed}
