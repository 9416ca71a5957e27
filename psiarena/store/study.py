"""Opening a study file, and running statements and transactions on it."""

import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from psiarena.errors import NotFound, StorageError, UserError
from psiarena.language import _
from psiarena.store import migrations
from psiarena.store.write_ahead_log import WriteAheadLog

log = logging.getLogger(__name__)

# Long enough to wait out the largest import by another process.
_LOCK_WAIT_SECONDS = 120
_ROWS_PER_INSERT = 100
Parameters = Sequence[object] | Mapping[str, object]


class Study:
    """One connection to a study or a pack. Each thread opens its own."""

    def __init__(self, path: Path, connection: sqlite3.Connection, *, in_memory: bool = False) -> None:
        self.in_memory = in_memory  # a copy for a preview or a dry run, which leaves `path` as it is
        self.path = path
        self.connection = connection
        self.write_ahead_log: WriteAheadLog | None = None
        self.uses_log = False  # a pack and a copy in memory do not
        self._in_snapshot = False

    def __enter__(self) -> "Study":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._in_snapshot = False
        self.connection.close()

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        with explained(self.path):
            return self.connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, parameters)]

    def write(self, sql: str, parameters: Parameters = ()) -> int:
        """Runs one statement and returns how many rows it changed."""
        with self.transaction():
            return self.connection.execute(sql, parameters).rowcount

    def write_many(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        with self.transaction():
            return self.connection.executemany(sql, rows).rowcount

    def insert_rows(self, into: str, rows: Sequence[Sequence[object]]) -> None:
        """Many rows to a statement, which takes half the time of one to each."""
        with self.transaction():
            for start in range(0, len(rows), _ROWS_PER_INSERT):
                batch = rows[start : start + _ROWS_PER_INSERT]
                values = ", ".join([f"({', '.join('?' * len(batch[0]))})"] * len(batch))
                self.connection.execute(f"INSERT INTO {into} VALUES {values}", list(chain.from_iterable(batch)))

    def insert(self, table: str, **values: object) -> int:
        sql = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        with self.transaction():
            return self.connection.execute(sql, tuple(values.values())).lastrowid or 0

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Inside another transaction it is just a part of that one."""
        if self.connection.in_transaction and not self._in_snapshot:
            yield
            return
        with self.outside_snapshot(), explained(self.path):
            # A deferred BEGIN cannot wait for another writer: it fails as locked.
            self.connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.connection.commit()
            except BaseException:
                self.connection.rollback()
                raise
            if self.write_ahead_log:
                self.write_ahead_log.checkpoint_if_long()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads inside it agree with each other, whatever other connections write meanwhile.

        A transaction inside it sees the study as it then is, and so do the reads that follow.
        """
        # Without a write-ahead log, as in a pack, a reader would hold up every writer.
        if self.connection.in_transaction or not self.uses_log:
            yield
            return
        self._begin_snapshot()
        try:
            yield
        finally:
            self._end_snapshot()

    @contextmanager
    def outside_snapshot(self) -> Iterator[None]:
        was_in_snapshot = self._in_snapshot
        self._end_snapshot()
        try:
            yield
        finally:
            if was_in_snapshot:
                self._begin_snapshot()

    def _begin_snapshot(self) -> None:
        self.connection.execute("BEGIN")
        self._in_snapshot = True

    def _end_snapshot(self) -> None:
        if self._in_snapshot:
            self._in_snapshot = False
            self.connection.commit()

    def copy_to(self, path: Path) -> None:
        """A consistent copy, even while others write."""
        with explained(path):
            migrations.copy_database(self.connection, path)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns what can go wrong with the file into a sentence. Faults in our own SQL pass through."""
    try:
        yield
    except UnicodeEncodeError:
        raise UserError(_("The text holds a broken character."), _("Retype it, or save the file as UTF-8.")) from None
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0)
        if code == sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY:
            raise NotFound(
                _("Something that this needs was just erased in another window."), _("Start it again.")
            ) from None
        cause = code & 0xFF
        if cause == sqlite3.SQLITE_NOTADB:
            raise migrations.not_a_study(path) from None
        advice = {
            sqlite3.SQLITE_FULL: _("The disk is full. Free some space and try again."),
            sqlite3.SQLITE_IOERR: _("The disk is full or failing. Free some space and try again."),
            sqlite3.SQLITE_READONLY: _("It is read-only. Copy it to a folder of your own and open the copy."),
            sqlite3.SQLITE_CANTOPEN: _("It cannot be opened. Check that you may write to it and to its folder."),
            sqlite3.SQLITE_BUSY: _("Another program is holding it. Close that program and try again."),
            sqlite3.SQLITE_CORRUPT: _("It is damaged. Use a backup, or ask for the file again."),
        }.get(cause)
        log.info("SQLite reported %s", getattr(error, "sqlite_errorname", type(error).__name__))
        if advice is None:
            raise
        raise StorageError(_("Nothing was saved to {path}.", path=path), advice) from None


def no_study_at(path: Path) -> UserError:
    return UserError(
        _("There is no study at {path}.", path=path),
        _("Name one with --study, or start one with `psiarena import` or `psiarena generate`."),
    )


def in_memory(path: Path, *, create: bool = True) -> Study:
    """A copy of the study, or an empty one. A transaction rolled back would leave its text in the write-ahead log."""
    if not create and not path.exists():
        raise no_study_at(path)
    copy = Study(path, sqlite3.connect(":memory:", isolation_level=None), in_memory=True)
    with explained(path):
        if path.exists():
            with closing(sqlite3.connect(path)) as original:
                original.backup(copy.connection)
        copy.connection.execute("PRAGMA foreign_keys = ON")
        if migrations.is_behind(copy.connection, path):
            with copy.transaction():
                migrations.apply(copy.connection)
    return copy


def _read_only_copy(path: Path) -> Study:
    """How an older study opens where it cannot be migrated in place. A write is refused, and not lost in memory."""
    copy = in_memory(path)
    copy.connection.execute("PRAGMA query_only = ON")
    return copy


def open_study(path: Path, *, create: bool = False, single_file: bool = False, durable: bool = True) -> Study:
    """Opens a study, migrating it if it is older.

    A new `single_file` study keeps no write-ahead log beside it, so that a copy of that one file is always whole.
    Without `durable`, a commit survives a killed process but perhaps not a power cut, and costs no disk flush.
    """
    if create and not path.exists():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError as error:
            raise UserError(
                _("Cannot create {path}: {cause}.", path=path, cause=error.strerror), _("Choose another place for it.")
            ) from None
    if not path.exists():
        raise no_study_at(path)
    if not path.is_file() or (not create and path.stat().st_size == 0):
        raise migrations.not_a_study(path)
    with explained(path):
        connection = sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)
    study = Study(path, connection)
    try:
        with explained(path):
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            study.write_ahead_log = WriteAheadLog(path, connection)
            log.debug("Opening a study with SQLite %s", sqlite3.sqlite_version)
            if migrations.is_behind(connection, path):
                if not (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)):
                    study.close()
                    return _read_only_copy(path)
                log.info("Bringing it to the current format")
                migrations.prepare(connection, path, single_file=single_file)
                with study.transaction():
                    migrations.apply(connection)
            study.uses_log = study.value("PRAGMA journal_mode") == "wal"
    except BaseException:
        study.close()
        raise
    return study


@contextmanager
def open_snapshot(path: Path, *, create: bool = False) -> Iterator[Study]:
    """For work that reads several tables and ends soon. A snapshot keeps the log from being emptied, so no job takes one."""
    with open_study(path, create=create) as study, study.snapshot():
        yield study
