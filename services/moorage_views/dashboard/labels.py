"""The labels of jobs, for searching. The state has none, so they are read from the journal when a search needs them."""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import aclosing

import orjson

from moorage_engine.state import FinishedJob, Job
from moorage_journal.chain import JournalError, step_of
from moorage_journal.ranges import batches
from moorage_journal.seeking import last_before
from moorage_log.interface import Log
from moorage_schemas.topics import Topic
from moorage_views.dashboard.search import searchable

_HAS_LABELS = b'"labels":"{\\"'
_SPARE = 200_000  # jobs of other moments that stay known, so that going back and forth in time reads nothing twice


class Labels:
    def __init__(self, log: Log) -> None:
        self.by_uid: dict[int, str] = {}
        self._log = log
        self._reading = asyncio.Lock()

    async def learn(self, jobs: Sequence[Job | FinishedJob]) -> None:
        async with self._reading:
            if len(self.by_uid) > len(jobs) + _SPARE:
                self.by_uid = {job.uid: self.by_uid[job.uid] for job in jobs if job.uid in self.by_uid}
            if missing := [job for job in jobs if job.uid not in self.by_uid]:
                times = [job.submitted for job in missing]
                self.by_uid |= await self._read({job.uid for job in missing}, min(times), max(times))

    async def _read(self, uids: set[int], first_time: int, last_time: int) -> dict[int, str]:
        start = await last_before(self._log, lambda _, time: time >= first_time)
        end = await last_before(self._log, lambda _, time: time > last_time)
        found = dict.fromkeys(uids, "")
        async with aclosing(batches(self._log, Topic.JOURNAL, start.position, end.position)) as some:
            async for records in some:
                for record in records:
                    if _HAS_LABELS in record.value:
                        found |= _labels_in(record.value, uids)
                await asyncio.sleep(0)
        return found


def _labels_in(record: bytes, uids: set[int]) -> dict[int, str]:
    try:
        return {
            fact["uid"]: sys.intern(searchable(orjson.loads(fact["labels"])))
            for fact in orjson.loads(record)["facts"]
            if fact["type"] == "job.submitted" and fact["uid"] in uids
        }
    except (ValueError, KeyError):
        raise JournalError(step_of(record) or 1, "its record is damaged") from None
