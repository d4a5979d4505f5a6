import numpy as np
import pytest

pytest.importorskip("torch")

import onnx
import torch

from planner.errors import PlannerError
from planner.model.backend import OnnxRuntime
from planner.model.decoding import Exported
from planner.model.shipped import WEIGHTS
from planner.training import train as training
from planner.training.evaluation import NearestNeighbour, score_model, score_search, unseen
from planner.training.labels import ITERATIONS_PER_ORDER, labels, search
from planner.training.lessons import collate, replay
from planner.training.network import RouteModel
from planner.training.synthetic import instance
from planner.training.train import Recipe, train

TINY = Recipe(days=12, epochs=12)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, reports = tmp_path_factory.mktemp("run"), []
    return folder, train(folder, TINY, reports.append), reports


def test_training_lowers_the_loss_and_reports_as_it_goes(run):
    *_, reports = run
    losses = [report.loss for report in reports if report.stage == "train"]
    assert len(reports) == TINY.days + TINY.epochs
    assert losses[-1] < 0.75 * losses[0]


def test_a_stopped_run_goes_on_to_the_same_weights(run, tmp_path, monkeypatch):
    def stop(progress):
        if (progress.stage, progress.done) == ("train", 5):
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "export", lambda *_: None)  # slow, and tested below
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, TINY, stop)
    reports = []
    resumed = train(tmp_path, TINY, reports.append)
    assert [report.done for report in reports if report.stage == "train"] == [*range(6, 13)]
    assert all(map(torch.equal, resumed.parameters(), run[1].parameters()))


@pytest.mark.parametrize("recipe", [Recipe(days=12, epochs=13), Recipe(days=0)])
def test_an_empty_recipe_or_one_that_differs_from_the_checkpoint_is_refused(run, recipe):
    with pytest.raises(PlannerError):
        train(run[0], recipe)


def test_labelling_goes_on_after_half_a_line(tmp_path):
    path = tmp_path / "labels.jsonl"
    whole, text = list(labels(path, range(3))), path.read_text()
    path.write_text(text[:-9])
    assert list(labels(path, range(3))) == whole
    assert path.read_text() == text


@pytest.mark.parametrize("seeds", [[7], [0, 1, 2, 3]])
def test_onnx_agrees_with_torch_at_any_size(run, seeds):
    folder, model, _ = run
    days = map(instance, seeds)
    scene, view, _ = collate([replay(day, search(day.problem).itinerary(0)) for day in days])
    exported = Exported(OnnxRuntime(), folder)
    np.testing.assert_allclose(
        exported.step(exported.encode(scene), view),
        model.step(model.encode(scene), view),
        atol=1e-3,
    )


@pytest.mark.parametrize("name", ["encoder.onnx", "step.onnx"])
def test_graphs_are_small_portable_and_hold_no_paths(run, name):
    for path in (WEIGHTS / name, run[0] / name):
        graph = onnx.load(path)
        onnx.checker.check_model(graph, full_check=True)
        assert [(opset.domain, opset.version) for opset in graph.opset_import] == [("", 18)]
        assert graph.ir_version <= 10
        assert path.stat().st_size < 1e6
        assert b"network.py" not in path.read_bytes()


def test_the_shipped_model_beats_untrained_weights_and_nearest_neighbour():
    days = unseen(30)
    reference = score_search(days, ITERATIONS_PER_ORDER)
    shipped = score_model(Exported(OnnxRuntime()), days, 1)
    assert shipped.gap_to(reference) < 0.1
    assert shipped.served > 0.95 * reference.served
    for baseline in (RouteModel(seed=0), NearestNeighbour()):
        score = score_model(baseline, days, 1)
        assert shipped.served >= score.served
        assert score.gap_to(shipped) > 0.1
