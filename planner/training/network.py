"""The route model: a Transformer encoder, and a pointer decoder that weighs its options together.

Neither knows the rules. Masks are inputs, and are applied with a value that half precision
can hold. The decoder has no state of its own, so training scores every step of a day in one pass.
"""

import torch
from torch import Tensor, nn

from planner.model.options import OPTIONS
from planner.model.scene import LEG_FEATURES, NODE_FEATURES
from planner.model.shipped import WIDTH
from planner.model.view import FEATURES

ENCODER_LAYERS, ENCODER_HEADS = 4, 4
DECODER_LAYERS, DECODER_HEADS = 2, 2
MASKED = -1e4


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def _slopes(heads: int) -> nn.Parameter:
    """How fast each head's attention falls off with the cost of a leg, to begin with."""
    return nn.Parameter(-torch.linspace(0.5, 2.5, heads)[:, None])


class _EncoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.merge = nn.Linear(WIDTH + ENCODER_HEADS * LEG_FEATURES, WIDTH)
        self.feed = nn.Sequential(nn.LayerNorm(WIDTH), _perceptron(WIDTH, 3 * WIDTH, WIDTH))

    def forward(self, nodes: Tensor, legs: Tensor, bias: Tensor) -> Tensor:
        heads = self.project(nodes).unflatten(2, (3 * ENCODER_HEADS, -1)).transpose(1, 2)
        queries, keys, values = heads.split(ENCODER_HEADS, dim=1)
        scores = queries * (WIDTH // ENCODER_HEADS) ** -0.5 @ keys.transpose(2, 3)
        weights = (scores + bias).softmax(dim=3)
        # A node learns both who its neighbours are and what the legs to them cost.
        seen = torch.cat(
            [(weights @ values).transpose(1, 2), weights.transpose(1, 2) @ legs], dim=3
        )
        nodes = nodes + self.merge(seen.flatten(2))
        return torch.add(nodes, self.feed(nodes))


class Encoder(nn.Module):
    """Attention between a cluster's nodes, biased in every head by the leg between them."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(NODE_FEATURES, WIDTH)
        self.leg_bias = _perceptron(LEG_FEATURES, 16, ENCODER_HEADS)
        self.slopes = _slopes(ENCODER_HEADS)
        self.layers = nn.ModuleList(_EncoderLayer() for _ in range(ENCODER_LAYERS))
        self.emit = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH))

    def forward(self, nodes: Tensor, legs: Tensor, present: Tensor) -> Tensor:
        nodes = self.embed(nodes)
        legs = legs.to(nodes.dtype)
        bias = self.leg_bias(legs).permute(0, 3, 1, 2)
        bias = legs[:, None, ..., 0] * self.slopes[..., None].to(nodes.dtype) + bias
        bias = torch.where(present[:, None, None], bias, MASKED).contiguous()
        for layer in self.layers:
            nodes = layer(nodes, legs, bias)
        memory: Tensor = self.emit(nodes).flatten(0, 1)
        return memory


class _DecoderLayer(nn.Module):
    """It runs at every step, so it is lean: no normalising, and options are keys and values as
    they stand, which leaves nothing to split or transpose."""

    def __init__(self) -> None:
        super().__init__()
        self.slopes = _slopes(DECODER_HEADS)
        self.ask = nn.Linear(WIDTH, DECODER_HEADS * WIDTH, bias=False)
        self.merge = nn.Linear(DECODER_HEADS * WIDTH, WIDTH, bias=False)
        self.feed = _perceptron(WIDTH, 2 * WIDTH, WIDTH)

    def forward(self, options: Tensor, between: Tensor) -> tuple[Tensor, Tensor]:
        queries = self.ask(options).reshape(-1, OPTIONS * DECODER_HEADS, WIDTH)
        bias = (between * self.slopes.to(between.dtype)).reshape(-1, queries.shape[1], OPTIONS)
        weights = torch.baddbmm(bias, queries, options.mT, alpha=WIDTH**-0.5).softmax(dim=2)
        options = options + self.merge(
            (weights @ options).reshape(-1, OPTIONS, DECODER_HEADS * WIDTH)
        )
        return options + self.feed(options), weights


class Decoder(nn.Module):
    """The options attend to one another; then the first, which is the drone, points at one."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(FEATURES, WIDTH)
        self.layers = nn.ModuleList(_DecoderLayer() for _ in range(DECODER_LAYERS))
        self.pointer = nn.Linear(WIDTH, WIDTH)
        with torch.no_grad():
            self.pointer.weight *= 0.1

    def attend(
        self, memory: Tensor, options: Tensor, features: Tensor, between: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each option's embedding, and the last layer's attention as [row, from and head, to]."""
        embedded = nn.functional.embedding(options, memory) + self.embed(features)
        between = between[:, :, None].to(embedded.dtype)
        for layer in self.layers:
            embedded, weights = layer(embedded, between)
        return embedded, weights

    def forward(
        self, memory: Tensor, options: Tensor, features: Tensor, between: Tensor, legal: Tensor
    ) -> Tensor:
        embedded = self.attend(memory, options, features, between)[0]
        logits = (embedded @ self.pointer(embedded[:, 0])[..., None])[..., 0].float()
        return torch.where(legal, logits, MASKED)


class RouteModel(nn.Module):
    def __init__(self, seed: int) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.encoder, self.decoder = Encoder(), Decoder()
