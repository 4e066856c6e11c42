"""The file: its format, how it comes to exist, and what its failures mean."""

import asyncio
import errno
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from moorage_log.interface import DiskFault, LogError, Unreachable, Unsafe

APPLICATION_ID = int.from_bytes(b"Moor")
FORMAT = 1
LOCK_SECONDS = 10.0

_SIDE_FILE_BYTES = 32 * 1024  # the least that SQLite needs for the index of its WAL

_TABLES = (
    """CREATE TABLE records (
        cluster TEXT NOT NULL, topic TEXT NOT NULL, position INTEGER NOT NULL, key BLOB, value BLOB NOT NULL,
        PRIMARY KEY (cluster, topic, position)
    )""",
    "CREATE TABLE writers (cluster TEXT PRIMARY KEY, epoch INTEGER NOT NULL)",
)

# Closing any descriptor of a file drops all of the process's locks on it, so no thread connects while one creates it.
_opening = threading.Lock()

T = TypeVar("T")


class Connection:
    """A connection with a thread of its own, so that neither a sync nor a lock holds up the event loop."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread: ThreadPoolExecutor | None = None
        self._db: sqlite3.Connection | None = None
        self._inode = 0

    async def read(self, query: Callable[[sqlite3.Connection], T]) -> T | None:
        """None while there is no log in the file, or no file."""

        def work() -> T | None:
            db = self._connect(create=False)
            return None if db is None else query(db)

        return await self._run(work)

    async def write(self, change: Callable[[sqlite3.Connection], T], then: Callable[[], None] | None = None) -> T:
        """Make the change in one durable transaction. `then` follows the commit, even if the caller is cancelled."""

        def work() -> T:
            db = self._connect(create=True)
            assert db is not None
            with _transaction(db):
                result = change(db)
            if then:
                then()
            return result

        return await self._run(work)

    async def check(self) -> None:
        """Read the whole file. SQLite by itself notices damage only when it comes to that page."""
        verdict = await self.read(lambda db: str(db.execute("PRAGMA quick_check(1)").fetchone()[0]))
        if verdict not in (None, "ok"):
            raise _damaged(self._path, str(verdict).splitlines()[-1])

    async def close(self) -> None:
        if self._thread is not None:
            await self._run(self._disconnect)
            self._thread.shutdown(wait=False)
            self._thread = None

    async def _run(self, work: Callable[[], T]) -> T:
        self._thread = self._thread or ThreadPoolExecutor(1, "sqlite")
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        except sqlite3.Error as error:
            raise _explain(self._path, error) from error
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise _full(self._path) from error
            raise LogError(f"cannot use the log {self._path}: {error.strerror}; choose another with --log") from error

    def _connect(self, create: bool) -> sqlite3.Connection | None:
        if self._db is not None:
            # SQLite would go on with the deleted file, and nobody else would see what it stores.
            if _inode(self._path) != self._inode:
                raise Unsafe(f"the log {self._path} was removed or replaced while in use; restart all that uses it")
            return self._db
        with _opening:
            if create:
                _create_empty(self._path)
            if (inode := _inode(self._path)) is None and not create:
                return None
            db = sqlite3.connect(f"{self._path.as_uri()}?mode=rw", LOCK_SECONDS, isolation_level=None, uri=True)
        try:
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA fullfsync = ON")  # On macOS a plain fsync stops at the disk's cache.
            if _is_blank(db, self._path):
                if not create:
                    return None
                _lay_out(db, self._path)
            self._db, self._inode = db, inode or 0
            return db
        finally:
            if self._db is None:
                db.close()

    def _disconnect(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None


def _create_empty(path: Path) -> None:
    # Whoever can write the file can run commands as the executor's user. SQLite gives its side files the same mode.
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError):
        os.close(os.open(path.resolve(), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))


def _is_blank(db: sqlite3.Connection, path: Path) -> bool:
    """Whether the file is still to be laid out. Raises for one that holds anything but a log that we can read."""
    application, version, tables = db.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if (application, version, tables) == (0, 0, 0):
        return True
    if application != APPLICATION_ID:
        raise Unsafe(f"{path} is another program's SQLite database, not a Moorage log; choose another file with --log")
    if version != FORMAT:
        raise Unsafe(f"the log {path} has format {version}, and this release reads format {FORMAT}; upgrade Moorage")
    return False


def _lay_out(db: sqlite3.Connection, path: Path) -> None:
    # SQLite does not wait for a lock when it changes the journal mode, and other processes may be creating the file.
    deadline = time.monotonic() + LOCK_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL").fetchone()
            break
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.005)
    with _transaction(db):
        if _is_blank(db, path):
            for table in _TABLES:
                db.execute(table)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {FORMAT}")


@contextmanager
def _transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF  # The higher bits only refine the cause.


def _has_no_room(path: Path) -> bool:
    try:
        return shutil.disk_usage(path.parent).free < _SIDE_FILE_BYTES
    except OSError:
        return False


def _full(path: Path) -> LogError:
    return DiskFault(f"the disk of the log {path} is full; make room on it")


def _damaged(path: Path, cause: str) -> Unsafe:
    return Unsafe(f"the log {path} is damaged ({cause}); restore a backup into a new file with `moorage replay import`")


def _explain(path: Path, error: sqlite3.Error) -> LogError:
    match _code(error):
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_PROTOCOL:
            return Unreachable(
                f"the log {path} has been locked for {LOCK_SECONDS:g} s; end or resume the process that holds it"
            )
        case sqlite3.SQLITE_NOTADB:
            return Unsafe(f"{path} is not a Moorage log, or its header is damaged; choose another file with --log")
        case sqlite3.SQLITE_CORRUPT:
            return _damaged(path, str(error))
        case sqlite3.SQLITE_FULL:
            return _full(path)
        case sqlite3.SQLITE_IOERR | sqlite3.SQLITE_CANTOPEN if _has_no_room(path):  # It could not make a side file.
            return _full(path)
        case sqlite3.SQLITE_IOERR:
            return DiskFault(f"cannot read or write the log {path}; check its disk, your quota and `ulimit -f`")
        case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return LogError(f"cannot open the log {path}: it must be a file that you may write, in such a folder")
        case _:
            return LogError(f"cannot use the log {path}: {error}")
