"""Cuts what a Kafka consumer fetches into chunks of one step each, linked so that a lost one is noticed.

Offsets cannot show a loss, because transaction markers leave gaps in them anyway.
"""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError, NoOffsetForPartitionError

from moorage_log.interface import Record
from moorage_scheduler.feed import Batch
from moorage_scheduler.inbox import Inbox
from moorage_schemas.topics import INPUTS, Topic

_WAIT_MS = 500  # Then a chunk goes out even if it is empty: it tells how far the nodes topic is read.


@dataclass(frozen=True, eq=False)
class Run:
    """Reading from these offsets on. A rewind is a new run, even from the same offsets."""

    offsets: Mapping[Topic, int]


class Chunk(NamedTuple):
    run: Run
    number: int  # from 0 in each run
    batch: Batch
    fetched_at: float | None  # when the broker last answered for the nodes topic, by the wall clock


class Links:
    """The receiving end. It runs in the step loop's thread, and the cutter only ever reads `run`."""

    def __init__(self, offsets: Mapping[Topic, int]) -> None:
        self._offsets = dict(offsets)
        self._expected = 0
        self.run = Run(dict(offsets))

    def accept(self, chunk: Chunk) -> bool:
        """Whether the chunk follows the last one accepted. After a hole, reading starts again from there."""
        if chunk.run is not self.run:
            return False
        if chunk.number != self._expected:
            self.run, self._expected = Run(dict(self._offsets)), 0
            return False
        self._expected += 1
        for record in chunk.batch.records:
            self._offsets[record.topic] = record.offset + 1
        return True


class Cutter:
    """The sending end, for one run. It runs in the consumer's thread."""

    def __init__(self, consumer: AIOKafkaConsumer, names: Mapping[Topic, str], run: Run) -> None:
        self.run = run
        self._consumer = consumer
        self._partitions = {topic: TopicPartition(names[topic], 0) for topic in INPUTS}
        self._positions = dict(run.offsets)
        self._assignment: object = None
        self._inbox = Inbox()
        self._count = 0
        self._reading: asyncio.Task[None] | None = None
        self._is_closed = False

    async def cut(self) -> Chunk | None:
        """None while the group is rebalancing, or has given the inputs to another."""
        await self._stop_reading()
        if not self._seek() or not await self._read(0 if self._inbox else _WAIT_MS):
            return None
        chunk = self._take()
        if chunk.batch.records and not self._is_closed:
            self._reading = asyncio.create_task(self._read_ahead())
        return chunk

    async def close(self) -> None:
        """A cut may still be under way."""
        self._is_closed = True
        with suppress(KafkaError):  # If it still matters, the next cutter meets it too.
            await self._stop_reading()

    async def _stop_reading(self) -> None:
        """Raises what reading ahead has met."""
        reading, self._reading = self._reading, None
        if reading:
            reading.cancel()
            await asyncio.wait([reading])
            if not reading.cancelled():
                reading.result()

    async def _read_ahead(self) -> None:
        """The consumer fetches no more of a topic until its last fetch is taken. A step would miss what came since."""
        while all(map(self._inbox.is_short_of, INPUTS)) and self._is_assignment_unchanged():
            await self._read(_WAIT_MS)

    async def _read(self, wait_ms: int) -> bool:
        wanted = {self._partitions[topic]: topic for topic in INPUTS if self._inbox.is_short_of(topic)}
        try:
            fetched = await self._consumer.getmany(*wanted, timeout_ms=wait_ms) if wanted else {}
        except NoOffsetForPartitionError:  # A rebalance has wiped the positions.
            self._assignment = None
            return False
        if not self._is_assignment_unchanged():
            return False
        for partition, messages in fetched.items():
            topic = wanted[partition]
            self._inbox.add([Record(topic, each.offset, each.key, each.value or b"") for each in messages])
            self._positions[topic] = messages[-1].offset + 1
        return True

    def _take(self) -> Chunk:
        records = self._inbox.take()
        nodes = self._consumer._subscription.subscription.assignment.state_value(self._partitions[Topic.NODES])
        fetched_at = None if nodes.timestamp is None else nodes.timestamp / 1000
        read_at = None
        # The high-water mark, not the stable offset: heartbeats can hide behind another producer's open transaction.
        if fetched_at is not None and nodes.position >= nodes.highwater and not self._inbox.has(Topic.NODES):
            read_at = time.monotonic() - (time.time() - fetched_at)
        self._count += 1
        return Chunk(self.run, self._count - 1, Batch(records, read_at), fetched_at)

    def _seek(self) -> bool:
        if self._is_assignment_unchanged():
            return True
        state = self._consumer._subscription
        if state.reassignment_in_progress or self._consumer.assignment() != set(self._partitions.values()):
            return False
        for topic, partition in self._partitions.items():
            self._consumer.seek(partition, self._positions[topic])
        self._assignment = state.subscription.assignment
        return True

    def _is_assignment_unchanged(self) -> bool:
        subscription = self._consumer._subscription.subscription
        return self._assignment is not None and subscription is not None and subscription.assignment is self._assignment
