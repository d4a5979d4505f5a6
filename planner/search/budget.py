"""How long a search may run, and how it is watched and stopped."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Event


@dataclass(frozen=True)
class Progress:
    done: float  # from 0 to 1
    iterations: int
    served: int
    cost_wh: float  # of the best routes so far, without the prizes of unserved orders


@dataclass(frozen=True)
class Budget:
    """Seconds, or else iterations for each chain. With iterations, a seed replays exactly."""

    seconds: float = 0.0
    iterations: int = 0
    chains: int = os.cpu_count() or 1
    report: Callable[[Progress], object] | None = None
    stop: Event | None = None  # once set, the search gives the best that it has

    @property
    def cancelled(self) -> bool:
        return self.stop is not None and self.stop.is_set()

    def share(self, fraction: float) -> "Budget":
        iterations = math.ceil(self.iterations * fraction)
        return replace(self, seconds=self.seconds * fraction, iterations=iterations)
