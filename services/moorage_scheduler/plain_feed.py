"""The feed on SQLite: a file lock is the election, and the log's own readers bring the inputs."""

import asyncio
import time
from collections.abc import Mapping
from pathlib import Path

from moorage_log.interface import Reader
from moorage_log.sqlite.log import SqliteLog
from moorage_scheduler.feed import Batch, Deposed
from moorage_scheduler.inbox import Inbox
from moorage_scheduler.seat import Seat
from moorage_schemas.topics import INPUTS, Topic

_TRY_LOCK_SECONDS = 0.1
_TRY_WRITING_SECONDS = 1.0


class PlainFeed:
    def __init__(self, log: SqliteLog) -> None:
        self._log = log
        self._seat = Seat(Path(f"{log.path.resolve()}-{log.cluster}.lock"))
        self._writable_at = 0.0
        self._readers: dict[Topic, Reader] = {}
        self._inbox = Inbox()

    async def join(self) -> bool:
        return self._seat.try_to_take()

    async def elected(self) -> None:
        while not self._seat.try_to_take():  # noqa: ASYNC110 - Nothing signals a freeze.
            await asyncio.sleep(_TRY_LOCK_SECONDS)

    async def resume(self, offsets: Mapping[Topic, int]) -> None:
        for topic in INPUTS:
            self._readers[topic] = await self._log.reader(topic, offsets[topic])

    async def poll(self, timeout: float) -> Batch:
        if timeout > 0 and not self._inbox:
            await self._wait_for_any(timeout)
        if time.monotonic() - self._writable_at > _TRY_WRITING_SECONDS:
            # A file that somebody keeps locked can still be read, and would look as if every node had fallen silent.
            await self._log.prepare()  # It waits for the write lock, and writes nothing.
            self._writable_at = time.monotonic()
        if not self._seat.is_ours():
            raise Deposed("another scheduler took over while this one was frozen, or its lock file was removed")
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
        self._seat.leave()
        for reader in self._readers.values():
            await reader.close()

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
