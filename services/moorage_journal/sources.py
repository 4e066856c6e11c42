"""Where a journal's records come from: a log, or an exported file with one on each line."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing
from pathlib import Path

import orjson

from moorage_journal.chain import Chain, JournalError
from moorage_journal.history import History
from moorage_log.interface import Log, Record
from moorage_schemas import limits
from moorage_schemas.topics import Topic

Progress = Callable[[int, int], None]  # done, of how much


async def read_topic(
    log: Log, topic: Topic, first: int = 0, progress: Progress | None = None
) -> AsyncGenerator[Record, None]:
    """All that was committed when the call began. A commit holds whole steps, so the journal ends with one."""
    end = await log.end(topic)
    if first >= end:
        return
    reader = await log.reader(topic, max(first, await log.start(topic)))
    try:
        while reader.position < end:
            for record in await reader.read(timeout=1):
                if record.offset < end:
                    yield record
            if progress:
                progress(min(reader.position, end), end)
    finally:
        await reader.close()


async def records_in_log(
    log: Log, progress: Progress | None = None, topic: Topic = Topic.JOURNAL, first: int = 0
) -> AsyncGenerator[bytes, None]:
    async with aclosing(read_topic(log, topic, first, progress)) as records:
        async for record in records:
            yield record.value


def records_in_file(path: Path, progress: Progress | None = None) -> Iterator[bytes]:
    """A byte order mark, CRLF and empty lines, which a copy may pick up on its way, are no part of a record."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if not file.peek(1):
            raise JournalError(1, f"{path} is empty, which no export is")
        done = 0
        while line := file.readline(limits.RECORD_BYTES):
            record = line.removeprefix(b"\xef\xbb\xbf") if not done else line
            record = record[:-2] if record.endswith(b"\r\n") else record.removesuffix(b"\n")
            done += len(line)
            if record:
                yield record
            if progress:
                progress(done, max(size, done))


async def history_of(log: Log) -> History:
    """From the newest good snapshot and the rest of the journal. `catch_up` reads on later."""
    history = History()
    await catch_up(log, history)
    return history


async def catch_up(log: Log, history: History, progress: Progress | None = None) -> None:
    """Take all that was committed when the call began. After an outage or a cancellation, call it again."""
    async with aclosing(read_topic(log, Topic.JOURNAL, history.position, progress)) as records:
        async for record in records:
            history.take(record.value)
            history.position = record.offset + 1
            await asyncio.sleep(0)  # An executor may share this loop, and has heartbeats to send.


def decisions_in_file(path: Path) -> Iterator[bytes]:
    chain = Chain()
    for record in records_in_file(path):
        if step := chain.read(record):
            yield from (orjson.dumps(fact) for fact in step.facts if "seq" in fact)
    chain.expect_end()
