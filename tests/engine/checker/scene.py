"""The cluster at one moment, and the arithmetic of quotas on it."""

from fractions import Fraction
from functools import cached_property
from math import inf

from tests.engine.checker import hardware
from tests.engine.checker.books import total


class Hold:
    """A reservation, as the room that it holds."""

    def __init__(self, books, job, announcement):
        self.job, self.announcement = job, announcement
        self.claim, self.start_by, self.nodes = announcement.claim, announcement.start_by, {}
        self.plan = dict(zip(sorted(announcement.nodes), announcement.plan, strict=True))
        for number, (node, counts) in enumerate(self.plan.items()):
            devices = announcement.devices[number] if announcement.devices else ()
            self.nodes[node] = hardware.reserved_on(books, job, counts, devices)
        self.flavors = hardware.reserved_flavors(job, announcement)
        self.counts = announcement.counts or job.minimum
        self.amounts = job.amounts(self.counts, self.flavors)
        self.end = inf if self.start_by is None else self.start_by + job.time_limit


class Scene:
    """Nodes, queues and the jobs' settings are those of the books, since no pass changes them."""

    def __init__(self, books, tasks, holds, displaced):
        self.books, self.now = books, books.now
        self.tasks, self.holds, self.displaced = tasks, holds, displaced

    @classmethod
    def of(cls, books):
        holds = {job: Hold(books, job, announcement) for job, announcement in books.reservations.items()}
        displaced = {job for job in books.jobs.values() if job.displaced}
        return cls(books, list(books.tasks.values()), holds, displaced).as_it_is()

    def as_it_is(self):
        """Until further notice, each job is judged on the flavors that it runs on or has reserved."""
        for job, hold in self.holds.items():
            job.judge_on(hold.flavors)
        for job, task in {task.job: task for task in self.tasks}.items():
            job.judge_on(task.flavors, task.domain)
        return self

    @cached_property
    def live(self):
        return [task for task in self.tasks if not task.stopping]

    def live_of(self, job):
        return [task for task in self.live if task.job is job]

    @cached_property
    def waiting(self):
        """Neither held nor backing off, in the order of a queue."""
        busy = {task.job for task in self.tasks}
        jobs = (job for job in self.books.jobs.values() if job not in busy and not job.held)
        return sorted((job for job in jobs if job.waiting_since <= self.now), key=lambda job: job.place)

    def usage_for(self, job):
        """What decides entitlement and shares for this job: no stopping tasks, and the claims of the others."""
        claims = [(other, hold.amounts) for other, hold in self.holds.items() if hold.claim and other is not job]
        return Usage(self.books, [(task.job, task.amounts) for task in self.live] + claims)


class Usage:
    def __init__(self, books, loads):
        self.books, self.loads = books, loads

    def of(self, queue):
        lineage = self.books.lineage
        return total(amounts for job, amounts in self.loads if queue in lineage.get(job.queue, ()))

    def plus(self, job, amounts):
        return Usage(self.books, [*self.loads, (job, amounts)])

    def less(self, tasks):
        gone = [(task.job, {name: -amount for name, amount in task.amounts.items()}) for task in tasks]
        return Usage(self.books, self.loads + gone)

    def entitles(self, job, queue):
        """The usage includes the job."""
        quota = self.books.quota[queue]
        named = job.asked & quota.keys()
        used = self.of(queue) if named else {}
        return bool(named) and all(used.get(name, 0) <= quota[name] for name in named)

    def borrows(self, job, side):
        lineage = self.books.lineage[job.queue]
        return not any(self.entitles(job, queue) for queue in lineage[: lineage.index(side) + 1])

    def share(self, queue):
        quota, used, size = self.books.quota[queue], self.of(queue), self.books.size
        parts = [
            Fraction(max(0, used.get(name, 0) - quota.get(name, 0)), size[name])
            for name in self.books.in_share(queue, used)
            if size.get(name)
        ]
        return max(parts, default=0) / Fraction(self.books.queues[queue].weight, 1000)


def sides(books, job, other):
    """For jobs of one queue, that queue."""
    if job.queue == other.queue:
        return job.queue, job.queue
    mine, theirs = books.lineage[job.queue], books.lineage[other.queue]
    return [name for name in mine if name not in theirs][-1], [name for name in theirs if name not in mine][-1]
