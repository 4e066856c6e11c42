"""Reads a topic with plain fetch requests. A consumer would retry a dead broker in silence, and for ever."""

import asyncio
import math
import time
from collections import deque

from aiokafka import TopicPartition, errors
from aiokafka.consumer.fetcher import READ_COMMITTED, PartitionRecords
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.record.memory_records import MemoryRecords

from moorage_log.interface import READ_BYTES, READ_RECORDS, OutOfRange, Record
from moorage_log.kafka.brokers import Brokers, raise_for
from moorage_schemas.topics import Topic

_FETCH_BYTES = 1024 * 1024  # A larger batch still comes, alone.
_FETCH_WAIT = 0.5  # seconds; the fetch of a cancelled read can hold up the next one for this long
_LOOK_FOR_TOPIC = 0.1


class KafkaReader:
    def __init__(self, brokers: Brokers, topic: Topic, name: str, offset: int) -> None:
        self._brokers = brokers
        self._topic = topic
        self._name = name
        self._fetched: deque[Record] = deque()
        self._fetched_to = offset

    @property
    def position(self) -> int:
        return self._fetched[0].offset if self._fetched else self._fetched_to

    async def read(self, timeout: float) -> list[Record]:
        deadline = time.monotonic() + timeout
        before = self.position
        while self._fetched_to == before:
            await self._brokers.retrying(f"read {self._name}", lambda: self._fetch(deadline))
            if time.monotonic() >= deadline:
                break
        records: list[Record] = []
        size = 0
        while self._fetched and len(records) < READ_RECORDS and size < READ_BYTES:
            records.append(self._fetched.popleft())
            size += len(records[-1].value)
        return records

    async def close(self) -> None:
        await self._brokers.close()

    async def _fetch(self, deadline: float) -> None:
        wait = min(max(deadline - time.monotonic(), 0), _FETCH_WAIT)
        wanted = [(self._name, [(0, self._fetched_to, _FETCH_BYTES)])]
        request = FetchRequest(math.ceil(wait * 1000), 1, _FETCH_BYTES, READ_COMMITTED, wanted)
        reply = await self._brokers.ask_leader(self._name, request)
        if reply is None:
            if self._fetched_to:
                raise self._out_of_range()
            await asyncio.sleep(min(wait, _LOOK_FOR_TOPIC))
            return
        ((_, (fields,)),) = reply.topics
        _index, code, _written, _stable, _start, aborted, *_, batches = fields
        if code == errors.OffsetOutOfRangeError.errno:
            raise self._out_of_range()
        raise_for(code, self._name)
        committed = PartitionRecords(
            TopicPartition(self._name, 0),
            MemoryRecords(batches or b""),
            aborted,
            self._fetched_to,
            key_deserializer=None,
            value_deserializer=None,
            check_crcs=True,
            isolation_level=READ_COMMITTED,
        )
        self._fetched = deque(Record(self._topic, each.offset, each.key, each.value or b"") for each in committed)
        self._fetched_to = committed.next_fetch_offset

    def _out_of_range(self) -> OutOfRange:
        return OutOfRange(
            f"offset {self._fetched_to} is not in {self._name} at {self._brokers.address}: "
            "retention has cut the topic, or it was deleted; read it again from its start"
        )
