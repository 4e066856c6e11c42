"""What was used, borrowed and lost to eviction, and how long jobs waited in all, worked out from facts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from moorage_engine import facts
from moorage_journal.history import Step
from moorage_replay.declared import declared_in
from moorage_replay.report.borrowing import Account, Quota, quota_in
from moorage_replay.report.meter import Meter
from moorage_simulator.offers import Offers
from moorage_simulator.summary import NO_USER
from moorage_simulator.task_book import TaskBook

_HOUR = 3_600_000


@dataclass
class Totals:
    """In thousandths of each resource, times milliseconds."""

    used: defaultdict[str, float] = field(default_factory=lambda: defaultdict(int))
    borrowed: defaultdict[str, float] = field(default_factory=lambda: defaultdict(int))
    lost: defaultdict[str, float] = field(default_factory=lambda: defaultdict(int))
    waiting: int = 0

    def figures(self, resources: Iterable[str]) -> dict[str, Any]:
        parts = {"used_hours": self.used, "borrowed_hours": self.borrowed, "lost_hours": self.lost}
        return {
            key: {resource: round(part[resource] / (1000 * _HOUR), 9) for resource in resources}
            for key, part in parts.items()
        } | {"waiting_hours": round(self.waiting / _HOUR, 9)}


@dataclass(slots=True)
class _Job:
    queue: str
    groups: list[facts.Group]
    totals: tuple[Totals, ...]
    waiting_since: int | None = None
    # Each group's work in this attempt is `work + tasks * now`, in tasks times milliseconds.
    work: Counter[str] = field(default_factory=Counter)
    tasks: Counter[str] = field(default_factory=Counter)


class _Task(NamedTuple):
    job: _Job
    group: str
    flavor: str
    since: int
    holds: list[tuple[str, int, Account, float]]  # the resource, its amount, and the account with its reading then


class Usage:
    def __init__(self, start: int | None = None, checkpoints: bool = False) -> None:
        """With `checkpoints`, every job keeps its progress."""
        self.all = Totals()
        self.queues: defaultdict[str, Totals] = defaultdict(Totals)
        self.users: defaultdict[str, Totals] = defaultdict(Totals)
        self.offered: defaultdict[str, Meter] = defaultdict(Meter)
        self.waiting = Meter()
        self._start = start  # or else the first submission
        self._checkpoints = checkpoints
        self._time = self._now = 0  # of the step; and that since the start
        self._jobs: dict[int, _Job] = {}
        self._tasks: TaskBook[_Task] = TaskBook()
        self._offers = Offers()
        self._quotas: dict[str, facts.Amounts] = {}
        self._in_quotas: Counter[str] = Counter()
        self._accounts: defaultdict[str, dict[str, Account]] = defaultdict(dict)  # by resource, then queue

    def see(self, step: Step) -> None:
        self._move_to(step.time)
        for fact in step.facts:
            match fact:
                case facts.TasksEnded():
                    self._end_tasks(fact.tasks)
                case facts.JobSubmitted():
                    self._submit(fact)
                case facts.Admit():
                    job = self._jobs[fact.uid]
                    self._set_waiting(job, False)
                    job.work.clear()
                    self._start_tasks(job, fact.start, fact.groups)
                case facts.Finish():
                    self._set_waiting(self._jobs.pop(fact.uid), False)
                case facts.Resize():
                    self._start_tasks(self._jobs[fact.uid], fact.start or [], fact.groups or {})
                case facts.Preempt():
                    self._evict(self._jobs[fact.uid])
                case facts.Stop():
                    self._set_waiting(self._jobs[fact.uid], fact.requeue)
                case facts.NodeSet():
                    self._offer(fact)
                case facts.NodeRemoved():
                    self._offer(fact)
                    self._end_tasks(self._tasks.on(fact.node))
                case facts.QueueSet():
                    self._set_quota(fact.queue, fact.quota)
                case facts.QueueRemoved():
                    self._set_quota(fact.queue, {})

    def close(self, end: int) -> int:
        """Returns the length of the period."""
        self._move_to(end)
        self._end_tasks(self._tasks.ids())
        for job in self._jobs.values():
            self._set_waiting(job, False)
        return self._now

    def meters(self, resource: str) -> dict[str, Meter]:
        """By queue."""
        return {queue: account.meter for queue, account in self._accounts[resource].items()}

    def _move_to(self, time: int) -> None:
        self._time = time
        self._now = 0 if self._start is None else max(time - self._start, 0)

    def _submit(self, event: facts.JobSubmitted) -> None:
        if self._start is None:
            self._start = self._time
        totals = self.all, self.queues[event.queue], self.users[event.user or NO_USER]
        job = self._jobs[event.uid] = _Job(event.queue, event.groups, totals)
        self._set_waiting(job, True)

    def _set_waiting(self, job: _Job, waits: bool) -> None:
        if job.waiting_since is not None:
            for totals in job.totals:
                totals.waiting += self._now - job.waiting_since
        self.waiting.add(self._now, waits - (job.waiting_since is not None))
        job.waiting_since = self._now if waits else None

    def _start_tasks(self, job: _Job, tasks: list[facts.TaskStart], groups: Mapping[str, facts.GroupSpec]) -> None:
        for task in tasks:
            holds, flavor = [], self._offers.of(task.node).flavor
            for resource, amount in groups[task.group].resources.items():
                accounts = self._accounts[resource]
                if job.queue not in accounts:
                    accounts[job.queue] = Account(self._quota_of(job.queue, resource))
                account = accounts[job.queue]
                holds.append((resource, amount, account, account.add(self._now, flavor, amount)))
            self._tasks.add(task.id, task.node, _Task(job, task.group, flavor, self._now, holds))
            job.tasks[task.group] += 1
            job.work[task.group] -= self._time

    def _end_tasks(self, task_ids: Iterable[int]) -> None:
        for job, group, flavor, since, holds in self._tasks.take(task_ids):
            job.tasks[group] -= 1
            job.work[group] += self._time
            for resource, amount, account, reading in holds:
                borrowed = amount * (account.add(self._now, flavor, -amount) - reading)
                for totals in job.totals:
                    totals.used[resource] += amount * (self._now - since)
                    totals.borrowed[resource] += borrowed

    def _evict(self, job: _Job) -> None:
        self._set_waiting(job, True)
        for group in job.groups:
            if not self._checkpoints and not declared_in(group.run).checkpoint:
                work = job.work[group.name] + job.tasks[group.name] * self._time
                for resource, amount in group.resources.items():
                    for totals in job.totals:
                        totals.lost[resource] += amount * work

    def _offer(self, fact: facts.NodeSet | facts.NodeRemoved) -> None:
        before = self._offers.of(fact.node)
        self._offers.see(fact)
        for sign, offer in ((-1, before), (1, self._offers.of(fact.node))):
            for resource, amount in offer.resources.items():
                self.offered[resource].add(self._now, sign * amount)

    def _set_quota(self, queue: str, quota: facts.Amounts) -> None:
        before, after = _resources_in(self._quotas.get(queue, {})), _resources_in(quota)
        self._quotas[queue] = quota
        for resource in before | after:
            was_named = bool(self._in_quotas[resource])
            self._in_quotas[resource] += (resource in after) - (resource in before)
            accounts = self._accounts[resource]
            for name in accounts.keys() & {queue} if was_named == bool(self._in_quotas[resource]) else accounts:
                accounts[name].set_quota(self._now, self._quota_of(name, resource))

    def _quota_of(self, queue: str, resource: str) -> Quota | None:
        return quota_in(self._quotas.get(queue, {}), resource) if self._in_quotas[resource] else None


def _resources_in(quota: facts.Amounts) -> set[str]:
    return {name.partition("@")[0] for name in quota}
