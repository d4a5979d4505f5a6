import pytest

from fleet.entry import Entry
from fleet.store.past_days import past_days, practice_days
from fleet.store.store import Store
from tests.town import NOON, PROJECTION, order, town

DAY_S = 86_400


def test_a_store_s_orders_come_back_by_day_each_moved_to_the_same_start(tmp_path):
    store = Store(tmp_path / "store.db", PROJECTION)
    store.save_orders([Entry(order("c", 700, due_min=1500))], NOON + DAY_S)
    store.save_orders([Entry(order("a", 500)), Entry(order("b", 600, ready_min=30))], NOON)
    store.save_orders([Entry(order("from a closed hub", 800, hub="gone"))], NOON)
    store.commit()
    store.close()
    first, second = past_days(tmp_path / "store.db", town(), start_s=0)
    assert sorted((each.id, each.ready_s) for each in first) == [("a", 0), ("b", 1800)]
    assert [(each.id, each.ready_s, each.due_s) for each in second] == [("c", 0, 3600)]


def test_days_of_practice_keep_their_clock_times_and_weekdays(tmp_path):
    store = Store(tmp_path / "store.db", PROJECTION)
    store.save_orders([Entry(order("a", 500, ready_min=10, due_min=60))], NOON)
    store.save_orders([Entry(order("ordered the day before", 700, ready_min=1440))], NOON)
    store.commit()
    store.close()
    tuesday, wednesday = practice_days(tmp_path / "store.db", town(), midnight_s=0)
    (first,), (second,) = tuesday.orders, wednesday.orders
    assert (tuesday.weekday, *tuesday.placed_s, first.due_s) == (1, 12 * 3600, 13 * 3600)
    assert (wednesday.weekday, *wednesday.placed_s, second.ready_s) == (2, 0, 12 * 3600)


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["--store", "old.db"], "--from-history"),
        (["--from-history", "roost.toml", "--model", "two-opt"], "leave out --model"),
        (["--model", "values"], "--from-history"),
        (["--from-history", "missing.toml"], "missing.toml"),
    ],
)
def test_bad_arguments_are_named(roost, arguments, remedy):
    pytest.importorskip("torch")
    status, _, error = roost("train", *arguments)
    assert (status, remedy in error) == (2, True)
