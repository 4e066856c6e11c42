"""A cluster's topics on Kafka, behind the log's interface."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial

from aiokafka import errors
from aiokafka.consumer.fetcher import READ_COMMITTED, READ_UNCOMMITTED
from aiokafka.protocol.group import HeartbeatRequest
from aiokafka.protocol.offset import OffsetRequest, OffsetResetStrategy

from moorage_log.interface import Outgoing, Reader, Unreachable, Unsafe, Writer, check_sizes
from moorage_log.kafka.brokers import ANSWER_SECONDS, Brokers, raise_for
from moorage_log.kafka.producers import Appender, KafkaWriter
from moorage_log.kafka.reader import KafkaReader
from moorage_log.kafka.topics import Topics
from moorage_log.security import Security
from moorage_schemas.topics import OUTPUTS, Topic

_MARKER_SECONDS = 1.0
_NOT_A_REPLICA = -1
_DEBUGGING = -2  # Whoever asks as this replica is also told of records that are not yet replicated.


class KafkaLog:
    def __init__(self, servers: Sequence[str], cluster: str, security: Security) -> None:
        self.brokers = Brokers(servers, security)
        self.address = self.brokers.address
        self.cluster = cluster
        self.scheduler_id = f"{cluster}.scheduler"  # the transactional id, and the name of the schedulers' group
        self._topics = Topics(self.brokers, cluster)
        self.names = self._topics.names
        self._appender = Appender(self.brokers, self.names)
        self._known_to_exist: set[Topic] = set()

    async def prepare(self) -> None:
        if start := await self.start(Topic.JOURNAL):
            raise Unsafe(
                f"{self.names[Topic.JOURNAL]} at {self.address} has lost its records below offset {start}, "
                "so the cluster's state cannot be rebuilt; restore the topic, or choose another --cluster"
            )
        await self._topics.prepare()

    async def check_group(self) -> None:
        """Raise `Denied` without the ACL of the schedulers' group, for which a consumer would wait in silence."""

        async def attempt() -> None:
            # Any broker checks the ACL first, and then turns down the heartbeat of nobody.
            reply = await self.brokers.ask_any(HeartbeatRequest(self.scheduler_id, -1, ""))
            if reply.error_code == errors.GroupAuthorizationFailedError.errno:
                raise_for(reply.error_code, self.scheduler_id)

        await self.brokers.retrying("join the election", attempt)

    async def append(self, records: Sequence[Outgoing]) -> list[int]:
        check_sizes(records)
        if not records:
            return []
        if new := {record.topic for record in records} - self._known_to_exist:
            await self._topics.create_missing(new)
            self._known_to_exist |= new
        try:
            return await self._appender.append(records)
        except Unreachable:
            self._known_to_exist.clear()  # A deleted topic looks the same to the producer.
            raise

    async def start(self, topic: Topic) -> int:
        return await self._offset(topic, OffsetResetStrategy.EARLIEST, READ_UNCOMMITTED)

    async def end(self, topic: Topic) -> int:
        end, _ = await self._settled_end(topic, _MARKER_SECONDS)
        return end

    async def replication(self, topic: Topic) -> tuple[int, int]:
        """The end of what all replicas in sync have, and of what their leader has."""
        replicated = await self._offset(topic, OffsetResetStrategy.LATEST, READ_UNCOMMITTED)
        return replicated, await self._offset(topic, OffsetResetStrategy.LATEST, READ_UNCOMMITTED, _DEBUGGING)

    async def lacks_replicas(self, topic: Topic) -> bool:
        """Then it can be read, but not written."""
        return await self.brokers.retrying(
            f"count the replicas of {self.names[topic]}", partial(self._topics.lacks_replicas, topic)
        )

    async def reader(self, topic: Topic, offset: int) -> Reader:
        # It has connections of its own, because a fetch that waits for records holds up all that follows it.
        brokers = Brokers(self.brokers.servers, self.brokers.security)
        try:
            await brokers.retrying(f"find {self.names[topic]}", lambda: brokers.partition_counts([self.names[topic]]))
        except BaseException:
            await brokers.close()
            raise
        return KafkaReader(brokers, topic, self.names[topic], offset)

    async def writer(self) -> Writer:
        await self._topics.create_missing(OUTPUTS)
        writer = await KafkaWriter.fence(self.brokers, self.names, self.scheduler_id)
        try:
            end, is_settled = await self._settled_end(Topic.JOURNAL, ANSWER_SECONDS)
            if not is_settled:
                raise Unsafe(
                    f"another producer's open transaction hides {self.names[Topic.JOURNAL]} at {self.address} "
                    f"from offset {end} on; end it, and let only the scheduler write there"
                )
        except BaseException:
            await writer.close()
            raise
        return writer

    async def close(self) -> None:
        await self._appender.close()
        await self.brokers.close()

    async def _settled_end(self, topic: Topic, seconds: float) -> tuple[int, bool]:
        """The end of what can be read, and whether every transaction begun before the call had ended by then.

        A commit is acknowledged before its marker reaches the topic, and until then it looks like an open transaction.
        """
        written = await self._offset(topic, OffsetResetStrategy.LATEST, READ_UNCOMMITTED)
        deadline = time.monotonic() + seconds
        while True:
            end = await self._offset(topic, OffsetResetStrategy.LATEST, READ_COMMITTED)
            if end >= written or time.monotonic() > deadline:
                return end, end >= written
            await asyncio.sleep(0.005)

    async def _offset(self, topic: Topic, which: int, isolation: int, replica: int = _NOT_A_REPLICA) -> int:
        name = self.names[topic]

        async def attempt() -> int:
            reply = await self.brokers.ask_leader(name, OffsetRequest(replica, isolation, [(name, [(0, which)])]))
            if reply is None:
                return 0
            ((_, ((_, code, _, offset),)),) = reply.topics
            raise_for(code, name)
            return int(offset)

        return await self.brokers.retrying(f"find the offsets of {name}", attempt)
