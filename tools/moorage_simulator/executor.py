"""The simulated executor. It reads `duration`, `stop_time`, `checkpoint` and `outcome` from a group's `run`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import orjson

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_schemas.values import parse_duration, shown


class _Behaviour(NamedTuple):
    duration: int | None = None  # None: it runs until it is stopped
    stop_time: int = 0
    checkpoint: bool = False
    outcome: str = "succeeded"
    message: str | None = None


@dataclass(slots=True)
class _Report:
    event: facts.Event | None  # None once it is withdrawn


@dataclass(slots=True)
class _Group:
    tasks: list[int]
    behaviour: _Behaviour
    started: int
    end: _Report | None = None


@dataclass(slots=True)
class _Job:
    groups: dict[str, _Group] = field(default_factory=dict)
    progress: dict[str, int] = field(default_factory=dict)  # what checkpoints have saved


class SimulatedExecutor:
    def __init__(self) -> None:
        self._jobs: dict[int, _Job] = {}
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
            if isinstance(fact, facts.Admit):
                self._start(now, fact)
            elif isinstance(fact, facts.Stop):
                self._stop(now, fact)
            elif isinstance(fact, facts.Finish) and (job := self._jobs.pop(fact.uid, None)):
                _withdraw_ends(job)

    def _start(self, now: int, admit: facts.Admit) -> None:
        job = self._jobs.setdefault(admit.uid, _Job())
        _withdraw_ends(job)
        job.groups = {name: _Group([], _behaviour(spec.run), now) for name, spec in admit.groups.items()}
        for task in admit.start:
            job.groups[task.group].tasks.append(task.id)
        self._report(now, facts.TasksStarted(tasks=[task.id for task in admit.start]))
        for name, group in job.groups.items():
            duration, _, _, outcome, message = group.behaviour
            if duration is not None:
                end = facts.TasksEnded(
                    tasks=group.tasks, outcome=outcome, exit_code=int(outcome == "failed"), message=message
                )
                group.end = self._report(now + max(duration - job.progress.get(name, 0), 0), end)

    def _stop(self, now: int, stop: facts.Stop) -> None:
        job, told = self._jobs[stop.uid], {task.id for task in stop.stop}
        _withdraw_ends(job)
        for name, group in job.groups.items():
            tasks = [task for task in group.tasks if task in told]
            if group.behaviour.checkpoint and (tasks or group.behaviour.outcome == "succeeded"):
                job.progress[name] = job.progress.get(name, 0) + now - group.started
            if tasks:
                end = facts.TasksEnded(tasks=tasks, outcome="stopped")
                group.end = self._report(now + min(group.behaviour.stop_time, stop.grace), end)

    def _report(self, time: int, event: facts.Event) -> _Report:
        report = _Report(event)
        heappush(self._reports, (time, next(self._order), report))
        return report


def _withdraw_ends(job: _Job) -> None:
    for group in job.groups.values():
        if group.end:
            group.end.event = None


def _behaviour(run_text: str) -> _Behaviour:
    """A `run` that makes no sense fails the task, as it would on a real executor."""
    run = {key: value for key, value in orjson.loads(run_text).items() if value is not None}
    checkpoint, outcome = run.get("checkpoint", False), run.get("outcome", "succeeded")
    try:
        if not isinstance(checkpoint, bool):
            raise ValueError(f"checkpoint is {shown(checkpoint)}, and must be true or false")
        if outcome not in ("succeeded", "failed"):
            raise ValueError(f'outcome is {shown(outcome)}, and must be "succeeded" or "failed"')
        duration = parse_duration(run["duration"]) if "duration" in run else None
        return _Behaviour(duration, parse_duration(run.get("stop_time", 0)), checkpoint, outcome)
    except ValueError as error:
        return _Behaviour(duration=0, outcome="failed", message=f"run: {error}")
