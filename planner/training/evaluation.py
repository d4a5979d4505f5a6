"""Scoring finished attempts, and telling whether one policy is truly better than another."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import ttest_rel

from maps.arrays import Floats
from planner.model.decoding import Batch, Policy, decode
from planner.model.scene import SYMMETRIES, Cluster

MISSED_ORDER = 5.0  # costs as much as this many that were served
SIGNIFICANCE = 0.05
BATCH = 32  # clusters


def scores(batch: Batch) -> Floats:
    """As [cluster, attempt]; lower is better. Logarithms, so that differences are shares."""
    rows = []
    for rollouts in batch.rollouts:
        missed = rollouts.pending.sum(axis=1)
        served = np.count_nonzero(rollouts.layout.members >= rollouts.problem.sites) - missed
        cost = rollouts.progress["cost"] + rollouts.layout.hop_wh
        rows.append(np.log(cost * (1 + MISSED_ORDER * missed / np.maximum(served, 0.01))))
    return np.array(rows)


def greedy_scores(policy: Policy, clusters: Sequence[Cluster]) -> Floats:
    ranked = np.argsort([len(cluster.orders) for cluster in clusters], kind="stable")
    result = np.zeros(len(clusters))
    for first in range(0, len(ranked), BATCH):
        some = ranked[first : first + BATCH]
        batch = Batch([clusters[index] for index in some], SYMMETRIES[:1], 1)
        decode(policy, batch, np.zeros(batch.rows), np.random.default_rng(0))
        result[some] = scores(batch)[:, 0]
    return result


def wins(challenger: Floats, holder: Floats) -> bool:
    """By a one-sided paired t-test of their scores on the same problems."""
    if np.ptp(challenger - holder) < 1e-9:  # no spread to test against
        return bool(np.mean(challenger - holder) < -1e-9)
    return bool(ttest_rel(challenger, holder, alternative="less").pvalue < SIGNIFICANCE)
