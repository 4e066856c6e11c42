"""Any moment of a journal: its step, the state then, and the steps around it. Nothing here reads the journal whole."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import NamedTuple

from moorage_journal.chain import JournalError, StoredStep
from moorage_journal.file_log import FileLog
from moorage_journal.history import History
from moorage_journal.lives import Life, life_of
from moorage_journal.moments import BadMoment, Moment
from moorage_journal.ranges import Progress, read_topic
from moorage_journal.seeking import last_before, steps_between
from moorage_journal.sources import PassedOver, from_a_snapshot, ignore
from moorage_log.interface import Log
from moorage_schemas.topics import Topic

_RECORDS_IN_A_TURN = 50  # between chances for the event loop's other work


class Span(NamedTuple):
    first_time: int
    last_time: int
    last_step: int


class Point(NamedTuple):
    step: int  # the last at or before the moment; 0 before the first
    time: int


class Timeline:
    def __init__(self, log: Log, passed_over: PassedOver = ignore, progress: Progress | None = None) -> None:
        self.log = log
        self.is_live = not isinstance(log, FileLog)
        self.passed_over = passed_over
        self.progress = progress

    def present(self, last_time: int) -> int:
        """The present of an exported journal is its last step."""
        return max(time.time_ns() // 10**6, last_time) if self.is_live else last_time

    async def span(self) -> Span:
        first = await last_before(self.log, lambda step, _: step > 1)
        last = await last_before(self.log, lambda *_: False)
        return Span(first.time, last.time, last.step)

    async def locate(self, moment: Moment) -> Point:
        """A time that has yet to come is the present."""
        if moment.kind == "step":
            found = await last_before(self.log, lambda step, _: step > moment.value)
            if found.step < moment.value:
                raise BadMoment(f"the journal has no step {moment.value}; its last is step {found.step}")
            return Point(found.step, found.time)
        present = self.present((await last_before(self.log, lambda *_: False)).time)
        wanted = min(moment.value, present) if moment.kind == "time" else max(present - moment.value, 0)
        return Point((await last_before(self.log, lambda _, time: time > wanted)).step, wanted)

    async def history_at(self, step: int, earlier: History | None = None) -> History:
        """For reading only, since it lacks the ids of events. `earlier` is used up, if no snapshot is nearer."""
        earlier = earlier if earlier and earlier.step <= step else History()
        if earlier.step == step:
            return earlier
        steps = range(earlier.step + 1, step + 1)
        history = await from_a_snapshot(self.log, self.passed_over, steps, with_ids=False) or earlier
        await self.read_on(history, step)
        return history

    def steps(self, first: int, last: int) -> AsyncGenerator[StoredStep, None]:
        """Both are included. Each is checked against the hash of the one before."""
        return steps_between(self.log, first, last)

    async def life_of(self, name: str, until_step: int, uid: int | None = None) -> Life | None:
        return await life_of(self.log, name, until_step, uid)

    async def read_on(self, history: History, step: int) -> None:
        if history.step >= step:
            return
        async with aclosing(read_topic(self.log, Topic.JOURNAL, history.position, self.progress)) as records:
            async for record in records:
                history.take(record.value)
                history.position = record.offset + 1
                if history.step == step:
                    return
                if not history.step % _RECORDS_IN_A_TURN:
                    await asyncio.sleep(0)
        history.chain.expect_end()
        raise JournalError(history.step + 1, "the journal ends before it")
