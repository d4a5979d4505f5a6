from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import Session, SQLModel, create_engine, select

from fleet.ledger import Entry
from fleet.store.store import Store
from fleet.store.tables import OrderRow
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
