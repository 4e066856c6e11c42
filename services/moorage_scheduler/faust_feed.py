"""The feed on Kafka: a Faust app. Its consumer group is the election, and its agent brings the inputs.

All that touches Faust is in this file. Its tables and transactions are not used, and the group commits no offsets:
the journal is the state.
"""

import asyncio
import logging
import time
from collections.abc import Mapping, Set
from contextlib import suppress
from typing import Any, cast

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRecord, errors
from faust.app.base import BootStrategy
from faust.assignor.client_assignment import ClientAssignment
from faust.assignor.partition_assignor import PartitionAssignor
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, StreamT
from mode.threads import WorkerThread

from moorage_log.interface import LogError, Unreachable
from moorage_log.kafka.brokers import CLIENT_ID, is_our_client, never_create_topics
from moorage_log.kafka.log import KafkaLog
from moorage_scheduler.blockage import Blockage
from moorage_scheduler.chunks import Chunk, Cutter, Links, Run
from moorage_scheduler.feed import SESSION_SECONDS, Batch, Deposed
from moorage_schemas.topics import INPUTS, Topic

JOIN_SECONDS = 60.0
DOUBT_SECONDS = 2.0
SILENCE_SECONDS = 15.0  # longer than a rebalance
STOP_SECONDS = 2.0

# Faust drops a message whose offset is below one that it has seen, which would swallow a rewind.
_CHUNK_OFFSET = 2**62

# Faust warns of every long step, and repeats with tracebacks each failure that the feed reports.
for _library in ("faust", "mode", __name__):
    logging.getLogger(_library).addHandler(logging.NullHandler())
    logging.getLogger(_library).propagate = False


class FaustFeed:
    def __init__(self, log: KafkaLog) -> None:
        self.log = log
        self.links: Links | None = None
        self.wants_chunk = asyncio.Event()
        self._app: _App | None = None
        self._running: asyncio.Task[None] | None = None
        self._chunks: list[Chunk] = []
        self._leads: bool | None = None
        self._failure: Exception | None = None
        self._news = asyncio.Event()
        self._fetched_at: float | None = None
        self._silence = 0.0
        self._blockage = Blockage(log)
        self._watching: asyncio.Task[None] | None = None

    async def join(self) -> bool:
        await self.log.check_group()
        self._app = _App(self, await self.log.brokers.first_to_answer())
        self._running = asyncio.create_task(self._run(self._app))
        deadline = time.monotonic() + JOIN_SECONDS
        while self._leads is None:
            if time.monotonic() > deadline:
                raise Unreachable(
                    f"the group {self.log.scheduler_id} at {self.log.address} gave no answer in {JOIN_SECONDS:g} s; "
                    "check that the brokers are up, and that the scheduler may read that group"
                )
            await self._wait_for_news(1.0)
        return self._leads

    async def elected(self) -> None:
        while not self._leads:
            await self._wait_for_news(JOIN_SECONDS)

    async def resume(self, offsets: Mapping[Topic, int]) -> None:
        self.links = Links(offsets)
        self._watching = asyncio.create_task(self._blockage.watch())
        self.wants_chunk.set()

    async def poll(self, timeout: float) -> Batch:
        assert self.links is not None
        began = time.monotonic()
        await self._wait_for_news(0 if self._chunks else timeout)
        if not self._leads:
            raise Deposed("the group has elected another scheduler")
        self._silence += time.monotonic() - began
        batch = Batch([], None)
        if self._chunks and self.links.accept(chunk := self._chunks.pop(0)):
            batch = chunk.batch
            if batch.records or chunk.fetched_at != self._fetched_at:
                self._fetched_at, self._silence = chunk.fetched_at, 0.0
        if self._silence > DOUBT_SECONDS:
            await self._question_silence()
        if not self._chunks:
            self.wants_chunk.set()
        return Batch(batch.records, None) if self._blockage.holds else batch

    async def close(self) -> None:
        if self._app is None or self._running is None:
            return
        app, self._app = self._app, None
        if self._watching:
            self._watching.cancel()
        stopping = asyncio.create_task(app.stop())
        await asyncio.wait([stopping], timeout=2 * STOP_SECONDS)
        for task in (stopping, self._running):
            task.cancel()
        await asyncio.wait([stopping, self._running], timeout=STOP_SECONDS)

    def deliver(self, chunk: Chunk) -> None:
        self._chunks.append(chunk)
        # One chunk ahead is enough, and more would make what they say of the nodes topic stale.
        self.wants_chunk.clear()
        self._news.set()

    def note_assignment(self, assigned: Set[TP]) -> None:
        missing = {self.log.names[topic] for topic in INPUTS} - {partition.topic for partition in assigned}
        if assigned and (missing or len(assigned) != len(INPUTS)):
            # Faust would only warn, and the scheduler would lead without that input.
            self.fail(
                LogError(
                    f"the scheduler cannot read {', '.join(sorted(missing)) or 'its inputs'} at {self.log.address}; "
                    "check that each input exists with one partition, and that the scheduler may read it"
                )
            )
        self._leads = bool(assigned)
        self._news.set()

    def fail(self, failure: Exception) -> None:
        self._failure = self._failure or failure
        self._news.set()

    async def _question_silence(self) -> None:
        """The consumer retries for ever. But an outage cuts off executors too, so leases must begin afresh after it."""
        await self.log.start(Topic.NODES)  # Raises without a broker. With one, the group may only be rebalancing.
        if self._silence > SILENCE_SECONDS:
            raise Unreachable(f"nothing could be fetched from {self.log.address} for {SILENCE_SECONDS:g} s")

    async def _wait_for_news(self, timeout: float) -> None:
        if self._failure is None:
            self._news.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await self._news.wait()
        if self._failure is not None:
            raise self._failure

    async def _run(self, app: "_App") -> None:
        """An embedded app that crashes does not raise, so it is watched."""
        try:
            await app.start()
            await app.wait_until_stopped()
            cause = app.crash_reason
        except Exception as error:
            cause = error
        self.fail(Deposed(f"the consumer has stopped: {cause!r}"))


class _DaemonThread(WorkerThread):
    """A consumer that is stuck must hold up neither the event loop nor the end of the process."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.daemon = True

    def stop(self) -> None:
        self.join(0.1)


class _Assignor(PartitionAssignor):
    consumer: AIOKafkaConsumer

    def metadata(self, topics: Any) -> Any:
        """A leader that the group has dropped, as after a freeze, would claim the inputs back from its successor."""
        if self.consumer._coordinator.generation < 0:
            self._assignment = ClientAssignment(actives={}, standbys={})
        return super().metadata(topics)


class _KafkaConsumer(AIOKafkaConsumer):  # type: ignore[misc]
    async def start(self) -> None:
        """If its leader moves, a partition is twice found to have no offset, and the second time kills the fetcher."""
        await super().start()
        fetcher, set_error = self._fetcher, self._fetcher._set_error
        fetcher._set_error = lambda partition, error: partition in fetcher._records or set_error(partition, error)


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    Worker = _DaemonThread
    _cutter: Cutter | None = None

    def _create_worker_consumer(self, transport: driver.Transport) -> AIOKafkaConsumer:
        """Faust's own consumer reads aborted records, and skips to another offset when its own is gone."""
        is_our_client.set(True)
        consumer = _KafkaConsumer(
            bootstrap_servers=driver.server_list(transport.url, transport.default_port),
            client_id=CLIENT_ID,
            group_id=self.app.conf.id,
            # Faust's assignor keeps the three inputs together, and with the member that has them.
            partition_assignment_strategy=[self.app.assignor],
            isolation_level="read_committed",
            auto_offset_reset="none",
            enable_auto_commit=False,
            fetch_max_wait_ms=200,  # A seek waits for the fetch in flight.
            max_poll_interval_ms=2**31 - 1,  # A scheduler that waits its turn does not poll.
            heartbeat_interval_ms=300,  # A standby hears of its turn only with one, but they are most of idle CPU.
            session_timeout_ms=int(SESSION_SECONDS * 1000),
            rebalance_timeout_ms=int(SESSION_SECONDS * 1000),
            request_timeout_ms=int(self.app.conf.broker_request_timeout * 1000),
            **cast(_App, self.app).feed.log.brokers.security.options(),
        )
        never_create_topics(consumer._client)
        cast(_Assignor, self.app.assignor).consumer = consumer
        return consumer

    async def cut(self, names: Mapping[Topic, str], run: Run) -> Chunk | None:
        if self._cutter is None or self._cutter.run is not run:
            await self._drop_cutter()
            self._cutter = Cutter(self._ensure_consumer(), names, run)
        return await self._cutter.cut()

    async def _drop_cutter(self) -> None:
        cutter, self._cutter = self._cutter, None
        if cutter:
            await cutter.close()

    async def on_thread_stop(self) -> None:
        """Leaving the group takes a broker. Without one, Faust would wait for ever."""
        await self._drop_cutter()
        # It raises again whatever has ended the consumer, which the feed has reported.
        await asyncio.wait([asyncio.gather(super().on_thread_stop(), return_exceptions=True)], timeout=STOP_SECONDS)
        if self._consumer is not None:
            await self._consumer._client.close()

    def on_crash(self, msg: str, *fmt: Any, **kwargs: Any) -> None:
        """Faust would print a traceback. The feed reports the crash."""


class _Consumer(driver.Consumer):
    app: "_App"
    _thread: _ConsumerThread

    def _new_consumer_thread(self) -> _ConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """The journal has the offsets, and the cutter seeks to them. Any that the group has are not ours."""
        return {}

    async def _wait_next_records(self, timeout: float) -> Any:
        """A member without partitions would sleep for a second at a time, and so into its turn."""
        await self.app.feed.wants_chunk.wait()
        return await super()._wait_next_records(timeout)

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> Any:
        """A whole step travels as one message, because Faust takes 230 µs for each."""
        feed = self.app.feed
        await feed.wants_chunk.wait()
        assert feed.links is not None
        chunk = None
        try:
            chunk = await self._thread.call_thread(self._thread.cut, feed.log.names, feed.links.run)
        except errors.OffsetOutOfRangeError as error:
            feed.fail(Deposed(f"an input no longer has the offset to read next: {error}"))
        except errors.KafkaError as error:
            feed.fail(feed.log.brokers.explain("read the inputs", error))
        if chunk is None:
            await asyncio.sleep(0.02)
            return {}
        feed.wants_chunk.clear()  # At once, or more are cut while this one is on its way, and reports wait behind them.
        carrier = TP(feed.log.names[Topic.JOBS], 0)
        return {carrier: [ConsumerRecord(*carrier, _CHUNK_OFFSET, 0, 0, None, chunk, None, 0, 0, ())]}

    def close(self) -> None:
        """On a rebalance during a stop, Faust closes the consumer from the wrong thread, without leaving the group."""

    def highwater(self, tp: TP) -> int:
        """Faust asks for each message, and fails an assertion if a rebalance has just taken the partition."""
        return _CHUNK_OFFSET


class _Transport(driver.Transport):
    Consumer = _Consumer


class _Chunks(faust.Schema):  # type: ignore[type-arg]
    def loads_key(self, *arguments: Any, **options: Any) -> None:
        return None

    def loads_value(self, app: Any, message: Any, **options: Any) -> Any:
        return message.value


class _WithoutProducer(BootStrategy):
    enable_kafka_producer = False


class _App(faust.App):
    BootStrategy = _WithoutProducer

    def __init__(self, feed: FaustFeed, server: str) -> None:
        super().__init__(
            feed.log.scheduler_id,
            loop=asyncio.get_running_loop(),
            broker=f"kafka://{server}",
            env_prefix="MOORAGE_FAUST_",  # Otherwise a variable such as BROKER_URL beats these arguments.
            web_enabled=False,  # It would bind every interface.
            store="memory://",
            table_standby_replicas=1,  # With 0, the inputs can go to different members.
            PartitionAssignor=_Assignor,
            topic_allow_declare=False,
            topic_disable_leader=True,
            broker_session_timeout=SESSION_SECONDS,
            broker_request_timeout=10,
            stream_wait_empty=False,
            stream_recovery_delay=0,
        )
        self.feed = feed
        self.finalize()
        self.transport = _Transport(self.conf.broker_consumer, self, loop=self.loop)
        inputs = self.topic(*(feed.log.names[topic] for topic in INPUTS), schema=_Chunks(), acks=False)

        async def bring(stream: StreamT[Chunk]) -> None:
            async for chunk in stream:
                feed.deliver(chunk)

        async def note(_app: Any, assigned: Set[TP], **_: Any) -> None:
            feed.note_assignment(assigned)  # Only a note: heartbeats stop while a rebalance callback runs.

        self.agent(inputs, name="inputs")(bring)
        self.on_partitions_assigned.connect(note)  # type: ignore[arg-type]

    async def on_first_start(self) -> None:
        """Faust would make a folder for tables here."""
