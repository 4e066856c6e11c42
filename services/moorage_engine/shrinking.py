"""The decision that takes tasks from an elastic job."""

from collections import Counter
from collections.abc import Sequence

from moorage_engine import facts
from moorage_engine.figures import figures_of
from moorage_engine.state import Job, State, Task
from moorage_schemas.reasons import Reason


def shrink(state: State, job: Job, tasks: Sequence[Task], reason: Reason) -> facts.Resize:
    """The tasks may be gone already."""
    assert job.attempt
    queue, lost = job.attempt.queue, Counter(task.group.name for task in tasks)
    size = sum([task.group.counted.vector for task in tasks])
    usage = queue.committed + sum([task.group.counted.vector for task in tasks if task.id not in state.tasks])
    return facts.Resize(
        reason=reason,
        job=job.name,
        uid=job.uid,
        attempt=job.attempts,
        counts={name: count - lost[name] for name, count in job.attempt.counts.items()},
        grace=job.grace,
        stop=stops(tasks),
        figures=figures_of(state, job, queue, size, usage, usage),
    )


def stops(tasks: Sequence[Task]) -> list[facts.TaskStop]:
    return [facts.TaskStop(task.id, task.node.name) for task in tasks]


def live_tasks(job: Job) -> list[Task]:
    assert job.attempt
    return [task for task in job.attempt.tasks.values() if not task.leaving]
