"""Draw one legal choice from each row of a model's logits."""

import math

from maps.arrays import Bools, Floats, Ints
from maps.compiler import kernel
from planner.model.scene import Features
from planner.search.dice import Dice, uniform


@kernel
def choose(
    logits: Features, legal: Bools, temperatures: Floats, rows: Ints, dice: Dice, choices: Ints
) -> None:
    """`rows` says where each row's temperature is and its choice goes. At 0 it takes the best.

    The mask is applied again here, so no output of a graph, NaN included, is an illegal choice.
    """
    for number, row in enumerate(rows):
        choice, most = -1, -math.inf
        for option in range(legal.shape[1]):
            if legal[number, option]:
                merit = logits[number, option] + 0.0
                if temperatures[row]:  # the best after Gumbel noise is a draw from the softmax
                    merit -= temperatures[row] * math.log(-math.log(uniform(dice)))
                if choice < 0 or merit > most:
                    choice, most = option, merit
        choices[row] = choice
