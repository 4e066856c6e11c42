"""The scheduler: wait for its turn, take over, and step until told to stop. The same on both logs."""

import asyncio
import time
from contextlib import AsyncExitStack, suppress

import structlog

from moorage_log.interface import Fenced, Log, Unreachable
from moorage_log.sqlite.log import SqliteLog
from moorage_metrics import scheduler as metrics
from moorage_scheduler.collecting import free_spent_states, shorten_pauses
from moorage_scheduler.feed import Deposed, Feed
from moorage_scheduler.leader import Leader
from moorage_scheduler.metering import leading
from moorage_scheduler.plain_feed import PlainFeed
from moorage_scheduler.recovery import input_offsets, load_history
from moorage_scheduler.snapshotting import Snapshotter, snapshot_bytes
from moorage_scheduler.standby import Standby

_BETWEEN_TERMS = 0.5
_LAST_COMMIT = 2.0

logger = structlog.get_logger()


async def run_scheduler(log: Log, stop: asyncio.Event, ready: asyncio.Event | None = None) -> None:
    """Serve the cluster until `stop` is set. `ready` is set once this scheduler leads and has recovered.

    Raises `LogError` or `JournalError` if it cannot or must not start. Once started, it waits out an outage of the log.
    """
    shorten_pauses()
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
        self._log_back_at = float("-inf")
        self._standby: Standby | None = None
        self._has_spent_a_state = False
        self._snapshot_bytes = snapshot_bytes()
        metrics.WAITING_FOR_LOG.set_function(lambda: self._is_waiting_for_log)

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
        """A state that has led does not outlive its term: after a failed commit it may be ahead of the journal.

        The election is left and joined again too. So only its winner takes a writer, and two schedulers cannot go on
        fencing each other.
        """
        log = self._log
        if self._has_spent_a_state:
            free_spent_states()
            self._has_spent_a_state = False
        standby = self._standby = self._standby or Standby(await load_history(log))
        await standby.catch_up(log)
        async with AsyncExitStack() as term:
            feed = _feed(log)
            term.push_async_callback(feed.close)
            if not await feed.join():
                logger.info("standing by", cluster=log.cluster, cause="another scheduler leads")
                self._end_outage()
                await _follow_until_elected(log, standby, feed)
            await log.prepare()  # The topics may have changed during the wait.
            writer = await log.writer()
            term.push_async_callback(writer.close)
            await standby.finish(log)
            leader = Leader(log, writer, standby, self.committing)
            self._standby, self._has_spent_a_state = None, True
            del standby  # or it would keep a state alive that the leader has replaced
            await feed.resume(await input_offsets(log, leader.sequencer.offsets))
            step, head = leader.history.step, leader.history.head
            logger.info("leading", cluster=log.cluster, log=log.address, step=step, head=head)
            self._end_outage()
            self._ready.set()
            snapshotter = Snapshotter(log, writer, self.committing, self._snapshot_bytes)
            term.push_async_callback(snapshotter.close)
            term.enter_context(leading(log, step, lambda: leader.sequencer.offsets))
            await leader.step_for_ever(feed, snapshotter, self._log_back_at)

    def _end_outage(self) -> None:
        if self._is_waiting_for_log:
            self._is_waiting_for_log, self._log_back_at = False, time.monotonic()


async def _follow_until_elected(log: Log, standby: Standby, feed: Feed) -> None:
    tasks = [asyncio.create_task(feed.elected()), asyncio.create_task(standby.follow(log))]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in tasks:
        if not task.cancelled():
            task.result()


def _feed(log: Log) -> Feed:
    if isinstance(log, SqliteLog):
        return PlainFeed(log)
    # Faust takes most of a second to load, and a cluster on SQLite never needs it.
    from moorage_log.kafka.log import KafkaLog
    from moorage_scheduler.faust_feed import FaustFeed

    assert isinstance(log, KafkaLog)
    return FaustFeed(log)
