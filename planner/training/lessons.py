"""The search's stops replayed as the model would build them: what it would see, what to choose."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import ortho_group

from maps.arrays import Floats, Ints
from maps.compiler import kernel
from planner.model.decoding import Batch
from planner.model.options import OPTIONS
from planner.model.rollouts import BEGIN, Rollouts, advance
from planner.model.scene import Cluster, Scene
from planner.model.view import View, empty_view
from planner.search.problem import NOBODY
from planner.training.synthetic import Case, case_of
from planner.training.textbook import Instance

MOST_ZOOM = 0.15  # as a logarithm


class Lesson(NamedTuple):
    """A batch of clusters, and a row for each choice made in them."""

    scene: Scene
    view: View
    choices: Ints


def random_turns(rng: np.random.Generator, clusters: int) -> Floats:
    """Legs carry the wind, so turning, mirroring or scaling the map changes no answer."""
    turns = ortho_group.rvs(2, size=clusters, random_state=rng).reshape(clusters, 1, 2, 2)
    return np.asarray(turns * np.exp(rng.uniform(-MOST_ZOOM, MOST_ZOOM, (clusters, 1, 1, 1))))


def from_elsewhere(tour: Case, stops: Sequence[int], rng: np.random.Generator) -> tuple[Case, Ints]:
    """The same round tour, from any stop and in either direction."""
    ring = np.roll(stops, rng.integers(len(stops)))[:: rng.choice([-1, 1])]
    # Numbered in the order of the tour, which the model cannot see: it has no notion of order.
    return case_of(Instance("tour", tour.xy[ring], vehicles=1)), np.roll(np.arange(len(ring)), -1)


def replay(answers: Sequence[tuple[Cluster, Sequence[int] | Ints]], turns: Floats) -> Lesson:
    """A cluster's lesson ends early if the search did what is no action, such as an idle hop."""
    batch = Batch([cluster for cluster, _ in answers], turns, 1)
    most = sum(2 * len(stops) + 1 for _, stops in answers)  # each may have a charger before it
    view, choices, rows = empty_view(most), np.zeros(most, np.int64), 0
    for rollouts, (_, stops) in zip(batch.rollouts, answers, strict=True):
        rows = _replay(rollouts, np.array(stops, np.int64), view, choices, rows)
    return Lesson(batch.scene, View._make(array[:rows] for array in view), choices[:rows])


@kernel
def _replay(rollouts: Rollouts, stops: Ints, view: View, choices: Ints, row: int) -> int:
    """Write the one attempt's rows from `row` on, and return the number of the next."""
    progress, options, members = rollouts.progress[0], rollouts.options[0], rollouts.layout.members
    choices[row] = BEGIN
    while True:
        advance(rollouts, choices, view, row)
        made = progress["stops"]
        astray = made > len(stops) - 1 or (made and rollouts.stops[0, made - 1] != stops[made - 1])
        if progress["drone"] == NOBODY or astray:
            return row
        slot, choice = 0, NOBODY
        while slot < len(members) - 1 and members[slot] != stops[made]:
            slot += 1
        for option in options:
            if option["slot"] == slot and NOBODY != option["charger"] != progress["charger"]:
                slot = option["charger"]
        for number in range(OPTIONS):
            if options[number]["slot"] == slot and options[number]["legal"]:
                choice = number
        if choice == NOBODY:  # not on the shortlist: taken all the same, and not taught
            options[1]["slot"], choices[row] = slot, 1
        else:
            choices[row] = choices[row + 1] = choice
            row += 1
