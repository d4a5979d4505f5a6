"""Values as a table over H3 cell, time of day and charge (Xu et al. 2018).

It is read linearly between its times and charges. Temporal-difference learning with such a table
has one fixed point, which least squares gives at once (Bradtke and Barto 1996).
"""

from dataclasses import dataclass

import h3
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from maps.arrays import Floats, Ints
from planner.dispatch.values import DISCOUNT_S, places_of
from planner.hours import DAY_S
from planner.search.problem import Records

RESOLUTION = 8  # hexagons about a kilometre across
TIMES, CHARGES = 48, 5
SMOOTHING = 3.0  # each entry is drawn to its neighbours as if by this many transitions
UNSEEN = 1e-9  # and to nothing by this many, so that all are determined


@dataclass(frozen=True)
class Table:
    cells: Ints  # sorted
    worths: Floats  # [cell, time, charge]

    def __call__(self, states: Records) -> Floats:
        """Nothing, in a cell that it has not seen."""
        return np.asarray(_shares(self.cells, states) @ self.worths.ravel())


def learn_table(transitions: Records, smoothing: float = SMOOTHING) -> Table:
    cells = np.unique(_cells(transitions["left"]))
    left, reached = (_shares(cells, transitions[end]) for end in ("left", "reached"))
    discounts = sparse.diags_array(np.exp(-transitions["seconds"] / DISCOUNT_S))
    prior = smoothing * _roughness() + UNSEEN * sparse.eye_array(TIMES * CHARGES)
    system = left.T @ (left - discounts @ reached) + sparse.kron(
        sparse.eye_array(len(cells)), prior
    )
    worths = spsolve(sparse.csc_array(system), left.T @ transitions["value"])
    return Table(cells, np.reshape(worths, (len(cells), TIMES, CHARGES)))


def _cells(states: Records) -> Ints:
    places, which = places_of(states)
    cells = [h3.str_to_int(h3.latlng_to_cell(*place, RESOLUTION)) for place in places]
    return np.array(cells, np.int64)[which]


def _shares(cells: Ints, states: Records) -> sparse.csr_array:
    """How much of each entry each state reads, as [state, entry]."""
    own = _cells(states)
    cell = np.searchsorted(cells, own).clip(max=len(cells) - 1)
    time, later = np.divmod(states["clock_s"] * TIMES / DAY_S, 1)
    level = states["charge"].clip(0, 1) * (CHARGES - 1)
    charge = np.minimum(level // 1, CHARGES - 2)
    entries, shares = [], []
    for step, time_share in enumerate((1 - later, later)):
        for rise, charge_share in enumerate((1 + charge - level, level - charge)):
            entries.append((cell * TIMES + (time + step) % TIMES) * CHARGES + charge + rise)
            shares.append(time_share * charge_share * (cells[cell] == own))
    where = np.tile(np.arange(len(states)), 4), np.concatenate(entries).astype(np.int64)
    shape = len(states), len(cells) * TIMES * CHARGES
    return sparse.csr_array((np.concatenate(shares), where), shape)


def _roughness() -> sparse.csr_array:
    """The quadratic form of a cell's squared steps, in time round the clock and in charge."""
    times, charges = np.eye(TIMES), np.eye(CHARGES)
    in_time = np.kron(times - np.roll(times, 1, axis=0), charges)
    in_charge = np.kron(times, np.diff(charges, axis=0))
    return sparse.csr_array(in_time.T @ in_time + in_charge.T @ in_charge)
