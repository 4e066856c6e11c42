"""Reading a journal for what would have happened under any scheduler: the events, and how each job behaved."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from moorage_engine import facts
from moorage_journal.history import Step
from moorage_replay.what_if.scripts import Cue, End, RecordedGroup, RecordedJob, Stint
from moorage_schemas.reasons import Reason
from moorage_simulator.summary import EARLIER
from moorage_simulator.task_book import TaskBook

CLUSTER_EVENTS = (
    *(facts.QueueSet, facts.QueueRemoved, facts.PolicySet),
    *(facts.NodeSet, facts.NodeRemoved, facts.NodeCordoned, facts.NodeUncordoned),
)
_MIGHT_PASS = (Reason.NAME_IN_USE, Reason.USER_NOT_ALLOWED, Reason.EXCEEDS_MAX_PRIORITY, Reason.EXCEEDS_MAX_TIME_LIMIT)


class Recorded(NamedTuple):
    time: int
    place: int
    event: facts.Event


@dataclass(slots=True, eq=False)
class _Group:
    record: RecordedGroup
    running: dict[int, int] = field(default_factory=dict)  # the rank of each task that was not told to stop
    since: int = 0

    def catch_up(self, now: int) -> Stint:
        stint = self.record.stints[-1]
        stint.work += len(self.running) * (now - self.since)
        self.since = now
        return stint


@dataclass(slots=True)
class _Job:
    record: RecordedJob
    name: str  # in the changed run
    groups: dict[str, _Group]
    admitted: int | None = None  # while it runs


@dataclass(slots=True)
class _Task:
    id: int
    group: _Group
    told_to_stop: int = 0
    stop: tuple[list[int], int] | None = None  # where to note how long that took


class Observer:
    """Give it the period's steps. Then call `end_period`, and give it later steps while it `has_live_jobs`."""

    def __init__(self) -> None:
        self.jobs: dict[int, RecordedJob] = {}
        self.events: list[Recorded] = []
        self.stop_times: list[int] = []  # one for each time that a group was seen to stop
        self.rejected = 0  # for a cause that a change might remove
        self.last_input = 0  # the time of the last step that no job's behaviour brought about
        self._live: dict[int, _Job] = {}
        self._named: dict[str, _Job] = {}
        self._names: set[str] = set()
        self._tasks: TaskBook[_Task] = TaskBook()
        self._in_period = True
        self._now = self._place = 0

    def see(self, step: Step) -> None:
        """A report in the step of an order to stop was sent without knowing of it, so reports are taken first."""
        self._now, first, ended = step.time, self._place, []
        self._place += len(step.facts)
        for place, fact in enumerate(step.facts, first):
            if isinstance(fact, facts.TasksEnded):
                ended += self._end(fact, place)
        for place, fact in enumerate(step.facts, first):
            if isinstance(fact, facts.JobDecision):
                if job := self._live.get(fact.uid):
                    self._decided(job, fact)
            elif step.number != EARLIER or isinstance(fact, facts.JobSubmitted):
                self._happened(fact, place, step.number != EARLIER and self._in_period)
        for group, stint in ended:
            stint.closed = not group.running or stint is not group.record.stints[-1]
        if self._in_period and not any(isinstance(fact, facts.JobDecision | facts.TasksEnded) for fact in step.facts):
            self.last_input = step.time

    def end_period(self) -> None:
        self._in_period = False

    def has_live_jobs(self) -> bool:
        return bool(self._live)

    def close(self, end: int) -> None:
        self._now = end
        self._lose(self._tasks.ids())
        for job in self._live.values():
            self._pause(job)

    def _happened(self, fact: facts.Fact, place: int, counts: bool) -> None:
        match fact:
            case facts.JobSubmitted() if self._in_period:
                # In the changed run, the last job of that name may not have finished yet.
                name = f"{fact.job}\0{fact.uid}" if fact.job in self._names else fact.job
                self._names.add(name)
                record = self.jobs[fact.uid] = RecordedJob(fact, {group.name: RecordedGroup() for group in fact.groups})
                groups = {name: _Group(group) for name, group in record.groups.items()}
                self._live[fact.uid] = self._named[fact.job] = _Job(record, name, groups)
                if counts:
                    self._note(place, replace(fact, job=name, id=None))
            case facts.JobUpdated() | facts.JobCancelled() if job := self._named.get(fact.job):
                event = replace(fact, job=job.name, id=None)
                if job.admitted is not None:
                    job.record.cues.append(Cue(job.record.ran + self._now - job.admitted, place, event))
                elif counts:
                    self._note(place, event)
            case facts.Reject() if counts and fact.reason in _MIGHT_PASS:
                self.rejected += 1
            case _ if isinstance(fact, CLUSTER_EVENTS):
                if isinstance(fact, facts.NodeRemoved):
                    self._lose(self._tasks.on(fact.node))
                if counts:
                    self._note(place, fact)

    def _note(self, place: int, event: facts.Event) -> None:
        self.events.append(Recorded(self._now, place, event))
        self.last_input = self._now

    def _decided(self, job: _Job, decision: facts.JobDecision) -> None:
        record = job.record
        match decision:
            case facts.Admit():
                job.admitted = self._now
                record.starts.append(0)
                for name, group in job.groups.items():
                    group.record.stints.append(Stint())
                    group.record.flavors += ((decision.flavors or {}).get(name),)
                self._start(job, decision.start)
            case facts.Running() if job.admitted is not None:
                record.starts[-1] = self._now - job.admitted
            case facts.Resize():
                self._stop(decision.stop or [])
                self._start(job, decision.start or [])
            case facts.Stop() | facts.Preempt():
                self._stop(decision.stop)
                self._pause(job)
                if decision.reason == Reason.START_TIMEOUT:
                    record.starts[-1] = None
                    for group in job.groups.values():
                        group.record.stints[-1] = Stint(closed=True)
            case facts.Finish():
                self._pause(job)
                record.outcome = decision.outcome
                del self._live[decision.uid], self._named[decision.job]

    def _pause(self, job: _Job) -> None:
        if job.admitted is not None:
            job.record.ran += self._now - job.admitted
            job.admitted = None

    def _start(self, job: _Job, tasks: list[facts.TaskStart]) -> None:
        for task in tasks:
            group = job.groups[task.group]
            group.catch_up(self._now)
            group.running[task.id] = task.rank
            self._tasks.add(task.id, task.node, _Task(task.id, group))

    def _stop(self, stops: list[facts.TaskStop]) -> None:
        times: dict[_Group, list[int]] = {}
        for stop in stops:
            for task in self._tasks.take([stop.id]):
                group = task.group
                group.catch_up(self._now)
                del group.running[task.id]
                if group not in times:
                    group.record.stops.append(times.setdefault(group, []))
                task.told_to_stop, task.stop = self._now, (times[group], len(times[group]))
                times[group].append(0)
                self._tasks.add(task.id, stop.node, task)

    def _end(self, report: facts.TasksEnded, place: int) -> list[tuple[_Group, Stint]]:
        ranks: dict[_Group, set[int]] = {}
        for task in self._tasks.take(report.tasks):
            if task.stop:
                times, number = task.stop
                times[number] = self._now - task.told_to_stop
                self.stop_times += [] if number else [times[number]]
            else:
                task.group.catch_up(self._now)
                ranks.setdefault(task.group, set()).add(task.group.running.pop(task.id))
        for group, some in ranks.items():
            stint = group.record.stints[-1]
            stint.ends.append(End(stint.work, report.outcome, frozenset(some) if group.running else None, place))
        return [(group, group.record.stints[-1]) for group in ranks]

    def _lose(self, task_ids: list[int]) -> None:
        """Of a stop that was cut short, it is known only that it would have taken longer."""
        for task in self._tasks.take(task_ids):
            if task.stop:
                task.stop[0][task.stop[1]] = self._now - task.told_to_stop + 1
            else:
                task.group.catch_up(self._now)
                del task.group.running[task.id]
