import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("torch")

import onnx
import torch

from planner.errors import PlannerError
from planner.model.backend import OnnxRuntime
from planner.model.scene import SYMMETRIES, Cluster
from planner.model.shipped import ENCODER, STEP, WEIGHTS, installed, own_folder, weights_for
from planner.training import history, reinforce, weights
from planner.training import route as training
from planner.training.evaluation import greedy_scores, wins
from planner.training.labels import labels, search, stops_in_turn
from planner.training.learner import Learner
from planner.training.lessons import replay
from planner.training.network import RouteModel
from planner.training.policy import TorchPolicy
from planner.training.recipe import Baseline, Recipe
from planner.training.route import train
from planner.training.synthetic import Kind, made_up
from tests.town import NOON, order, town

TINY = Recipe(days=4, epochs=4, rounds=2, baseline=Baseline.ROLLOUT)
RNG = np.random.default_rng


@pytest.fixture(scope="module", autouse=True)
def _short_rounds():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reinforce, "BATCHES_IN_ROUND", 1)
        patch.setattr(reinforce, "ATTEMPTS", 4)
        yield


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, reports = tmp_path_factory.mktemp("run"), []
    train(folder, TINY, lambda *report: reports.append(report))
    return folder, reports


def quiet(*_):
    pass


def lesson_of(kind, seeds, orders=None):
    clusters = [Cluster.whole(*made_up(kind, seed, orders)) for seed in seeds]
    stops = [stops_in_turn(c.problem, search(c.problem, 5)) for c in clusters]
    return replay(list(zip(clusters, stops, strict=True)), SYMMETRIES[:1])


def test_a_run_lowers_the_loss_reports_as_it_goes_and_leaves_its_plots(run):
    folder, reports = run
    losses = [figures["loss"] for stage, *_, figures in reports if stage == "imitate"]
    assert losses[-1] < 0.9 * losses[0]
    assert [done for stage, done, *_ in reports if stage == "reinforce"] == [1, 2]
    assert {"entropy", "promoted", "day", "tour"} <= set(reports[-1][-1])
    assert "greedy cost" in (folder / "curve.svg").read_text()
    assert "attention" in (folder / "attention.svg").read_text()


def test_a_run_stopped_in_each_stage_goes_on_to_the_same_weights(run, tmp_path, monkeypatch):
    def stop(stage, done, *_):
        if (stage, done) in [("imitate", 2), ("reinforce", 1)]:
            raise KeyboardInterrupt

    ended = []
    monkeypatch.setattr(training, "_publish", lambda learner, _: ended.append(learner.model))
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            train(tmp_path, TINY, stop)
    train(tmp_path, TINY, stop)
    assert all(map(torch.equal, ended[0].parameters(), weights.load(run[0]).parameters()))


@pytest.mark.parametrize("change", [{"epochs": 5}, {"days": 0}], ids=str)
def test_an_empty_recipe_or_one_that_differs_from_the_checkpoint_is_refused(run, change):
    with pytest.raises(PlannerError):
        train(run[0], replace(TINY, **change), quiet)


def test_two_processes_share_the_labelling_and_keep_the_same_weights(tmp_path):
    script = tmp_path / "worker.py"
    script.write_text(
        "import pathlib, torch\n"
        "from planner.training import reinforce, route as t\n"
        f"folder = pathlib.Path({str(tmp_path)!r})\n"
        "reinforce.BATCHES_IN_ROUND, reinforce.ATTEMPTS = 1, 2\n"
        "t._publish = lambda *_: None\n"
        "end_round = t.Learner.end_round\n"
        "def keep(learner, figures):\n"
        "    torch.save(learner.model.state_dict(), folder / f'{learner.rank}.pt')\n"
        "    end_round(learner, figures)\n"
        "t.Learner.end_round = keep\n"
        "t.train(folder, t.Recipe(2, 1, 1, t.Baseline.ROLLOUT), print)\n"
    )
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    here = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([*torchrun, *here, script], check=True, capture_output=True, timeout=240)
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in range(2))
    assert all(map(torch.equal, first.values(), second.values()))
    assert not torch.equal(first["decoder.embed.weight"], RouteModel(0).decoder.embed.weight)
    assert len({path.read_text() for path in tmp_path.glob("day-labels-?-of-2.jsonl")}) == 2


def test_labelling_goes_on_after_half_a_line(tmp_path):
    path = tmp_path / "labels.jsonl"
    whole, text = list(labels(path, Kind.FLEET, range(3))), path.read_text()
    path.write_text(text[:-9])
    assert list(labels(path, Kind.FLEET, range(3))) == whole
    assert path.read_text() == text


def test_a_lesson_teaches_only_legal_choices_and_among_them_charging_and_reloading():
    _, view, choices = lesson_of(Kind.DAY, range(12), 20)
    rows = np.arange(len(choices))
    assert view.legal[rows, choices].all()
    is_order, is_home, _, is_charger = view.features[rows, choices, 3:7].T
    assert is_order.sum() > 0.8 * 12 * 20
    assert is_home.any()
    assert is_charger.any()


@pytest.mark.parametrize("baseline", Baseline)
def test_reinforce_alone_learns_to_shorten_tours(baseline, tmp_path, monkeypatch):
    def source(rng):
        return [Cluster.whole(*made_up(Kind.TOUR, seed, 7)) for seed in rng.integers(99, size=4)]

    monkeypatch.setattr(reinforce, "BATCHES_IN_ROUND", 12)
    monkeypatch.setattr(reinforce, "PEAK_RATE", 5e-3)
    learner = Learner(RouteModel(0), tmp_path, {})
    trials = [Cluster.whole(*made_up(Kind.TOUR, 100 + seed, 7)) for seed in range(30)]
    before = greedy_scores(TorchPolicy(learner), trials)
    assert not reinforce.promote(learner, trials)["promoted"]
    reinforce.reinforce(learner, source, baseline, RNG(0), 0, 1)
    assert greedy_scores(TorchPolicy(learner), trials).mean() < before.mean() - 0.05
    assert reinforce.promote(learner, trials)["promoted"]


def test_a_win_must_be_more_than_luck():
    holder, noise = RNG(0).normal(size=(2, 40))
    noise = (noise - noise.mean()) / 10
    assert wins(holder + noise - 0.05, holder)
    assert wins(holder - 0.05, holder)
    assert not wins(holder + noise - 0.01, holder)
    assert not wins(holder + noise + 0.05, holder)
    assert not wins(holder, holder)


@pytest.mark.parametrize(("half", "tolerance"), [(False, 1e-3), (True, 0.15)])
@pytest.mark.parametrize("seeds", [[7], [0, 1, 2]])
def test_onnx_agrees_with_torch_at_any_size(run, seeds, half, tolerance):
    scene, view, _ = lesson_of(Kind.DAY, seeds)
    for folder in (WEIGHTS, run[0]):
        graphs = [graph.at(folder) for graph in (ENCODER, STEP)]
        encode, step = (
            OnnxRuntime().load(replace(graph, path=graph.half_path) if half else graph)
            for graph in graphs
        )
        (logits,) = step({"memory": encode(scene._asdict())[0], **view._asdict()})
        model, tensors = weights.load(folder), map(torch.from_numpy, view)
        with torch.no_grad():
            expected = model.decoder(model.encoder(*map(torch.from_numpy, scene)), *tensors)
        np.testing.assert_allclose(logits, expected, atol=tolerance)
        assert (logits.argmax(axis=1) == expected.numpy().argmax(axis=1)).mean() > 0.97


def test_graphs_are_portable_and_hold_no_paths(run):
    for path in [*WEIGHTS.glob("*.onnx"), *run[0].glob("*.onnx")]:
        onnx.checker.check_model(onnx.load(path), full_check=True)
        assert b"network.py" not in path.read_bytes()


@pytest.mark.parametrize("better", [True, False])
def test_a_fine_tuned_model_is_adopted_only_if_it_wins(better, run, tmp_path, monkeypatch):
    """Practice is replaced by a swap of weights, so that which of the two is better is known."""

    def practise(learner, source, baseline, rng, *_):
        assert all(cluster.orders for cluster in source(rng))
        learner.model.load_state_dict(tuned.state_dict())
        return {}

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    present, tuned = (RouteModel(0), weights.load(WEIGHTS))[:: 1 if better else -1]
    monkeypatch.setattr(weights, "load", lambda _: present)
    monkeypatch.setattr(weights, "save", lambda _, folder: weights.copy(run[0], folder))
    monkeypatch.setattr(history, "reinforce", practise)
    places = RNG(0).uniform(-2500, 2500, (12, 12, 2))
    days = [[order(f"o{n}", *xy) for n, xy in enumerate(day)] for day in places]
    recipe = Recipe(1, 1, rounds=1)

    verdict = history.fine_tune(town(2), days, NOON, tmp_path / "run", recipe, quiet)

    assert (verdict.learned_days, verdict.held_out_days) == (8, 4)
    assert verdict.adopted == (verdict.change < 0) == better
    assert weights_for(town().key) == (own_folder(town().key) if better else WEIGHTS)
    assert any(own_folder(town().key) in graph.path.parents for graph in installed()) == better
    assert weights_for("Elsewhere") == WEIGHTS


def test_too_short_a_history_is_refused(tmp_path):
    days = [[order("o1", 900)], [order("beyond reach", 50_000)]]
    with pytest.raises(PlannerError, match=r"has 1 days .* needs 6"):
        history.fine_tune(town(), days, NOON, tmp_path, TINY, quiet)
