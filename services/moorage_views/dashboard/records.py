"""Picking a few facts out of a long stretch of the journal. Records are sifted as bytes, since few hold any."""

import asyncio
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing

import orjson

from moorage_journal.chain import JournalError, step_of
from moorage_journal.ranges import batches
from moorage_log.interface import Log
from moorage_schemas.topics import Topic
from moorage_views.listings import Row


async def records_with(log: Log, mark: re.Pattern[bytes], start: int, end: int) -> AsyncGenerator[bytes, None]:
    async with aclosing(batches(log, Topic.JOURNAL, start, end)) as some:
        async for records in some:
            for record in records:
                if mark.search(record.value):
                    yield record.value
            await asyncio.sleep(0)


def facts_in(record: bytes) -> list[Row]:
    try:
        return list(orjson.loads(record)["facts"])
    except (ValueError, KeyError):
        raise JournalError(step_of(record) or 1, "its record is damaged") from None
