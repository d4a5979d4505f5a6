from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from planner.model.backend import OnnxRuntime
from planner.model.shipped import EDGES, MOVES_GRAPH
from planner.training import two_opt
from planner.training.recipe import Recipe
from planner.training.synthetic import Kind, made_up
from planner.training.two_opt_network import TwoOptModel
from planner.two_opt.walking import Exported
from tests.planner.test_two_opt import party_for


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, reports = tmp_path_factory.mktemp("run"), []
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"BATCHES_IN_ROUND": 2, "CURRICULUM": (6, 10), "WALKED": 1}.items():
            patch.setattr(two_opt, name, value)
        patch.setattr(two_opt, "STEPS_PER_STOP", 1)
        two_opt.train(folder, Recipe(2, 6, 1), lambda *report: reports.append(report))
    return folder, reports


def test_pretraining_lowers_the_loss_and_reinforcing_follows(run):
    folder, reports = run
    losses = [figures["loss"] for stage, *_, figures in reports if stage == "pretrain"]
    assert losses[-1] < 0.9 * losses[0]
    assert reports[-1][0] == "reinforce"
    assert (folder / "curve.svg").exists()


@pytest.mark.parametrize(("half", "tolerance"), [(False, 1e-4), (True, 0.03)])
def test_onnx_agrees_with_torch(run, half, tolerance):
    model = TwoOptModel(seed=0)
    model.load_state_dict(torch.load(run[0] / "checkpoint.pt")["model"])
    party = party_for(Exported(OnnxRuntime(), run[0]), made_up(Kind.TOUR, 0, 23), restarts=3)
    party.weigh()
    embed, score = (
        OnnxRuntime().load(replace(graph, path=graph.half_path) if half else graph)
        for graph in (EDGES.at(run[0]), MOVES_GRAPH.at(run[0]))
    )
    (logits,) = score({"table": embed(party.edges._asdict())[0], **party.shortlist._asdict()})
    with torch.no_grad():
        table = model.edges(*map(torch.from_numpy, party.edges))
        expected = model.moves(table, *map(torch.from_numpy, party.shortlist))
    np.testing.assert_allclose(logits, expected, atol=tolerance)


def test_the_curriculum_keeps_a_fifth_of_its_batches_at_earlier_sizes():
    rng = np.random.default_rng(0)
    first, last = (
        Counter(two_opt.curriculum_stops(done, rng) for _ in range(2000)) for done in (0.1, 0.9)
    )
    assert (set(first), set(last)) == ({10}, {10, 20, 50, 100})
    assert last[100] == pytest.approx(1600, abs=60)


def test_a_move_that_pays_later_earns_the_discounted_reward():
    best_hops = np.array([[9.0], [9.0], [9.0], [8.8], [8.8]])
    expected = 0.2 * np.array([two_opt.DISCOUNT**2, two_opt.DISCOUNT, 1, 0])
    assert two_opt.discounted(best_hops)[:, 0] == pytest.approx(expected)
