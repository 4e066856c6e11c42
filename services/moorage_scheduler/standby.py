"""A scheduler's copy of the state while another leads, with the engine's indexes, so that taking over is quick."""

import asyncio
from contextlib import aclosing
from typing import NoReturn

import structlog

from moorage_engine.decide import Engine
from moorage_journal.history import History
from moorage_journal.ranges import read_topic
from moorage_log.interface import Log, Record
from moorage_metrics import scheduler as metrics
from moorage_scheduler.recovery import read_history
from moorage_schemas.topics import Topic

# Passes are what sweeps finished jobs and removed nodes out of the indexes, and a standby makes none. So it builds
# them anew after this many bytes of journal, beside so many for each live job to pay for it.
_REBUILD_BYTES = 16 * 1024 * 1024
_REBUILD_BYTES_PER_JOB = 1024

logger = structlog.get_logger()


class Standby:
    """It only applies facts. Any of its calls may be cancelled or meet an outage, and be made again."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.engine: Engine | None = None  # None after an error, which a leader meets again and deals with
        self._bytes_until_rebuild = 0
        self._index(rebuild=True)

    def take(self, record: Record) -> None:
        self.history.take(record.value)
        self.history.position = record.offset + 1
        self._bytes_until_rebuild -= len(record.value)
        self._index(rebuild=self._bytes_until_rebuild < 0)

    async def catch_up(self, log: Log) -> None:
        async with aclosing(read_topic(log, Topic.JOURNAL, self.history.position)) as records:
            async for record in records:
                self.take(record)
                await asyncio.sleep(0)  # An executor may share this loop, and has heartbeats to send.

    async def follow(self, log: Log) -> NoReturn:
        reader = await log.reader(Topic.JOURNAL, self.history.position)
        try:
            while True:
                for record in await reader.read(timeout=1):
                    self.take(record)
                    await asyncio.sleep(0)
        finally:
            await reader.close()

    async def finish(self, log: Log) -> None:
        """Once the predecessor is fenced."""
        await self.catch_up(log)
        step = self.history.step
        await read_history(log, self.history)
        if self.history.step != step:
            self.engine = None

    def _index(self, rebuild: bool) -> None:
        state = self.history.state
        metrics.STEP.set(self.history.step)
        try:
            if rebuild:
                self._bytes_until_rebuild = _REBUILD_BYTES + _REBUILD_BYTES_PER_JOB * len(state.jobs)
                self.engine = Engine(state)
            elif self.engine:
                self.engine.catch_up()
        except Exception:
            self.engine = None
            metrics.ENGINE_ERRORS.inc()
            logger.exception("engine error", action="the indexes are built at take-over", step=self.history.step)
