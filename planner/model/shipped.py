"""The graphs that come with Roost. CI and `roost doctor` build and check every one."""

from pathlib import Path

import numpy as np

from planner.model.graph import Graph, Input, Span
from planner.model.rollouts import CHOICE_FEATURES, STATE_FEATURES
from planner.model.scene import LEG_FEATURES, NODE_FEATURES

WEIGHTS = Path(__file__).parent / "weights"
WIDTH = 64
CLUSTERS, ROLLOUTS, SLOTS = Span(1, 4, 64), Span(1, 8, 16), Span(2, 32, 64)

ENCODER = Graph(
    WEIGHTS / "encoder.onnx",
    {
        "nodes": Input(np.float32, ("clusters", "slots", NODE_FEATURES)),
        "legs": Input(np.float32, ("clusters", "slots", "slots", LEG_FEATURES)),
        "present": Input(np.bool_, ("clusters", "slots")),
    },
    ("memory",),
    {"clusters": CLUSTERS, "slots": SLOTS},
)
STEP = Graph(
    WEIGHTS / "step.onnx",
    {
        "memory": Input(np.float32, ("clusters", "slots", 2 * WIDTH), steady=True),
        "here": Input(np.int64, ("clusters", "rollouts"), indexes="slots"),
        "state": Input(np.float32, ("clusters", "rollouts", STATE_FEATURES)),
        "choices": Input(np.float32, ("clusters", "rollouts", "slots", CHOICE_FEATURES)),
        "pending": Input(np.bool_, ("clusters", "rollouts", "slots")),
        "legal": Input(np.bool_, ("clusters", "rollouts", "slots")),
    },
    ("logits",),
    {"clusters": CLUSTERS, "rollouts": ROLLOUTS, "slots": SLOTS},
)

SHIPPED = (ENCODER, STEP)
