"""One reader of new decisions for all who follow them. On SQLite each reader of its own would cost the scheduler a
wake-up call for every step, and on Kafka a connection."""

import asyncio
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from moorage_log.interface import Log, Outgoing, Reader, Record, Writer
from moorage_schemas.topics import Topic

_KEPT_BYTES = 4 * 1024 * 1024
_READ_BYTES = 256 * 1024


class TailedLog:
    """A log whose readers of decisions are served from memory once they are near the end, while `follow` runs."""

    def __init__(self, log: Log) -> None:
        self.address = log.address
        self.cluster = log.cluster
        self.source = log
        self._records: list[Record] = []
        self._offsets = range(0)  # that they cover, and the one to come
        self._moved = asyncio.Event()

    async def follow(self) -> NoReturn:
        """After an outage, call it again."""
        reader = await self.source.reader(Topic.DECISIONS, await self.source.end(Topic.DECISIONS))
        start, size = reader.position, 0
        try:
            while True:
                self._cover(range(start, reader.position + 1))
                records = await reader.read(timeout=1)
                if size > _KEPT_BYTES:
                    del self._records[: len(self._records) // 2 + 1]
                    start = self._records[0].offset if self._records else self._offsets[-1]
                    size = sum(len(record.value) for record in self._records)
                self._records += records
                size += sum(len(record.value) for record in records)
        finally:
            self._records = []
            self._cover(range(0))
            await reader.close()

    async def recent(self, offset: int, timeout: float) -> tuple[list[Record], int] | None:
        """Decisions from this offset on, and the offset after them. None if the offset is not at hand."""
        if self._offsets and offset == self._offsets[-1]:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await self._moved.wait()
        if offset not in self._offsets:
            return None
        first, size = bisect_left(self._records, offset, key=lambda record: record.offset), 0
        for index in range(first, len(self._records)):
            if size >= _READ_BYTES:
                return self._records[first:index], self._records[index].offset
            size += len(self._records[index].value)
        return self._records[first:], self._offsets[-1]

    def _cover(self, offsets: range) -> None:
        if offsets != self._offsets:
            self._offsets = offsets
            self._moved.set()
            self._moved = asyncio.Event()

    async def reader(self, topic: Topic, offset: int) -> Reader:
        return _Reader(self, offset) if topic is Topic.DECISIONS else await self.source.reader(topic, offset)

    async def start(self, topic: Topic) -> int:
        return await self.source.start(topic)

    async def end(self, topic: Topic) -> int:
        return await self.source.end(topic)

    async def append(self, records: Sequence[Outgoing]) -> list[int]:
        return await self.source.append(records)

    async def prepare(self) -> None:
        await self.source.prepare()

    async def writer(self) -> Writer:
        return await self.source.writer()

    async def close(self) -> None:
        await self.source.close()


class _Reader:
    def __init__(self, log: TailedLog, offset: int) -> None:
        self.position = offset
        self._log = log
        self._own: Reader | None = None

    async def read(self, timeout: float) -> list[Record]:
        if self._own and await self._log.recent(self.position, 0) is not None:
            await self.close()
        if not self._own and (recent := await self._log.recent(self.position, timeout)) is not None:
            records, self.position = recent
            return records
        self._own = self._own or await self._log.source.reader(Topic.DECISIONS, self.position)
        records = await self._own.read(timeout)
        self.position = self._own.position
        return records

    async def close(self) -> None:
        own, self._own = self._own, None
        if own:
            await own.close()
