"""The 2-opt policy: a graph network over near neighbours, and a scorer of moves.

Messages pass between a stop and its nearest neighbours once for a problem. At every step one more
passes to each end of a move, from its neighbours on the tour before the move and after.
"""

import torch
from torch import Tensor, nn

from planner.model.shipped import EDGE_WIDTH
from planner.training.network import MASKED
from planner.two_opt.moves import END_FEATURES, MOVE_FEATURES
from planner.two_opt.neighbourhood import EDGE_FEATURES

WIDTH, LAYERS, MOVE_WIDTH = 40, 6, 32


def _with_far(far: Tensor, edges: Tensor) -> Tensor:
    return torch.cat([far.to(edges.dtype), edges.flatten(0, 1)])


class _GatedLayer(nn.Module):
    """After Bresson and Laurent 2017, with each edge also hearing from its reverse."""

    def __init__(self) -> None:
        super().__init__()
        self.far = nn.Parameter(torch.zeros(1, WIDTH))
        self.of_stop = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH))
        self.of_edge, self.of_reverse = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH, bias=False)
        self.to_edge, self.to_stop = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(
        self, stops: Tensor, edges: Tensor, neighbours: Tensor, reverse: Tensor
    ) -> tuple[Tensor, Tensor]:
        own, source, told = torch.split(self.of_stop(stops), [WIDTH, WIDTH, 2 * WIDTH], dim=1)
        target, message = torch.split(nn.functional.embedding(neighbours, told), WIDTH, dim=2)
        back = nn.functional.embedding(reverse, _with_far(self.far, self.of_reverse(edges)))
        gates = self.of_edge(edges) + back + source[:, None] + target
        heard = (gates.sigmoid() * message).mean(dim=1) + own
        return stops + self.to_stop(heard.relu()), edges + self.to_edge(gates.relu())


class EdgeNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(EDGE_FEATURES, WIDTH)
        self.layers = nn.ModuleList(_GatedLayer() for _ in range(LAYERS))
        self.emit = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, EDGE_WIDTH))
        self.far = nn.Parameter(-5 * torch.eye(1, EDGE_WIDTH))

    def forward(self, features: Tensor, neighbours: Tensor, reverse: Tensor) -> Tensor:
        edges = self.embed(features)
        stops = edges.relu().mean(dim=1)
        for layer in self.layers:
            stops, edges = layer(stops, edges, neighbours, reverse)
        return _with_far(self.far, self.emit(edges)).float()


class MoveScorer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.of_end = nn.Linear(3 * EDGE_WIDTH + END_FEATURES, MOVE_WIDTH)
        self.of_move = nn.Linear(MOVE_WIDTH + MOVE_FEATURES, MOVE_WIDTH)
        self.score = nn.Linear(MOVE_WIDTH, 1, bias=False)

    def forward(
        self, table: Tensor, edges: Tensor, ends: Tensor, moves: Tensor, legal: Tensor
    ) -> Tensor:
        seen = torch.cat([nn.functional.embedding(edges, table).flatten(3), ends], dim=3)
        heard = self.of_end(seen).relu().mean(dim=2)
        logits = self.score(self.of_move(torch.cat([heard, moves], dim=2)).relu())
        return torch.where(legal, 4 * logits[..., 0].float(), MASKED)


class TwoOptModel(nn.Module):
    def __init__(self, seed: int) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.edges, self.moves = EdgeNetwork(), MoveScorer()
