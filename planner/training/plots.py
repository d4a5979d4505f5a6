"""Pictures of a run: its training curve, and the attention behind one of its model's choices."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from maps.arrays import Floats, Ints
from planner.model.decoding import Batch, Policy, decode
from planner.model.options import OPTIONS
from planner.model.rollouts import tours
from planner.model.scene import SYMMETRIES, Cluster, Features
from planner.model.view import View
from planner.training.learner import Figures
from planner.training.network import DECODER_HEADS, RouteModel

INK, FLOWN, AHEAD, ATTENTION = "#222222", "#1f6fb2", "#c4c4c4", "#e08214"


def plot_curve(history: Sequence[Figures], scores: Sequence[str], path: Path) -> None:
    """Loss and entropy, and each of the named `scores` against its best."""
    figure = Figure((9, 3.2), layout="constrained")
    fit, cost = figure.subplots(1, 2)
    rounds = np.arange(1, len(history) + 1)
    for name in ("loss", "entropy"):
        fit.plot(rounds, [each.get(name, np.nan) for each in history], ".-", label=name)
    for name in scores:
        values = np.array([each[name] for each in history])
        cost.plot(rounds, 100 * np.expm1(values - values.min()), ".-", label=name)
    fit.set_ylabel("nats for each choice")
    cost.set_ylabel("greedy cost over its best, %")
    stages = [each["stage"] for each in history]
    for axes in (fit, cost):
        axes.set_xlabel(f"round ({', then '.join(dict.fromkeys(stages))})")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
        if (first := stages.count(stages[0])) < len(stages):
            axes.axvline(first + 0.5, color=AHEAD)
    _save(figure, path)


def plot_attention(model: RouteModel, policy: Policy, cluster: Cluster, path: Path) -> None:
    """A greedy day, stopped at the choice nearest to its middle that is made in flight."""
    batch = Batch([cluster], SYMMETRIES[:1], 1)
    rollouts, steps = batch.rollouts[0], []

    def note(rows: Ints, view: View, logits: Features, choices: Ints) -> None:
        made = int(rollouts.progress[0]["stops"])
        steps.append((made, View._make(array.copy() for array in view), int(choices[0])))

    decode(policy, batch, np.zeros(1), np.random.default_rng(0), note)
    members, sites = rollouts.layout.members, cluster.problem.sites
    stops = [members[0], *(n for _, tour in tours(cluster, rollouts, 0) for n in tour[1:])]
    made, view, choice = min(steps, key=lambda s: (stops[s[0]] < sites, abs(2 * s[0] - len(stops))))
    with torch.no_grad():
        memory = model.encoder(*map(torch.from_numpy, batch.scene))
        weights = model.decoder.attend(memory, *map(torch.from_numpy, view[:3]))[1]
    attention = weights.reshape(OPTIONS, DECODER_HEADS, OPTIONS)[0].mean(dim=0).numpy()

    figure = Figure((6.4, 5), layout="constrained")
    axes, km = figure.subplots(), cluster.xy / 1000
    axes.plot(*km[stops[made:]].T, color=AHEAD, lw=0.8, label="still to fly")
    axes.plot(*km[stops[: made + 1]].T, color=FLOWN, lw=0.8, label="flown")
    axes.plot(*km[sites:].T, ".", color=INK, ms=4, label="orders")
    axes.plot(*km[:sites].T, "s", color=INK, ms=6, label="hubs and chargers")
    _draw_choice(axes, km[members[view.options[0]]], attention, choice)
    axes.set(aspect="equal", xlabel="km east of home", ylabel="km north")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    _save(figure, path)


def _draw_choice(axes: Axes, options_km: Floats, attention: Floats, choice: int) -> None:
    east, north = options_km.T
    axes.scatter(east, north, 1500 * attention, ATTENTION, alpha=0.5, lw=0, label="attention")
    axes.plot(east[0], north[0], "^", color=FLOWN, ms=9, label="the drone")
    arrow = {"arrowstyle": "->", "color": INK, "lw": 1.5}
    axes.annotate("", (east[choice], north[choice]), (east[0], north[0]), arrowprops=arrow)


def _save(figure: Figure, path: Path) -> None:
    with rc_context({"svg.hashsalt": "roost", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
