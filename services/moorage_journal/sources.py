"""Where a journal's records come from: a log, or an exported file with one on each line."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing
from pathlib import Path

import orjson

from moorage_journal.chain import Chain, JournalError
from moorage_journal.history import History
from moorage_log.interface import Log
from moorage_schemas import limits
from moorage_schemas.topics import Topic

Progress = Callable[[int, int], None]  # done, of how much


async def records_in_log(
    log: Log, progress: Progress | None = None, topic: Topic = Topic.JOURNAL, first: int = 0
) -> AsyncGenerator[bytes, None]:
    """All that was committed when the call began. A commit holds whole steps, so it ends with one."""
    end = await log.end(topic)
    reader = await log.reader(topic, max(first, await log.start(topic)))
    try:
        while reader.position < end:
            for record in await reader.read(timeout=1):
                if record.offset < end:
                    yield record.value
            if progress:
                progress(min(reader.position, end), end)
    finally:
        await reader.close()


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
    history = History()
    async with aclosing(records_in_log(log)) as records:
        async for record in records:
            history.take(record)
            await asyncio.sleep(0)  # An executor may share this loop, and has heartbeats to send.
    return history


def decisions_in_file(path: Path) -> Iterator[bytes]:
    chain = Chain()
    for record in records_in_file(path):
        if step := chain.read(record):
            yield from (orjson.dumps(fact) for fact in step.facts if "seq" in fact)
    chain.expect_end()
