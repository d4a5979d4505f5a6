"""The graphs that come with Roost. CI and `roost doctor` build and check every one."""

from pathlib import Path

import numpy as np

from planner.model.graph import Graph, Input, Span
from planner.model.options import OPTIONS
from planner.model.scene import LEG_FEATURES, NODE_FEATURES
from planner.model.view import FEATURES
from planner.site_folders import MODELS, digest, learned
from planner.two_opt.moves import END_FEATURES, MOVE_FEATURES, MOVES
from planner.two_opt.neighbourhood import EDGE_FEATURES, NEIGHBOURS

WEIGHTS = Path(__file__).parent / "weights"
WIDTH, EDGE_WIDTH = 64, 8

ENCODER = Graph(
    WEIGHTS / "encoder.onnx",
    {
        "nodes": Input(np.float32, ("sheets", "slots", NODE_FEATURES)),
        "legs": Input(np.float32, ("sheets", "slots", "slots", LEG_FEATURES)),
        "present": Input(np.bool_, ("sheets", "slots")),
    },
    ("memory",),
    {"sheets": Span(1, 8, 64), "slots": Span(2, 56, 104)},
)
STEP = Graph(
    WEIGHTS / "step.onnx",
    {
        "memory": Input(np.float32, ("nodes", WIDTH), steady=True),
        "options": Input(np.int64, ("rows", OPTIONS), indexes="nodes"),
        "features": Input(np.float32, ("rows", OPTIONS, FEATURES)),
        "between": Input(np.float32, ("rows", OPTIONS, OPTIONS)),
        "legal": Input(np.bool_, ("rows", OPTIONS)),
    },
    ("logits",),
    {"nodes": Span(2, 8 * 56, 64 * 104), "rows": Span(1, 16, 1024)},
)

STOPS = Span(2, 100, 2048)
EDGES = Graph(
    WEIGHTS / "edges.onnx",
    {
        "features": Input(np.float32, ("stops", NEIGHBOURS, EDGE_FEATURES)),
        "neighbours": Input(np.int64, ("stops", NEIGHBOURS), indexes="stops"),
        "reverse": Input(np.int64, ("stops", NEIGHBOURS), indexes="stops"),
    },
    ("table",),
    {"stops": STOPS},
)
MOVES_GRAPH = Graph(
    WEIGHTS / "moves.onnx",
    {
        "table": Input(np.float32, ("entries", EDGE_WIDTH), steady=True),
        "edges": Input(np.int64, ("rows", MOVES, 4, 3), indexes="entries"),
        "ends": Input(np.float32, ("rows", MOVES, 4, END_FEATURES)),
        "moves": Input(np.float32, ("rows", MOVES, MOVE_FEATURES)),
        "legal": Input(np.bool_, ("rows", MOVES)),
    },
    ("logits",),
    {"entries": Span(*(1 + NEIGHBOURS * stops for stops in STOPS)), "rows": Span(1, 4, 64)},
)

SHIPPED = (ENCODER, STEP, EDGES, MOVES_GRAPH)


def own_folder(site_key: str) -> Path:
    """Where a site's fine-tuned weights go."""
    return _fine_tuned() / site_key


def weights_for(site_key: str) -> Path:
    own = own_folder(site_key)
    return own if own.is_dir() else WEIGHTS


def installed() -> list[Graph]:
    """The shipped graphs, and every site's own."""
    folders = [folder for folder in _fine_tuned().glob("*") if not folder.suffix]
    return [*SHIPPED, *(graph.at(folder) for folder in folders for graph in (ENCODER, STEP))]


def _fine_tuned() -> Path:
    """Apart for each shipped model, as weights tuned from an older one may not fit its inputs."""
    return learned(MODELS) / digest(STEP.version()[0].read_bytes())
