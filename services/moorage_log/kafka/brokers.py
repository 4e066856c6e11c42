"""Requests to the brokers, each with a deadline, and what their failures mean."""

import asyncio
import logging
import random
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from aiokafka import errors
from aiokafka.client import AIOKafkaClient
from aiokafka.conn import create_conn
from aiokafka.protocol.metadata import MetadataRequest

from moorage_log.interface import Fenced, LogError, TooLarge, Unreachable
from moorage_log.kafka.denials import hang_up_hint, missing_acl, refused_entry
from moorage_log.security import Security

ANSWER_SECONDS = 5.0
RETRY_SECONDS = 0.05
CLIENT_ID = "moorage"

_FENCING = (errors.ProducerFenced, errors.InvalidProducerEpoch, errors.InvalidTxnState)

# Our callers get one LogError, where aiokafka logs every retry. The tasks that a call starts inherit this mark, so only
# our own clients are silenced, and not those of a program that also uses aiokafka itself.
is_our_client = ContextVar("is_our_client", default=False)
for _name in list(logging.root.manager.loggerDict):
    if _name.partition(".")[0] == "aiokafka":
        logging.getLogger(_name).addFilter(lambda _: not is_our_client.get())

T = TypeVar("T")


class Brokers:
    """Connects on first use, and afresh after a failure. A broker answers the requests of a connection in turn."""

    def __init__(self, servers: Sequence[str], security: Security) -> None:
        self.servers = servers
        self.security = security
        self.address = f"kafka://{','.join(servers)}"
        self._client: AIOKafkaClient | None = None
        self._leaders: dict[str, int] = {}
        self._connecting = asyncio.Lock()

    @asynccontextmanager
    async def deadline(self, doing: str) -> AsyncIterator[Callable[[], None]]:
        """Turns silence and aiokafka's errors into LogErrors. Long work calls what this yields as it advances."""
        clock = asyncio.get_running_loop().time
        mark = is_our_client.set(True)
        try:
            async with asyncio.timeout(ANSWER_SECONDS) as timeout:
                yield lambda: timeout.reschedule(clock() + ANSWER_SECONDS)
        except TimeoutError:
            await self.close()
            raise self._unreachable(f"cannot {doing}: no answer in {ANSWER_SECONDS:g} s") from None
        except errors.KafkaError as error:
            raise self.explain(doing, error) from error
        finally:
            is_our_client.reset(mark)

    async def retrying(self, doing: str, attempt: Callable[[], Awaitable[T]]) -> T:
        """Repeat an attempt until the deadline while it fails for a passing cause, such as a change of leader."""
        async with self.deadline(doing):
            while True:
                try:
                    return await attempt()
                except errors.KafkaError as error:
                    if not error.retriable:
                        raise
                self._leaders.clear()
                await asyncio.sleep(RETRY_SECONDS)

    async def ask_any(self, request: Any) -> Any:
        client = await self._connected()
        return await client.send(client.get_random_node(), request)

    async def ask_leader(self, topic: str, request: Any) -> Any | None:
        """None if there is no such topic."""
        if topic not in self._leaders and not await self.partition_counts([topic]):
            return None
        if topic not in self._leaders:
            raise errors.LeaderNotAvailableError(topic)
        leader = self._leaders[topic]
        return await (await self._connected()).send(leader, request)

    async def partition_counts(self, topics: Iterable[str]) -> dict[str, int]:
        """Of the topics that exist."""
        reply = await self.ask_any(MetadataRequest(list(topics), allow_auto_topic_creation=False))
        (await self._connected()).cluster.update_metadata(reply)
        counts = {}
        for code, topic, _internal, partitions in reply.topics:
            if code != errors.UnknownTopicOrPartitionError.errno:
                raise_for(code, topic)
                counts[topic] = len(partitions)
                for _code, index, leader, *_ in partitions:
                    if index == 0 and leader >= 0:
                        self._leaders[topic] = leader
        return counts

    async def first_to_answer(self) -> str:
        """A server to start another client from: aiokafka tries them in turn, and would wait for a silent one."""
        async with self.deadline("connect"):
            server, _ = await self._race()
        return server

    def explain(self, doing: str, error: errors.KafkaError) -> LogError:
        while isinstance(error.__cause__, errors.KafkaError):  # The producer wraps what it did not expect.
            error = error.__cause__
        if denied := missing_acl(doing, self.address, self.security, error):
            return denied
        if isinstance(error, _FENCING):
            return Fenced(f"cannot {doing} at {self.address}: another scheduler has taken over")
        if isinstance(error, errors.MessageSizeTooLargeError | errors.RecordListTooLargeError):
            return TooLarge(f"cannot {doing} at {self.address}: the topic's max.message.bytes is too small; raise it")
        if error.retriable or isinstance(error, errors.KafkaTimeoutError | errors.ProducerClosed):
            return self._unreachable(f"cannot {doing}: {error}")
        return LogError(f"cannot {doing} at {self.address}: {error}; check the broker's settings and ACLs")

    async def close(self) -> None:
        client, self._client = self._client, None
        self._leaders.clear()
        if client is not None:
            await client.close()

    async def _connected(self) -> AIOKafkaClient:
        async with self._connecting:
            if self._client is None:
                _, self._client = await self._race()
            return self._client

    async def _race(self) -> tuple[str, AIOKafkaClient]:
        options = self.security.options()
        attempts = {asyncio.create_task(_bootstrap(server, options)): server for server in self.servers}
        denied = hint = None
        try:
            while attempts:
                done, _ = await asyncio.wait(attempts, return_when=asyncio.FIRST_COMPLETED)
                for attempt in done:
                    server = attempts.pop(attempt)
                    try:
                        return server, attempt.result()
                    # The resolver raises a ValueError for a host such as "a..b".
                    except (errors.KafkaError, OSError, ValueError) as error:
                        denied = denied or refused_entry(server, self.security, error)
                        hint = hint or hang_up_hint(server, self.security, error)
            raise denied or self._unreachable(hint or "cannot connect")
        finally:
            for attempt in attempts:
                attempt.cancel()
            await asyncio.gather(*attempts, return_exceptions=True)

    def _unreachable(self, cause: str) -> Unreachable:
        return Unreachable(f"no broker answers at {self.address} ({cause}); check --log, and that Kafka is running")


async def _bootstrap(server: str, options: dict[str, Any]) -> AIOKafkaClient:
    """The client's own `bootstrap` leaks its connection when it is cancelled, as each loser of a race is."""
    client = AIOKafkaClient(bootstrap_servers=server, client_id=CLIENT_ID, **options)
    ((host, port, _family),) = client.hosts
    connection = await create_conn(host, port, client_id=CLIENT_ID, **options)
    try:
        reply = await connection.send(MetadataRequest([]))
    finally:
        connection.close()
    if not reply.brokers:
        raise errors.BrokerNotAvailableError(server)
    client.cluster.update_metadata(reply)
    return client


def never_create_topics(client: AIOKafkaClient) -> None:
    """aiokafka lets the broker create any topic that it asks about, with the broker's defaults, and has no setting."""

    async def update(cluster: Any, topics: Iterable[str] | None) -> bool:
        request = MetadataRequest(list(topics or ()), allow_auto_topic_creation=False)
        brokers = list(client.cluster.brokers())
        for broker in random.sample(brokers, len(brokers)):
            try:
                reply = await client.send(broker.nodeId, request)
            except errors.KafkaError:
                continue
            if reply.brokers:
                cluster.update_metadata(reply)
                return True
        return False

    client._metadata_update = update


def raise_for(code: int, about: str) -> None:
    if code:
        raise errors.for_code(code)(about)
