"""When to dispatch. It reads no clock, so a station and a day of practice keep the same one."""

import math

LULL_S = 3.0  # after a new order, in case more follow
LONGEST_S = 15.0  # after the first, however many follow
REVIEW_S = 120.0  # while an order waits by choice
IDLE_REVIEW_S = 600.0  # otherwise, for the sake of the drones that could move
LEAVING_S = 90.0  # this close to take-off a flight is being loaded, and rounds leave it alone
WAITS = "it waits, as the drones that could take it are worth more to the orders that are expected"


class Window:
    def __init__(self) -> None:
        self._lull_s = self._latest_s = self._review_s = math.inf

    @property
    def collecting(self) -> bool:
        return self._latest_s < math.inf

    @property
    def closes_s(self) -> float:
        """When the next round is due."""
        return min(self._lull_s, self._latest_s, self._review_s)

    def add(self, now_s: float, urgent: bool) -> None:
        self._lull_s = now_s + LULL_S
        self._latest_s = min(self._latest_s, now_s + (0 if urgent else LONGEST_S))

    def close(self) -> None:
        """A round starts, and takes all that has been collected."""
        self._lull_s = self._latest_s = self._review_s = math.inf

    def review(self, now_s: float, waiting: bool) -> None:
        """Values change with the time of day, so what they decided is looked at again."""
        self._review_s = now_s + (REVIEW_S if waiting else IDLE_REVIEW_S)
