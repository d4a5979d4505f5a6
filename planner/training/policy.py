"""A route model in training, as decoding and the losses call it."""

import torch
from torch import Tensor

from planner.model.scene import Features, Scene
from planner.model.view import View
from planner.training.learner import Learner
from planner.training.lessons import Lesson
from planner.training.network import RouteModel


class TorchPolicy:
    """Rolls a model out without exporting it."""

    def __init__(self, learner: Learner[RouteModel], model: RouteModel | None = None) -> None:
        self._learner, self._model = learner, model or learner.model

    @torch.no_grad()
    def encode(self, scene: Scene) -> Tensor:
        with self._learner.precision():
            memory: Tensor = self._model.encoder(*self._learner.tensors(scene))
        return memory

    @torch.no_grad()
    def step(self, memory: Tensor, view: View) -> Features:
        with self._learner.precision():
            logits: Tensor = self._model.decoder(memory, *self._learner.tensors(view))
        return logits.cpu().numpy()


def judge(learner: Learner[RouteModel], lesson: Lesson) -> tuple[Tensor, Tensor]:
    """For each row, the log-probability of its choice, and the entropy of the choosing."""
    with learner.precision():
        memory = learner.model.encoder(*learner.tensors(lesson.scene))
        logits = learner.model.decoder(memory, *learner.tensors(lesson.view))
    odds, (choices,) = logits.log_softmax(dim=1), learner.tensors((lesson.choices,))
    return odds.gather(1, choices[:, None])[:, 0], -(odds.exp() * odds).sum(dim=1).detach()
