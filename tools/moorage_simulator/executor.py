"""The simulated executor. It reads `duration`, `stop_time`, `checkpoint` and `outcome` from a group's `run`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import orjson

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_schemas.values import parse_duration, shown


class Behaviour(NamedTuple):
    duration: int | None = None  # None: it runs until it is stopped
    stop_time: int = 0
    checkpoint: bool = False
    outcome: str = "succeeded"
    message: str | None = None


@dataclass(slots=True)
class _Report:
    time: int
    event: facts.Event | None  # None once it is withdrawn


@dataclass(slots=True, eq=False)
class _Group:
    """Work is counted in tasks times milliseconds."""

    behaviour: Behaviour
    work: int | None  # None: it runs until it is stopped
    saved: int = 0  # by a checkpoint
    done: int = 0  # until `since`
    since: int = 0
    running: dict[int, str] = field(default_factory=dict)  # the node of each task that was not told to stop
    end: _Report | None = None

    def catch_up(self, now: int) -> None:
        self.done += len(self.running) * (now - self.since)
        self.since = now

    def checkpoint(self) -> None:
        # Else each retry of a group that fails at its end would fail at once.
        failed = self.behaviour.outcome == "failed" and self.work is not None and self.done >= self.work
        if self.behaviour.checkpoint and not failed:
            self.saved = self.done


@dataclass(slots=True)
class _Job:
    groups: dict[str, _Group]
    stops: list[_Report] = field(default_factory=list)


class SimulatedExecutor:
    def __init__(self) -> None:
        self._jobs: dict[int, _Job] = {}
        self._group_of: dict[int, _Group] = {}  # of each running task
        self._running_on: defaultdict[str, set[int]] = defaultdict(set)
        self._reports: list[tuple[int, int, _Report]] = []
        self._order = count()

    def next_due(self) -> int:
        while self._reports and self._reports[0][2].event is None:
            heappop(self._reports)
        return self._reports[0][0] if self._reports else NEVER

    def reports_due(self, now: int) -> list[facts.Event]:
        due = []
        while self._reports and self._reports[0][0] <= now:
            if event := heappop(self._reports)[2].event:
                due.append(event)
        return due

    def see(self, now: int, step: Iterable[facts.Fact]) -> None:
        for fact in step:
            match fact:
                case facts.TasksEnded():
                    self._take_away(now, fact.tasks)
                case facts.JobSubmitted():
                    self._jobs[fact.uid] = _Job({group.name: _group(group) for group in fact.groups})
                case facts.Admit():
                    for group in self._jobs[fact.uid].groups.values():
                        group.done = group.saved
                    self._start(now, self._jobs[fact.uid], fact.start)
                case facts.Finish():
                    for report in self._jobs.pop(fact.uid).stops:
                        report.event = None
                case facts.Resize():
                    if fact.stop:
                        self._stop(now, self._jobs[fact.uid], fact.stop, fact.grace)
                    if fact.start:
                        self._start(now, self._jobs[fact.uid], fact.start)
                case facts.Stop() | facts.Preempt():
                    self._stop(now, self._jobs[fact.uid], fact.stop, fact.grace)
                    for group in self._jobs[fact.uid].groups.values():
                        group.checkpoint()
                case facts.NodeRemoved():
                    self._take_away(now, sorted(self._running_on[fact.node]))

    def _start(self, now: int, job: _Job, tasks: list[facts.TaskStart]) -> None:
        self._report(now, facts.TasksStarted(tasks=[task.id for task in tasks]))
        grown = {task.group for task in tasks}
        for name in grown:
            job.groups[name].catch_up(now)
        for task in tasks:
            group = self._group_of[task.id] = job.groups[task.group]
            group.running[task.id] = task.node
            self._running_on[task.node].add(task.id)
        for name, group in job.groups.items():
            if name in grown:
                self._plan_end(now, group)

    def _stop(self, now: int, job: _Job, tasks: list[facts.TaskStop], grace: int) -> None:
        stopped = self._take_away(now, [task.id for task in tasks])
        job.stops = [report for report in job.stops if report.time >= now]
        for group in job.groups.values():
            if group in stopped:
                end = facts.TasksEnded(tasks=stopped[group], outcome="stopped")
                job.stops.append(self._report(now + min(group.behaviour.stop_time, grace), end))

    def _take_away(self, now: int, task_ids: Iterable[int]) -> dict[_Group, list[int]]:
        """The tasks do no more work. Returns those that were running, by group."""
        taken: dict[_Group, list[int]] = {}
        for task_id in task_ids:
            if group := self._group_of.pop(task_id, None):
                group.catch_up(now)
                self._running_on[group.running.pop(task_id)].remove(task_id)
                taken.setdefault(group, []).append(task_id)
        for group in taken:
            self._plan_end(now, group)
        return taken

    def _plan_end(self, now: int, group: _Group) -> None:
        if group.end:
            group.end.event = None
        if group.running and group.work is not None:
            outcome, message = group.behaviour.outcome, group.behaviour.message
            end = facts.TasksEnded(
                tasks=list(group.running), outcome=outcome, exit_code=int(outcome == "failed"), message=message
            )
            left = max(group.work - group.done, 0)
            group.end = self._report(now + (left + len(group.running) - 1) // len(group.running), end)

    def _report(self, time: int, event: facts.Event) -> _Report:
        report = _Report(time, event)
        heappush(self._reports, (time, next(self._order), report))
        return report


def _group(submitted: facts.Group) -> _Group:
    behaviour = behaviour_of(submitted.run)
    return _Group(behaviour, None if behaviour.duration is None else behaviour.duration * submitted.count)


def behaviour_of(run_text: str) -> Behaviour:
    """A `run` that makes no sense fails the task, as it would on a real executor."""
    run = {key: value for key, value in orjson.loads(run_text).items() if value is not None}
    checkpoint, outcome = run.get("checkpoint", False), run.get("outcome", "succeeded")
    try:
        if not isinstance(checkpoint, bool):
            raise ValueError(f"checkpoint is {shown(checkpoint)}, and must be true or false")
        if outcome not in ("succeeded", "failed"):
            raise ValueError(f'outcome is {shown(outcome)}, and must be "succeeded" or "failed"')
        duration = parse_duration(run["duration"]) if "duration" in run else None
        return Behaviour(duration, parse_duration(run.get("stop_time", 0)), checkpoint, outcome)
    except ValueError as error:
        return Behaviour(duration=0, outcome="failed", message=f"run: {error}")
