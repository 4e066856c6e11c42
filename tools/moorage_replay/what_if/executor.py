"""The executor of the changed run: it has each job do what it was seen to do."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_replay.what_if.guessing import Guesser
from moorage_replay.what_if.scripts import End, RecordedJob, Script
from moorage_schemas.reasons import Reason
from moorage_simulator.task_book import TaskBook

_FIRST = -1  # the place of a report whose order does not matter


@dataclass(slots=True)
class _Due:
    owner: "_Group | _Job | None"  # who must hear that it has come
    events: list[tuple[int, facts.Event]]  # each with its place
    next_index: int = 0  # of the owner's ends or cues
    is_open: bool = True  # neither come nor withdrawn


@dataclass(slots=True, eq=False)
class _Group:
    submitted: facts.Group
    script: Script
    block: int = 0
    index: int = 0  # of the next end in the block
    spent: set[End] = field(default_factory=set)  # unasked stops, which are not repeated
    work: int = 0  # until `since`
    since: int = 0
    work_at_admission: int = 0
    stops: int = 0
    running: dict[int, int] = field(default_factory=dict)  # the rank of each task that was not told to stop
    stuck: bool = False  # this attempt never starts
    due: _Due | None = None

    def catch_up(self, now: int) -> None:
        self.work += len(self.running) * (now - self.since)
        self.since = now

    def restart(self) -> None:
        blocks, keeps = self.script
        if (is_used_up := 0 < self.index == len(blocks[self.block])) and self.block + 1 < len(blocks):
            self.block += 1
        elif is_used_up and blocks[-1][-1].outcome == "failed":
            keeps = False  # or each retry would fail at once
        if is_used_up or not keeps:
            self.index = 0
        self.work = self.work_at_admission = self.work if keeps else 0

    def next_ends(self) -> list[End]:
        """Those that come at one time."""
        if self.index == len(self.script.blocks[self.block]) and self.block + 1 < len(self.script.blocks):
            self.block, self.index = self.block + 1, 0
        block, last = self.script.blocks[self.block], self.index
        while last < len(block) and block[last].work == block[self.index].work:
            last += 1
        return block[self.index : last]


@dataclass(slots=True, eq=False)
class _Job:
    record: RecordedJob
    groups: dict[str, _Group]
    attempts: int = 0
    timed_out: bool = False  # at the start of its last attempt
    ran: int = 0  # before this attempt
    admitted: int = 0
    runs_on: bool = False
    index: int = 0  # of the next cue
    due: _Due | None = None
    start: _Due | None = None
    stops: list[_Due] = field(default_factory=list)


class ObservedExecutor:
    def __init__(self, recorded: Mapping[int, RecordedJob], guesser: Guesser) -> None:
        self._recorded = recorded
        self._guesser = guesser
        self._jobs: dict[int, _Job] = {}
        self._tasks: TaskBook[tuple[int, _Group]] = TaskBook()
        self._agenda: list[tuple[int, int, _Due]] = []
        self._order = count()
        self._to_plan: dict[_Group | _Job, None] = {}

    def next_due(self) -> int:
        while self._agenda and not self._agenda[0][2].is_open:
            heappop(self._agenda)
        return self._agenda[0][0] if self._agenda else NEVER

    def events_due(self, now: int) -> list[tuple[int, facts.Event]]:
        events = []
        while self.next_due() <= now:
            due = heappop(self._agenda)[2]
            events += due.events
            due.is_open = False
            if isinstance(owner := due.owner, _Group):
                ends = owner.script.blocks[owner.block][owner.index : due.next_index]
                owner.spent.update(end for end in ends if end.outcome == "stopped")
            if owner:
                owner.index, self._to_plan[owner] = due.next_index, None
        return events

    def see(self, now: int, step: Iterable[facts.Fact]) -> None:
        for fact in step:
            match fact:
                case facts.TasksEnded():
                    self._take_away(now, fact.tasks)
                case facts.NodeRemoved():
                    self._take_away(now, self._tasks.on(fact.node))
                case facts.Admit():
                    self._admit(now, fact)
                case facts.Resize():
                    self._stop(now, self._jobs[fact.uid], fact.stop or [])
                    if fact.start:
                        self._start(now, self._jobs[fact.uid], fact.start, 0)
                case facts.Stop() | facts.Preempt():
                    self._end_attempt(now, self._jobs[fact.uid], fact)
                case facts.Finish() if job := self._jobs.pop(fact.uid, None):
                    job.runs_on = False
                    _withdraw(job.due, job.start, *job.stops)
        for owner in self._to_plan:
            _withdraw(owner.due)
            owner.due = self._plan_ends(now, owner) if isinstance(owner, _Group) else self._plan_cues(owner)
        self._to_plan.clear()

    def _admit(self, now: int, admit: facts.Admit) -> None:
        record = self._recorded[admit.uid]
        if admit.uid not in self._jobs:
            groups = [_Group(group, self._guesser.script(record, group)) for group in record.submission.groups]
            self._jobs[admit.uid] = _Job(record, {group.submitted.name: group for group in groups})
        job = self._jobs[admit.uid]
        self._guesser.note_flavors(record, admit.flavors or {})
        if job.attempts < len(record.starts):
            delay = record.starts[job.attempts]
        else:  # A start that is too slow for a changed `start_timeout` must not be tried for ever.
            delay = 0 if job.timed_out or not record.starts else record.starts[-1] or 0
        for group in job.groups.values():
            group.stuck = delay is None
            if job.attempts:
                group.restart()
                self._guesser.note_restart(record, group.submitted, group.script)
        job.attempts, job.admitted, job.runs_on, self._to_plan[job] = job.attempts + 1, now, True, None
        job.start = self._start(now, job, admit.start, delay)

    def _start(self, now: int, job: _Job, tasks: list[facts.TaskStart], delay: int | None) -> _Due | None:
        for task in tasks:
            group = job.groups[task.group]
            group.catch_up(now)
            group.running[task.id], self._to_plan[group] = task.rank, None
            self._tasks.add(task.id, task.node, (task.id, group))
        started = facts.TasksStarted(tasks=[task.id for task in tasks])
        return None if delay is None else self._at(now + delay, _Due(None, [(_FIRST, started)]))

    def _end_attempt(self, now: int, job: _Job, stop: facts.Stop | facts.Preempt) -> None:
        self._stop(now, job, stop.stop)
        job.ran, job.runs_on, self._to_plan[job] = job.ran + now - job.admitted, False, None
        job.timed_out = stop.reason == Reason.START_TIMEOUT
        for group in job.groups.values() if job.timed_out else ():
            group.work = group.work_at_admission

    def _stop(self, now: int, job: _Job, stops: list[facts.TaskStop]) -> None:
        job.stops = [due for due in job.stops if due.is_open]
        for group, task_ids in self._take_away(now, [stop.id for stop in stops]).items():
            times = self._guesser.stop_times(job.record, group.submitted, group.stops)
            by_time: dict[int, list[int]] = {}
            group.stops += 1
            for number, task_id in enumerate(task_ids):
                by_time.setdefault(times[min(number, len(times) - 1)], []).append(task_id)
            for time, some in by_time.items():
                report = facts.TasksEnded(tasks=some, outcome="stopped")
                job.stops.append(self._at(now + time, _Due(None, [(_FIRST, report)])))

    def _take_away(self, now: int, task_ids: Iterable[int]) -> dict[_Group, list[int]]:
        taken: dict[_Group, list[int]] = {}
        for task_id, group in self._tasks.take(task_ids):
            group.catch_up(now)
            del group.running[task_id]
            taken.setdefault(group, []).append(task_id)
            self._to_plan[group] = None
        return taken

    def _plan_ends(self, now: int, group: _Group) -> _Due | None:
        if not group.running or group.stuck or not (ends := group.next_ends()):
            return None
        left = dict(group.running)
        reports: list[tuple[int, facts.Event]] = [
            (end.place, facts.TasksEnded(tasks=tasks, outcome=end.outcome))
            for end in ends
            if end not in group.spent and (tasks := _take_for(end, left))
        ]
        group.catch_up(now)
        time = now - min(group.work - ends[0].work, 0) // len(group.running)
        return self._at(time, _Due(group, reports, group.index + len(ends)))

    def _plan_cues(self, job: _Job) -> _Due | None:
        cues = job.record.cues[job.index :]
        if not job.runs_on or not cues:
            return None
        events = [(cue.place, cue.event) for cue in cues if cue.ran == cues[0].ran]
        return self._at(job.admitted + max(cues[0].ran - job.ran, 0), _Due(job, events, job.index + len(events)))

    def _at(self, time: int, due: _Due) -> _Due:
        heappush(self._agenda, (time, next(self._order), due))
        return due


def _take_for(end: End, running: dict[int, int]) -> list[int]:
    """At another size, a failure or a stop still hits a task, and an early success leaves one to do the rest."""
    tasks = [task for task, rank in running.items() if end.ranks is None or rank in end.ranks]
    if end.outcome != "succeeded":
        tasks = tasks or list(running)[-1:]
    elif end.ranks is not None and len(tasks) == len(running):
        tasks = tasks[1:]
    for task in tasks:
        del running[task]
    return tasks


def _withdraw(*planned: _Due | None) -> None:
    for due in planned:
        if due:
            due.is_open = False
