"""Reading a part of a topic: from an offset on, its last record, or the place of a step in the journal."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from itertools import count

from moorage_journal.chain import ends_step, step_of
from moorage_log.interface import Log, Record
from moorage_schemas.topics import Topic

Progress = Callable[[int, int], None]  # done, of how much

_ESTIMATES = 6  # Steps take about as many offsets each. Where they do not, bisection follows.


async def read_topic(
    log: Log, topic: Topic, first: int = 0, progress: Progress | None = None
) -> AsyncGenerator[Record, None]:
    """All that was committed when the call began. A commit holds whole steps, so the journal ends with one."""
    end = await log.end(topic)
    if first >= end:
        return
    async with aclosing(batches(log, topic, max(first, await log.start(topic)), end)) as some:
        async for records in some:
            for record in records:
                yield record
            if progress:
                progress(records[-1].offset + 1, end)


async def last_record(log: Log, topic: Topic) -> Record | None:
    start, end, window = await log.start(topic), await log.end(topic), 2
    while end > start:
        last = None
        async with aclosing(batches(log, topic, max(start, end - window), end)) as some:
            async for records in some:
                last = records[-1]
        if last:
            return last
        end, window = end - window, window * 4
    return None


async def position_after(log: Log, step: int, head: str) -> int | None:
    """The offset that follows this step in the journal, if the step has this head."""
    low, high = max(step - 1, await log.start(Topic.JOURNAL)), await log.end(Topic.JOURNAL)
    probe, turns = low, count(1)
    while low < high:
        async with aclosing(batches(log, Topic.JOURNAL, probe, high)) as some:
            records: list[Record] = await anext(some, [])
        for record in records:
            if ends_step(record.value, step, head):
                return record.offset + 1
        found = next(filter(None, (step_of(record.value) for record in records)), None)
        if not records or (found or 0) > step:
            high = probe
        else:
            low = records[-1].offset + 1
        probe = (low + high) // 2
        if found and next(turns) <= _ESTIMATES:
            probe = max(low, min((records[0].offset + 2) * step // found - 4, high - 1))
    return None


async def batches(log: Log, topic: Topic, start: int, end: int) -> AsyncGenerator[list[Record], None]:
    reader = await log.reader(topic, start)
    try:
        while reader.position < end:
            if records := [record for record in await reader.read(timeout=1) if record.offset < end]:
                yield records
    finally:
        await reader.close()
