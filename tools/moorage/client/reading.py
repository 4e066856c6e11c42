"""Reading a topic: a range of it, all that comes, or backwards."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from moorage_log.interface import Log, Record
from moorage_schemas.topics import Topic

_POLL_SECONDS = 1.0
_FIRST_WINDOW = 256
_LARGEST_WINDOW = 65_536


async def read_range(log: Log, topic: Topic, start: int, end: int) -> AsyncGenerator[list[Record], None]:
    if start >= end:
        return
    reader = await log.reader(topic, start)
    try:
        while reader.position < end:
            if records := [record for record in await reader.read(_POLL_SECONDS) if record.offset < end]:
                yield records
    finally:
        await reader.close()


async def read_on(log: Log, topic: Topic, start: int) -> AsyncGenerator[list[Record], None]:
    """Never ends. An empty list comes every second or so while nothing else does."""
    reader = await log.reader(topic, start)
    try:
        while True:
            yield await reader.read(_POLL_SECONDS)
    finally:
        await reader.close()


async def first_record(log: Log, topic: Topic, start: int, end: int) -> Record | None:
    async with aclosing(read_range(log, topic, start, end)) as batches:
        async for records in batches:
            return records[0]
    return None


async def windows_backwards(log: Log, topic: Topic) -> AsyncGenerator[tuple[int, int], None]:
    """Ranges of offsets that cover the topic, the newest first. They begin small, since most searches end early."""
    start, end, size = await log.start(topic), await log.end(topic), _FIRST_WINDOW
    while end > start:
        yield max(start, end - size), end
        end, size = end - size, min(size * 4, _LARGEST_WINDOW)
