"""The feed on SQLite: a file lock is the election, and the log's own readers bring the inputs."""

import asyncio
import fcntl
import os
import time
from collections.abc import Mapping

from moorage_log.interface import LogError, Reader
from moorage_log.sqlite.log import SqliteLog
from moorage_scheduler.feed import Batch
from moorage_scheduler.inbox import Inbox
from moorage_schemas.topics import INPUTS, Topic

_TRY_LOCK_SECONDS = 0.1


class PlainFeed:
    def __init__(self, log: SqliteLog) -> None:
        self._log = log
        self._lock: int | None = None
        self._readers: dict[Topic, Reader] = {}
        self._inbox = Inbox()

    async def join(self) -> bool:
        # The kernel frees the lock however its holder ends. It only orders turns: the writer's epoch makes them safe.
        path = f"{self._log.path.resolve()}-{self._log.cluster}.lock"
        try:
            self._lock = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
            return self._try_lock()
        except OSError as error:
            raise LogError(f"cannot lock {path}: {error.strerror}; keep the log in a local folder of yours") from error

    async def elected(self) -> None:
        while not self._try_lock():  # noqa: ASYNC110 - A thread that waited for the lock could not be cancelled.
            await asyncio.sleep(_TRY_LOCK_SECONDS)

    async def resume(self, offsets: Mapping[Topic, int]) -> None:
        for topic in INPUTS:
            self._readers[topic] = await self._log.reader(topic, offsets[topic])

    async def poll(self, timeout: float) -> Batch:
        if timeout > 0 and not self._inbox:
            await self._wait_for_any(timeout)
        now, nodes_end = time.monotonic(), await self._log.end(Topic.NODES)
        for topic in (Topic.JOBS, Topic.NODES):
            if not self._inbox.has(topic):
                self._inbox.add(await self._readers[topic].read(0))
        # Last, and always, so that a job is never read without a queue that was stored before it.
        self._inbox.add(await self._readers[Topic.QUOTAS].read(0))
        records = self._inbox.take()
        has_all_nodes = self._readers[Topic.NODES].position >= nodes_end and not self._inbox.has(Topic.NODES)
        return Batch(records, now if has_all_nodes else None)

    async def close(self) -> None:
        for reader in self._readers.values():
            await reader.close()
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _try_lock(self) -> bool:
        assert self._lock is not None
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    async def _wait_for_any(self, timeout: float) -> None:
        reads = [asyncio.create_task(reader.read(timeout)) for reader in self._readers.values()]
        try:
            await asyncio.wait(reads, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for read in reads:
                read.cancel()
            await asyncio.gather(*reads, return_exceptions=True)
        for read in reads:
            if not read.cancelled():
                self._inbox.add(read.result())
