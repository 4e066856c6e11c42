"""The scheduler: wait for its turn, take over, and step until told to stop. The same on both logs."""

import asyncio
import time
from contextlib import AsyncExitStack, suppress

import structlog

from moorage_log.interface import Fenced, Log, LogError, Outgoing, TooLarge, Unreachable, Unsafe, Writer
from moorage_log.sqlite.log import SqliteLog
from moorage_scheduler.feed import Deposed, Feed
from moorage_scheduler.plain_feed import PlainFeed
from moorage_scheduler.recovery import input_offsets, read_history
from moorage_scheduler.steps import Sequencer

_LONGEST_POLL = 1.0  # seconds; timers run on the wall clock, which can jump
_POLL_WHILE_BEHIND = 0.05
_RECENT = 1.0  # how old the last sight of the nodes topic's end may be for a lease to lapse
_CLOCK_JUMP = 1.0
_BETWEEN_TERMS = 0.5
_LAST_COMMIT = 2.0

logger = structlog.get_logger()


async def run_scheduler(log: Log, stop: asyncio.Event, ready: asyncio.Event | None = None) -> None:
    """Serve the cluster until `stop` is set. `ready` is set once this scheduler leads and has recovered.

    Raises `LogError` or `JournalError` if it cannot or must not start. Once started, it waits out an outage of the log.
    """
    scheduler = _Scheduler(log, ready or asyncio.Event())
    serving = asyncio.create_task(scheduler.serve())
    stopping = asyncio.create_task(stop.wait())
    try:
        await asyncio.wait([serving, stopping], return_when=asyncio.FIRST_COMPLETED)
        # Cutting a commit short is safe, but leaves a transaction open until the next leader fences it.
        with suppress(TimeoutError):
            await asyncio.wait_for(scheduler.committing.acquire(), _LAST_COMMIT)
    finally:
        stopping.cancel()
        serving.cancel()
        await asyncio.wait([serving, stopping])
    if not serving.cancelled():
        serving.result()


class _Scheduler:
    def __init__(self, log: Log, ready: asyncio.Event) -> None:
        self.committing = asyncio.Lock()
        self._log = log
        self._ready = ready
        self._is_waiting_for_log = False

    async def serve(self) -> None:
        await self._log.prepare()
        while True:
            try:
                await self._serve_term()
            except (Deposed, Fenced) as cause:
                logger.warning("no longer leading", cluster=self._log.cluster, cause=str(cause))
            except Unreachable as cause:
                if not self._is_waiting_for_log:
                    logger.warning("waiting for the log", cluster=self._log.cluster, cause=str(cause))
                self._is_waiting_for_log = True
            await asyncio.sleep(_BETWEEN_TERMS)

    async def _serve_term(self) -> None:
        """Nothing outlives a term: after a failed commit the state in memory may be ahead of the journal.

        The election is left and joined again too. So only its winner takes a writer, and two schedulers cannot go on
        fencing each other.
        """
        log = self._log
        async with AsyncExitStack() as term:
            feed = _feed(log)
            term.push_async_callback(feed.close)
            if not await feed.join():
                logger.info("standing by", cluster=log.cluster, cause="another scheduler leads")
                await feed.elected()
            await log.prepare()  # The topics may have changed during the wait.
            writer = await log.writer()
            term.push_async_callback(writer.close)
            history = await read_history(log)
            sequencer = Sequencer(history, _now_ms())
            await feed.resume(await input_offsets(log, sequencer.offsets))
            logger.info("leading", cluster=log.cluster, log=log.address, step=history.step, head=history.head)
            self._is_waiting_for_log = False
            self._ready.set()
            await self._step_for_ever(feed, sequencer, writer)

    async def _step_for_ever(self, feed: Feed, sequencer: Sequencer, writer: Writer) -> None:
        nodes_read_at = None
        shortest_poll = 0.0
        clock_offset = _now_ms() / 1000 - time.monotonic()
        while True:
            due = sequencer.next_due()
            until_due = _LONGEST_POLL if due is None else (due - _now_ms()) / 1000
            batch = await feed.poll(min(max(until_due, shortest_poll), _LONGEST_POLL))
            nodes_read_at = batch.nodes_read_at or nodes_read_at
            now = _now_ms()
            clock_offset, before = now / 1000 - time.monotonic(), clock_offset
            if clock_offset - before > _CLOCK_JUMP:
                # The machine slept, or its clock was set. No node has been silent for that long.
                logger.warning("the clock has jumped", seconds=round(clock_offset - before))
                sequencer.restart_watchdog(now)
            if not batch.records and (due is None or due > now):
                continue
            nodes_caught_up = nodes_read_at is not None and time.monotonic() - nodes_read_at < _RECENT
            outgoing = sequencer.step(batch.records, now, nodes_caught_up)
            # A lease or time limit that is due but may not fire yet stays due.
            shortest_poll = 0.0 if outgoing or nodes_caught_up else _POLL_WHILE_BEHIND
            if outgoing:
                async with self.committing:
                    await _commit(writer, outgoing)


async def _commit(writer: Writer, outgoing: list[Outgoing]) -> None:
    try:
        await writer.commit(outgoing)
    except (Unsafe, TooLarge, Unreachable):
        raise
    except LogError as error:  # On Kafka, fencing can arrive as any error.
        raise Deposed(str(error)) from error


def _feed(log: Log) -> Feed:
    if isinstance(log, SqliteLog):
        return PlainFeed(log)
    # Faust takes most of a second to load, and a cluster on SQLite never needs it.
    from moorage_log.kafka.log import KafkaLog
    from moorage_scheduler.faust_feed import FaustFeed

    assert isinstance(log, KafkaLog)
    return FaustFeed(log)


def _now_ms() -> int:
    return time.time_ns() // 1_000_000
