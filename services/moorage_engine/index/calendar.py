"""At most one time for each job, in order."""

from bisect import bisect_left, insort

from moorage_engine.accounting import NEVER
from moorage_engine.state import Job

Entry = tuple[int, int, Job]  # the uid in the middle breaks ties


class Calendar:
    __slots__ = ("_by_job", "entries")

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._by_job: dict[Job, Entry] = {}

    def set(self, job: Job, time: int) -> None:
        """`NEVER` takes the job out."""
        if old := self._by_job.get(job):
            if old[0] == time:
                return
            del self.entries[bisect_left(self.entries, old)], self._by_job[job]
        if time < NEVER:
            entry = self._by_job[job] = (time, job.uid, job)
            insort(self.entries, entry)

    def first_time(self) -> int:
        return self.entries[0][0] if self.entries else NEVER

    def take_due(self, now: int, most: int = NEVER) -> list[Job]:
        if not self.entries or self.entries[0][0] > now:
            return []
        count = min(bisect_left(self.entries, (now + 1,)), most)
        jobs = [job for _, _, job in self.entries[:count]]
        del self.entries[:count]
        for job in jobs:
            del self._by_job[job]
        return jobs
