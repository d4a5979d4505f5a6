"""Many polylines in two flat arrays, which compiled code can read without copying."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from maps.arrays import Bools, Floats, Ints

_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False)
class Paths:
    """Path i is `points[offsets[i] : offsets[i + 1]]`, which is empty where there is no way."""

    points: Floats
    """One row a point: x, y and, once heights are chosen, metres above sea level."""
    offsets: Ints

    @classmethod
    def none(cls, count: int, columns: int) -> "Paths":
        return cls(np.empty((0, columns)), np.zeros(count + 1, np.int64))

    @classmethod
    def joined(cls, parts: Sequence["Paths"]) -> "Paths":
        counts = np.concatenate([part.counts for part in parts])
        return cls(np.vstack([part.points for part in parts]), np.append(0, counts.cumsum()))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Floats:
        index = range(len(self))[index]
        return self.points[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[Floats]:
        return (self[index] for index in range(len(self)))

    @cached_property
    def counts(self) -> Ints:
        """Of the points on each path."""
        return self.offsets[1:] - self.offsets[:-1]

    def owners(self) -> Ints:
        """The path that each point is on."""
        return np.repeat(np.arange(len(self)), self.counts)

    def steps(self) -> Floats:
        """The vector to each point from the one before; zero at the start of a path."""
        steps = np.empty_like(self.points)
        steps[1:] = self.points[1:] - self.points[:-1]
        steps[self.offsets[:-1][self.counts > 0]] = 0
        return steps

    def runs_m(self) -> Floats:
        """The length of each step on the map."""
        steps = self.steps()
        return np.asarray(np.sqrt(steps[:, 0] ** 2 + steps[:, 1] ** 2))

    def total(self, by_point: Floats) -> Floats:
        """The sum along each path."""
        return np.bincount(self.owners(), by_point, len(self)).astype(float)

    def take(self, indices: Ints, backwards: Bools | None = None) -> "Paths":
        """The paths with these indices, turned round where `backwards` says so."""
        counts, first = self.counts[indices], self.offsets[indices]
        rows = ranges(first, counts)
        if backwards is not None:
            mirrored = np.repeat(2 * first + counts - 1, counts) - rows
            rows = np.where(np.repeat(backwards, counts), mirrored, rows)
        return Paths(self.points.take(rows, axis=0), np.append(0, counts.cumsum()))

    def replacing(self, indices: Ints, others: "Paths") -> "Paths":
        order = np.arange(len(self))
        if np.array_equal(indices, order):
            return others
        order[indices] = len(self) + np.arange(len(others))
        return Paths.joined([self, others]).take(order)

    def keeping(self, points: Bools) -> "Paths":
        offsets = np.append(0, points.cumsum())[self.offsets]
        return Paths(self.points.compress(points, axis=0), offsets)

    def without_repeats(self) -> "Paths":
        """Less each point that is, on the map, where the one before it was."""
        moved = self.runs_m() > 0
        moved[self.offsets[:-1][self.counts > 0]] = True
        return self.keeping(moved)

    def between(self, ends: Floats) -> "Paths":
        """With a point added at the start and the end of each; `ends` is (paths, 2, columns)."""
        rows = np.column_stack([self.offsets[:-1], self.offsets[1:]]).ravel()
        points = np.insert(self.points, rows, ends.reshape(-1, self.points.shape[1]), axis=0)
        return Paths(points, self.offsets + 2 * np.arange(len(self.offsets)))


def batches(count: int) -> list[slice]:
    """At least one. Work on paths makes several copies of them, so it takes a few at a time."""
    return [slice(first, first + _AT_ONCE) for first in range(0, max(count, 1), _AT_ONCE)]


def ranges(first: Ints, counts: Ints) -> Ints:
    """Runs of consecutive numbers, end to end."""
    return np.asarray(
        np.repeat(first - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
    )
