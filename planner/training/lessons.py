"""An itinerary replayed as the model would build it: what it would see, and what to choose."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from maps.arrays import Ints
from planner.model.rollouts import Rollouts, View
from planner.model.scene import Scene, describe, seat
from planner.training.synthetic import Instance

NO_ANSWER = -1  # in padding


class Lesson(NamedTuple):
    """A batch of clusters, with the steps of each along the rollout axis."""

    scene: Scene
    view: View
    answers: Ints  # [cluster, step] -> slot


def replay(instance: Instance, itinerary: Sequence[int]) -> Lesson | None:
    """The lesson ends early if the search did what is no action, such as an idle hop."""
    problem, drones = instance.problem, np.zeros(1, np.int32)
    members = seat(problem, [instance.cluster])
    rollouts = Rollouts(problem, drones, members, 1)
    views, answers = [], []
    for slot in map(members[0].tolist().index, itinerary[1:]):
        legal = rollouts.view.legal[0, 0]
        if not legal[slot]:
            break
        if legal.sum() > 1:
            views.append([array.copy() for array in rollouts.view])
            answers.append(slot)
        rollouts.take(np.array([[slot]]))
    if not answers:
        return None
    view = View._make(np.concatenate(steps, axis=1) for steps in zip(*views, strict=True))
    return Lesson(describe(problem, instance.xy, drones, members), view, np.array([answers]))


def collate(lessons: Sequence[Lesson]) -> Lesson:
    scenes, views, answers = zip(*lessons, strict=True)
    return Lesson(
        Scene._make(map(_stack, zip(*scenes, strict=True))),
        View._make(map(_stack, zip(*views, strict=True))),
        _stack(answers, NO_ANSWER),
    )


def _stack(arrays: Sequence[NDArray[Any]], padding: int = 0) -> NDArray[Any]:
    shape = [max(sizes) for sizes in zip(*(array.shape[1:] for array in arrays), strict=True)]
    stacked = np.full((len(arrays), *shape), padding, arrays[0].dtype)
    for row, array in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, array.shape[1:]))] = array[0]
    return stacked
