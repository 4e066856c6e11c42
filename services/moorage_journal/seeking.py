"""Finding a step or a time in the journal by bisection, and reading on from there."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import NamedTuple

from moorage_journal.chain import Chain, JournalError, StoredStep, step_and_time_of
from moorage_journal.ranges import batches, read_topic
from moorage_log.interface import Log, Record
from moorage_schemas.topics import Topic


class Mark(NamedTuple):
    """The end of a step."""

    step: int = 0
    time: int = 0
    position: int = 0  # of what follows
    record: bytes | None = None


async def last_before(log: Log, is_past: Callable[[int, int], bool]) -> Mark:
    """`is_past` takes a step's number and time, and must stay true once it is."""
    low, high, found = await log.start(Topic.JOURNAL), await log.end(Topic.JOURNAL), Mark()
    while low < high:
        probe = (low + high) // 2
        async with aclosing(batches(log, Topic.JOURNAL, probe, high)) as some:
            records: list[Record] = await anext(some, [])
        before = _count_before(records, is_past, found)
        if before:
            found = _mark(records[before - 1], found)
            low = found.position
        if before < len(records) or not records:
            high = low if before else probe
    return found


async def steps_between(log: Log, first: int, last: int) -> AsyncGenerator[StoredStep, None]:
    mark = await last_before(log, lambda step, _: step >= first)
    chain = Chain.after(mark.record)
    if chain.step >= last:
        return
    async with aclosing(read_topic(log, Topic.JOURNAL, mark.position)) as records:
        async for record in records:
            if step := chain.read(record.value):
                yield step
                if step.number >= last:
                    return
    chain.expect_end()


def _count_before(records: list[Record], is_past: Callable[[int, int], bool], known: Mark) -> int:
    low, high = 0, len(records)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if is_past(*_mark(records[middle], known)[:2]) else (middle + 1, high)
    return low


def _mark(record: Record, known: Mark) -> Mark:
    if (opening := step_and_time_of(record.value)) is None:
        raise JournalError(known.step + 1, "its record or a later one is damaged, or this is not a journal")
    return Mark(*opening, record.offset + 1, record.value)
