"""The labels of jobs, for searching. The state has none, so they are read from the journal when a search needs them."""

import asyncio
import re
import sys
from collections.abc import Sequence
from contextlib import aclosing

import orjson

from moorage_engine.state import FinishedJob, Job
from moorage_journal.seeking import last_before
from moorage_log.interface import Log
from moorage_views.dashboard.records import facts_in, records_with
from moorage_views.dashboard.search import searchable

_HAS_LABELS = re.compile(rb'"labels":"\{\\"')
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
        async with aclosing(records_with(self._log, _HAS_LABELS, start.position, end.position)) as records:
            async for record in records:
                for fact in facts_in(record):
                    if fact["type"] == "job.submitted" and fact["uid"] in uids:
                        found[fact["uid"]] = sys.intern(searchable(orjson.loads(fact["labels"])))
        return found
