"""A route model as files: graphs to plan with, and parameters to go on training from."""

import shutil
from pathlib import Path

import numpy as np
import torch

from planner.model.shipped import ENCODER, STEP
from planner.training.export import export
from planner.training.network import RouteModel

PARAMETERS = "parameters.npz"


def save(model: RouteModel, folder: Path) -> None:
    export(model.cpu().encoder, ENCODER, folder)
    export(model.decoder, STEP, folder)
    arrays = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    np.savez(folder / PARAMETERS, **arrays)


def load(folder: Path) -> RouteModel:
    model = RouteModel(seed=0)
    with np.load(folder / PARAMETERS) as arrays:
        model.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    return model


def copy(folder: Path, target: Path) -> None:
    for path in [*folder.glob("*.onnx"), folder / PARAMETERS]:
        shutil.copy(path, target)
