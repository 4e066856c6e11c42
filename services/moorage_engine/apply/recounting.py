"""Counting tasks and reservations again, around a change to what their vectors mean."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from moorage_engine.apply import tasks
from moorage_engine.state import Holding, Job, State, Task


@contextmanager
def recounted(state: State, jobs: Iterable[Job]) -> Iterator[None]:
    """Their tasks hold nothing meanwhile. Afterwards they hold what their job's shape and their nodes then say."""
    held: dict[Holding, list[Task]] = {}
    attempts = [(job, job.attempt, job.attempt.leaving.copy()) for job in jobs if job.attempt]
    for job, attempt, _ in attempts:
        for task in attempt.tasks.values():
            held.setdefault(task.leaving or job, []).append(task)
    for holding, its_tasks in held.items():
        tasks.charge(state, holding, its_tasks, -1)
    yield
    for job, attempt, leaving in attempts:
        job.shape = job.shape.running_on(job.shape.flavors, job.shape.domain)
        attempt.leaving = leaving
        for task in attempt.tasks.values():
            task.group = job.shape.groups[task.group.name]
            task.room = tasks.room_of(task.group, task.node, task.devices)
        state.changes.jobs[job] = None
    for holding, its_tasks in held.items():
        tasks.charge(state, holding, its_tasks, 1)
