"""Running jobs and claims, by queue, in the order in which they would have to give way."""

from bisect import bisect_left, insort

from moorage_engine.state import Job, Queue
from moorage_engine.vectors import Ask, LaneSet

Entry = tuple[int, int, Job]  # lower priority first, then the later start


class Tenants:
    __slots__ = ("_kinds", "asks", "claims", "jobs", "with_spare")

    def __init__(self) -> None:
        self.jobs: list[Entry] = []
        self.with_spare: list[Entry] = []  # the elastic ones that are above their minimum
        self.claims: list[Entry] = []
        self.asks: dict[LaneSet, Ask] = {}  # one for each set of resources that any of them asks for
        self._kinds: dict[LaneSet, int] = {}

    def count(self, ask: Ask, sign: int) -> None:
        number = self._kinds[ask.lanes] = self._kinds.get(ask.lanes, 0) + sign
        if number:
            self.asks[ask.lanes] = ask
        else:
            del self._kinds[ask.lanes], self.asks[ask.lanes]


class Tenancy:
    __slots__ = ("_filed", "lenders", "of")

    def __init__(self) -> None:
        self.of: dict[Queue, Tenants] = {}
        self.lenders: dict[Queue, None] = {}  # the queues that have a job with tasks to spare
        self._filed: dict[Job, tuple[Queue, Ask, Entry, list[list[Entry]]]] = {}

    def file(self, job: Job) -> None:
        if old := self._filed.pop(job, None):
            queue, ask, entry, lists = old
            for entries in lists:
                del entries[bisect_left(entries, entry)]
            self._tally(queue, ask, -1)
        if job.attempt and job.runs_on:
            queue, entry = job.attempt.queue, (job.priority, -job.attempt.admitted_tasks.start, job)
            tenants = self.of.get(queue) or self.of.setdefault(queue, Tenants())
            lists = [tenants.jobs, tenants.with_spare] if has_spare(job) else [tenants.jobs]
            ask = job.shape.least.ask
        elif job.reservation and job.reservation.claim:
            queue, entry = job.reservation.queue, (job.priority, -job.uid, job)
            lists, ask = [self.of.setdefault(queue, Tenants()).claims], job.reservation.size.ask
        else:
            return
        for entries in lists:
            insort(entries, entry)
        self._filed[job] = queue, ask, entry, lists
        self._tally(queue, ask, 1)

    def _tally(self, queue: Queue, ask: Ask, sign: int) -> None:
        tenants = self.of[queue]
        tenants.count(ask, sign)
        if tenants.with_spare:
            self.lenders[queue] = None
        else:
            self.lenders.pop(queue, None)
        if not tenants.asks:
            del self.of[queue]


def has_spare(job: Job) -> bool:
    attempt = job.attempt
    return job.elastic and bool(attempt and any(attempt.live[name] > n for name, n in job.shape.min_counts.items()))
