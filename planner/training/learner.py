"""The training loop that every model shares: optimiser, precision, processes and checkpoints.

Training goes in rounds. A run that is stopped and started again goes on from the last whole round,
and ends with the same weights as one that never stopped. Under torchrun each process has its own
share of the data, and gradients are averaged between them.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, distributed, nn

from planner.errors import PlannerError

WARM_UP_SHARE = 0.02
WEIGHT_DECAY = 0.02
LARGEST_GRADIENT = 1.0
NARROW = 32  # a matrix with a side this short reads raw features, and Muon does not suit it

Figures = dict[str, Any]  # of one round: its `stage`, and numbers for the curve
Report = Callable[[str, int, int, Figures], None]  # a stage, how much of it is done, out of what
Model = TypeVar("Model", bound=nn.Module)


@contextmanager
def processes() -> Iterator[None]:
    """Join the other processes, if torchrun started this one."""
    if "WORLD_SIZE" not in os.environ:
        yield
        return
    distributed.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
    try:
        yield
    finally:
        distributed.destroy_process_group()


class Learner(Generic[Model]):
    def __init__(self, model: Model, folder: Path, recipe: Mapping[str, Any]) -> None:
        together = distributed.is_initialized()
        self.rank = distributed.get_rank() if together else 0
        self.peers = distributed.get_world_size() if together else 1  # this process included
        on_gpu = torch.cuda.is_available()
        self.device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if on_gpu else "cpu")
        if on_gpu:
            torch.cuda.set_device(self.device)
        # Where bfloat16 is emulated, it is slower than single precision.
        self._mixed = on_gpu or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        self.model = model.to(self.device)
        self.history: list[Figures] = []
        self.kept: dict[str, Any] = {}  # whatever else a stage needs to go on

        wide = {p for p in model.parameters() if p.ndim == 2 and min(p.shape) > NARROW}
        matrices = [p for p in model.parameters() if p in wide]
        others = [p for p in model.parameters() if p not in wide]
        self._optimisers = [
            torch.optim.Muon(matrices, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, weight_decay=0, fused=True),
        ]
        self._recipe = {**recipe, "processes": self.peers}
        self._checkpoint = folder / "checkpoint.pt"
        folder.mkdir(parents=True, exist_ok=True)
        self._restore()

    def rounds_done(self, stage: str) -> int:
        return sum(figures["stage"] == stage for figures in self.history)

    def precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self._mixed)

    def tensors(self, arrays: tuple[NDArray[Any], ...]) -> list[Tensor]:
        return [torch.from_numpy(array).to(self.device) for array in arrays]

    def gather(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Every process's values, one after another, so that all of them decide alike."""
        parts = [values] * self.peers
        if self.peers > 1:
            distributed.all_gather_object(parts, values)
        return np.concatenate(parts)

    def learn(self, loss: Tensor, peak_rate: float, done: float) -> None:
        """One step down the loss, when the share `done` of its stage is over."""
        self.model.zero_grad()
        torch.autograd.backward(loss)
        if self.peers > 1:
            for gradient in (p.grad for p in self.model.parameters() if p.grad is not None):
                distributed.all_reduce(gradient.div_(self.peers))
        nn.utils.clip_grad_norm_(self.model.parameters(), LARGEST_GRADIENT, error_if_nonfinite=True)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = peak_rate * min(done / WARM_UP_SHARE, 1 - done)
            optimiser.step()

    def end_round(self, figures: Figures) -> None:
        self.history.append(figures)
        if self.rank:
            return
        saved = {
            "recipe": self._recipe,
            "history": self.history,
            "kept": self.kept,
            "model": self.model.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
        }
        partial = self._checkpoint.with_suffix(".partial")
        torch.save(saved, partial)
        partial.replace(self._checkpoint)

    def _restore(self) -> None:
        """From the first process's checkpoint, as the others may be on other machines."""
        found = self._checkpoint.exists() and not self.rank
        box = [torch.load(self._checkpoint, map_location="cpu") if found else None]
        if self.peers > 1:
            distributed.broadcast_object_list(box)
        if (saved := box[0]) is None:
            return
        if saved["recipe"] != self._recipe:
            raise PlannerError(
                f"{self._checkpoint} was made with {saved['recipe']}: ask for that, or delete it"
            )
        self.model.load_state_dict(saved["model"])
        for optimiser, state in zip(self._optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        self.history, self.kept = saved["history"], saved["kept"]
