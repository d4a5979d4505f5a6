import math
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import Session, SQLModel, create_engine, select

from fleet.entry import Entry
from fleet.errors import InputError
from fleet.ledger import Ledger
from fleet.store.database import back_up, migrate, reading
from fleet.store.records import entry_of
from fleet.store.store import Store
from fleet.store.tables import OrderRow, WindRow
from fleet.view import OrderState
from planner.order import place_id
from tests.town import PROJECTION, order


def test_the_migrations_build_exactly_the_tables_that_the_code_uses(tmp_path):
    Store(tmp_path / "a.db", PROJECTION).close()
    with create_engine(f"sqlite:///{tmp_path}/a.db").connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_records_keep_their_text_and_survive_reopening(tmp_path):
    path, name = tmp_path / "a.db", "x'); drop table orders; --"
    store = Store(path, PROJECTION)
    store.save_orders([Entry(order(name, 100))])
    store.close()
    Store(path, PROJECTION).close()
    with Session(create_engine(f"sqlite:///{path}")) as session:
        (row,) = session.exec(select(OrderRow))
        assert (row.id, row.state, row.due_s) == (name, "waiting", None)


def test_an_order_that_closed_long_ago_leaves_memory_and_is_still_never_taken_again(tmp_path):
    old = order("o1", 100)
    with closing(Store(tmp_path / "a.db", PROJECTION)) as store:
        store.save_orders([Entry(old, OrderState.DELIVERED, "d1", 10.0), Entry(order("o2", 200))])
        store.commit()
        ledger = Ledger((), store.orders.current(since_s=20.0), store.orders)
        for given, added, refused in [
            (old, [], 0),
            (replace(old, weight_kg=2), [], 1),
            (replace(old, id=place_id(old.lat, old.lon)), [], 1),
            (replace(old, source="another"), ["o1~2"], 0),
        ]:
            ledger.keep_only(())
            assert [entry.order.id for entry in ledger] == ["o2"]
            outcome = ledger.take([given])
            assert (outcome.added, len(outcome.refused)) == (added, refused)
        assert (ledger["o1"].state, ledger.open) == (OrderState.DELIVERED, 2)


RELEASED = """
INSERT INTO orders VALUES
    ('o7~2', 50, 10.01, 1.5, NULL, NULL, 9e8, NULL, 1, 2, 'depot', 'b.csv', 'o7',
    'delivered', 'd1', 8e8, '');
INSERT INTO plans VALUES (1, 7e8, 'the operator asked', 'onnxruntime', '[]', '{"o9": "too far"}');
INSERT INTO flights VALUES (1, 1, 'd1', 'depot pad 0', 'depot pad 0', '["o7~2"]',
    '[[7e8, 50, 10, 200], [8e8, 50, 10.01, 260]]', 7e8, 800, 90, 'landed', 8e8, 700);
INSERT INTO events VALUES (1, 8e8, 'info', 'delivery', 'd1', 'd1 delivered o7~2');
"""


def contents(path):
    with closing(sqlite3.connect(path)) as file:
        widths = {"orders": 17, "plans": 6, "flights": 13, "events": 6}
        return [row[: widths[t]] for t in widths for row in file.execute(f"SELECT * FROM {t}")]


@pytest.fixture
def released(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as file:
        migrate(file, "0001")
        file.executescript(RELEASED)
    return tmp_path / "old.db"


def test_a_store_of_the_first_release_opens_whole(released):
    before, written = contents(released), released.read_bytes()
    with reading(released) as session:
        entry = entry_of(session.exec(select(OrderRow)).one())
    assert (entry.order.key, entry.order.due_s, entry.state) == (("b.csv", "o7"), 9e8, "delivered")
    assert released.read_bytes() == written
    Store(released, PROJECTION).close()
    assert contents(released) == before


@pytest.mark.parametrize(
    "change", ["DELETE FROM orders", "UPDATE events SET text = ''", "UPDATE flights SET end_s = 0"]
)
def test_records_cannot_be_rewritten(released, change):
    Store(released, PROJECTION).close()
    with closing(sqlite3.connect(released)) as file, pytest.raises(sqlite3.Error, match="append"):
        file.execute(change)


def test_a_damaged_store_is_named_as_such(released):
    Store(released, PROJECTION).close()
    with closing(sqlite3.connect(released)) as file:
        (page,) = file.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = 'orders'"
        ).fetchone()
    with released.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    with pytest.raises(InputError, match="malformed"), reading(released) as session:
        session.exec(select(OrderRow)).all()


def test_a_running_store_is_backed_up_whole_and_never_over_another_file(released, tmp_path):
    with closing(Store(released, PROJECTION)) as store:
        store.save_orders([Entry(order("new", 100))])
        store.commit()
        back_up(released, tmp_path / "copy.db")
        assert contents(tmp_path / "copy.db") == contents(released)
    with pytest.raises(InputError, match="new file"):
        back_up(tmp_path / "copy.db", released)


@pytest.mark.parametrize("speed_ms", [math.nan, "half a \ud83d", 2**70, object()])
def test_a_row_that_cannot_be_written_is_set_aside_and_costs_no_other(tmp_path, speed_ms):
    with closing(Store(tmp_path / "a.db", PROJECTION)) as store:
        for time_s, each in enumerate([1.0, speed_ms, speed_ms, 2.0]):
            store.add(WindRow, time_s=time_s, speed_ms=each, from_deg=0)
        store.save_orders([Entry(order("o1", 100))])
        assert store.commit() and not store.waiting
        assert store.read(select(WindRow.speed_ms)) == [1, 2] and store.orders.named("o1")
        (news,) = store.take_rejections()
    assert "winds" in news and "a.db.rejected" in news
    assert (tmp_path / "a.db.rejected").read_text().count(ascii(speed_ms)) == 2


def test_a_store_is_in_trouble_for_as_long_as_it_lacks_what_a_restart_needs(tmp_path):
    with closing(Store(tmp_path / "a.db", PROJECTION)) as store:
        store.save_orders([Entry(order("o1", 100, kg=math.nan))])
        assert not store.commit() and "o1" in store.trouble
        store.save_orders([Entry(order("o2", 100))])
        assert not store.commit() and store.orders.named("o2")
        store.save_orders([Entry(order("o1", 100))])
        assert store.commit() and not store.trouble
