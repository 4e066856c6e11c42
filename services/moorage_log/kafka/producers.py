"""The two ways to write: appending inputs, and the transactions of the one writer."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from aiokafka import AIOKafkaProducer, errors
from aiokafka.producer import sender

from moorage_log.interface import LogError, Outgoing, check_sizes
from moorage_log.kafka.brokers import CLIENT_ID, RETRY_SECONDS, Brokers, never_create_topics
from moorage_schemas import limits
from moorage_schemas.topics import Topic

_BATCH_BYTES = 512 * 1024
_TRANSACTION_MS = 30_000


class Appender:
    """An idempotent producer, which concurrent appends share so that they share batches."""

    def __init__(self, brokers: Brokers, names: Mapping[Topic, str]) -> None:
        self._brokers = brokers
        self._names = names
        self._producer: AIOKafkaProducer | None = None
        self._starting = asyncio.Lock()

    async def append(self, records: Sequence[Outgoing]) -> list[int]:
        producer = None
        stored: list[asyncio.Future[Any]] = []
        try:
            names = ", ".join(sorted({self._names[record.topic] for record in records}))
            async with self._brokers.deadline(f"write to {names}") as advanced:
                async with self._starting:
                    producer = self._producer = self._producer or await _start(self._brokers, enable_idempotence=True)
                for topic, key, value in records:
                    stored.append(await producer.send(self._names[topic], value, key, partition=0))
                    advanced()
                return [(await each).offset for each in stored]
        except LogError:
            # It would go on retrying, and after a refusal its sequence numbers have a gap.
            if producer is self._producer:
                await self.close()
            raise
        finally:
            _forget(stored)

    async def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer is not None:
            await _abandon(producer)


class KafkaWriter:
    def __init__(self, brokers: Brokers, names: Mapping[Topic, str], producer: AIOKafkaProducer) -> None:
        self._brokers = brokers
        self._names = names
        self._producer = producer
        self._is_spent = False

    @classmethod
    async def fence(cls, brokers: Brokers, names: Mapping[Topic, str], transactional_id: str) -> "KafkaWriter":
        # A transaction that follows another is told to try again. aiokafka's own pause allows 50 steps a second.
        sender.BACKOFF_OVERRIDE = 0.002
        async with brokers.deadline(f"take the transactional id {transactional_id}"):
            producer = await _start(brokers, transactional_id=transactional_id, transaction_timeout_ms=_TRANSACTION_MS)
        return cls(brokers, names, producer)

    async def commit(self, records: Sequence[Outgoing]) -> None:
        check_sizes(records)
        if self._is_spent:
            raise LogError(f"this writer to {self._brokers.address} has failed or was closed; take a new one")
        self._is_spent = True
        async with self._brokers.deadline("commit a step") as advanced:
            try:
                await self._producer.begin_transaction()
                await self._send(records, advanced)
                await self._producer.commit_transaction()
            except (errors.IllegalOperation, AssertionError):
                # Once a request has failed in the background, aiokafka takes the next call for a caller's mistake.
                ending = self._producer._txn_manager.wait_for_transaction_end()
                if ending is not None and ending.done():
                    ending.result()
                raise
        self._is_spent = False

    async def close(self) -> None:
        self._is_spent = True
        await _abandon(self._producer)

    async def _send(self, records: Sequence[Outgoing], advanced: Callable[[], None]) -> None:
        batches: list[tuple[Topic, Any]] = []
        filling: dict[Topic, Any] = {}
        for topic, key, value in records:
            sent = None if topic is Topic.SNAPSHOTS and not value else value  # Only a null makes compaction drop a key.
            # An empty batch takes a record of any size.
            while topic not in filling or filling[topic].append(key=key, value=sent, timestamp=None) is None:
                filling[topic] = self._producer.create_batch()
                batches.append((topic, filling[topic]))
        stored: list[asyncio.Future[Any]] = []
        try:
            for topic, batch in batches:
                stored.append(await self._producer.send_batch(batch, self._names[topic], partition=0))
                advanced()
            # aiokafka would commit even after a send that failed.
            for each in stored:
                await each
        finally:
            _forget(stored)


async def _start(brokers: Brokers, **settings: Any) -> AIOKafkaProducer:
    producer = AIOKafkaProducer(
        bootstrap_servers=await brokers.first_to_answer(),
        client_id=CLIENT_ID,
        max_batch_size=_BATCH_BYTES,
        max_request_size=limits.RECORD_BYTES,
        retry_backoff_ms=int(RETRY_SECONDS * 1000),
        **brokers.security.options(),
        **settings,
    )
    never_create_topics(producer.client)
    try:
        await producer.start()
    except BaseException:
        await _abandon(producer)
        raise
    return producer


async def _abandon(producer: AIOKafkaProducer) -> None:
    """Stop without sending what is left: `stop` alone waits for a dead broker for ever."""
    sending = producer._sender.sender_task
    # The first cancellation only makes it wait for its requests, which end with their connections.
    while sending is not None and not sending.done():
        sending.cancel()
        await producer.client.close()
        await asyncio.wait([sending], timeout=4 * RETRY_SECONDS)
    accumulator = producer._message_accumulator
    # Only batches in flight can be failed without errors in aiokafka's own callbacks, so those that wait join them.
    for queue in accumulator._batches.values():
        for batch in queue:
            batch.drain_ready()
            accumulator._pending_batches.add(batch)
    accumulator.fail_all(errors.ProducerClosed())
    _forget([each for batch in accumulator._pending_batches for each in (batch.future, batch._drain_waiter)])
    if transaction := producer._txn_manager.wait_for_transaction_end():
        _forget([transaction])
    await producer.stop()


def _forget(futures: Sequence[asyncio.Future[Any]]) -> None:
    """One error has been raised for them all, so asyncio need not report the others."""
    for future in futures:
        if not future.cancel() and not future.cancelled():
            future.exception()
