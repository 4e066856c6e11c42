"""Topics, offsets, atomic commits and fencing, as rows of two tables."""

import asyncio
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from moorage_log.interface import (
    READ_BYTES,
    READ_RECORDS,
    Fenced,
    Outgoing,
    OutOfRange,
    Reader,
    Record,
    Writer,
    check_sizes,
)
from moorage_log.sqlite.bells import Bell, Bells
from moorage_log.sqlite.file import Connection
from moorage_schemas.topics import Topic

_LOOK_WITH_BELL = 1.0  # seconds; a process can be killed between its commit and its ring
_LOOK_WITHOUT_BELL = 0.025


class SqliteLog:
    def __init__(self, path: Path, cluster: str) -> None:
        self.path = path
        self.address = str(path)
        self.cluster = cluster
        # Two connections, so that reading goes on while a write waits for the disk or for another process.
        self._reads = Connection(path)
        self._writes = Connection(path)
        self._bells = Bells(path, cluster)
        self._is_checked = False

    async def prepare(self) -> None:
        if not self._is_checked:  # Only at a scheduler's start: a take-over has no time to read the whole file.
            await self._reads.check()
            self._is_checked = True
        await self._writes.write(lambda db: None)

    async def append(self, records: Sequence[Outgoing]) -> list[int]:
        return await _store(self._writes, self._bells, self.cluster, records, epoch=None) if records else []

    async def start(self, topic: Topic) -> int:
        await self.end(topic)  # Nothing is ever cut, but a file that is no log is refused here as everywhere.
        return 0

    async def end(self, topic: Topic) -> int:
        return await self._reads.read(lambda db: _end(db, self.cluster, topic)) or 0

    async def reader(self, topic: Topic, offset: int) -> Reader:
        return _Reader(self._reads, self._bells, self.cluster, topic, offset)

    async def writer(self) -> Writer:
        epoch = await self._writes.write(partial(_raise_epoch, cluster=self.cluster))
        return _Writer(self._writes, self._bells, self.cluster, epoch)

    async def close(self) -> None:
        await self._reads.close()
        await self._writes.close()


class _Reader:
    def __init__(self, connection: Connection, bells: Bells, cluster: str, topic: Topic, offset: int) -> None:
        self.position = offset
        self._connection = connection
        self._bells = bells
        self._bell: Bell | None = None
        self._cluster = cluster
        self._topic = topic

    async def read(self, timeout: float) -> list[Record]:
        deadline = time.monotonic() + timeout
        while True:
            records = await self._connection.read(
                partial(_select, cluster=self._cluster, topic=self._topic, offset=self.position)
            )
            if records:
                self.position = records[-1].offset + 1
                return records
            left = deadline - time.monotonic()
            if left <= 0:
                return []
            if self._bell is not None:
                await self._bell.wait(min(left, _LOOK_WITH_BELL))
            elif records is not None and (bell := self._bells.hang(self._topic)):
                self._bell = bell  # Look again before waiting: a commit just before this did not ring it.
            else:
                await asyncio.sleep(min(left, _LOOK_WITHOUT_BELL))

    async def close(self) -> None:
        if self._bell is not None:
            self._bell.take_down()
            self._bell = None


class _Writer:
    def __init__(self, connection: Connection, bells: Bells, cluster: str, epoch: int) -> None:
        self._store = partial(_store, connection, bells, cluster, epoch=epoch)

    async def commit(self, records: Sequence[Outgoing]) -> None:
        await self._store(records)

    async def close(self) -> None:
        """The connection is the log's, and an epoch needs no giving back."""


async def _store(
    connection: Connection, bells: Bells, cluster: str, records: Sequence[Outgoing], epoch: int | None
) -> list[int]:
    check_sizes(records)
    topics = {record.topic for record in records}

    def insert(db: sqlite3.Connection) -> list[int]:
        if epoch is not None and epoch != _epoch(db, cluster):
            raise Fenced(f"another scheduler has taken over the cluster {cluster}")
        ends = {topic: _end(db, cluster, topic) for topic in topics}
        rows = []
        for topic, key, value in records:
            rows.append((cluster, str(topic), ends[topic], key, value))
            ends[topic] += 1
        db.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?)", rows)
        if Topic.SNAPSHOTS in topics:
            _compact(db, cluster, Topic.SNAPSHOTS)
        return [row[2] for row in rows]

    return await connection.write(insert, then=partial(bells.ring, topics))


def _compact(db: sqlite3.Connection, cluster: str, topic: Topic) -> None:
    """Keep each key's last record, unless that is empty. The topic's last record stays, since it marks the end."""
    of_topic = "FROM records WHERE cluster = :cluster AND topic = :topic"
    db.execute(
        f"DELETE {of_topic} AND position < (SELECT max(position) {of_topic}) "
        f"AND (length(value) = 0 OR position NOT IN (SELECT max(position) {of_topic} GROUP BY key))",
        {"cluster": cluster, "topic": topic},
    )


def _select(db: sqlite3.Connection, cluster: str, topic: Topic, offset: int) -> list[Record]:
    # The casts make bytes of what an outside program stored as text, which need not even be UTF-8.
    query = (
        "SELECT position, CAST(key AS BLOB), CAST(value AS BLOB) FROM records "
        "WHERE cluster = ? AND topic = ? AND position >= ? ORDER BY position LIMIT ?"
    )
    records, size = [], 0
    with closing(db.execute(query, (cluster, topic, offset, READ_RECORDS))) as rows:
        for position, key, value in rows:
            records.append(Record(topic, position, key, value))
            size += len(value)
            if size >= READ_BYTES:
                break
    if not records and offset > (end := _end(db, cluster, topic)):
        raise OutOfRange(f"{cluster}.{topic} ends at offset {end}, so {offset} is not in it; was the log made anew?")
    return records


def _end(db: sqlite3.Connection, cluster: str, topic: Topic) -> int:
    query = "SELECT max(position) FROM records WHERE cluster = ? AND topic = ?"
    (last,) = db.execute(query, (cluster, topic)).fetchone()
    return 0 if last is None else int(last) + 1


def _epoch(db: sqlite3.Connection, cluster: str) -> int:
    row = db.execute("SELECT epoch FROM writers WHERE cluster = ?", (cluster,)).fetchone()
    return 0 if row is None else int(row[0])


def _raise_epoch(db: sqlite3.Connection, cluster: str) -> int:
    epoch = _epoch(db, cluster) + 1
    db.execute("INSERT OR REPLACE INTO writers VALUES (?, ?)", (cluster, epoch))
    return epoch
