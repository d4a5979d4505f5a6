"""A store as an SQLite file: migrating it, reading it and copying it, whoever is writing it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Engine, StaticPool
from sqlalchemy.exc import DatabaseError
from sqlmodel import Session, create_engine

from fleet.errors import InputError

REVISION = "0003"


def engine_of(connection: sqlite3.Connection) -> Engine:
    return create_engine("sqlite://", creator=lambda: connection, poolclass=StaticPool)


def revision_of(connection: sqlite3.Connection) -> str | None:
    """None for an empty database. Raises `sqlite3.Error` for one that is not a store."""
    if connection.execute("SELECT 1 FROM sqlite_master").fetchone() is None:
        return None
    (revision,) = connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()
    if revision and revision > REVISION:
        raise sqlite3.DatabaseError("a later version of Roost wrote it")
    return str(revision)


def migrate(connection: sqlite3.Connection, revision: str = REVISION) -> None:
    """All or nothing, so that a station killed while upgrading can start again."""
    if revision_of(connection) == revision:
        return
    from alembic import command  # slow to import, and seldom needed
    from alembic.config import Config

    with engine_of(connection).begin() as transaction:
        transaction.exec_driver_sql("BEGIN IMMEDIATE")  # the driver begins none for DDL
        config = Config(attributes={"connection": transaction})
        config.set_main_option("script_location", "fleet:store")
        command.upgrade(config, revision)


@contextmanager
def reading(path: Path) -> Iterator[Session]:
    """The records as they stand. The file is never changed: an older one is upgraded in memory."""
    with _read_only(path) as file, closing(_connect(":memory:")) as copy:
        current = revision_of(file) == REVISION
        if not current:
            file.backup(copy)
            migrate(copy)
        with Session(engine_of(file if current else copy)) as session:
            yield session


def back_up(path: Path, copy: Path) -> None:
    """Copy a store as of one instant, to a new file that only its owner can read."""
    with _read_only(path) as source:
        try:
            os.close(os.open(copy, os.O_CREAT | os.O_EXCL, 0o600))
        except OSError as error:
            raise InputError(f"{copy}: {error.strerror}; name a new file for the copy") from None
        try:
            with closing(_connect(str(copy))) as target:
                source.backup(target)
                target.execute("PRAGMA journal_mode=DELETE")  # so that it is one file
        except sqlite3.Error as error:
            copy.unlink()
            raise InputError(f"{copy}: {error}; put the copy somewhere else") from None


@contextmanager
def _read_only(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        connection = _connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
        if revision_of(connection) is None:
            raise sqlite3.DatabaseError("it is empty")
    except sqlite3.Error as error:
        raise InputError(f"{path}: not a store of records ({error}); check the path") from None
    with closing(connection):
        try:
            yield connection
        except (sqlite3.DatabaseError, DatabaseError) as error:
            reason = getattr(error, "orig", error)
            raise InputError(f"{path}: cannot be read ({reason}); try a backup of it") from None


def _connect(name: str, uri: bool = False) -> sqlite3.Connection:
    return sqlite3.connect(name, uri=uri, check_same_thread=False)
