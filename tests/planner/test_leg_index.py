import numpy as np
import pytest

from planner.search.leg_index import LegIndex, leg_between


@pytest.mark.parametrize("nodes", [1, 15, 16, 17, 200])
def test_the_index_gives_back_the_table_that_it_was_made_from(nodes):
    dice = np.random.default_rng(nodes)
    table = dice.integers(1, 10**6, (nodes, nodes)) * (dice.random((nodes, nodes)) < 0.05)
    pairs = np.nonzero(table)
    for index in (LegIndex.of_table(table), LegIndex.of_pairs(nodes, *pairs, table[pairs])):
        assert np.array_equal(index.table(range(nodes)), table)
        assert leg_between(index, nodes - 1, 0) == table[-1, 0]


def test_the_index_of_a_large_day_is_a_fraction_of_its_table():
    here = np.repeat(np.arange(3000), 10)
    index = LegIndex.of_pairs(3000, here, np.random.default_rng(0).permutation(here), 1)
    assert index.pages.nbytes + index.legs.nbytes < 4 * 3000**2 / 8


def test_a_complete_index_numbers_the_pairs_row_by_row():
    assert LegIndex.complete(3).table([2, 0]).tolist() == [[8, 6], [2, 0]]
