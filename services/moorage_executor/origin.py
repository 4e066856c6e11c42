"""Tells one cluster's history from every other.

Task ids and uids are unique only within a history. An address does not identify one: a log can be wiped, and one log
has many addresses. The journal's first record does, since it holds a time and is never cut.
"""

import hashlib

from moorage_log.interface import Log
from moorage_schemas.topics import Topic

HASH_DIGITS = 12


async def read_origin(log: Log, wait: bool = False) -> str | None:
    """A name that is safe in a path. None while the journal is empty, unless told to wait for its first record."""
    end = await log.end(Topic.JOURNAL)
    reader = await log.reader(Topic.JOURNAL, await log.start(Topic.JOURNAL))
    try:
        while wait or reader.position < end:
            if records := await reader.read(1.0):
                return f"{log.cluster}-{hashlib.sha256(records[0].value).hexdigest()[:HASH_DIGITS]}"
        return None
    finally:
        await reader.close()
