"""Let the policy walk round tours from one 2-opt move to the next, keeping the best seen."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from scipy.special import expit

from maps.arrays import Floats, Ints
from planner.model.backend import Backend
from planner.model.choice import choose
from planner.model.scene import Features, Layout
from planner.model.shipped import EDGES, MOVES_GRAPH, WEIGHTS
from planner.search.dice import Dice, new_dice
from planner.search.problem import Stops
from planner.two_opt.moves import (
    MOVES,
    STANDING,
    Shortlist,
    Walks,
    empty_shortlist,
    list_moves,
    reverse,
)
from planner.two_opt.neighbourhood import Edges, Neighbourhood, describe

FIRST_TEMPERATURE, LAST_TEMPERATURE = 1.5, 0.8
NEVER = -(10**6)  # as the step at which an edge last changed

Watcher = Callable[[Shortlist, Ints], object]  # called after each step with its moves and choices


class Policy(Protocol):
    def embed(self, edges: Edges) -> Features:
        """The table: a row for each edge, which starts with the logit of its being a good one."""

    def score(self, table: Features, shortlist: Shortlist) -> Features:
        """Logits, as [row, move]."""


class Exported:
    """The policy's two graphs on a back end."""

    def __init__(self, backend: Backend, folder: Path = WEIGHTS) -> None:
        self._edges, self._moves = (backend.load(g.at(folder)) for g in (EDGES, MOVES_GRAPH))

    def embed(self, edges: Edges) -> Features:
        return self._edges(edges._asdict())[0]

    def score(self, table: Features, shortlist: Shortlist) -> Features:
        return self._moves({"table": table, **shortlist._asdict()})[0]


class Party:
    """Walks through several problems, which take each step together. Each has as many lines."""

    def __init__(
        self,
        policy: Policy,
        layouts: Sequence[Layout],
        lines: Sequence[Stops],
        turns: Floats,
        seed: int,
    ) -> None:
        self.edges, neighbourhoods = describe(layouts, turns)
        self._policy, self._table = policy, policy.embed(self.edges)
        self._dice, self._each = new_dice(seed, stream=0), len(lines[0])
        likelihood = expit(self._table[:, 0])
        self.walks = [
            _set_out(layout, neighbourhood, likelihood, self._dice, own)
            for layout, neighbourhood, own in zip(layouts, neighbourhoods, lines, strict=True)
        ]
        self.shortlist = empty_shortlist(len(layouts) * self._each)
        self._rows = np.arange(len(self.shortlist.legal))
        self._temperatures = np.zeros(len(self._rows))

    def weigh(self) -> Features:
        """Shortlist every walk's moves, and return their logits."""
        for number, walks in enumerate(self.walks):
            list_moves(walks, self.shortlist, number * self._each)
        return self._policy.score(self._table, self.shortlist)

    def draw(self, logits: Features, temperature: float) -> Ints:
        """A legal move for each walk, or NOBODY if it has none."""
        choices = np.empty_like(self._rows)
        self._temperatures[:] = temperature
        choose(logits, self.shortlist.legal, self._temperatures, self._rows, self._dice, choices)
        return choices

    def walk(self, temperatures: Iterable[float], watch: Watcher | None = None) -> None:
        """One step round every tour for each temperature."""
        for temperature in temperatures:
            choices = self.draw(self.weigh(), temperature)
            for number, walks in enumerate(self.walks):
                reverse(walks, choices, number * self._each)
            if watch:
                watch(self.shortlist, choices)


def _set_out(
    layout: Layout, neighbourhood: Neighbourhood, likelihood: Features, dice: Dice, lines: Stops
) -> Walks:
    rows, slots, standing = len(lines), len(layout.members), np.zeros(len(lines), STANDING)
    standing["hops"] = layout.hops[lines[:, :-1], lines[:, 1:]].sum(axis=1, dtype=float)
    standing["best_hops"] = standing["hops"]
    return Walks(
        layout,
        neighbourhood,
        likelihood,
        dice,
        keys=np.zeros(MOVES),
        positions=np.zeros((2, slots), np.int32),
        lines=lines.copy(),
        best_lines=lines.copy(),
        standing=standing,
        changed=np.full((rows, slots, slots), NEVER, np.int32),
        cuts=np.zeros((rows, MOVES, 2), np.int32),
    )


def annealed(done: float) -> float:
    """The temperature once that share of a walk is over."""
    return float(FIRST_TEMPERATURE * (LAST_TEMPERATURE / FIRST_TEMPERATURE) ** done)


def random_lines(slots: int, count: int, rng: np.random.Generator) -> Stops:
    lines = np.zeros((count, slots + 1), np.int32)
    lines[:, 1:-1] = rng.permuted(np.tile(np.arange(1, slots), (count, 1)), axis=1)
    return lines
