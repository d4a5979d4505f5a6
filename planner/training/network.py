"""The route model: a Transformer encoder and a pointer decoder.

Neither knows the rules. Masks are inputs, and are applied with a value that half precision
can hold. The decoder has no state of its own, so its rollout axis is also how training
scores every step of an itinerary in one pass.
"""

import torch
from torch import Tensor, nn

from planner.model.rollouts import CHOICE_FEATURES, STATE_FEATURES, View
from planner.model.scene import LEG_FEATURES, NODE_FEATURES, Features, Scene
from planner.model.shipped import WIDTH

HEADS, LAYERS = 4, 3
MASKED = -1e4


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.merge = nn.Linear(WIDTH + HEADS * LEG_FEATURES, WIDTH)
        self.feed = nn.Sequential(nn.LayerNorm(WIDTH), _perceptron(WIDTH, 2 * WIDTH, WIDTH))

    def forward(self, nodes: Tensor, legs: Tensor, bias: Tensor, present: Tensor) -> Tensor:
        heads = self.project(nodes).unflatten(2, (3 * HEADS, -1)).transpose(1, 2)
        queries, keys, values = heads.split(HEADS, dim=1)
        scores = queries * (WIDTH // HEADS) ** -0.5 @ keys.transpose(2, 3) + bias
        weights = torch.where(present[:, None, None], scores, MASKED).softmax(dim=3)
        # A node learns both who its neighbours are and what the legs to them cost.
        seen = [(weights @ values).transpose(1, 2), weights.transpose(1, 2) @ legs]
        nodes = nodes + self.merge(torch.cat(seen, dim=3).flatten(2))
        return torch.add(nodes, self.feed(nodes))


class Encoder(nn.Module):
    """Attention between a cluster's nodes, biased in every head by the leg between them."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(NODE_FEATURES, WIDTH)
        self.leg_bias = _perceptron(LEG_FEATURES, 16, LAYERS * HEADS)
        self.layers = nn.ModuleList(_Layer() for _ in range(LAYERS))
        self.emit = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH))

    def forward(self, nodes: Tensor, legs: Tensor, present: Tensor) -> Tensor:
        """Each slot as a place to be at, and as a place to go to: [cluster, slot, 2 * WIDTH]."""
        biases = self.leg_bias(legs).permute(0, 3, 1, 2).split(HEADS, dim=1)
        nodes = self.embed(nodes)
        for layer, bias in zip(self.layers, biases, strict=True):
            nodes = layer(nodes, legs, bias, present)
        memory: Tensor = self.emit(nodes)
        return memory


class Decoder(nn.Module):
    """Glance at everything still to do, then point at the next stop."""

    def __init__(self) -> None:
        super().__init__()
        self.state = nn.Linear(STATE_FEATURES, WIDTH)
        self.choice = nn.Linear(CHOICE_FEATURES, WIDTH)
        self.glance = nn.Linear(WIDTH, HEADS * WIDTH)
        self.reflect = _perceptron((HEADS + 1) * WIDTH, 2 * WIDTH, 2 * WIDTH)
        self.compare = nn.Linear(WIDTH, WIDTH)
        self.choice_bias = nn.Linear(CHOICE_FEATURES, 1, bias=False)

    def forward(
        self,
        memory: Tensor,
        here: Tensor,
        state: Tensor,
        choices: Tensor,
        pending: Tensor,
        legal: Tensor,
    ) -> Tensor:
        origins, targets = torch.split(memory, WIDTH, dim=2)
        context = origins.gather(1, here[..., None].expand(-1, -1, WIDTH)) + self.state(state)
        options = (self.choice(choices) + targets[:, None]).relu()

        queries = self.glance(context).unflatten(2, (HEADS, WIDTH)) * WIDTH**-0.5
        scores = torch.where(pending[:, :, None], queries @ options.transpose(2, 3), MASKED)
        glance = (scores.softmax(dim=3) @ options).flatten(2)
        standard, pointer = self.reflect(torch.cat([context, glance], dim=2)).split(WIDTH, dim=2)

        merits = (self.compare(options) + standard[:, :, None]).relu()
        logits = (merits @ pointer[..., None] + self.choice_bias(choices)).squeeze(3)
        return torch.where(legal, logits, MASKED)


class RouteModel(nn.Module):
    """Both graphs. It is also a back end, so it can be rolled out without being exported."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.encoder, self.decoder = Encoder(), Decoder()

    def forward(self, scene: Scene, view: View) -> Tensor:
        logits: Tensor = self.decoder(self.encoder(*tensors(scene)), *tensors(view))
        return logits

    @torch.no_grad()
    def encode(self, scene: Scene) -> Tensor:
        memory: Tensor = self.encoder(*tensors(scene))
        return memory

    @torch.no_grad()
    def step(self, memory: Tensor, view: View) -> Features:
        logits: Features = self.decoder(memory, *tensors(view)).numpy()
        return logits


def tensors(inputs: Scene | View) -> tuple[Tensor, ...]:
    return tuple(map(torch.from_numpy, inputs))
