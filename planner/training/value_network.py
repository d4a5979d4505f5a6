"""Fit the cerebellar value network by temporal differences (Tang et al. 2019).

Targets come from a copy that is renewed now and then. A penalty on the product of the layers'
norms bounds how fast the value can change with the state, which keeps it sane where data is thin.
"""

import copy
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from planner.dispatch.cerebellum import CONTEXT, FEATURES, GRAPH, MEMORY, Cerebellum, encoded
from planner.dispatch.values import DISCOUNT_S
from planner.search.problem import Records
from planner.training.export import export

EMBEDDING, WIDTH = 16, 64
STEPS, BATCH, RENEW_EVERY = 4000, 512, 25
LEARNING_RATE = 5e-3
LIPSCHITZ_PRICE = 1e-5
CONTEXT_PRICE = 3e-4  # a wind and a weekday may name one day, whose luck is not to be learned


class ValueNetwork(nn.Module):
    def __init__(self, scale: float) -> None:
        """`scale` is about the size of the values, so that the layers work near 1."""
        super().__init__()
        self.scale = scale
        self.memory = nn.Embedding(MEMORY, EMBEDDING)
        nn.init.zeros_(self.memory.weight)  # a hexagon never visited adds nothing
        widths = [EMBEDDING + FEATURES, WIDTH, WIDTH, 1]
        self.layers = nn.ModuleList(map(nn.Linear, widths, widths[1:]))

    def forward(self, tiles: Tensor, features: Tensor) -> Tensor:
        hidden = torch.cat([self.memory(tiles).sum(dim=1), features], dim=1)
        for number, layer in enumerate(self.layers):
            hidden = layer(torch.relu(hidden) if number else hidden)
        return self.scale * hidden.squeeze(1)

    def lipschitz(self) -> Tensor:
        """A bound on its slope, in the 1-norm of the embedding and the features."""
        weights = (p for p in self.layers.parameters() if p.ndim == 2)
        return torch.stack([weight.abs().sum(dim=0).max() for weight in weights]).prod()

    def context_reliance(self) -> Tensor:
        return next(self.layers.parameters())[:, -CONTEXT:].square().sum()


def fit(transitions: Records, seed: int, steps: int = STEPS) -> ValueNetwork:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    left, reached = (
        [torch.from_numpy(each) for each in encoded(transitions[end]).values()]
        for end in ("left", "reached")
    )
    discounts = torch.tensor(np.exp(-transitions["seconds"] / DISCOUNT_S), dtype=torch.float32)
    values = torch.tensor(transitions["value"].copy(), dtype=torch.float32)
    network = ValueNetwork(float(values.mean() / (1 - discounts.mean())))
    if not network.scale:  # no drone was ever missed
        return network
    target = copy.deepcopy(network)
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for step in range(steps):
        if step % RENEW_EVERY == 0:
            target.load_state_dict(network.state_dict())
        rows = torch.randint(len(values), (BATCH,))
        with torch.no_grad():
            aims = values[rows] + discounts[rows] * target(*(each[rows] for each in reached))
        errors = (network(*(each[rows] for each in left)) - aims) / network.scale
        optimiser.zero_grad()
        penalty = LIPSCHITZ_PRICE * network.lipschitz() + CONTEXT_PRICE * network.context_reliance()
        (errors.square().mean() + penalty).backward()
        optimiser.step()
        schedule.step()
    return network


def learn_network(transitions: Records, folder: Path, seed: int, steps: int = STEPS) -> Cerebellum:
    return Cerebellum(export(fit(transitions, seed, steps), GRAPH, folder))
