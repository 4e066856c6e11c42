"""The step loop of the scheduler that leads: read inputs, make a step, commit it."""

import asyncio
import time
from collections.abc import Sequence
from typing import NoReturn

import structlog

from moorage_log.interface import (
    Denied,
    DiskFault,
    Log,
    LogError,
    Outgoing,
    Record,
    TooLarge,
    Unreachable,
    Unsafe,
    Writer,
)
from moorage_metrics import scheduler as metrics
from moorage_scheduler.collecting import free_spent_states
from moorage_scheduler.feed import Deposed, Feed
from moorage_scheduler.metering import count_inputs, count_step
from moorage_scheduler.precautions import EngineFault, Precautions
from moorage_scheduler.recovery import read_history
from moorage_scheduler.snapshotting import Snapshotter
from moorage_scheduler.standby import Standby
from moorage_scheduler.steps import Sequencer

_LONGEST_POLL = 1.0  # seconds; timers run on the wall clock, which can jump
_POLL_WHILE_BEHIND = 0.05
_RECENT = 1.0  # how old the last sight of the nodes topic's end may be for a lease to lapse
_CUT_OFF = 2.0  # how long the log may keep that sight from us before leases begin afresh
_SETTLE = 7.0  # after an outage, an executor may need 6 s to give up its last attempt and begin the next
_CLOCK_JUMP = 1.0

logger = structlog.get_logger()


class Leader:
    """Serves one term, and uses up the standby that it is made from."""

    def __init__(self, log: Log, writer: Writer, standby: Standby, committing: asyncio.Lock) -> None:
        self._log = log
        self._writer = writer
        self._committing = committing
        self._precautions = Precautions()
        self.history = standby.history
        self.sequencer = Sequencer(self.history, _now_ms(), standby.engine, self._precautions)

    async def step_for_ever(self, feed: Feed, snapshotter: Snapshotter, log_back_at: float) -> NoReturn:
        """`log_back_at` is when the last outage of the log ended, by `time.monotonic`."""
        nodes_read_at = None
        shortest_poll = 0.0
        clock_offset = _now_ms() / 1000 - time.monotonic()
        sighted_at = time.monotonic()  # when the nodes topic was last caught up, not counting time spent deciding
        while True:
            due = self.sequencer.next_due()
            until_due = _LONGEST_POLL if due is None else (due - _now_ms()) / 1000
            batch = await feed.poll(min(max(until_due, shortest_poll), _LONGEST_POLL))
            nodes_read_at = batch.nodes_read_at or nodes_read_at
            now, began = _now_ms(), time.monotonic()
            metrics.POLLED.set(now / 1000)
            clock_offset, before = now / 1000 - began, clock_offset
            if clock_offset - before > _CLOCK_JUMP:
                # The machine slept, or its clock was set. No node has been silent for that long.
                logger.warning("the clock has jumped", seconds=round(clock_offset - before))
                self.sequencer.restart_watchdog(now)
            nodes_caught_up = nodes_read_at is not None and began - nodes_read_at < _RECENT
            if nodes_caught_up:
                if began - sighted_at > _CUT_OFF:
                    # An outage too short to end the term has held up heartbeats too, and they are yet to be sent.
                    self.sequencer.restart_watchdog(now)
                    log_back_at = began
                sighted_at = began
            # Reports that an outage held up are not on the topic yet, and a job that ended in time must not time out.
            nodes_caught_up = nodes_caught_up and began - log_back_at >= _SETTLE
            if not batch.records and (due is None or due > now):
                continue
            outgoing = await self._step(batch.records, now, nodes_caught_up)
            deciding = time.monotonic() - began
            sighted_at += deciding
            count_inputs(batch.records)
            metrics.PAUSED.set(self._precautions.is_paused(now))
            # A lease or time limit that is due but may not fire yet stays due.
            shortest_poll = 0.0 if outgoing or nodes_caught_up else _POLL_WHILE_BEHIND
            if outgoing:
                metrics.DECIDING.observe(deciding)
                async with self._committing:
                    await self._commit(outgoing)
                metrics.COMMITTING.observe(time.monotonic() - began - deciding)
                count_step(self.sequencer.last_step, self.history.state)
                snapshotter.after_commit(self.history)

    async def _step(self, records: Sequence[Record], now: int, nodes_caught_up: bool) -> list[Outgoing]:
        """After an error in the engine, the step is redone from the last committed state, with a precaution."""
        head = self.history.head
        while True:
            try:
                return self.sequencer.step(records, now, nodes_caught_up)
            except EngineFault as fault:
                metrics.ENGINE_ERRORS.inc()
                action, about = self._precautions.learn(fault)
                logger.error("engine error", cluster=self._log.cluster, action=action, **about, exc_info=fault.error)
            offsets = self.sequencer.offsets
            self.history = await read_history(self._log)
            if self.history.head != head:
                # Kafka can show a commit late. Going on from the step before it would fork the journal.
                raise Deposed("the journal does not end with this scheduler's last step")
            # The reload took time, in which reports have piled up.
            now, nodes_caught_up = _now_ms(), False
            self.sequencer = Sequencer(self.history, now, precautions=self._precautions)
            self.sequencer.offsets = offsets
            free_spent_states()

    async def _commit(self, outgoing: list[Outgoing]) -> None:
        try:
            await self._writer.commit(outgoing)
        except (Unsafe, TooLarge, Unreachable, Denied, DiskFault):
            raise
        except LogError as error:  # On Kafka, fencing can arrive as any error.
            raise Deposed(str(error)) from error


def _now_ms() -> int:
    return time.time_ns() // 1_000_000
