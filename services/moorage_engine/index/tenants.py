"""Running jobs and claims, by queue, in the order in which they would have to give way."""

from bisect import bisect_left, insort

from moorage_engine.accounting import NEVER
from moorage_engine.state import Job, Queue
from moorage_engine.vectors import Ask, LaneSet, Vector

Entry = tuple[int, int, Job]  # lower priority first, then the later start

NOBODY = -NEVER  # as a highest priority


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
        self._filed: dict[Job, tuple[Queue, Ask, Entry, tuple[list[Entry], ...]]] = {}

    def file(self, job: Job) -> None:
        if job in self._filed:
            self._remove(job)
        lists: tuple[list[Entry], ...]
        if job.attempt and job.runs_on:
            queue, entry = job.attempt.queue, (job.priority, -job.attempt.admitted_tasks.start, job)
            tenants, ask = self._tenants_of(queue), job.shape.least.ask
            lists = (tenants.jobs, tenants.with_spare) if has_spare(job) else (tenants.jobs,)
        elif job.reservation and job.reservation.claim:
            queue, entry = job.reservation.queue, (job.priority, -job.uid, job)
            tenants, ask = self._tenants_of(queue), job.reservation.size.ask
            lists = (tenants.claims,)
        else:
            return
        for entries in lists:
            insort(entries, entry)
        self._filed[job] = queue, ask, entry, lists
        tenants.count(ask, 1)
        if tenants.with_spare:
            self.lenders[queue] = None

    def _tenants_of(self, queue: Queue) -> Tenants:
        return self.of.get(queue) or self.of.setdefault(queue, Tenants())

    def _remove(self, job: Job) -> None:
        queue, ask, entry, lists = self._filed.pop(job)
        for entries in lists:
            del entries[bisect_left(entries, entry)]
        tenants = self.of[queue]
        tenants.count(ask, -1)
        if not tenants.with_spare:
            self.lenders.pop(queue, None)
        if not tenants.asks:
            del self.of[queue]


def has_spare(job: Job) -> bool:
    attempt = job.attempt
    return job.elastic and bool(attempt and any(attempt.live[name] > n for name, n in job.shape.min_counts.items()))


def above_minimum(job: Job) -> Vector:
    assert job.attempt
    live = job.attempt.live
    return sum([it.counted.vector * max(live[name] - it.min_count, 0) for name, it in job.shape.groups.items()])
