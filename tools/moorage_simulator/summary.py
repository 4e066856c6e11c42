"""The summary of a run, worked out from its facts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from moorage_engine import facts
from moorage_journal.history import Step
from moorage_schemas.reasons import Reason
from moorage_schemas.values import written
from moorage_simulator.offers import Offers
from moorage_simulator.task_book import TaskBook

EARLIER = 0  # the number of a step that only tells how things stood when the period began
NO_USER = ""

_SHORTEST_RUN = 10_000  # keeps very short jobs from ruling the mean slowdown
PARKED = frozenset(
    {
        Reason.UNKNOWN_QUEUE,
        Reason.UNKNOWN_NODE,
        Reason.QUEUE_NOT_LEAF,
        Reason.REQUIRED_NODE_NOT_ALLOWED,
        Reason.EXCEEDS_LIMIT,
        Reason.EXCEEDS_QUOTA,
        Reason.EXCEEDS_NODES,
    }
)


@dataclass
class _Tally:
    jobs: int = 0
    carried_over: int = 0
    waits: list[int] = field(default_factory=list)
    ran_to_the_end: int = 0
    slowdown: float = 0.0
    run: int = 0
    turnaround: int = 0
    preemptions: int = 0
    resizes: int = 0
    never_started: Counter[str] = field(default_factory=Counter)
    outcomes: Counter[str] = field(default_factory=Counter)
    used: defaultdict[str, int] = field(default_factory=lambda: defaultdict(int))  # amount times time
    used_on: Counter[tuple[str, str]] = field(default_factory=Counter)  # the same, by flavor and resource


@dataclass(slots=True)
class _Job:
    tallies: tuple[_Tally, ...]  # the cluster's, its queue's and its user's
    submitted: int
    wait: int | None = None
    tasks: int = 0
    run: int = 0  # over the attempts that have ended
    admitted: int = 0  # the latest attempt
    ran_earlier: bool = False  # than the period, so that neither its wait nor its run is known


class _Task(NamedTuple):
    job: _Job
    resources: facts.Amounts
    flavor: str
    since: int


class Summary:
    """With a `start`, it counts what happens from then on, after steps numbered `EARLIER` have told what was there."""

    def __init__(self, start: int | None = None) -> None:
        self._all = _Tally()
        self._queues: defaultdict[str, _Tally] = defaultdict(_Tally)
        self._users: defaultdict[str, _Tally] = defaultdict(_Tally)
        self._jobs: dict[int, _Job] = {}
        self._tasks: TaskBook[_Task] = TaskBook()
        self._offers = Offers()
        self._nodes: dict[str, int] = {}  # since when each has made its offer
        self._offered: defaultdict[str, int] = defaultdict(int)
        self._offered_on: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by flavor
        self._start = start  # or else the first submission
        self._time = 0
        self._rejected = 0
        self.problems: list[str] = []  # rejected events, and failures that have a message

    def see(self, step: Step) -> None:
        self._time = step.time
        is_earlier = step.number == EARLIER
        for fact in step.facts:
            match fact:
                case facts.TasksEnded():
                    self._end_tasks(fact.tasks)
                case facts.JobSubmitted():
                    self._submit(fact, is_earlier)
                case facts.Admit():
                    self._admit(fact, is_earlier)
                case facts.Finish():
                    self._finish(fact)
                case facts.Resize() if not is_earlier:
                    self._resize(fact)
                case facts.Preempt():
                    for tally in self._jobs[fact.uid].tallies:
                        tally.preemptions += 1
                case facts.NodeSet():
                    self._end_node(fact.node)
                    self._offers.see(fact)
                    self._nodes[fact.node] = step.time
                case facts.NodeRemoved():
                    self._end_node(fact.node)
                    self._offers.see(fact)
                    self._end_tasks(self._tasks.on(fact.node))
                case facts.Reject():
                    self._rejected += 1
                    self.problems.append(f"{fact.source.file}:{fact.source.line}: rejected: {fact.message}")

    def has_unstarted(self) -> bool:
        return any(job.wait is None and not job.ran_earlier for job in self._jobs.values())

    def close(self, end: int | None, skipped: Mapping[str, int], unstarted: Mapping[int, str]) -> dict[str, Any]:
        """Utilization is over the time from the start until `end`, or else until the last step.

        `unstarted` has, by uid, why each job still waits for its first admission.
        """
        for uid, reason in unstarted.items():
            for tally in self._jobs[uid].tallies:
                tally.never_started[reason] += 1
        self._time = max(self._time, end or 0)
        self._end_tasks(self._tasks.ids())
        for node in list(self._nodes):
            self._end_node(node)
        return self._figures(self._all) | {
            "skipped": dict(sorted(skipped.items())),
            "rejected": self._rejected,
            "start": None if self._start is None else written(self._start),
            "end": written(self._time),
            "queues": {name: self._figures(tally) for name, tally in sorted(self._queues.items())},
            "users": {name: self._figures(tally) for name, tally in sorted(self._users.items())},
        }

    def _submit(self, event: facts.JobSubmitted, is_earlier: bool) -> None:
        if self._start is None:
            self._start = self._time
        tallies = self._all, self._queues[event.queue], self._users[event.user or NO_USER]
        self._jobs[event.uid] = _Job(tallies, self._time)
        for tally in tallies:
            tally.jobs += not is_earlier
            tally.carried_over += is_earlier

    def _admit(self, admit: facts.Admit, is_earlier: bool) -> None:
        job = self._jobs[admit.uid]
        job.admitted = self._time
        job.ran_earlier |= is_earlier
        if job.wait is None and not job.ran_earlier:
            job.wait = self._time - job.submitted
            for tally in job.tallies:
                tally.waits.append(job.wait)
        self._start_tasks(job, admit.start, admit.groups)

    def _resize(self, resize: facts.Resize) -> None:
        job = self._jobs[resize.uid]
        for tally in job.tallies:
            tally.resizes += 1
        self._start_tasks(job, resize.start or [], resize.groups or {})

    def _start_tasks(self, job: _Job, tasks: list[facts.TaskStart], groups: Mapping[str, facts.GroupSpec]) -> None:
        job.tasks += len(tasks)
        since = max(self._time, self._start or 0)
        for task in tasks:
            flavor = self._offers.of(task.node).flavor
            self._tasks.add(task.id, task.node, _Task(job, groups[task.group].resources, flavor, since))

    def _finish(self, finish: facts.Finish) -> None:
        job = self._jobs.pop(finish.uid)
        if finish.cause and finish.cause.message:
            self.problems.append(f'job "{finish.job}" failed: {finish.cause.message}')
        for tally in job.tallies:
            tally.outcomes[finish.outcome] += 1
            if job.wait is None:
                tally.never_started.update([] if job.ran_earlier else [finish.outcome])
            else:
                tally.ran_to_the_end += 1
                tally.run += job.run
                tally.turnaround += self._time - job.submitted
                tally.slowdown += max(1, (job.wait + job.run) / max(job.run, _SHORTEST_RUN))

    def _end_tasks(self, task_ids: Iterable[int]) -> None:
        for job, resources, flavor, since in self._tasks.take(task_ids):
            job.tasks -= 1
            if not job.tasks:
                job.run += self._time - job.admitted
            for resource, amount in resources.items():
                for tally in job.tallies:
                    tally.used[resource] += amount * (self._time - since)
                    if flavor:
                        tally.used_on[flavor, resource] += amount * (self._time - since)

    def _end_node(self, name: str) -> None:
        (resources, flavor), since = self._offers.of(name), self._nodes.pop(name, 0)
        start = self._time if self._start is None else max(since, self._start)
        for resource, amount in resources.items():
            if amount:
                self._offered[resource] += amount * (self._time - start)
                if flavor:
                    self._offered_on[flavor][resource] += amount * (self._time - start)

    def _figures(self, tally: _Tally) -> dict[str, Any]:
        waits, ran = sorted(tally.waits), tally.ran_to_the_end
        return {
            "jobs": tally.jobs,
            "carried_over": tally.carried_over,
            "admitted": len(waits),
            "finished": tally.outcomes.total(),
            "outcomes": dict(sorted(tally.outcomes.items())),
            "skipped": {},
            "never_started": {str(reason): jobs for reason, jobs in sorted(tally.never_started.items())},
            "could_never_start": sum(jobs for reason, jobs in tally.never_started.items() if reason in PARKED),
            "mean_wait": sum(waits) / 1000 / len(waits) if waits else None,
            "median_wait": _percentile(waits, 50),
            "p90_wait": _percentile(waits, 90),
            "p95_wait": _percentile(waits, 95),
            "p99_wait": _percentile(waits, 99),
            "max_wait": _percentile(waits, 100),
            "mean_run": tally.run / 1000 / ran if ran else None,
            "mean_turnaround": tally.turnaround / 1000 / ran if ran else None,
            "mean_bounded_slowdown": tally.slowdown / ran if ran else None,
            "utilization": {name: _part(tally.used[name], offered) for name, offered in sorted(self._offered.items())},
            "utilization_by_flavor": {
                flavor: {name: _part(tally.used_on[flavor, name], offered) for name, offered in sorted(offers.items())}
                for flavor, offers in sorted(self._offered_on.items())
            },
            "preemptions": tally.preemptions,
            "resizes": tally.resizes,
        }


def _part(used: int, offered: int) -> float:
    """A node that shrank under its tasks gave more than it offered."""
    return min(used / offered, 1.0) if offered else 0.0


def _percentile(times: list[int], percent: int) -> float | None:
    """By nearest rank, of times that are sorted."""
    return times[(len(times) * percent + 99) // 100 - 1] / 1000 if times else None
