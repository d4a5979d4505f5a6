"""Many polylines in two flat arrays, which compiled code can read without copying."""

from collections.abc import Iterator
from dataclasses import dataclass

from maps.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Paths:
    """Path i is `points[offsets[i] : offsets[i + 1]]`, which is empty where there is no way."""

    points: Floats
    """One row a point: x, y and, once heights are chosen, metres above sea level."""
    offsets: Ints

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Floats:
        index = range(len(self))[index]
        return self.points[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[Floats]:
        return (self[index] for index in range(len(self)))
