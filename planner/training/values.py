"""Learn dispatch values from days of practice, and adopt a site's only if they win.

Values are those of the policy that earned them. So each round practises with the last round's
table, and both forms are then fitted to all that followed the first, which had no values.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, repeat
from pathlib import Path

import numpy as np

from maps.arrays import Floats
from planner.dispatch.adopted import adopt, values_for
from planner.dispatch.practice import Day, Ground, Outcome, Policy, practise
from planner.dispatch.resampling import addresses, resampled, usual_winds
from planner.dispatch.table import learn_table
from planner.dispatch.values import Values
from planner.errors import PlannerError
from planner.operation import Operation
from planner.training.evaluation import wins
from planner.training.learner import Report
from planner.training.value_network import learn_network
from planner.training.verdict import Verdict, split_days

DAYS = 40  # of practice
ROUND_ENDS = (0.1, 0.3, 0.6, 1.0)  # as shares of those
THREADS = 2  # about half of a day is compiled code, which lets another run
EXPLORATION = 0.3
CHOOSING_SHARE = 0.2  # as many days again, on which the better form is chosen

Draw = Callable[[np.random.Generator], Day]


def learn(
    ground: Ground, draw: Draw, days: int, folder: Path, dice: np.random.Generator, report: Report
) -> dict[str, Values]:
    """The table and the network, which is written to the folder."""
    values, rounds, order_values, done = None, [], [], 0
    for share in ROUND_ENDS:
        drawn = [draw(dice) for _ in range(max(1, round(share * days) - done))]
        outcomes = _practised(ground, drawn, Policy(values, exploration=EXPLORATION), done)
        rounds.append(np.concatenate([each.transitions for each in outcomes]))
        order_values += [order.value for day in drawn for order in day.orders]
        done += len(drawn)
        report("practise", min(done, days), days, {})
        transitions = np.concatenate(rounds[1:] or rounds)
        values = table = Values(learn_table(transitions), float(np.mean(order_values)) or 1.0)
    network = learn_network(transitions, folder, int(dice.integers(2**31)))
    return {"table": table, "network": Values(network, table.order_value)}


def delivered(ground: Ground, days: Sequence[Day], policy: Policy) -> Floats:
    """The value delivered on time on each day."""
    return np.array([each.value for each in _practised(ground, days, policy)])


def _practised(ground: Ground, days: Sequence[Day], policy: Policy, seed: int = 0) -> list[Outcome]:
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(partial(practise, ground), days, repeat(policy), count(seed)))


def learn_from_history(
    operation: Operation,
    history: Sequence[Day],
    midnight_s: float,
    folder: Path,
    days: int,
    seed: int,
    report: Report,
) -> Verdict:
    """The `history` is in its order. Its last days are held out, and are tried as they were."""
    lessons, held_out = split_days(history)
    dice, winds = np.random.default_rng(seed), usual_winds(operation)

    def draw(dice: np.random.Generator) -> Day:
        day, wind = dice.integers((len(lessons), len(winds))).tolist()
        return resampled(lessons[day], winds[wind], dice)

    ground = Ground(operation, addresses(lessons, dice), midnight_s)
    forms = learn(ground, draw, days, folder, dice, report)
    trials = [draw(dice) for _ in range(1 + int(CHOOSING_SHARE * days))]
    form = max(forms, key=lambda name: delivered(ground, trials, Policy(forms[name])).sum())

    ground = Ground(operation, addresses(held_out, dice), midnight_s)
    after, before = (
        delivered(ground, held_out, Policy(each)) for each in (forms[form], _in_use(operation))
    )
    if adopted := wins(-after, -before):
        adopt(operation.key, forms[form])
    change = float(after.sum() / before.sum() - 1) if before.any() else 0.0
    return Verdict(len(lessons), len(held_out), form, change, adopted)


def _in_use(operation: Operation) -> Values | None:
    try:
        return values_for(operation.key)
    except PlannerError:  # the station does without them too
        return None
